"""Excel workbooks, read as their users see them."""

import zipfile
from collections.abc import Collection
from decimal import Decimal
from xml.etree import ElementTree

import fastexcel
import numpy as np
import polars as pl

from aboveboard.errors import InputError, suggestion
from aboveboard.tables.cell_formats import Formats, read_formats
from aboveboard.tables.cells import Column, as_text
from aboveboard.tables.header import filled, names_found
from aboveboard.tables.layout import top_rows

_ROUNDED_NUMBER = r"^-?(?:0|[1-9][0-9]*)(?:\.[0-9]{0,8}[1-9])?$"


class Sheet:
    """One sheet, as a grid."""

    unit = "row"
    separator = ""

    def __init__(self, book: fastexcel.ExcelReader, name: str, origin: str, formats: Formats) -> None:
        self.name, self.origin = name, origin
        # As text, fastexcel rounds numbers to nine places; as numbers, it drops text. Together they hold every cell.
        texts = pl.DataFrame(book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string"))
        exact = pl.DataFrame(book.load_sheet(name, header_row=None, skip_rows=0, dtypes="float"))
        self._columns = [
            _as_shown(*pair, formats, position) for position, pair in enumerate(zip(texts, exact, strict=True))
        ]
        self._texts = pl.DataFrame({str(position): column.cells for position, column in enumerate(self._columns)})
        self.numbers = np.arange(1, texts.height + 1)
        self.widths = np.full(texts.height, texts.width)

    def row(self, index: int) -> list[str]:
        return [cell or "" for cell in self._texts.row(int(index))]

    def columns(self, positions: list[int], start: int) -> list[Column]:
        rows = pl.Series(np.arange(start, len(self.numbers)))
        return [self._columns[position].take(rows) for position in positions]


def _as_shown(texts: pl.Series, exact: pl.Series, formats: Formats, position: int) -> Column:
    texts, exact = texts.cast(pl.String), exact.cast(pl.Float64)
    typed = (exact.is_not_null() & texts.str.contains(_ROUNDED_NUMBER)).fill_null(False)
    # Digits beyond a float's reach were typed as text, and stay as they are.
    rounded = typed & (exact.abs() < 2**53).fill_null(False)
    cells = as_text(exact).zip_with(rounded, texts.str.strip_suffix(" 00:00:00"))
    for row, shown in formats.column(position):
        if row < len(cells) and (typed[row] or shown.startswith("#")):
            cells[row] = _formatted(cells[row], shown)
    return Column(cells, typed)


def _formatted(number: str, shown: str) -> str:
    if shown == "%":
        return f"{Decimal(number).scaleb(2):f}%"
    return shown if shown.startswith("#") else number.zfill(len(shown)) if number.isdigit() else number


def open_sheet(data: bytes, origin: str, name: str | None, wanted: Collection[str] | None) -> Sheet:
    try:
        book = fastexcel.read_excel(data)
        if name is not None and name not in book.sheet_names:
            listed = suggestion(name, book.sheet_names) or f" Its sheets are {', '.join(map(repr, book.sheet_names))}."
            raise InputError(f"{origin} has no sheet {name!r}.{listed}")
        names = [name] if name else [s for s in book.sheet_names if book.load_sheet(s, n_rows=0).visible == "visible"]
        several = len(book.sheet_names) > 1
        sheets = [Sheet(book, s, f"{origin}, sheet {s!r}" if several else origin, read_formats(data, s)) for s in names]
    except (fastexcel.FastExcelError, zipfile.BadZipFile, ElementTree.ParseError, KeyError) as error:
        reason = str(error).partition("\n")[0]
        raise InputError(
            f"{origin} cannot be read as a workbook ({reason}). Save it again as .xlsx, without a password."
        ) from None
    return _choose(sheets, origin, wanted or ())


def _choose(sheets: list[Sheet], origin: str, wanted: Collection[str]) -> Sheet:
    """The only sheet that has the most of the wanted columns or, failing that, the only one that holds a table."""

    def merit(sheet: Sheet) -> tuple[int, bool, bool]:
        rows = top_rows(sheet).values()
        found = max((names_found(row, wanted) for row in rows), default=0)
        return found, sum(len(filled(row)) > 2 for row in rows) > 1, bool(rows)

    merits = [merit(sheet) for sheet in sheets]
    best = [sheet for sheet, own in zip(sheets, merits, strict=True) if own == max(merits)]
    if len(best) == 1 or (best and not any(max(merits))):
        return best[0]
    listed = ", ".join(repr(sheet.name) for sheet in best) or "all of them hidden"
    raise InputError(f"{origin} has several sheets that may hold the table ({listed}). Choose one with --sheet.")
