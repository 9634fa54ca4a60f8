"""The columns of a table, or of one application, as lists. A cell that cannot be read sets its row aside."""

import datetime as dt
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

import numpy as np
import polars as pl

from aboveboard import tables
from aboveboard.errors import InputError, suggestion
from aboveboard.tables import NumberStyle, Table
from aboveboard.tables.amounts import not_a_number
from aboveboard.tables.cells import cell_text, is_marker
from aboveboard.tables.source import folded

MOST_ODD_VALUES = 50
"""Past this many spellings that are nearly numbers or dates, the fault is the column's."""


class Cells(ABC):
    """Missing and unreadable cells are None. `problems` has the first cause for each row that is set aside."""

    def __init__(self, height: int) -> None:
        self.height = height
        self.problems: dict[int, str] = {}

    def set_aside(self, row: int, column: str, cause: str) -> None:
        if row not in self.problems:
            self.problems[row] = f"{self.place(row, column)}: {cause}"

    @abstractmethod
    def place(self, row: int, column: str) -> str: ...
    @abstractmethod
    def has(self, name: str) -> bool: ...
    @abstractmethod
    def require(self, names: Iterable[str]) -> None: ...
    @abstractmethod
    def texts(self, name: str) -> list[str | None]: ...
    @abstractmethod
    def levels(self, name: str) -> list[str | None]: ...
    @abstractmethod
    def numbers(self, name: str, style: NumberStyle | None = None) -> list[float | None]: ...
    @abstractmethod
    def dates(self, name: str) -> list[dt.date | None]: ...


class TableCells(Cells):
    def __init__(self, table: Table) -> None:
        super().__init__(table.height)
        self.table = table

    def place(self, row: int, column: str) -> str:
        return self.table.place(row, column)

    def has(self, name: str) -> bool:
        return self.table.has(name)

    def require(self, names: Iterable[str]) -> None:
        self.table.require(names)

    def texts(self, name: str) -> list[str | None]:
        return self.table.text(name).to_list()

    def levels(self, name: str) -> list[str | None]:
        levels = self.table.levels(name)
        return list(map([*levels.keys, None].__getitem__, levels.codes.tolist()))

    def numbers(self, name: str, style: NumberStyle | None = None) -> list[float | None]:
        def not_numbers() -> dict[str, str]:
            return {text: str(not_a_number(text)) for text in self.table.non_numbers(name).values}

        return self._read(name, lambda part: pl.Series(part.numbers(name, style), nan_to_null=True), not_numbers)

    def dates(self, name: str) -> list[dt.date | None]:
        return self._read(name, lambda part: part.dates(name), dict)

    def _read(self, name: str, read: Callable[[Table], pl.Series], known: Callable[[], dict[str, str]]) -> list[Any]:
        try:
            return read(self.table).to_list()
        except InputError as error:
            texts, causes = self.texts(name), known()
            examples = {text: row for row, text in enumerate(texts) if text and text not in causes}
            odd = dict(islice(self._unreadable(name, read, list(examples.values())), MOST_ODD_VALUES + 1))
            if len(odd) > MOST_ODD_VALUES:
                raise error from None
        causes |= {str(texts[row]): cause for row, cause in odd.items()}
        for row, text in enumerate(texts):
            if text in causes:
                self.set_aside(row, name, causes[text])
        readable = np.array([text not in causes for text in texts])
        values = iter(read(self.table.take(readable)).to_list())
        return [next(values) if fine else None for fine in readable]

    def _unreadable(self, name: str, read: Callable[[Table], pl.Series], rows: list[int]) -> Iterator[tuple[int, str]]:
        """A table reports only its first bad cell, so the others are found by halving."""
        try:
            read(self.table.take(rows))
        except InputError as error:
            if len(rows) == 1:
                yield rows[0], str(error).removeprefix(f"{self.place(rows[0], name)}: ")
            elif rows:
                yield from self._unreadable(name, read, rows[: len(rows) // 2])
                yield from self._unreadable(name, read, rows[len(rows) // 2 :])


class OneRow(Cells):
    """Reads as a table of one row would, at a fraction of the cost."""

    def __init__(self, application: Mapping[str, object]) -> None:
        super().__init__(1)
        self._values = {folded(str(name)): value for name, value in application.items()}
        if len(self._values) < len(application):
            raise InputError("Two of the application's keys differ only in letter case or spacing. Keep one.")

    def place(self, row: int, column: str) -> str:
        return f"The application's {column!r}"

    def has(self, name: str) -> bool:
        return folded(name) in self._values

    def require(self, names: Iterable[str]) -> None:
        for name in names:
            if not self.has(name):
                hint = suggestion(name, self._values)
                raise InputError(f"The application has no {name!r}. Give it, with None if it is missing.{hint}")

    def texts(self, name: str) -> list[str | None]:
        return [(cell_text(self._values[folded(name)]) or "").strip() or None]

    def levels(self, name: str) -> list[str | None]:
        return [tables.level_key(self._values[folded(name)])]

    def numbers(self, name: str, style: NumberStyle | None = None) -> list[float | None]:
        number = tables.number_of(self._values[folded(name)], style, name)
        return [None if np.isnan(number) else number]

    def dates(self, name: str) -> list[dt.date | None]:
        (text,) = self.texts(name)
        if text is None or is_marker(text):
            return [None]
        try:
            return [dt.datetime.fromisoformat(text).date()]
        except ValueError:
            self.set_aside(0, name, "this is not a date. Write it as 2024-12-31.")
            return [None]
