"""The population stability index, the score bands that it is measured on, and calendar periods."""

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from aboveboard.validation.discrimination import Floats

BANDS = 10
SMALLEST_SHARE = 1e-4
MOST_PERIODS = 24


def psi(baseline: ArrayLike, current: ArrayLike) -> float:
    """Sum of (current - baseline) * ln(current / baseline) over bins, given as counts or as shares.

    A share is taken as at least SMALLEST_SHARE, so an empty bin is finite, and one that is empty in both adds nothing.
    """
    before, after = (np.maximum(shares(counts), SMALLEST_SHARE) for counts in (baseline, current))
    return float(((after - before) * np.log(after / before)).sum())


def shares(counts: ArrayLike) -> Floats:
    return np.asarray(np.divide(counts, np.asarray(counts).sum()))


def band_edges(scores: ArrayLike, weight: ArrayLike, bands: int = BANDS) -> NDArray[np.int64]:
    """The lowest score of each band but the first. Bands weigh about the same, and are fewer only if scores are."""
    distinct, place = np.unique(np.asarray(scores, np.int64), return_inverse=True)
    below = shares(np.bincount(place, np.asarray(weight))).cumsum()
    starts = [0]
    for left in range(min(bands, len(distinct)), 1, -1):
        # Sharing out what is left keeps the later bands even after a score that many have.
        used = below[starts[-1] - 1] if starts[-1] else 0.0
        nearest = int(np.abs(below - (used + (1 - used) / left)).argmin()) + 1
        starts.append(min(max(nearest, starts[-1] + 1), len(distinct) - left + 1))
    return distinct[starts[1:]]


def band_weights(edges: NDArray[np.int64], scores: ArrayLike, weight: ArrayLike) -> Floats:
    place = np.searchsorted(edges, scores, side="right")
    return np.bincount(place, np.asarray(weight), len(edges) + 1).astype(np.float64)


def periods_of(dates: pl.Series) -> dict[str, NDArray[np.uint32]]:
    """The rows in each month, oldest first; or in each quarter or year if that makes too many."""
    year, month = dates.dt.year(), dates.dt.month()
    for length in (1, 3, 12):
        starts = year * 12 + (month - 1) // length * length
        if starts.drop_nulls().n_unique() <= MOST_PERIODS:
            break
    groups = pl.DataFrame({"start": starts}).with_row_index().drop_nulls().group_by("start").agg("index").sort("start")
    return {
        _label(start, length): rows.to_numpy() for start, rows in zip(groups["start"], groups["index"], strict=True)
    }


def _label(start: int, length: int) -> str:
    year, month = divmod(start, 12)
    return {1: f"{year}-{month + 1:02}", 3: f"{year}-Q{month // 3 + 1}", 12: str(year)}[length]
