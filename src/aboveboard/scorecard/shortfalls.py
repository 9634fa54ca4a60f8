"""Each feature's shortfall, as tables: the reference group's average points for it, less the applicant's."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aboveboard.scorecard.card import Population, Tables

UNIT = 1000
"""Shortfalls are whole thousandths of a point, so that every engine adds and ranks them alike."""


class Shortfalls(NamedTuple):
    """`own[feature][bin]` and `shares[pair][side, row, column]`. For anyone they sum to `average - UNIT * score`."""

    own: list[NDArray[np.int64]]
    shares: list[NDArray[np.int64]]
    average: int


def shortfall_tables(tables: Tables, group: Population) -> Shortfalls:
    average = UNIT * tables.base_points
    own, shares = [], []
    for feature, weights in zip(tables.features, group.bins, strict=True):
        mean = round(UNIT * np.average(feature.points, weights=weights))
        own.append(mean - UNIT * feature.points)
        average += mean
    for pair, cells in zip(tables.pairs, group.pairs, strict=True):
        points, joint = UNIT * np.array(pair.points, dtype=np.int64), np.array(cells)
        mean = round(np.average(points, weights=joint))
        credited = _shapley_of_rows(points, joint)
        first = np.rint(np.average(credited, weights=joint) - credited).astype(np.int64)
        shares.append(np.stack([first, mean - points - first]))
        average += mean
    return Shortfalls(own, shares, average)


def _shapley_of_rows(points: NDArray[np.int64], joint: NDArray[np.float64]) -> NDArray[np.float64]:
    """The row feature's Shapley value against the group's marginals, up to a constant: it joins first, or last."""
    by_row = np.average(points, axis=1, weights=joint.sum(axis=0))
    by_column = np.average(points, axis=0, weights=joint.sum(axis=1))
    return np.asarray((by_row[:, None] + points - by_column[None]) / 2)
