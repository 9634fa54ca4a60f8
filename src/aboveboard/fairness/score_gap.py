"""Where a scorecard's gap between groups comes from, and what would change it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from aboveboard import tables
from aboveboard.fairness.groups import Attribute, Floats
from aboveboard.scorecard.engine import Bins
from aboveboard.scorecard.scorer import Scorecard
from aboveboard.tables.cells import Mark


@dataclass(frozen=True)
class InputGap:
    """`points` of all inputs add up to the group's mean score less the reference's.

    The other two say what would happen if the group had the reference's values of this input alone: the change in
    its mean score, and its ratio of approvals at the cut-off.
    """

    input: str
    points: float
    points_if_matched: float
    air_if_matched: float | None


@dataclass(frozen=True)
class ScoreGap:
    points: float
    air_at_cutoff: float | None
    inputs: list[InputGap]


@dataclass(frozen=True)
class Counterfactual:
    """Every applicant was scored again with each group's values in `columns`."""

    columns: list[str]
    rescored: int
    changed: int
    largest_change: int


def score_gaps(
    scorecard: Scorecard, bins: Bins, attribute: Attribute, weight: Floats | None = None, cutoff: float | None = None
) -> dict[str, ScoreGap]:
    """For each group that has rows, its inputs from the most costly down."""
    weight = np.ones(len(attribute)) if weight is None else weight
    base = attribute.membership(attribute.reference) * weight
    if not base.any():
        return {}
    base = base / base.sum()
    scores, shortfalls = scorecard.scores(bins), scorecard.shortfalls(bins, "all")
    base_rate = 0.0 if cutoff is None else float(base @ (scores >= cutoff))
    features = scorecard.tables.features
    wanted = [np.bincount(column, base, len(each.bins)) for column, each in zip(bins, features, strict=True)]

    def gap_of(members: Floats) -> ScoreGap:
        points = shortfalls @ (base - members)
        # Ties are broken by a fixed shuffle, so that a file sorted by risk does not favour its first rows.
        rows = np.random.default_rng(0).permutation(np.flatnonzero(members))
        share, own, before = members[rows], np.ascontiguousarray(bins[:, rows]), scores[rows]

        def air(found: NDArray[np.int64]) -> float | None:
            return float(share @ (found >= cutoff)) / base_rate if cutoff is not None and base_rate else None

        inputs = []
        for index, feature in enumerate(features):
            own[index] = _matched(own[index], share, wanted[index], np.argsort(feature.points, kind="stable"))
            after, own[index] = scorecard.scores(own), bins[index, rows]
            inputs.append(InputGap(feature.name, float(points[index]), float(share @ (after - before)), air(after)))
        return ScoreGap(float((members - base) @ scores), air(before), sorted(inputs, key=lambda each: each.points))

    memberships = ((group, attribute.membership(group) * weight) for group in attribute.others)
    return {group: gap_of(members / members.sum()) for group, members in memberships if members.any()}


def counterfactual(
    scorecard: Scorecard, frame: pl.DataFrame, attribute: Attribute, columns: Sequence[str], decimal: Mark | None = None
) -> Counterfactual:
    """`frame` holds the scorecard's inputs, and the `columns` that the attribute was read from."""

    def scores(applicants: pl.DataFrame) -> NDArray[np.int64]:
        return scorecard.scores(scorecard.bins(tables.read(applicants, decimal=decimal)))

    before, largest, runs = scores(frame), np.zeros(frame.height, np.int64), 0
    for group in attribute.groups:
        if (members := attribute.membership(group)).any():
            example = int(members.argmax())
            swapped = frame.with_columns(frame[column].new_from_index(example, frame.height) for column in columns)
            largest, runs = np.maximum(largest, np.abs(scores(swapped) - before)), runs + 1
    return Counterfactual(list(columns), runs * frame.height, int(np.count_nonzero(largest)), int(largest.max()))


def _matched(bins: Bins, share: Floats, wanted: NDArray[Any], worst_first: NDArray[np.intp]) -> Bins:
    """Each member keeps their rank within the group, and takes the bin that the reference has at that rank."""
    rank_of_bin = np.argsort(worst_first).astype(np.uint8)
    order = np.argsort(rank_of_bin[bins], kind="stable")
    quantile = np.empty(len(bins))
    quantile[order] = share[order].cumsum() - share[order] / 2
    places = np.searchsorted(wanted[worst_first].cumsum(), quantile).clip(max=len(wanted) - 1)
    return np.asarray(worst_first[places], np.uint8)
