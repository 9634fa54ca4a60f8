"""Steps 1 and 2 of `scorecard/reasons.py`: the sentence that is true of each feature.

A sentence is known by its tag. An earlier sentence has a larger one, and 0 means none.
"""

import functools
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from aboveboard.scorecard.card import Feature, Link, Tables
from aboveboard.scorecard.export.sql.points import Points
from aboveboard.scorecard.export.sql.query import Query, case, chain, entry
from aboveboard.scorecard.reasons import NO_CLAIM, Claims, ReasonPlan


def tag_of(plan: ReasonPlan, sentence: int) -> int:
    return len(plan.sentences) - int(sentence)


def true_sentences(
    query: Query, tables: Tables, plan: ReasonPlan, points: Points, shares: Sequence[Sequence[str]]
) -> list[str]:
    """A column of tags for each feature. `shares[pair][side]` is what a pair charges one of its features."""
    claimed = {
        feature.name: _true_claim(query, tables, feature, plan, claims, points)
        for feature, claims in zip(tables.features, plan.claims, strict=True)
    }
    found = []
    for feature in tables.features:
        own, links = claimed[feature.name], tables.links(feature)
        branches: list[tuple[str, object]] = [(f"{own} > 0", own)]
        for place, link in enumerate(links):
            share = shares[link.pair][link.side]
            is_largest = [
                f"({claimed[later.partner.name]} = 0 OR {shares[later.pair][later.side]} <= {share})"
                for later in links[place + 1 :]
            ]
            test = chain("AND", [f"{claimed[link.partner.name]} > 0", *is_largest])
            branches.append((test, tag_of(plan, plan.pair_sentences[link.pair])))
        found.append(query.let("sentence", case(branches, 0), feature.label) if links else own)
    return found


def _true_claim(
    query: Query, tables: Tables, feature: Feature, plan: ReasonPlan, claims: Claims, points: Points
) -> str:
    index, links = tables.position[feature.name], tables.links(feature)
    least, _ = tables.gain_bounds(feature)
    held = chain("+", [points.own[index], *(points.pairs[link.pair] for link in links)])

    @functools.cache
    def gain(witness: int) -> str:
        earned = chain("+", [str(feature.points[witness]), *(_pair_points(link, witness, points) for link in links)])
        return query.let("gain", f"{earned} - {held}", f"If {feature.label} were {feature.bins[witness].label}")

    bins_by_outcome: dict[str, list[str]] = {}
    for bin, sentences in enumerate(claims.sentences):
        doubtful, sure = [], 0
        for place in np.flatnonzero(sentences != NO_CLAIM):
            if claims.sure[bin, place]:
                sure = tag_of(plan, sentences[place])
            else:
                tests = [f"{gain(witness)} > 0" for witness in _best(claims.witnesses[bin, place], least)]
                doubtful.append((chain("OR", tests), tag_of(plan, sentences[place])))
        bins_by_outcome.setdefault(case(doubtful, sure), []).append(str(bin))
    bins_by_outcome.pop("0", None)
    branches = [(f"{points.bins[index]} IN ({', '.join(bins)})", outcome) for outcome, bins in bins_by_outcome.items()]
    return query.let("claim", case(branches, 0), feature.label)


def _pair_points(link: Link, bin: int, points: Points) -> str:
    return entry([link.points[link.slots[bin]].tolist()], "0", points.slots[link.pair][1 - link.side])


def _best(witnesses: NDArray[np.bool_], least: NDArray[np.int64]) -> list[int]:
    """Leave out a witness if another scores at least as much for every applicant."""
    kept = np.flatnonzero(witnesses).tolist()
    for witness in list(kept):
        if any(other != witness and least[witness, other] >= 0 for other in kept):
            kept.remove(witness)
    return kept
