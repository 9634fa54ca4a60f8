"""Runs the kernel over a table, in chunks and on every core."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from aboveboard.scorecard import kernel
from aboveboard.scorecard.card import Tables
from aboveboard.scorecard.inputs import InputReader
from aboveboard.scorecard.packing import no_reasoning, pack_binning, pack_points
from aboveboard.tables import Table

VALUES_PER_CHUNK = 1 << 19

Bins = NDArray[np.uint8]
"""[feature, row]: the bin that each applicant falls in."""


def place(
    values: list[NDArray[Any]], binning: kernel.Binning, then: Callable[[Bins, int, int], None] | None = None
) -> Bins:
    """Bin every row. `then(bins, start, count)` runs on each chunk while it is still in the cache."""
    height = len(values[0])
    bins = np.empty((len(values), height), np.uint8)
    chunk = max(VALUES_PER_CHUNK // len(values), 16 * kernel.BLOCK)
    starts = range(0, height, chunk)
    workers = min(pl.thread_pool_size(), len(starts))

    def work(worker: int) -> None:
        buffer = np.empty((len(values), min(chunk, height)))
        for start in starts[worker::workers]:
            count = min(chunk, height - start)
            for row, column in zip(buffer, values, strict=True):
                row[:count] = column[start : start + count]
            kernel.place(buffer, count, binning, bins, start)
            if then:
                then(bins, start, count)

    if workers == 1:
        work(0)
    elif workers:
        with ThreadPoolExecutor(workers) as pool:
            list(pool.map(work, range(workers)))
    return bins


def bins_of(tables: Tables, table: Table) -> Bins:
    return place(InputReader(tables).read(table).values, pack_binning(tables))


def cells_of(tables: Tables, bins: Bins, pair: int) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """The row and the column of a pair's table that each applicant falls in."""
    found = tables.pairs[pair]
    first, second = (bins[tables.position[name]] for name in found.features)
    return np.array(found.rows, np.uint8)[first], np.array(found.columns, np.uint8)[second]


def outputs(height: int, reasons: int) -> tuple[NDArray[np.int64], NDArray[np.uint32], NDArray[np.float64]]:
    return np.empty((2, height), np.int64), np.empty((reasons, height), np.uint32), np.empty((reasons, height))


def scores_of(tables: Tables, bins: Bins) -> NDArray[np.int64]:
    """Scores alone. They need no reference group, so this serves tables that are not yet a card."""
    height = bins.shape[1]
    totals, said, short = outputs(height, 0)
    kernel.score(np.ascontiguousarray(bins), 0, height, pack_points(tables), no_reasoning(tables), totals, said, short)
    return np.asarray(totals[0])
