"""Which of a sheet's first rows names the columns."""

import itertools
import re
from collections.abc import Collection, Sequence

from aboveboard.errors import InputError
from aboveboard.tables.amounts import parse_amount
from aboveboard.tables.cells import is_marker
from aboveboard.tables.dates import parse_date
from aboveboard.tables.source import folded

HEADER_SEARCH_ROWS = 60
_ROWS_COMPARED = 20
_UNIT = re.compile(
    r"(?i)\(.+\)|\[.+\]|-+|(?:in )?(?:[%#$£€]|usd|eur|gbp|percent|(?:year|month|day|unit|thousand)s?|count|number|text)"
)

Row = Sequence[str]


def filled(row: Row) -> list[str]:
    return [cell for cell in row if cell.strip()]


def is_value(cell: str) -> bool:
    """Whether a cell is a number or a date, and so unlike a name."""
    return parse_amount(cell) is not None or any(parse_date(cell.strip()))


def names_found(row: Row, wanted: Collection[str]) -> int:
    return len({folded(cell) for cell in row} & {folded(name) for name in wanted})


def holds_units(row: Row, record: Row) -> bool:
    """Whether `row` gives units, such as "USD" or "(years)", for the figures of the record below it."""
    cells = [cell.strip() for cell in filled(row)]
    over_values = sum(bool(cell.strip()) and is_value(below) for cell, below in zip(row, record, strict=False))
    units = [cell for cell in cells if _UNIT.fullmatch(cell)]
    is_sure = over_values > 0 and len(row) > 1 and not is_dashes(row)
    return is_sure and units == cells and not any(map(is_value, cells))


def is_dashes(row: Row) -> bool:
    return not any(cell.strip().strip("-") for cell in row)


def find_header(rows: Sequence[Row], wanted: Collection[str], origin: str) -> int:
    """The header's position among `rows`, none of which is blank. Titles above it are passed over."""
    sizes = [len(filled(row)) for row in rows]
    usual = sorted(sizes)[len(sizes) * 3 // 4]
    # A header may leave its first column unnamed, and that is half of a table of two.
    wide = [p for p, size in enumerate(sizes) if 2 * size + (not rows[p][0].strip()) > usual]
    # Nothing is skipped that looks like a record, even if a row of names follows it.
    above_data = list(itertools.takewhile(lambda position: not _is_record(rows[position], usual), wide))
    candidates = above_data or wide[:1]
    best = max(candidates, key=lambda position: (names_found(rows[position], wanted), -position))
    if names_found(rows[best], wanted) and sizes[best] >= min(usual, sizes[candidates[-1]]) - 1:
        return best

    first = candidates[0]
    for position in candidates[1:]:
        if not _replaces(rows[position], rows[first], rows[position + 1 :]):
            break
        first = position
    if names_found(rows[best], wanted) > names_found(rows[first], wanted):
        return best
    if _lacks_names(rows[first], rows[first + 1 :]):
        raise InputError(
            f"{origin} has no header: its first row holds values. Add a line above it that names the columns."
        )
    return first


def _is_record(row: Row, usual: int) -> bool:
    cells = filled(row)
    is_label_and_value = len(cells) < usual and cells[0].strip().endswith(":")
    return len(cells) >= usual - 1 and not is_label_and_value and 4 * sum(map(is_value, cells)) >= len(cells)


def _value_columns(rows: Sequence[Row]) -> list[int]:
    columns = itertools.zip_longest(*rows[:_ROWS_COMPARED], fillvalue="")
    present = ([cell for cell in column if not is_marker(cell)] for column in columns)
    return [position for position, cells in enumerate(present) if 2 * sum(map(is_value, cells)) > len(cells)]


def _names_over(row: Row, columns: list[int]) -> list[int]:
    return [position for position in columns if position < len(row) and not is_value(row[position])]


def _replaces(row: Row, above: Row, below: Sequence[Row]) -> bool:
    """Whether `row` is a second header: distinct words, as many as the first has, over columns of values."""
    cells, columns = filled(row), _value_columns(below)
    if len(set(cells)) < len(cells) or len(cells) < len(filled(above)) or any(map(is_marker, cells)):
        return False
    if not below or holds_units(row, below[0]):
        return False
    enough = 1 if len(cells) > len(filled(above)) else 2
    return len(columns) >= enough and _names_over(row, columns) == columns


def _lacks_names(row: Row, below: Sequence[Row]) -> bool:
    figures = [cell.strip() for cell in row if is_value(cell)]
    # Years in a row are names, and so are the numbers that pandas gives an array's columns.
    start = int(figures[0]) if figures and re.fullmatch(r"0|(19|20)[0-9][0-9]", figures[0]) else None
    if (
        start is not None
        and len(figures) > 1 + (start == 0)
        and figures == [str(start + n) for n in range(len(figures))]
    ):
        return False
    columns = _value_columns(below or [row])
    named = [position for position in _names_over(row, columns) if not is_marker(row[position])]
    return bool(figures and columns) and not named
