"""How well cells tell two classes apart, on rows that were left out of the estimate.

Each fold is ranked by rates from the other folds, so an input gains nothing from having many levels. Rows are compared
only within their fold: across folds, a class's own absence from the estimate would drag the AUC below one half.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import isotonic_regression
from scipy.special import expit

from aboveboard.fairness.groups import Floats
from aboveboard.fairness.proxies.cells import Cells, Codes
from aboveboard.scorecard.fitting.patterns import find_patterns
from aboveboard.scorecard.weighted import effective_rows

FOLDS = 5
PRIOR_ROWS = 4.0
"""A cell's rate shrinks toward its surroundings as if it held this many more rows of the rarer class."""
CHANCE_ERRORS = 3.0
JOINT_ROWS = 20_000
JOINT_SWEEPS = 3
JOINT_RIDGE = 50.0

Probe = Callable[[Codes, Floats, Floats, Codes], Floats]
"""From rows, their weights in either class and their folds, to [row, way]: held-out predictions of the first class."""


def shuffled_ranks(columns: Sequence[NDArray[Any]]) -> Codes:
    """A fixed random place for each row. It follows from the rows' contents, so their order changes nothing."""
    height = len(columns[0])
    patterns = find_patterns((each.astype(np.float64) for each in columns), np.zeros(height, np.bool_), np.ones(height))
    ranks = np.empty(height, np.intp)
    ranks[np.argsort(patterns.of_row, kind="stable")] = np.random.default_rng(0).permutation(height)
    return ranks


class Contrast:
    """Two classes, as each row's weight in either. A row of an estimated group has weight in both."""

    def __init__(self, first: Floats, second: Floats, ranks: Codes) -> None:
        self._rows = np.flatnonzero(first + second > 0)
        self._ranks = ranks[self._rows]
        self._folds = self._ranks % FOLDS
        self.sizes = effective_rows(first), effective_rows(second)
        # With the classes weighted alike, a rate of one half is neutral and one row of the rarer class weighs 1.
        self._weights = [each[self._rows] * min(self.sizes) / (each.sum() or 1) for each in (first, second)]

    @property
    def chance(self) -> float:
        """The AUC that an unrelated input will hardly ever reach."""
        if min(self.sizes) < FOLDS:
            return 1.0
        # The Mann-Whitney variance, doubled because each row serves both to estimate and to test.
        variance = 2 * (1 / self.sizes[0] + 1 / self.sizes[1]) / 12
        return min(0.5 + CHANCE_ERRORS * math.sqrt(variance), 1.0)

    def auc(self, cells: Cells) -> float | None:
        """The best of the few ways in which the cells are estimated."""
        if min(self.sizes) < FOLDS:
            return None
        places = self._folds * cells.size + cells.codes[self._rows]
        firsts, seconds = (np.bincount(places, each, FOLDS * cells.size).reshape(FOLDS, -1) for each in self._weights)
        by_fold = [
            _estimates(firsts.sum(axis=0) - first, seconds.sum(axis=0) - second, cells)
            for first, second in zip(firsts, seconds, strict=True)
        ]
        aucs = (_pooled_auc(zip(rates, firsts, seconds, strict=True)) for rates in zip(*by_fold, strict=True))
        return max((auc for auc in aucs if auc is not None), default=None)

    def joint_auc(self, inputs: Sequence[Codes]) -> float | None:
        """The same for an additive logistic model of several inputs, on a sample that keeps the rarer class."""
        if min(self.sizes) < FOLDS:
            return None
        kept, first, second = self._thinned()
        columns, folds = [codes[self._rows[kept]] for codes in inputs], []
        for fold in range(FOLDS):
            held = self._folds[kept] == fold
            log_odds = additive_log_odds(columns, first * ~held, second * ~held)
            folds.append((log_odds[held], first[held], second[held]))
        return _pooled_auc(folds)

    def probed_auc(self, probe: Probe) -> float | None:
        """The same for the best of a probe's few ways of predicting the class."""
        if min(self.sizes) < FOLDS:
            return None
        kept, first, second = self._thinned()
        folds = self._folds[kept]
        aucs = (
            _pooled_auc((way[held], first[held], second[held]) for held in np.equal.outer(range(FOLDS), folds))
            for way in probe(self._rows[kept], first, second, folds).T
        )
        return max((auc for auc in aucs if auc is not None), default=None)

    def _thinned(self) -> tuple[NDArray[np.bool_], Floats, Floats]:
        weight = self._weights[0] + self._weights[1]
        kept_share = np.minimum(weight / weight.sum() * JOINT_ROWS, 1) if len(weight) > JOINT_ROWS else 1.0
        kept = self._ranks < kept_share * (self._ranks.max() + 1)
        first, second = ((each / kept_share)[kept] for each in self._weights)
        rarer = min(effective_rows(first), effective_rows(second))
        return kept, first * rarer / first.sum(), second * rarer / second.sum()


def _estimates(first: Floats, second: Floats, cells: Cells) -> Iterator[Floats]:
    """The first class's rate in each cell: by each grouping, shrunk toward the one before, and then as a trend."""
    rates = np.full(len(first), first.sum() / (first.sum() + second.sum() or 1))
    for nest in cells.nests:
        own, both = np.bincount(nest, first)[nest], np.bincount(nest, first + second)[nest]
        rates = (own + 2 * PRIOR_ROWS * rates) / (both + 2 * PRIOR_ROWS)
        yield rates
    if end := cells.ordered:
        yield np.concatenate([_trend(first[:end], second[:end]), rates[end:]])


def _trend(first: Floats, second: Floats) -> Floats:
    """The rates that fit best if they may only rise, or only fall."""
    weight = first + second + 1e-9
    rates = (first + 0.5e-9) / weight
    fits: list[Floats] = [isotonic_regression(rates, weights=weight, increasing=up).x for up in (True, False)]
    return min(fits, key=lambda fitted: float(weight @ (fitted - rates) ** 2))


def additive_log_odds(columns: Sequence[Codes], first: Floats, second: Floats) -> Floats:
    """Cyclic Newton steps on one table for each column, under a ridge. The classes should weigh alike."""
    weight, log_odds = first + second, np.zeros(len(first))
    tables = [np.zeros(codes.max() + 1) for codes in columns]
    for _ in range(JOINT_SWEEPS):
        for codes, table in zip(columns, tables, strict=True):
            rate = expit(log_odds)
            gradient = np.bincount(codes, first - weight * rate) - JOINT_RIDGE * table
            step = np.clip(gradient / (np.bincount(codes, weight * rate * (1 - rate)) + JOINT_RIDGE), -2, 2)
            table += step
            log_odds += step[codes]
    return log_odds


def _pooled_auc(folds: Iterable[tuple[Floats, Floats, Floats]]) -> float | None:
    """Each fold is its predictions and the weight of either class at each. Ties count as half."""
    ranked_rightly = pairs = 0.0
    for predicted, first, second in folds:
        place = np.unique(predicted.round(9), return_inverse=True)[1]
        firsts, seconds = np.bincount(place, first), np.bincount(place, second)
        ranked_rightly += (firsts * (seconds.cumsum() - seconds / 2)).sum()
        pairs += firsts.sum() * seconds.sum()
    return round(float(ranked_rightly / pairs), 4) if pairs else None
