"""Intervals by resampling whole groups of items (the cluster bootstrap), every resample at once.

A measure is written as a function of sums over items. Its draws are an array whose first entry is the measure on the
items as they are, and whose others are on resamples. Draws from one resampler can be subtracted, which pairs them.
"""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from aboveboard.validation.calibration import jeffreys_interval
from aboveboard.validation.discrimination import CONFIDENCE, Estimate, Floats, Mask

RESAMPLES = 1000
MOST_BLOCKS = 2000
"""More groups than this are dealt into as many blocks, which are as independent, so that the cost stops growing."""

Places = NDArray[np.intp]


@dataclass(frozen=True)
class Resampler:
    blocks: Places
    """Each item's block."""
    counts: Floats
    """[draw, block]: how often the block was drawn."""

    @classmethod
    def of(cls, groups: ArrayLike, seed: int = 0) -> Self:
        """There must be an item."""
        random, (distinct, place) = np.random.default_rng(seed), np.unique(groups, return_inverse=True)
        size = min(len(distinct), MOST_BLOCKS)
        drawn = random.multinomial(size, np.full(size, 1 / size), RESAMPLES)
        return cls(random.permutation(len(distinct))[place] % size, np.vstack([np.ones(size), drawn]))

    def take(self, items: NDArray[Any]) -> Self:
        return replace(self, blocks=self.blocks[items])

    def total(self, values: NDArray[Any]) -> Floats:
        return self.counts @ np.bincount(self.blocks, values, self.counts.shape[1])

    def totals(self, values: NDArray[Any], cells: Places, width: int) -> Floats:
        """[draw, cell]: the sum of the values of the items in each cell."""
        by_block = np.bincount(self.blocks * width + cells, values, self.counts.shape[1] * width)
        return self.counts @ by_block.reshape(-1, width)

    def mean(self, values: NDArray[Any]) -> Floats:
        return ratio(self.total(values), self.total(np.ones(len(values))))

    def share(self, hits: Mask) -> Estimate:
        return share_of(self.mean(hits), len(hits))


def ratio(part: Floats, whole: NDArray[Any]) -> Floats:
    """NaN where the whole is 0."""
    return np.asarray(np.divide(part, whole, out=np.full(part.shape, np.nan), where=whole != 0))


def estimate(draws: Floats) -> Estimate:
    """The percentile interval. Resamples that never differ, as those of a single group, give none."""
    value, resampled = float(draws[0]), draws[1:][np.isfinite(draws[1:])]
    if np.isnan(value):
        return Estimate()
    if not len(resampled) or np.ptp(resampled) < 1e-12:
        return Estimate(value)
    low, high = np.quantile(resampled, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2]).tolist()
    return Estimate(value, min(low, value), max(high, value), float(resampled.std()))


def share_of(draws: Floats, trials: float) -> Estimate:
    """Never narrower than Jeffreys' interval, since no resample of a sample without an error has one."""
    found = estimate(draws)
    if found.value is None:
        return found
    low, high = jeffreys_interval(trials, found.value)
    if found.low is None or found.high is None:
        return replace(found, low=low, high=high)
    return replace(found, low=min(low, found.low), high=max(high, found.high))
