"""An input as the gate sees it: each row's cell, with missing values and special codes in cells of their own."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from aboveboard.scorecard import engine
from aboveboard.scorecard.inputs import InputReader
from aboveboard.scorecard.outline import outline
from aboveboard.scorecard.scorer import Scorecard
from aboveboard.scorecard.spec import FeatureSpec, Spec
from aboveboard.tables import Table

QUANTILES = (4, 16, 64, 256)
FEW_VALUES = 16
VALUES_PER_CELL = 25

Codes = NDArray[np.intp]


class Cells(NamedTuple):
    """`nests` gives each cell's place in ever finer groupings. A trend is sought along the first `ordered` cells."""

    codes: Codes
    nests: list[Codes]
    ordered: int = 0

    @property
    def size(self) -> int:
        return len(self.nests[0])

    def coarse(self) -> Codes:
        return self.nests[:2][-1][self.codes]


def input_cells(spec: Spec, table: Table) -> dict[str, Cells]:
    outlined = outline(spec, table)
    cells = {}
    for feature, values in zip(outlined.features, InputReader(outlined).read(table).values, strict=True):
        given = spec.features[feature.name]
        if given.is_text:
            cells[feature.name] = level_cells(table.levels(str(feature.column)).codes + 1)
        else:
            cells[feature.name] = number_cells(values, given)
    return cells


def pair_cells(scorecard: Scorecard, table: Table) -> dict[tuple[str, str], Cells]:
    """The cells of each pair's own table, which are all that the card can tell apart."""
    tables, cells = scorecard.tables, {}
    bins = engine.bins_of(tables, table)
    for index, pair in enumerate(tables.pairs):
        rows, columns = engine.cells_of(tables, bins, index)
        cells[pair.features] = level_cells(rows.astype(np.intp) * len(pair.points[0]) + columns)
    return cells


def level_cells(codes: NDArray[Any]) -> Cells:
    return Cells(codes.astype(np.intp), [np.arange(int(codes.max()) + 1)])


def number_cells(values: NDArray[Any], given: FeatureSpec) -> Cells:
    """Each area has its own median income, so narrow cells would only name the area again.

    A card with a declared direction cannot pick out single values, so neither does the gate: it follows the trend, and
    looks for other shapes only in cells that hold many different values.
    """
    distinct, place, counts = np.unique(values, return_inverse=True, return_counts=True)
    off_scale = ~np.isfinite(distinct) | np.isin(distinct, [code.value for code in given.special])
    counts = np.where(off_scale, 0, counts)
    middles = (counts.cumsum() - counts / 2) / max(float(counts.sum()), 1)
    nests = [np.where(off_scale, count + off_scale.cumsum(), middles * count).astype(np.intp) for count in QUANTILES]
    finest, first, cell = np.unique(nests[-1], return_index=True, return_inverse=True)
    nests = [nest[first] for nest in nests]
    if given.risk == "free" or (len(distinct) <= FEW_VALUES and not given.lookup):
        return Cells(cell[place], nests)
    wide = sum(count * VALUES_PER_CELL <= len(distinct) for count in QUANTILES)
    return Cells(cell[place], nests[: max(wide, 1)], ordered=int((finest < QUANTILES[-1]).sum()))
