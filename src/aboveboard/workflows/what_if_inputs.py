"""Past applications as cells for another release to read."""

import datetime as dt
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aboveboard import tables
from aboveboard.errors import InputError
from aboveboard.policy.cells import Cells, TableCells
from aboveboard.tables import NumberStyle, Table
from aboveboard.workflows.decide.record import DecisionRecord


class KeptCells(Cells):
    """What the ledger kept with each decision, and otherwise the cell in `rows` of `joined`, where -1 is no row."""

    def __init__(self, records: Sequence[DecisionRecord], joined: Table | None, rows: NDArray[np.int64]) -> None:
        super().__init__(len(records))
        self._records, self._joined, self._rows = records, joined, rows
        self._required: set[str] = set()
        self.absent: set[str] = set()
        """The required columns that some application lacks."""

    def place(self, row: int, column: str) -> str:
        return repr(column)

    def has(self, name: str) -> bool:
        return True

    def require(self, names: Iterable[str]) -> None:
        self._required.update(names)

    def texts(self, name: str) -> list[str | None]:
        return self._column(name, lambda record: record.raw[name], lambda cells: cells.texts(name))

    def levels(self, name: str) -> list[str | None]:
        def level(record: DecisionRecord) -> str | None:
            # Read as a number, a code has lost its leading zeros.
            return value if isinstance(value := record.inputs[name], str) else tables.level_key(record.raw[name])

        return self._column(name, level, lambda cells: cells.levels(name))

    def numbers(self, name: str, style: NumberStyle | None = None) -> list[float | None]:
        def number(record: DecisionRecord) -> float | None:
            return tables.number_of(value, style, name) if isinstance(value := record.inputs[name], str) else value

        return self._column(name, number, lambda cells: cells.numbers(name, style))

    def dates(self, name: str) -> list[dt.date | None]:
        raise NotImplementedError("A policy reads no dates.")

    def _column(
        self, name: str, of_record: Callable[[DecisionRecord], Any], of_table: Callable[[Cells], list[Any]]
    ) -> list[Any]:
        values, lacking = [None] * self.height, []
        for row, record in enumerate(self._records):
            if name not in record.inputs:
                lacking.append(row)
                continue
            try:
                values[row] = of_record(record)
            except InputError:
                self.set_aside(row, name, "this is text, and the new release reads a number.")
        found = [row for row in lacking if self._rows[row] >= 0] if self._joined and self._joined.has(name) else []
        if self._joined and found:
            cells = TableCells(self._joined.take(self._rows[found]))
            for row, value in zip(found, of_table(cells), strict=True):
                values[row] = value
            self.problems |= {found[at]: cause for at, cause in cells.problems.items()}
        for row in set(lacking).difference(found) if name in self._required else ():
            self.absent.add(name)
            self.set_aside(row, name, "it was not kept with the decision.")
        return values
