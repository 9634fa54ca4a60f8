"""The one scoring kernel, for a single applicant or millions: bins, points and the reasons of `reasons.py`.

It works on blocks of rows, a column at a time, so that the common steps vectorise and have no branches. A candidate
reason is one integer, `shortfall << TAG_BITS | tag`, so that ranking is plain comparison. An earlier sentence has a
larger tag, the lowest bit marks a text that several features share, and tag 0 means no sentence.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from aboveboard.jit import compiled
from aboveboard.scorecard.card import MAX_BINS
from aboveboard.scorecard.shortfalls import UNIT

BLOCK = 256
EDGES_PER_PASS = 8
TAG_BITS = 20
TAG_MASK = (1 << TAG_BITS) - 1
LAST_TAG = TAG_MASK >> 1
POSITIVE = 1 << TAG_BITS  # the smallest candidate with a positive shortfall
SURE = -1  # in place of a set of witnesses: every bit

# The 64 powers of two all differ modulo 67, which gives the place of a single bit by look-up.
BIT_PLACES = np.zeros(67, np.int64)
BIT_PLACES[[pow(2, bit, 67) for bit in range(MAX_BINS)]] = range(MAX_BINS)

Array = NDArray[Any]


class Binning(NamedTuple):
    thresholds: Array  # [feature, MAX_BINS], padded with NaN, which no value reaches
    codes: Array  # [feature, n], padded with NaN
    code_bins: Array  # [feature, n]
    missing_bins: Array  # [feature]


class Points(NamedTuple):
    base: int
    own: Array  # [feature, bin]
    unseen: Array  # [feature]: a bit for each bin that training never saw
    members: Array  # [pair, side]
    offsets: Array  # [pair, side, bin]: the two sides add up to the cell
    cells: Array  # [pair, cell]


class Reasoning(NamedTuple):
    own: Array  # [feature, bin]: candidates, tagged where the first claim is sure
    shares: Array  # [pair, cell, side]: untagged candidates
    claims: Array  # [feature, bin, claim, (tag, witnesses as bits)]
    links: Array  # [feature, n, (pair, side)], ended by pair -1
    pair_tags: Array  # [pair]
    leaders: Array  # [feature]: the first member of its unit
    is_group: Array  # [feature]: it leads other features
    cluster_of: Array  # [feature], -1 for none
    cluster_tags: Array  # [cluster]
    texts: Array  # [sentence]: equal where the text is


def tag_of(sentence: int, shared: bool) -> int:
    return (LAST_TAG - sentence) << 1 | shared


@compiled
def place(values: Array, count: int, binning: Binning, bins: Array, start: int) -> None:
    """Fill `bins[feature, start : start + count]` from `values[feature, :count]`."""
    passed = np.empty(min(count, BLOCK), np.int64)
    for feature in range(len(values)):
        thresholds, missing_bin = binning.thresholds[feature], np.int64(binning.missing_bins[feature])
        for first in range(0, count, BLOCK):
            size = min(BLOCK, count - first)
            column = values[feature, first : first + size]
            for row in range(size):
                passed[row] = missing_bin if np.isnan(column[row]) else 0
            for edge in range(0, MAX_BINS, EDGES_PER_PASS):
                if np.isnan(thresholds[edge]):
                    break
                a, b, c, d = thresholds[edge], thresholds[edge + 1], thresholds[edge + 2], thresholds[edge + 3]
                e, f, g, h = thresholds[edge + 4], thresholds[edge + 5], thresholds[edge + 6], thresholds[edge + 7]
                for row in range(size):
                    x = column[row]
                    passed[row] += (x >= a) + (x >= b) + (x >= c) + (x >= d) + (x >= e) + (x >= f) + (x >= g) + (x >= h)
            for special in range(binning.codes.shape[1]):
                code, code_bin = binning.codes[feature, special], np.int64(binning.code_bins[feature, special])
                for row in range(size):
                    passed[row] = code_bin if column[row] == code else passed[row]
            placed = bins[feature, start + first : start + first + size]
            for row in range(size):
                placed[row] = passed[row]


@compiled
def score(
    bins: Array, start: int, count: int, points: Points, reasoning: Reasoning, totals: Array, said: Array, short: Array
) -> None:
    """For rows from `start`, fill `totals[(score, any unseen bin), row]`, and `said` and `short` by [rank, row].

    `said` is a sentence's number plus one, or 0; `short` is its shortfall in points, or NaN.
    """
    width = min(count, BLOCK)
    block = np.empty((len(bins), width), np.uint8)
    cells = np.empty((len(points.members), width), np.uint8)
    candidates = np.empty((len(bins) + len(reasoning.cluster_tags), width), np.int64)
    ranked = np.empty((len(said), width), np.int64)
    for first in range(start, start + count, BLOCK):
        size = min(BLOCK, start + count - first)
        _add_up(bins, first, size, points, reasoning, block, cells, candidates, totals)
        if len(said):
            _settle_doubts(size, block, cells, points, reasoning, candidates)
            _gather_units(size, reasoning, candidates)
            _merge_repeats(size, reasoning.texts, candidates)
            _rank(size, candidates, ranked)
        for rank in range(len(said)):
            best, sentences, shortfalls = ranked[rank], said[rank, first:], short[rank, first:]
            for row in range(size):
                sentences[row] = LAST_TAG + 1 - ((best[row] & TAG_MASK) >> 1) if best[row] else 0
                shortfalls[row] = (best[row] >> TAG_BITS) / UNIT if best[row] else np.nan


@compiled
def score_one(values: Array, reasons: int, binning: Binning, points: Points, reasoning: Reasoning) -> Array:
    """Both steps in one call, as the call costs more than either. Gives the totals, then (said, short) by rank."""
    bins, totals = np.empty((len(values), 1), np.uint8), np.empty((2, 1), np.int64)
    said, short = np.empty((reasons, 1), np.uint32), np.empty((reasons, 1))
    count = bins.shape[1]
    first = count - 1  # not literals, for which both steps would be compiled again
    place(values.reshape((-1, 1)), count, binning, bins, first)
    score(bins, first, count, points, reasoning, totals, said, short)
    result = np.empty(2 + 2 * reasons)
    result[0], result[1] = totals[0, 0], totals[1, 0]
    for rank in range(reasons):
        result[2 + 2 * rank], result[3 + 2 * rank] = said[rank, 0], short[rank, 0]
    return result


@compiled
def _add_up(
    bins: Array,
    first: int,
    size: int,
    points: Points,
    reasoning: Reasoning,
    block: Array,
    cells: Array,
    candidates: Array,
    totals: Array,
) -> None:
    scores, flagged = totals[0, first:], totals[1, first:]
    for row in range(size):
        scores[row], flagged[row] = points.base, 0
    for feature in range(len(bins)):
        source, copy, found = bins[feature, first:], block[feature], candidates[feature]
        own, charged, unseen = points.own[feature], reasoning.own[feature], points.unseen[feature]
        for row in range(size):
            copy[row] = source[row]
            flagged[row] |= (unseen >> source[row]) & 1
        for row in range(size):
            scores[row] += own[copy[row]]
            found[row] = charged[copy[row]]
    for pair in range(len(points.members)):
        left, right = points.members[pair, 0], points.members[pair, 1]
        left_bins, right_bins, left_found, right_found = block[left], block[right], candidates[left], candidates[right]
        rows, columns, table = points.offsets[pair, 0], points.offsets[pair, 1], points.cells[pair]
        shares, chosen = reasoning.shares[pair], cells[pair]
        for row in range(size):
            cell = rows[left_bins[row]] + columns[right_bins[row]]
            chosen[row] = cell
            scores[row] += table[cell]
            left_found[row] += shares[cell, 0]
            right_found[row] += shares[cell, 1]


@compiled
def _settle_doubts(
    size: int, block: Array, cells: Array, points: Points, reasoning: Reasoning, candidates: Array
) -> None:
    """Give a sentence to each positive shortfall whose truth depends on the partners' values."""
    own, offsets, tables, claims, links = points.own, points.offsets, points.cells, reasoning.claims, reasoning.links

    def true_claim(feature: int, row: int) -> int:
        current = block[feature, row]
        for claim in range(claims.shape[2]):
            tag, witnesses = claims[feature, current, claim, 0], claims[feature, current, claim, 1]
            if witnesses == SURE or not tag:
                return int(tag)
            while witnesses:
                lowest = witnesses & -witnesses
                witnesses ^= lowest
                other = BIT_PLACES[np.uint64(lowest) % np.uint64(len(BIT_PLACES))]
                gain = own[feature, other] - own[feature, current]
                for link in range(links.shape[1]):
                    pair, side = links[feature, link, 0], links[feature, link, 1]
                    if pair < 0:
                        break
                    cell = np.int64(cells[pair, row])
                    moved = cell - np.int64(offsets[pair, side, current]) + np.int64(offsets[pair, side, other])
                    gain += tables[pair, moved] - tables[pair, cell]
                if gain > 0:
                    return int(tag)
        return 0

    doubtful = np.empty(size + 1, np.int64)
    for feature in range(len(block)):
        found, count = candidates[feature], 0
        for row in range(size):
            doubtful[count] = row
            count += (found[row] >= POSITIVE) & (found[row] & TAG_MASK == 0)
        for row in doubtful[:count]:
            tag = true_claim(feature, row)
            if not tag:
                largest = np.iinfo(np.int64).min
                for link in range(links.shape[1]):
                    pair, side = links[feature, link, 0], links[feature, link, 1]
                    if pair < 0:
                        break
                    share = reasoning.shares[pair, cells[pair, row], side]
                    if share > largest and true_claim(points.members[pair, 1 - side], row):
                        largest, tag = share, reasoning.pair_tags[pair]
            found[row] |= tag


@compiled
def _gather_units(size: int, reasoning: Reasoning, candidates: Array) -> None:
    """Leave one candidate for each unit and cluster that is a reason, and 0 everywhere else."""
    leaders, cluster_of, cluster_tags = reasoning.leaders, reasoning.cluster_of, reasoning.cluster_tags
    features, is_group = len(leaders), reasoning.is_group
    for cluster in range(features, len(candidates)):
        for row in range(size):
            candidates[cluster, row] = 0
    for feature in range(features):
        if cluster_of[feature] >= 0:
            found, total = candidates[feature], candidates[features + cluster_of[feature]]
            for row in range(size):
                total[row] += found[row] & ~TAG_MASK
    for leader in range(features):
        if leaders[leader] == leader:
            unit = candidates[leader]
            if is_group[leader]:
                _fold_group(size, leader, leaders, candidates)
            for row in range(size):
                unit[row] *= (unit[row] >= POSITIVE) & (unit[row] & TAG_MASK != 0)
            if cluster_of[leader] >= 0:
                total = candidates[features + cluster_of[leader]]
                for row in range(size):
                    total[row] *= unit[row] == 0
    for cluster in range(len(cluster_tags)):
        total = candidates[features + cluster]
        for row in range(size):
            total[row] = (total[row] | cluster_tags[cluster]) * (total[row] > 0)


@compiled
def _fold_group(size: int, leader: int, leaders: Array, candidates: Array) -> None:
    """Put the group's summed shortfall, under its strongest sentence, in the place of its first member."""
    spoken, summed = np.zeros(size, np.int64), np.zeros(size, np.int64)
    for member in range(leader, len(leaders)):
        if leaders[member] == leader:
            found = candidates[member]
            for row in range(size):
                spoken[row] = max(spoken[row], found[row] * (found[row] & TAG_MASK != 0))
                summed[row] += found[row] & ~TAG_MASK
                found[row] = 0
    for row in range(size):
        candidates[leader, row] = summed[row] | (spoken[row] & TAG_MASK) * (spoken[row] >= POSITIVE)


@compiled
def _merge_repeats(size: int, texts: Array, candidates: Array) -> None:
    shared = np.zeros(size, np.int64)
    for unit in range(len(candidates)):
        found = candidates[unit]
        for row in range(size):
            shared[row] += found[row] & 1
    for row in range(size):
        if shared[row] < 2:
            continue
        for unit in range(len(candidates)):
            kept = candidates[unit, row]
            if kept & 1:
                text = texts[LAST_TAG - ((kept & TAG_MASK) >> 1)]
                for later in range(unit + 1, len(candidates)):
                    repeat = candidates[later, row]
                    if repeat & 1 and texts[LAST_TAG - ((repeat & TAG_MASK) >> 1)] == text:
                        kept = (kept & ~TAG_MASK) + (repeat & ~TAG_MASK) | max(kept & TAG_MASK, repeat & TAG_MASK)
                        candidates[later, row] = 0
                candidates[unit, row] = kept


@compiled
def _rank(size: int, candidates: Array, ranked: Array) -> None:
    """Insertion by max and min alone: each rank keeps the larger, and hands the smaller down."""
    ranked[:] = 0
    for unit in range(len(candidates)):
        carried = candidates[unit]
        for rank in range(len(ranked)):
            held = ranked[rank]
            for row in range(size):
                held[row], carried[row] = max(held[row], carried[row]), min(held[row], carried[row])
