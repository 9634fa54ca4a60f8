"""One column as the proposal sees it: typed from all its rows, with values for the rows that are studied."""

import re
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from aboveboard.errors import InputError
from aboveboard.scorecard.proposal import codes, vocabulary
from aboveboard.tables import Table

MOST_BANDS = 60
MOST_WORDS_AMONG_NUMBERS = 5

_BAND = re.compile(
    r"(?P<sign><=?|>=?|under|over|less than|more than|up to)?\s*[$€£]?(?P<number>\d[\d,]*(\.\d+)?)\s*%?\s*"
    r"((-|to)\s*<?\s*[$€£]?[\d,.]+\s*%?)?\+?\s*(?P<unit>(year|yr|month|day)s?)?\s*(or more)?"
)
_GRADE = re.compile(r"[a-h]\d?")

Floats = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Column:
    """`values` are numbers, or a text's places in `labels`, and NaN where missing. `counts` is for each of `labels`.

    `distinct` and `filled` count over the whole table. `fault` says why a column of numbers cannot be read as one.
    """

    name: str
    kind: Literal["number", "category", "bands", "date", "empty"]
    values: Floats
    distinct: int
    filled: int
    labels: list[str]
    numbers: Floats
    counts: NDArray[np.int64]
    ascending: bool = False
    special: tuple[float, ...] = ()
    fault: str | None = None

    @property
    def on_scale(self) -> NDArray[np.bool_]:
        return np.isfinite(self.values) & ~np.isin(self.values, self.special)

    @property
    def is_whole(self) -> bool:
        return self.kind == "number" and bool((self.numbers == self.numbers.round()).all())

    def shown(self, value: float) -> str:
        if np.isnan(value):
            return "missing"
        return f"{value:.10g}" if self.kind == "number" else repr(self.labels[int(value)][:40])


def read_column(table: Table, name: str, rows: NDArray[np.int64]) -> Column:
    kind, fault = _kind(table, name), None
    if kind == "number":
        try:
            return _of_numbers(name, table.numbers(name), rows)
        except InputError as error:
            fault = str(error)
    cells = table.text(name)
    distinct = cells.drop_nulls().n_unique()
    # Matching a million ids or stories by meaning would take long and show nothing more.
    is_sampled = distinct > len(rows) and distinct > 10_000
    levels = (table.take(rows) if is_sampled else table).levels(name)
    places = levels.codes if is_sampled else levels.codes[rows]
    counts = np.bincount(levels.codes + 1, minlength=len(levels.keys) + 1)[1:]
    column = Column(
        name=name,
        kind="date" if kind == "date" else "empty" if kind == "empty" else "category",
        values=np.where(places < 0, np.nan, places),
        distinct=distinct if is_sampled else len(levels.keys),
        filled=cells.count() if is_sampled else int(counts.sum()),
        labels=levels.labels,
        numbers=np.empty(0),
        counts=counts,
        fault=fault,
    )
    if column.kind != "category" or fault:
        return column
    if ranks := _band_ranks(name, levels.keys):
        order = np.array(sorted(range(len(ranks)), key=ranks.__getitem__))
        values = np.append(order.argsort(), np.nan)[places]
        labels = [levels.labels[place] for place in order]
        return replace(column, kind="bands", values=values, labels=labels, counts=counts[order])
    return replace(column, fault=_stray_text(table, column))


def _kind(table: Table, name: str) -> str:
    cells = table.raw(name)
    if cells.dtype.is_numeric() and cells.count() and not vocabulary.DATE(name):
        return "number"
    return table.kind(name)


def _of_numbers(name: str, whole: Floats, rows: NDArray[np.int64]) -> Column:
    present = whole[~np.isnan(whole)]
    numbers, counts = np.unique(present, return_counts=True)
    return Column(
        name=name,
        kind="number" if len(present) else "empty",
        values=whole[rows],
        distinct=len(numbers),
        filled=len(present),
        labels=[],
        numbers=numbers,
        counts=counts,
        ascending=bool(np.array_equal(present, numbers)),
        special=codes.special_codes(name, numbers, counts),
    )


def _band_ranks(name: str, keys: list[str]) -> list[tuple[float, int]] | None:
    """A sort key for each level, if all are bands of one quantity ("< 1 year", "2 years", "10+ years") or grades."""
    if not 2 <= len(keys) <= MOST_BANDS:
        return None
    if vocabulary.OWN_ASSESSMENT(name) and all(map(_GRADE.fullmatch, keys)):
        return [(place, 0) for place in range(len(keys))]
    bands = [band for key in keys if (band := _BAND.fullmatch(key))]
    if len(bands) < len(keys) or all(map(str.isdigit, keys)):
        return None
    if len({band["unit"][0] for band in bands if band["unit"]}) > 1:
        return None
    side = {"": 0, "<": -1, "u": -1, "l": -1, ">": 1, "o": 1, "m": 1}
    return [(float(band["number"].replace(",", "")), side[(band["sign"] or "")[:1]]) for band in bands]


def _stray_text(table: Table, column: Column) -> str | None:
    """An amount with a few words among its numbers would make a category of every amount."""
    if column.distinct <= min(MOST_BANDS, column.filled / 4) or not pl.Series(column.labels).str.contains(r"\d").any():
        return None
    words = table.non_numbers(column.name)
    if not 0 < len(words.values) <= MOST_WORDS_AMONG_NUMBERS:
        return None
    row = table.text(column.name).is_in([word.strip() for word in words.values]).arg_max() or 0
    return (
        f"{table.place(row, column.name)}: text among numbers, such as {words.values[0][:20]!r}, in {words.cells:,} "
        "rows. Blank it or give it a numeric code."
    )
