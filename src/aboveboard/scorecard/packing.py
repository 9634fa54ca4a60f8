"""A card laid out as the flat arrays that the kernel reads."""

from collections import Counter

import numpy as np

from aboveboard.scorecard import kernel
from aboveboard.scorecard.card import MAX_BINS, MAX_SLOTS, Tables
from aboveboard.scorecard.inputs import UNSEEN
from aboveboard.scorecard.reasons import CLAIMS_PER_BIN, NO_CLAIM, ReasonPlan
from aboveboard.scorecard.shortfalls import Shortfalls

_BITS = np.int64(1) << np.arange(MAX_BINS)


def pack_binning(tables: Tables) -> kernel.Binning:
    special = [
        {
            UNSEEN if bin.kind == "unseen" else bin.value: index
            for index, bin in enumerate(feature.bins)
            if bin.kind in ("special", "unseen")
        }
        for feature in tables.features
    ]
    shape = len(special), max(map(len, special))
    thresholds, codes, code_bins = (
        np.full((shape[0], MAX_BINS), np.nan),
        np.full(shape, np.nan),
        np.zeros(shape, np.uint8),
    )
    for index, feature in enumerate(tables.features):
        # A category arrives as the number of its bin.
        edges = range(1, feature.missing_bin) if feature.bins[0].kind == "levels" else feature.thresholds
        thresholds[index, : len(edges)] = edges
        codes[index, : len(special[index])] = list(special[index])
        code_bins[index, : len(special[index])] = list(special[index].values())
    return kernel.Binning(
        thresholds, codes, code_bins, np.array([each.missing_bin for each in tables.features], np.uint8)
    )


def pack_points(tables: Tables) -> kernel.Points:
    own, unseen = np.zeros((len(tables.features), MAX_BINS), np.int64), np.zeros(len(tables.features), np.int64)
    for index, feature in enumerate(tables.features):
        own[index, : len(feature.bins)] = feature.points
        unseen[index] = _BITS[[place for place, bin in enumerate(feature.bins) if not bin.seen]].sum()
    members = np.zeros((len(tables.pairs), 2), np.int64)
    offsets = np.zeros((len(tables.pairs), 2, MAX_BINS), np.uint8)
    cells = np.zeros((len(tables.pairs), MAX_SLOTS, MAX_SLOTS), np.int64)
    for index, pair in enumerate(tables.pairs):
        members[index] = [tables.position[name] for name in pair.features]
        offsets[index, 0, : len(pair.rows)] = np.multiply(pair.rows, MAX_SLOTS)
        offsets[index, 1, : len(pair.columns)] = pair.columns
        cells[index, : len(pair.points), : len(pair.points[0])] = pair.points
    return kernel.Points(tables.base_points, own, unseen, members, offsets, cells.reshape(-1, MAX_SLOTS**2))


def no_reasoning(tables: Tables) -> kernel.Reasoning:
    """Arrays of the right shapes, in which nothing is a reason."""
    count, pairs = len(tables.features), len(tables.pairs)
    return kernel.Reasoning(
        own=np.zeros((count, MAX_BINS), np.int64),
        shares=np.zeros((pairs, MAX_SLOTS**2, 2), np.int64),
        claims=np.zeros((count, MAX_BINS, CLAIMS_PER_BIN, 2), np.int64),
        links=np.full((count, pairs, 2), -1, np.int64),
        pair_tags=np.zeros(pairs, np.int64),
        leaders=np.arange(count),
        is_group=np.zeros(count, np.bool_),
        cluster_of=np.full(count, -1, np.int64),
        cluster_tags=np.zeros(0, np.int64),
        texts=np.zeros(0, np.int64),
    )


def pack_reasoning(tables: Tables, plan: ReasonPlan, shortfalls: Shortfalls) -> kernel.Reasoning:
    packed, tags = no_reasoning(tables), _tags(plan)
    for index, (feature, claims) in enumerate(zip(tables.features, plan.claims, strict=True)):
        size, claim_tags = len(feature.bins), tags[claims.sentences]
        packed.own[index, :size] = shortfalls.own[index] << kernel.TAG_BITS | claim_tags[:, 0] * claims.sure[:, 0]
        witnesses = np.where(claims.sure, kernel.SURE, (claims.witnesses * _BITS[:size]).sum(axis=2))
        packed.claims[index, :size] = np.stack([claim_tags, witnesses], axis=2)
        for place, link in enumerate(tables.links(feature)):
            packed.links[index, place] = link.pair, link.side
    for cells, sides in zip(packed.shares.reshape(-1, MAX_SLOTS, MAX_SLOTS, 2), shortfalls.shares, strict=True):
        cells[: sides.shape[1], : sides.shape[2]] = sides.transpose(1, 2, 0) << kernel.TAG_BITS
    for members in plan.units:
        packed.leaders[members] = members[0]
        packed.is_group[members[0]] = len(members) > 1
    for cluster, members in enumerate(plan.clusters.values()):
        packed.cluster_of[members] = cluster
    numbered: dict[str, int] = {}
    texts = np.array([numbered.setdefault(sentence.text, len(numbered)) for sentence in plan.sentences], np.int64)
    return packed._replace(pair_tags=tags[plan.pair_sentences], cluster_tags=tags[list(plan.clusters)], texts=texts)


def _tags(plan: ReasonPlan) -> kernel.Array:
    uses = Counter(sentence.text for sentence in plan.sentences)
    # Both features of a pair can come to its sentence.
    uses.update(plan.sentences[sentence].text for sentence in plan.pair_sentences)
    tags = np.zeros(len(plan.sentences) + 1, np.int64)
    tags[:NO_CLAIM] = [kernel.tag_of(index, uses[sentence.text] > 1) for index, sentence in enumerate(plan.sentences)]
    return tags
