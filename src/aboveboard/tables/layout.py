"""Find the table in a text file or a sheet: its header, its records, and the rows that are neither."""

import itertools
from collections.abc import Collection, Iterator

import numpy as np
import polars as pl
from numpy.typing import NDArray

from aboveboard.errors import InputError
from aboveboard.tables.body import Body, Grid, Rows
from aboveboard.tables.cells import Column
from aboveboard.tables.header import HEADER_SEARCH_ROWS, filled, find_header, holds_units, is_dashes
from aboveboard.tables.source import EVIDENCE_ROWS, Source, column_names
from aboveboard.tables.totals import footer_start, refuse_totals


def top_rows(grid: Grid) -> dict[int, list[str]]:
    rows = ((index, grid.row(index)) for index in range(len(grid.numbers)))
    return dict(itertools.islice(((index, row) for index, row in rows if filled(row)), HEADER_SEARCH_ROWS))


def find_table(grid: Grid, wanted: Collection[str] | None) -> Source:
    top = top_rows(grid)
    if not top:
        raise InputError(f"{grid.origin} is empty. It needs a header, and a row for each record.")
    body = Body(grid, list(top)[find_header(list(top.values()), wanted or (), grid.origin)], wanted)
    names = column_names(body.headings, body.place(-1))
    rows, notes = _records(body)
    kept = [p for p in range(len(names)) if p in body.named or not _blank(body.column(p))[rows].all()]

    def load(position: int) -> Column:
        column = body.column(kept[position])
        return column if len(rows) == body.height else column.take(pl.Series(rows))

    def sample() -> Iterator[pl.Series]:
        for cells in itertools.zip_longest(*map(body.row, rows[:EVIDENCE_ROWS])):
            yield pl.Series(cells, dtype=pl.String)

    return Source(
        origin=grid.origin,
        names=[names[position] for position in kept],
        height=len(rows),
        load=load,
        sample=sample if grid.separator else None,
        unit=grid.unit,
        row_numbers=grid.numbers[body.start + rows],
        separator=grid.separator,
        notes=notes,
    )


def _records(body: Body) -> tuple[Rows, list[str]]:
    """The rows that are records, and a sentence for each other row that is not blank."""
    rows = with_cells = _not_blank(body)
    left_out = dict.fromkeys(_repeated_headers(body), "a repeat of the header")
    if len(rows) > 1 and (holds_units(body.row(rows[0]), body.row(rows[1])) or _is_rule(body, rows)):
        left_out[rows[0]] = "a row of units"
    rows = rows[~np.isin(rows, list(left_out))] if left_out else rows
    end = footer_start(body, rows)
    left_out |= dict.fromkeys(rows[end:], "a total or a note")
    _refuse_ragged(body, rows[:end])
    refuse_totals(body, rows[:end])
    notes = [f"{body.place(index)} was left out as {what}." for index, what in sorted(left_out.items())]
    return rows[:end], [*notes, *_empty_rows(body, with_cells, rows[:end])]


def _empty_rows(body: Body, with_cells: Rows, records: Rows) -> Iterator[str]:
    """A line of separators alone, among the records, may be an applicant about whom nothing is known."""
    if not body.grid.separator or not len(records) or len(with_cells) == body.height:
        return
    empty = np.setdiff1d(np.arange(records[-1]), with_cells, assume_unique=True)
    if len(empty := empty[body.width(empty) > 1]):
        others = f", and {len(empty) - 1:,} more like it" if len(empty) > 1 else ""
        yield f"{body.place(empty[0])} was left out as empty{others}. If it is a record, write NA in one of its cells."


def _is_rule(body: Body, rows: Rows) -> bool:
    """Whether the first row is dashes alone. It is a record if each of them is also a value further down its column."""
    row = body.row(rows[0])[: len(body.headings)]
    if len(body.named) < 2 or not is_dashes(row):
        return False
    return any((body.column(at).cells == cell).sum() < 2 for at, cell in enumerate(row) if cell.strip())


def _not_blank(body: Body) -> Rows:
    blank = np.ones(body.height, dtype=np.bool_)
    for column in body.loaded.values():
        if blank.any():
            blank &= _blank(column)
    if len(body.loaded) < body.grid.widths.max():
        for index in np.flatnonzero(blank):
            blank[index] = not filled(body.row(index))
    rows = np.flatnonzero(~blank)
    # With a single column, an empty line is the only way to write a missing value.
    return np.arange(rows[-1] + 1) if len(body.headings) == 1 and len(rows) else rows


def _blank(column: Column) -> NDArray[np.bool_]:
    return (column.cells.str.strip_chars() == "").fill_null(True).to_numpy()


def _repeated_headers(body: Body) -> list[int]:
    first = body.named[0]
    alike = (body.column(first).cells == body.headings[first]).arg_true()
    return [index for index in alike if len(body.named) > 1 and filled(body.row(index)) == filled(body.headings)]


def _refuse_ragged(body: Body, rows: Rows) -> None:
    widths, expected = body.width(rows), len(body.headings)
    for index in rows[(widths <= body.named[-1]) | (widths > expected)]:
        width = int(body.width(index))
        if width < expected or filled(body.row(index)[expected:]):
            remedy = (
                "Add the cells that it lacks" if width < expected else "Put quotes around any cell with a separator"
            )
            raise InputError(
                f"{body.place(index)} has {width} cell{'s' * (width != 1)}, but the header has {expected}. "
                f"{remedy}, or remove the line."
            )
