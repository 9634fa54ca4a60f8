"""Find the table in a text file or a sheet: its header, its records, and the rows that are neither."""

import itertools
import math
import re
from collections.abc import Collection, Iterator
from typing import Protocol

import numpy as np
import polars as pl
from numpy.typing import NDArray

from aboveboard.errors import InputError
from aboveboard.tables.amounts import parse_amount
from aboveboard.tables.cells import Column, as_text, quoted
from aboveboard.tables.header import HEADER_SEARCH_ROWS, filled, find_header, is_value
from aboveboard.tables.source import EVIDENCE_ROWS, Source, column_names, folded

_TOTAL_WORD = r"(?:(?:grand|sub)[ -]?)?totals?|sum|summe|gesamt|totaal|totale"
_TOTAL = rf"(?i)^\s*(?:(?:{_TOTAL_WORD})(?:[ :(].*)?|.* (?:sub)?totals?:?)\s*$"
_SUMMARY = re.compile(rf"(?i)\s*(?:{_TOTAL_WORD}|average|avg|mean|median|count|min|max)\s*(?::|\(.*\))?\s*")
_NOTE = re.compile(
    r"(?i)\s*(?:[#*©]\s|[-=_*]{3}|\(?\d[\d,]* (?:rows?|records?)\b|page \d|end of|confidential"
    r"|(?:totals?|source|notes?|generated|exported|printed|created|prepared|report)[ :]|(?:\S+ ){5})"
)
_LABEL_COLUMNS = 3
_LONGEST_FOOTER = 50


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


def top_rows(grid: Grid) -> dict[int, list[str]]:
    rows = ((index, grid.row(index)) for index in range(len(grid.numbers)))
    return dict(itertools.islice(((index, row) for index, row in rows if filled(row)), HEADER_SEARCH_ROWS))


def find_table(grid: Grid, wanted: Collection[str] | None) -> Source:
    top = top_rows(grid)
    if not top:
        raise InputError(f"{grid.origin} is empty. It needs a header, and a row for each record.")
    header = list(top)[find_header(list(top.values()), wanted or (), grid.origin)]
    return _Body(grid, header, wanted).source()


class _Body:
    """The rows below the header, counted from 0."""

    def __init__(self, grid: Grid, header: int, wanted: Collection[str] | None) -> None:
        self.grid, self.start, self.headings = grid, header + 1, grid.row(header)
        self.height = len(grid.numbers) - self.start
        self.named = [position for position, heading in enumerate(self.headings) if heading.strip()]
        self.labels = list(range(min(self.named[0] + _LABEL_COLUMNS, len(self.headings))))
        self.loaded: dict[int, Column] = {}
        self.notes: list[str] = []
        needed = {folded(name) for name in (self.headings if wanted is None else wanted)} | {""}
        self.load(self.labels + [position for position, name in enumerate(self.headings) if folded(name) in needed])

    def load(self, positions: list[int]) -> None:
        if absent := sorted(set(positions) - set(self.loaded)):
            self.loaded |= zip(absent, self.grid.columns(absent, self.start), strict=True)

    def column(self, position: int) -> Column:
        if position not in self.loaded:
            self.load(list(range(len(self.headings))))
        return self.loaded[position]

    def row(self, index: int) -> list[str]:
        return self.grid.row(self.start + index)

    def place(self, index: int) -> str:
        return f"{self.grid.origin}, {self.grid.unit} {self.grid.numbers[self.start + index]}"

    def source(self) -> Source:
        rows = self.without_footer(self.not_blank())
        rows = self.without_repeated_headers(rows)
        self.refuse_ragged(rows)
        self.refuse_subtotals(rows)
        self.refuse_unlabelled_total(rows)
        names = column_names(self.headings, self.place(-1))
        kept = [p for p in range(len(names)) if p in self.named or not _blank(self.column(p))[rows].all()]
        chosen = pl.Series(rows)

        def load(position: int) -> Column:
            column = self.column(kept[position])
            return column if len(rows) == self.height else column.take(chosen)

        def sample() -> Iterator[pl.Series]:
            for cells in itertools.zip_longest(*map(self.row, rows[:EVIDENCE_ROWS])):
                yield pl.Series(cells, dtype=pl.String)

        return Source(
            self.grid.origin,
            [names[position] for position in kept],
            len(rows),
            load,
            sample if self.grid.separator else None,
            self.grid.unit,
            self.grid.numbers[self.start :][rows],
            self.grid.separator,
            self.notes,
        )

    def not_blank(self) -> NDArray[np.int64]:
        blank = np.ones(self.height, dtype=np.bool_)
        for column in self.loaded.values():
            if blank.any():
                blank &= _blank(column)
        for index in np.flatnonzero(blank):
            blank[index] = not filled(self.row(index))
        rows = np.flatnonzero(~blank)
        # With a single column, an empty line is the only way to write a missing value.
        return np.arange(rows[-1] + 1) if len(self.headings) == 1 and len(rows) else rows

    def without_footer(self, rows: NDArray[np.int64]) -> NDArray[np.int64]:
        end = len(rows)
        while end > max(1, len(rows) - _LONGEST_FOOTER) and self.is_footer(rows[end - 1], rows[: end - 1]):
            end -= 1
        self.notes += [f"{self.place(index)} was left out as a total or a note." for index in rows[end:]]
        return rows[:end]

    def is_footer(self, index: int, above: NDArray[np.int64]) -> bool:
        row = self.row(index)
        if len(self.named) == 1:
            return False
        label, *others = filled(row)
        position, set_apart = row.index(label), index - above[-1] > 1 and len(above) > (above[-1] - above[0]) / 2 + 1
        if not others and not is_value(label) and position <= self.named[0]:
            bare = len(row) == 1 or len(self.named) > 2
            return bare and bool(_NOTE.match(label) or (set_apart and " " in label.strip()))
        sparse = len(others) + 1 < len(self.named)
        if not _SUMMARY.fullmatch(label) and not (re.match(_TOTAL, label) and (sparse or set_apart)):
            return False
        # "Average" may be a rating and "Total Wine" a borrower: a summary has only figures, under a label used once.
        labels = as_text(self.column(min(position, len(self.headings) - 1)).cells).gather(above)
        if not all(map(is_value, others)) or (labels == label).any():
            return False
        return bool(re.match(_TOTAL, label)) or sparse or set_apart or all(map(is_value, labels.head(5).drop_nulls()))

    def without_repeated_headers(self, rows: NDArray[np.int64]) -> NDArray[np.int64]:
        last = self.named[0]
        alike = (as_text(self.column(last).cells) == self.headings[last]).arg_true()
        repeats = [index for index in alike if len(self.named) > 1 and filled(self.row(index)) == filled(self.headings)]
        self.notes += [f"{self.place(index)} was left out as a repeat of the header." for index in repeats]
        return rows[~np.isin(rows, repeats)] if repeats else rows

    def refuse_ragged(self, rows: NDArray[np.int64]) -> None:
        widths, width = self.grid.widths[self.start :][rows], len(self.headings)
        for index in rows[(widths <= self.named[-1]) | (widths > width)]:
            row = self.row(index)
            if len(row) < width or filled(row[width:]):
                remedy = (
                    "Add the cells that it lacks" if len(row) < width else "Put quotes around text with a separator"
                )
                raise InputError(
                    f"{self.place(index)} has {len(row)} cell{'s' * (len(row) != 1)}, "
                    f"but the header has {width}. {remedy}, or remove the line."
                )

    def refuse_subtotals(self, rows: NDArray[np.int64]) -> None:
        for position in self.labels:
            labels = self.column(position).written()
            for index in np.intersect1d(labels.str.contains(_TOTAL).arg_true(), rows) if _has_total(labels) else ():
                label, *others = filled(self.row(index))
                sparse = len(others) + 1 < len(self.named) or re.match(r"(?i)\s*(sub|grand)[ -]?total", label)
                if (
                    others
                    and sparse
                    and re.match(_TOTAL, label)
                    and all(map(is_value, others))
                    and self.stands_out(index, rows)
                ):
                    raise InputError(
                        f"{self.place(index)} looks like a total ({quoted(label)}), not a record. Remove the row."
                    )

    def stands_out(self, index: int, rows: NDArray[np.int64]) -> bool:
        """Whether a row lacks a cell that the first rows all have, or is labelled as nothing but a total."""
        row, first = self.row(index), [self.row(other) for other in rows[:6] if other != index]
        gaps = (p for p in self.named if not row[p].strip())
        usual_gap = (2 * sum(bool(other[p].strip()) for other in first) > len(first) for p in gaps)
        return bool(_SUMMARY.fullmatch(filled(row)[0])) or any(usual_gap)

    def refuse_unlabelled_total(self, rows: NDArray[np.int64]) -> None:
        if len(rows) < 4:
            return
        last, first = self.row(rows[-1]), [self.row(index) for index in rows[:-1][:20]]
        figures = [p for p in self.named if all(is_value(row[p]) or not row[p].strip() for row in first)]
        has_gap = any(not last[p].strip() and all(row[p].strip() for row in first) for p in self.named)
        odd = has_gap or any(last[p].strip() and not is_value(last[p]) for p in figures)
        sums = [p for p in figures if self.is_sum(p, rows, [row[p] for row in first], last[p])]
        if len(sums) >= (1 if odd else 2 if len(rows) > 8 else math.inf):
            raise InputError(
                f"{self.place(rows[-1])} looks like a total, not a record: its {self.headings[sums[0]].strip()!r} is "
                "the sum of the rows above. Remove the row or, if it is a record, move it up."
            )

    def is_sum(self, position: int, rows: NDArray[np.int64], first: list[str], last: str) -> bool:
        total, parts = _rough_value(last), [part for part in map(_rough_value, first) if part]
        if len(parts) < 3 or total < max(10, 0.999 * sum(parts)):
            return False
        counts = as_text(self.column(position).cells).gather(rows[:-1]).drop_nulls().alias("text").value_counts()
        return math.isclose(total, sum(_rough_value(text) * n for text, n in counts.iter_rows()), rel_tol=1e-6)


def _blank(column: Column) -> NDArray[np.bool_]:
    cells = column.cells
    return ((cells.str.strip_chars() == "").fill_null(True) if cells.dtype == pl.String else cells.is_null()).to_numpy()


def _has_total(labels: pl.Series) -> bool:
    return labels.str.contains(r"(?i)tota|sum|gesamt").any()


def _rough_value(text: str) -> float:
    amount = parse_amount(text)
    return float(amount.point or amount.comma or 0) if amount else 0.0
