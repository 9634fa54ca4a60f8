"""The decisions to audit, from one file or two, with a count of every row that is left out."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from aboveboard import tables
from aboveboard.errors import InputError, suggestion
from aboveboard.scorecard.spec import Value
from aboveboard.tables import Table, level_key

Mask = NDArray[np.bool_]
_SHOWN = 10


@dataclass(frozen=True)
class LeftOut:
    cause: str
    rows: int


@dataclass
class Cases:
    """Tables whose rows line up. A column is read from the first table that has it."""

    tables: list[Table]
    rows_read: int
    notes: list[str]
    left_out: list[LeftOut] = field(default_factory=list)

    def holding(self, *columns: str) -> Table:
        for table in self.tables:
            if all(table.has(column) for column in columns):
                return table
        nearest = max(reversed(self.tables), key=lambda table: sum(map(table.has, columns)))
        nearest.require(columns)
        return nearest

    def keep(self, rows: Mask, causes: Mapping[str, int]) -> None:
        self.left_out += [LeftOut(cause, count) for cause, count in causes.items() if count]
        if not rows.any():
            counts = "; ".join(f"{each.cause}: {each.rows:,}" for each in self.left_out[:_SHOWN])
            raise InputError(f"{self.tables[0].origin} has no decision left to audit. {counts or 'It has no rows'}.")
        if not rows.all():
            self.tables = [table.take(rows) for table in self.tables]


@dataclass(frozen=True)
class Sides:
    """A column read as yes or no. `others` counts the rows that are neither, by their value, None for missing."""

    yes: Mask
    known: Mask
    others: dict[str | None, int]
    notes: list[str]


def read_cases(source: Any, join: Any, ids: tuple[str, str], columns: Iterable[str], **reading: Any) -> Cases:
    wanted = [*columns, *(() if join is None else ids)]
    first = tables.read(source, columns=wanted, **reading)
    cases = Cases([first], first.height, list(first.notes))
    if join is not None:
        second = tables.read(join, columns=wanted, decimal=reading.get("decimal"))
        places = _places(first.text(ids[0]), second, ids[1])
        cases.keep(places >= 0, {f"No row with the same {ids[1]!r} in {second.origin}": int((places < 0).sum())})
        cases.tables.append(second.take(places[places >= 0]))
        cases.notes += second.notes
    return cases


def read_sides(
    table: Table, column: str, yes: Sequence[Value], no: Sequence[Value], options: tuple[str, str] | None
) -> Sides:
    """`options` name the two lists in messages. Without them the lists are a preset's, and are not questioned."""
    levels, place = table.levels(column), f"{table.origin}, column {column!r}"
    is_yes, is_no = (np.isin(levels.keys, [level_key(value) or "" for value in listed]) for listed in (yes, no))
    shown = ", ".join(map(repr, levels.labels[:_SHOWN])) + (", ..." if len(levels.keys) > _SHOWN else "")
    notes = []
    if options:
        if both := [value for value in yes if level_key(value) in map(level_key, no)]:
            raise InputError(f"{both[0]!r} is listed under both {options[0]} and {options[1]}. Keep it in one.")
        for option, listed, found in zip(options, (yes, no), (is_yes, is_no), strict=True):
            absent = [value for value in listed if level_key(value) not in levels.keys]
            if absent and not found.any() and not (is_yes | is_no).all():
                hint = suggestion(str(absent[0]), levels.labels)
                raise InputError(f"{place} has no value {absent[0]!r}. Correct {option}: it holds {shown}.{hint}")
            notes += [f"No row has {value!r} in column {column!r}." for value in absent]
        if not no and len(levels.keys) > 2:
            raise InputError(
                f"{place} holds more than two values: {shown}. List {options[1]} too. "
                "A value in neither list is then left out and counted."
            )
        if not no:
            is_no = ~is_yes
            notes += [f"{levels.labels[at]!r} in {column!r} is read as {options[1][2:]}." for at in is_no.nonzero()[0]]
    missing, *counts = np.bincount(levels.codes + 1, minlength=len(levels.keys) + 1).tolist()
    others: dict[str | None, int] = {levels.labels[at]: counts[at] for at in np.flatnonzero(~is_yes & ~is_no)}
    by_row = (np.append(chosen, False)[levels.codes] for chosen in (is_yes, is_yes | is_no))
    return Sides(next(by_row), next(by_row), others | {None: missing}, notes)


def _places(ids: pl.Series, table: Table, column: str) -> NDArray[np.int64]:
    """The row of `table` for each id, or -1."""
    own = table.text(column)
    if (repeats := (~own.is_first_distinct() & own.is_not_null()).arg_true()).len():
        raise InputError(f"{table.place(repeats[0], column)}: an earlier row has the same id. Keep one row for each.")
    rows = pl.DataFrame({"id": own}).with_row_index("row")
    found = pl.DataFrame({"id": ids}).join(rows, on="id", how="left", maintain_order="left")["row"]
    return found.cast(pl.Int64).fill_null(-1).to_numpy()
