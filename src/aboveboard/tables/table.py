"""A table whose columns take their type from whoever asks for them, never from the rows that happen to be there."""

import contextlib
import copy
import functools
import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from aboveboard.errors import InputError, suggestion
from aboveboard.tables import dates, numeric
from aboveboard.tables.amounts import NumberStyle
from aboveboard.tables.cells import MISSING_MARKERS, CellError, Column, Mark, as_text
from aboveboard.tables.levels import Levels, read_levels
from aboveboard.tables.source import EVIDENCE_ROWS, Source, folded

_PADDED_CODE = r"^0[0-9]+$"
_NAMES_SHOWN = 8


class NonNumbers(NamedTuple):
    """The distinct texts that are neither numbers nor missing, commonest first, and how many cells hold one."""

    values: list[str]
    cells: int


class Table:
    """Made by `read`. Rows are counted from 0 here, and as the user sees them in every message."""

    def __init__(
        self, source: Source, content: bytes | None = None, decimal: Mark | None = None, day_first: bool | None = None
    ) -> None:
        self.origin, self.names, self.height = source.origin, source.names, source.height
        self.notes = list(source.notes)
        self._source, self._content, self._decimal, self._day_first = source, content, decimal, day_first
        self._positions = {name: position for position, name in enumerate(source.names)}
        self._rows: pl.Series | None = None
        self.added: dict[str, Column] = {}
        """The columns that `with_columns` put in, as against those that came with the file."""
        # Shared with every selection of rows, so that a cell reads the same in each.
        self._loaded: dict[str, Column] = {}
        self._marks_shown: dict[str | None, frozenset[Mark]] = {}

    def __repr__(self) -> str:
        return f"<Table of {self.origin}: {self.height} rows, {len(self.names)} columns>"

    def has(self, name: str) -> bool:
        return len(self._matches(name)) == 1

    def resolve(self, name: str) -> str:
        """The column's name in this table: the same after trimming, else the only one that differs in letter case."""
        matches = self._matches(name)
        if len(matches) != 1:
            raise self._absent([name])
        return matches[0]

    def require(self, names: Iterable[str]) -> None:
        if absent := [name for name in dict.fromkeys(names) if not self.has(name)]:
            raise self._absent(absent)

    def take(self, rows: Sequence[int] | NDArray[Any] | pl.Series) -> Table:
        """The rows at these positions, or where this mask is true."""
        chosen = np.asarray(rows)
        current = np.arange(self.height) if self._rows is None else self._rows.to_numpy()
        selection = copy.copy(self)
        selection._rows = pl.Series(current[chosen] if len(chosen) else current[:0])
        selection.height = len(selection._rows)
        return selection

    def with_columns(self, columns: Iterable[pl.Series]) -> Table:
        """These columns as well, each hiding any of its name."""
        wider = copy.copy(self)
        wider.added = dict(self.added)
        for cells in columns:
            placed = cells if self._rows is None else cells.clear(self._source.height).scatter(self._rows, cells)
            wider.added[cells.name] = Column(placed)
        wider.names = list(dict.fromkeys([*self.names, *wider.added]))
        return wider

    def place(self, row: int, column: str | None = None) -> str:
        """Where a user finds a row or a cell, such as "loans.csv, line 7, column 'income'"."""
        row = int(row) if self._rows is None else self._rows[int(row)]
        number = row + 1 if self._source.row_numbers is None else self._source.row_numbers[row]
        place = f"{self.origin}, {self._source.unit} {number}"
        return place if column is None else f"{place}, column {self.resolve(column) if self.has(column) else column!r}"

    def digest(self) -> str:
        """The SHA-256 of the file's bytes, or of the names and cells of the whole frame."""
        if self._content is not None:
            return hashlib.sha256(self._content).hexdigest()
        digest = hashlib.sha256(json.dumps([self._source.names, self._source.height]).encode())
        for name in self._source.names:
            texts = as_text(self._given(name).cells)
            digest.update(texts.str.len_bytes().cast(pl.Int64).fill_null(-1).to_numpy().astype("<i8").tobytes())
            digest.update(texts.str.join("").item().encode())
        return digest.hexdigest()

    def raw(self, name: str) -> pl.Series:
        return self._column(name).cells.alias(self.resolve(name))

    def text(self, name: str) -> pl.Series:
        return as_text(self.raw(name)).str.strip_chars().replace("", None)

    def numbers(self, name: str, style: NumberStyle | None = None) -> NDArray[np.float64]:
        """NaN where missing. The array may be a read-only view of the table."""
        return self.native_numbers(name, style).astype(np.float64, copy=False)

    def native_numbers(self, name: str, style: NumberStyle | None = None) -> NDArray[Any]:
        """As `numbers`, but a numeric column with no nulls keeps its type and is not copied."""
        with self._locating(name):
            marks = self._marks(name, style.decimal if style else None)
            return numeric.read_numbers(self._column(name), marks, style.percent if style else None)[0]

    def number_style(self, name: str) -> NumberStyle:
        column, marks = self._column(name), self._marks(name, None)
        with self._locating(name):
            values, signed = numeric.read_numbers(column, marks, None)
        written = column.written()
        mark = marks.known() if len(written) else self._decimal
        if mark is None and written.str.contains("[.,]").any() and not self._evidence(name):
            mark = "."  # The column was read, so custom settled it.
        return NumberStyle(mark, "written" if signed else numeric.percent_scale(values))

    def levels(self, name: str) -> Levels:
        @functools.cache
        def has_decimal_comma() -> bool:
            # In other formats "1,2" is likelier a list of codes, and `level_key` must agree with the column.
            if self._source.separator in (",", "", None):
                return self._decimal == ","
            return self._marks(name, None).known() == ","

        return read_levels(self._column(name).cells, has_decimal_comma)

    def dates(self, name: str) -> pl.Series:
        cells, whole = self._column(name).cells, self._whole(name).cells
        with self._locating(name):
            found = dates.read_dates(cells, whole, self._day_first, serials=self._source.separator == "")
        return found.alias(self.resolve(name))

    def kind(self, name: str) -> Literal["number", "date", "text", "empty"]:
        """What the column looks like, for proposing a spec. Reading never depends on it."""
        cells = self.text(name).drop_nulls().unique()
        cells = cells.filter(~cells.str.to_lowercase().is_in(MISSING_MARKERS))
        if cells.is_empty():
            return "empty"
        if cells.str.contains(_PADDED_CODE).any():
            return "text"
        first = cells.head(100)
        is_number = numeric.unreadable(first).is_empty() and self.non_numbers(name).cells == 0
        # Among bare numbers only 20111231 counts as a date: 2011 and 201112 may as well be amounts.
        may_be_date = not is_number or (cells.str.len_bytes() == 8).all()
        if may_be_date and dates.are_dates(first) and dates.are_dates(cells):
            return "date"
        return "number" if is_number else "text"

    def non_numbers(self, name: str) -> NonNumbers:
        texts = numeric.unreadable(self._column(name).cells)
        counts = texts.alias("text").value_counts().sort("count", "text", descending=[True, False])
        return NonNumbers(counts["text"].to_list(), len(texts))

    def _matches(self, name: str) -> list[str]:
        if (name := name.strip()) in self._positions or name in self.added:
            return [name]
        return [other for other in self.names if folded(other) == folded(name)]

    def _absent(self, names: list[str]) -> InputError:
        hints = "".join(dict.fromkeys(suggestion(name, self.names) for name in names))
        if not hints:
            more = ", ..." if len(self.names) > _NAMES_SHOWN else "."
            hints = f" Its columns are {', '.join(map(repr, self.names[:_NAMES_SHOWN]))}{more}"
        listed = ", ".join(map(repr, names))
        return InputError(f"{self.origin} has no column{'s' if len(names) > 1 else ''} {listed}.{hints}")

    def _whole(self, name: str) -> Column:
        name = self.resolve(name)
        return self.added.get(name) or self._given(name)

    def _given(self, name: str) -> Column:
        if name not in self._loaded:
            self._loaded[name] = self._source.load(self._positions[name])
        return self._loaded[name]

    def _column(self, name: str) -> Column:
        return self._whole(name) if self._rows is None else self._whole(name).take(self._rows)

    def _marks(self, name: str, stored: Mark | None) -> numeric.Marks:
        return numeric.Marks(self._decimal, lambda: self._evidence(name), stored, self._source.separator)

    def _evidence(self, name: str) -> frozenset[Mark]:
        """The decimal marks that the column shows, else those that the first rows of the others show."""
        shown = self._marks_shown
        if name not in shown:
            shown[name] = numeric.marks_shown(self._whole(name).written())
        # One slip such as "12,00" must not turn the thousands of a comma-separated file into decimals.
        if shown[name] and (shown[name] != {","} or self._source.separator != ","):
            return shown[name]
        if None not in shown:
            heads = (self._whole(other).written().head(EVIDENCE_ROWS) for other in self.names)
            shown[None] = numeric.marks_in_file(self._source.sample() if self._source.sample else heads)
        return shown[name] | shown[None]

    @contextlib.contextmanager
    def _locating(self, name: str) -> Iterator[None]:
        try:
            yield
        except CellError as error:
            raise InputError(f"{self.place(error.row, name)}: {error}") from None
