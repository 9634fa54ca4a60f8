"""How well scores rank: AUC with DeLong's variance, KS and the ROC curve. Higher scores are safer.

Weights are sampling weights. They move an estimate, but precision comes from the number of rows, so multiplying
every weight by a constant changes nothing. A statistic that the rows cannot give is None, never 0.
"""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

CONFIDENCE = 0.95
_NORMAL = NormalDist()
Z = _NORMAL.inv_cdf((1 + CONFIDENCE) / 2)


@dataclass(frozen=True)
class Estimate:
    """A value with its standard error and 95% interval, which need two good and two bad loans."""

    value: float | None = None
    low: float | None = None
    high: float | None = None
    standard_error: float | None = None


@dataclass(frozen=True)
class Ranking:
    """The weight of good and of bad loans at each score, from the lowest. `place` is each row's place in `scores`."""

    scores: NDArray[Any]
    place: NDArray[np.intp]
    goods: Floats
    bads: Floats

    @property
    def has_both(self) -> bool:
        return bool(self.goods.any() and self.bads.any())

    @property
    def bads_below(self) -> Floats:
        """The share of bad loans that a good loan at each score outranks, with ties as half."""
        return np.asarray((self.bads.cumsum() - self.bads / 2) / self.bads.sum())

    @property
    def goods_above(self) -> Floats:
        return np.asarray(1 - (self.goods.cumsum() - self.goods / 2) / self.goods.sum())

    @property
    def auc(self) -> float | None:
        return min(float((self.goods * self.bads_below).sum() / self.goods.sum()), 1.0) if self.has_both else None

    def roc(self) -> tuple[Floats, Floats]:
        """The shares of good and of bad loans at or below each score."""
        return self.goods.cumsum() / self.goods.sum(), self.bads.cumsum() / self.bads.sum()


def rank(scores: NDArray[Any], bad: Mask, weight: Floats | None = None) -> Ranking:
    # Whole points span few values, so they are counted with no sort.
    if scores.dtype.kind == "i" and len(scores) and int(scores.max()) - int(scores.min()) < len(scores):
        distinct, place = np.arange(int(scores.min()), int(scores.max()) + 1), scores.astype(np.intp) - scores.min()
    else:
        distinct, place = np.unique(scores, return_inverse=True)
    goods, bads = np.bincount(2 * place + bad, weight, 2 * len(distinct)).astype(np.float64).reshape(-1, 2).T
    return Ranking(distinct, place, goods, bads)


def auc(scores: NDArray[Any], bad: Mask, weight: Floats | None = None) -> float | None:
    """The chance that a good loan scores above a bad one, with ties as half (Mann and Whitney)."""
    return rank(scores, bad, weight).auc


def auc_interval(scores: NDArray[Any], bad: Mask, weight: Floats | None = None) -> Estimate:
    """AUC plus and minus 1.96 of DeLong's standard errors, kept within 0 and 1."""
    ranking = rank(scores, bad, weight)
    if (value := ranking.auc) is None:
        return Estimate()
    return _delong(value, _placements(ranking, bad), bad, weight, lowest=0.0)


def paired_auc_difference(
    scores: NDArray[Any], other: NDArray[Any], bad: Mask, weight: Floats | None = None
) -> Estimate:
    """The AUC of `scores` less that of `other`, on the same loans (DeLong, DeLong and Clarke-Pearson, 1988)."""
    first, second = rank(scores, bad, weight), rank(other, bad, weight)
    if first.auc is None or second.auc is None:
        return Estimate()
    return _delong(first.auc - second.auc, _placements(first, bad) - _placements(second, bad), bad, weight, -1.0)


def ks(scores: NDArray[Any], bad: Mask, weight: Floats | None = None) -> float | None:
    """The widest gap between the score distributions of good and bad loans (Kolmogorov and Smirnov)."""
    ranking = rank(scores, bad, weight)
    return float(np.abs(np.subtract(*ranking.roc())).max()) if ranking.has_both else None


def deterioration_p(initial: float, current: Estimate) -> float | None:
    """The chance of an AUC this far below `initial`, which is taken as fixed, if nothing had changed."""
    if current.value is None or not current.standard_error:
        return None
    return _NORMAL.cdf((current.value - initial) / current.standard_error)


def _placements(ranking: Ranking, bad: Mask) -> Floats:
    """For each loan, the share of the other class that it is ranked rightly against."""
    return np.stack([ranking.bads_below, ranking.goods_above], axis=1).ravel()[2 * ranking.place + bad]


def _delong(value: float, placements: Floats, bad: Mask, weight: Floats | None, lowest: float) -> Estimate:
    weight = np.ones(len(bad)) if weight is None else weight
    rows = np.bincount(bad, weight > 0, 2)
    if rows.min() < 2:
        return Estimate(value)
    squares = np.bincount(bad, np.square(weight * (placements - value)), 2)
    error = float(np.sqrt((squares / np.bincount(bad, weight, 2) ** 2 * rows / (rows - 1)).sum()))
    return Estimate(value, max(value - Z * error, lowest), min(value + Z * error, 1.0), error)
