"""Simple measures of how a column goes with the outcome."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata

from aboveboard.scorecard.proposal.columns import Column, Floats

Mask = NDArray[np.bool_]
Places = NDArray[np.intp]


class Contrast(NamedTuple):
    """The bad rate of some rows against that of the others, and the z-score of the difference."""

    rows: int
    rate: float
    other_rate: float
    z: float

    @property
    def odds_ratio(self) -> float:
        """1 or more, whichever way the difference goes."""
        ratio = (self.rate * (1 - self.other_rate) + 1e-9) / (self.other_rate * (1 - self.rate) + 1e-9)
        return max(ratio, 1 / ratio)

    def __str__(self) -> str:
        return f"{self.rate:.0%} bad against {self.other_rate:.0%}"


def contrast(chosen: Mask, bad: Mask) -> Contrast:
    rows = int(chosen.sum())
    if rows in (0, len(bad)) or bad.all() or not bad.any():
        return Contrast(rows, 0, 0, 0)
    rate, other_rate = float(bad[chosen].mean()), float(bad[~chosen].mean())
    return Contrast(
        rows, rate, other_rate, (rate - other_rate) / np.sqrt(bad.var() * (1 / rows + 1 / (len(bad) - rows)))
    )


def auc(values: Floats, bad: Mask) -> float:
    """Mann and Whitney's statistic; a half if there is only one outcome."""
    bads, goods = int(bad.sum()), int((~bad).sum())
    return float((rankdata(values)[bad].sum() - bads * (bads + 1) / 2) / (bads * goods)) if bads and goods else 0.5


def places_of(values: Floats) -> Places:
    """Each row's place among the distinct values, missing being the last."""
    return np.unique(values, return_inverse=True)[1]


def bins_of(column: Column, most: int) -> tuple[Places, int]:
    """Each row's bin, and how many bins are on the scale. Special codes and missing values come after those."""
    on_scale = column.on_scale
    numbers, places, counts = np.unique(column.values[on_scale], return_inverse=True, return_counts=True)
    if len(numbers) > most:
        # A common value such as zero takes one bin, and the other values share the rest evenly.
        sizes = np.minimum(counts, max(counts[counts < counts.sum() / most].sum() / most, 1))
        places = places_of((most * (sizes.cumsum() - sizes / 2) // sizes.sum()).astype(np.float64))[places]
    scale = int(places.max(initial=-1)) + 1
    bins = np.empty(len(on_scale), np.intp)
    bins[on_scale], bins[~on_scale] = places, scale + places_of(column.values[~on_scale])
    return bins, scale


def left_out_rates(bins: Places, bad: Mask, prior: float = 2) -> Floats:
    """For each row, the bad rate of its bin among the rows of the other four fifths."""
    folds = 5
    fold = np.random.default_rng(0).integers(folds, size=len(bad))
    shape = (int(bins.max()) + 1, folds)
    loans, bads = (np.bincount(bins * folds + fold, each, shape[0] * folds).reshape(shape) for each in (None, bad))
    rates = (bads.sum(1, keepdims=True) - bads + prior * bad.mean()) / (loans.sum(1, keepdims=True) - loans + prior)
    return np.asarray(rates[bins, fold])
