"""The Census Bureau's tables of race by surname and by area, in the layouts that it publishes."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from aboveboard import tables
from aboveboard.errors import InputError
from aboveboard.tables import Table

RACES = ("white", "black", "api", "aian", "multiracial", "hispanic")
OTHER_NAMES = "ALLOTHERNAMES"

_PERCENT_COLUMNS = ("pctwhite", "pctblack", "pctapi", "pctaian", "pct2prace", "pcthispanic")
_SUPPRESSED = "(S)"
_AREA_COLUMNS = ("GEO_ID", "GEOID", "area")
_LABEL_ROWS = ("Geography", "id")

# For each race, the lines of a table that add up to it. "Some other race" has no surname figure, and is not used.
_BY_ORIGIN_FIRST = ((5,), (6,), (8, 9), (7,), (11,), (2,))
_BY_RACE_FIRST = ((3,), (4,), (6, 7), (5,), (9,), (10,))
_SURVEY = ((3,), (4,), (6, 7), (5,), (9,), (12,))


class Counts(NamedTuple):
    """`people[row, race]`, and the row of each key."""

    rows: dict[str, int]
    people: NDArray[np.float64]


class _Layout(NamedTuple):
    columns: list[list[str]]
    mark: str
    """The table's last column, since other tables of the Bureau have the same names for their first few."""


def read_surnames(path: Path) -> Counts:
    """What is missing from 100% is shared equally among a name's suppressed cells."""
    needed = ["name", "count", *_PERCENT_COLUMNS]
    table = tables.read(path, columns=needed)
    table.require(needed)
    percents = np.full((table.height, len(RACES)), np.nan)
    for race, column in enumerate(_PERCENT_COLUMNS):
        shown = table.text(column).ne_missing(_SUPPRESSED).to_numpy()
        percents[shown, race] = _amounts(table.take(shown), column)
    hidden = np.isnan(percents)
    share = np.maximum(100 - np.nansum(percents, axis=1), 0) / np.maximum(hidden.sum(axis=1), 1)
    people = np.where(hidden, share[:, None], percents) / 100 * _amounts(table, "count")[:, None]
    rows = _rows_by_key(table, table.text("name").str.to_uppercase().str.replace_all("[^A-Z]", ""), "name")
    if OTHER_NAMES not in rows:
        raise InputError(f"{table.origin} has no row 'ALL OTHER NAMES'. Give the whole of the Bureau's surname file.")
    return Counts(rows, people)


def read_areas(path: Path) -> Counts:
    table, area = _area_table(path)
    table = table.take(~table.text(area).is_in(_LABEL_ROWS).fill_null(False).to_numpy())
    for columns, mark in _layouts():
        if all(table.has(column) for group in [*columns, [mark]] for column in group):
            people = np.column_stack([sum(_amounts(table, column) for column in group) for group in columns])
            return Counts(_rows_by_key(table, area_codes(table.text(area)), area), people)
    raise InputError(
        f"{table.origin} is not a table of race by area. Give the Bureau's table of Hispanic origin by race "
        f"(P2, P4, P5, P9, P11 or B03002), or counts in columns named {', '.join(RACES)}."
    )


def area_codes(texts: pl.Series) -> pl.Series:
    """Without the Bureau's prefix, as in 1400000US06001423700, and without the last four digits of a ZIP+4."""
    return texts.str.replace(r"^\w{7}US", "").str.replace(r"^(\d{5})-\d{4}$", "${1}")


def _area_table(path: Path) -> tuple[Table, str]:
    for area in _AREA_COLUMNS:
        # Naming the column makes the row of codes the header, rather than the row of labels under it.
        if (table := tables.read(path, columns=[area])).has(area):
            return table, area
    raise InputError(f"{table.origin} does not say which area each row is. Name that column GEO_ID or area.")


def _layouts() -> Iterator[_Layout]:
    yield _Layout([[race] for race in RACES], RACES[-1])
    published = [("B03002_{:03}E", _SURVEY, 12)]
    for number in (11, 4, 9, 2, 5):
        lines, last = (_BY_RACE_FIRST, 17) if number == 5 else (_BY_ORIGIN_FIRST, 11)
        published += [(f"P{number}_{{:03}}N", lines, last), (f"P{number:03}{{:03}}", lines, last)]
    for name, lines, last in published:
        yield _Layout([[name.format(line) for line in group] for group in lines], name.format(last))


def _amounts(table: Table, column: str) -> NDArray[np.float64]:
    values = table.numbers(column)
    if (faulty := np.flatnonzero(~(values >= 0))).size:
        raise InputError(f"{table.place(int(faulty[0]), column)}: the figure is missing or negative. Correct it.")
    return values


def _rows_by_key(table: Table, keys: pl.Series, column: str) -> dict[str, int]:
    if (repeats := (~keys.is_first_distinct() & keys.is_not_null()).arg_true()).len():
        raise InputError(f"{table.place(repeats[0], column)}: an earlier row has the same value. List each once.")
    return {key: row for row, key in enumerate(keys) if key}
