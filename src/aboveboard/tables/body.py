"""The rows below a header, with their columns loaded when they are first needed."""

from collections.abc import Collection
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from aboveboard.tables.cells import Column
from aboveboard.tables.source import folded

Rows = NDArray[np.int64]
Index = int | np.integer

_LABEL_COLUMNS = 3


class Grid(Protocol):
    """Rows of cells, before anything is known about them."""

    origin: str
    unit: str
    separator: str
    numbers: NDArray[np.int64]
    """The line or row number of each row."""
    widths: NDArray[np.int64]

    def row(self, index: int) -> list[str]: ...

    def columns(self, positions: list[int], start: int) -> list[Column]:
        """Some columns, from the row `start` to the end."""


class Body:
    """Rows are counted from 0, and the header is row -1."""

    def __init__(self, grid: Grid, header: int, wanted: Collection[str] | None) -> None:
        self.grid, self.start, self.headings = grid, header + 1, grid.row(header)
        self.height = len(grid.numbers) - self.start
        self.named = [position for position, heading in enumerate(self.headings) if heading.strip()]
        # Where a word such as "Total" may stand.
        self.labels = list(range(min(self.named[0] + _LABEL_COLUMNS, len(self.headings))))
        self.loaded: dict[int, Column] = {}
        needed = {folded(name) for name in (self.headings if wanted is None else wanted)} | {""}
        self._load(self.labels + [position for position, name in enumerate(self.headings) if folded(name) in needed])

    def column(self, position: int) -> Column:
        if position not in self.loaded:
            self._load(list(range(len(self.headings))))
        return self.loaded[position]

    def row(self, index: Index) -> list[str]:
        """A row's cells, with blanks for any that it lacks."""
        cells = self.grid.row(self.start + int(index))
        return cells + [""] * (len(self.headings) - len(cells))

    def width(self, rows: Index | Rows) -> NDArray[np.int64]:
        return np.asarray(self.grid.widths[self.start + rows])

    def place(self, index: Index) -> str:
        return f"{self.grid.origin}, {self.grid.unit} {self.grid.numbers[self.start + index]}"

    def _load(self, positions: list[int]) -> None:
        if absent := sorted(set(positions) - set(self.loaded)):
            self.loaded |= zip(absent, self.grid.columns(absent, self.start), strict=True)
