"""How a batch differs from the card's baseline, on the card's own bins."""

import itertools

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import chdtrc, xlogy

from aboveboard.scorecard import engine
from aboveboard.scorecard.card import Feature
from aboveboard.scorecard.scorer import Scorecard
from aboveboard.scorecard.shortfalls import UNIT
from aboveboard.scorecard.weighted import effective_rows
from aboveboard.validation.discrimination import Floats
from aboveboard.validation.monitoring.batch import Batch
from aboveboard.validation.monitoring.results import BinShare, Change, FeatureDrift
from aboveboard.validation.stability import SMALLEST_SHARE, psi, shares


def shift_p(baseline: ArrayLike, current: ArrayLike, rows: float) -> float:
    """The G test of `rows` applicants against the baseline's shares, which are taken as known."""
    before, after = shares(baseline), shares(current)
    statistic = 2 * rows * xlogy(after, after / np.maximum(before, SMALLEST_SHARE)).sum()
    return float(chdtrc(max(np.count_nonzero(before + after) - 1, 1), max(statistic, 0)))


def score_bins(edges: NDArray[np.int64], baseline: Floats, current: Floats) -> list[BinShare]:
    between = (f"{low} to {high - 1}" for low, high in itertools.pairwise(edges))
    labels = [f"under {edges[0]}", *between, f"{edges[-1]} and over"] if len(edges) else ["any score"]
    return _bin_shares(labels, shares(baseline), shares(current))


def feature_drifts(scorecard: Scorecard, batch: Batch) -> dict[str, FeatureDrift]:
    features, rows = scorecard.tables.features, effective_rows(batch.weight)
    current = [
        shares(np.bincount(column, batch.weight, len(feature.bins)))
        for feature, column in zip(features, batch.bins, strict=True)
    ]
    each = zip(features, scorecard.card.everyone.bins, current, _points_moved(scorecard, batch, current), strict=True)
    return {feature.name: _drift(feature, shares(before), after, moved, rows) for feature, before, after, moved in each}


def _points_moved(scorecard: Scorecard, batch: Batch, current: list[Floats]) -> list[float]:
    """The mean shortfall from the baseline, with its sign turned. A pair's points are split as they are for reasons."""
    tables, shortfalls = scorecard.tables, scorecard.shortfall_tables("all")
    short = [float(own @ share) for own, share in zip(shortfalls.own, current, strict=True)]
    for index, (pair, split) in enumerate(zip(tables.pairs, shortfalls.shares, strict=True)):
        rows, columns = engine.cells_of(tables, batch.bins, index)
        cells = shares(np.bincount(rows * np.uint8(split.shape[2]) + columns, batch.weight, split[0].size))
        for name, side in zip(pair.features, split, strict=True):
            short[tables.position[name]] += float(side.ravel() @ cells)
    return [-each / UNIT for each in short]


def _drift(feature: Feature, before: Floats, after: Floats, moved: float, rows: float) -> FeatureDrift:
    # A scale that training saw no value on is as unknown as a new level.
    kinds = np.array([bin.kind if bin.seen or bin.kind in ("missing", "special") else "unseen" for bin in feature.bins])
    missing, special, unseen = (
        Change(min(float(before[kinds == kind].sum()), 1.0), min(float(after[kinds == kind].sum()), 1.0))
        for kind in ("missing", "special", "unseen")
    )
    bins = _bin_shares([bin.label for bin in feature.bins], before, after)
    return FeatureDrift(psi(before, after), shift_p(before, after, rows), moved, missing, special, unseen, bins)


def _bin_shares(labels: list[str], before: Floats, after: Floats) -> list[BinShare]:
    return [BinShare(*each) for each in zip(labels, before.tolist(), after.tolist(), strict=True)]
