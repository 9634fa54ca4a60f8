"""Excel workbooks, read as their users see them."""

import zipfile
import zlib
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


class Sheet:
    """One sheet, as a grid."""

    unit = "row"
    separator = ""

    def __init__(self, book: fastexcel.ExcelReader, name: str, origin: str, formats: Formats) -> None:
        self.name, self.origin = name, origin
        # fastexcel gives a column one type. As text it rounds numbers to nine places, as numbers it also parses text,
        # and as truth values it shows which cells hold numbers. Together the three give every cell exactly.
        kinds: list[fastexcel.DType] = ["string", "float", "boolean"]
        loads = [book.load_sheet(name, header_row=None, skip_rows=0, dtypes=kind) for kind in kinds]
        texts, exact, truths = (pl.DataFrame(load) if load.width else pl.DataFrame() for load in loads)
        self._columns = [
            _as_shown(texts[info.name], exact[info.name], truths[info.name], formats[info.absolute_index])
            for info in loads[0].selected_columns
        ]
        self._texts = pl.DataFrame({str(position): column.cells for position, column in enumerate(self._columns)})
        self.numbers = np.arange(1, texts.height + 1)
        self.widths = np.full(texts.height, texts.width)

    def row(self, index: int) -> list[str]:
        return [cell or "" for cell in self._texts.row(int(index))]

    def columns(self, positions: list[int], start: int) -> list[Column]:
        rows = pl.Series(np.arange(start, len(self.numbers)))
        return [self._columns[position].take(rows) for position in positions]


def _as_shown(texts: pl.Series, exact: pl.Series, truths: pl.Series, formats: dict[int, str]) -> Column:
    typed = (truths.is_not_null() & exact.is_not_null() & ~texts.is_in(["true", "false"])).fill_null(False)
    cells = as_text(exact).zip_with(typed, texts.str.strip_suffix(" 00:00:00"))
    if formats:
        values, is_number = cells.to_list(), typed.to_list()
        for row, shown in formats.items():
            if row < len(values) and (is_number[row] or shown.startswith("#")):
                values[row] = _formatted(values[row], shown)
        cells = pl.Series(values, dtype=pl.String)
    return Column(cells, typed)


def _formatted(number: str, shown: str) -> str:
    if shown.startswith("#"):
        return shown
    if shown == "%":
        return f"{Decimal(number).scaleb(2):f}%"
    return number.zfill(len(shown)) if number.isdigit() else number


def open_sheet(data: bytes, origin: str, name: str | None, wanted: Collection[str] | None) -> Sheet:
    try:
        book = fastexcel.read_excel(data)
        if name is not None and name not in book.sheet_names:
            listed = suggestion(name, book.sheet_names) or f" Its sheets are {', '.join(map(repr, book.sheet_names))}."
            raise InputError(f"{origin} has no sheet {name!r}.{listed}")
        names, origins = [name] if name else book.sheet_names, dict.fromkeys(book.sheet_names, origin)
        if len(origins) > 1:
            origins = {each: f"{origin}, sheet {each!r}" for each in names}
        formats = {each: read_formats(data, each, origins[each]) for each in names}
        if len(names) > 1:
            names = [each for each in names if book.load_sheet(each, n_rows=0).visible == "visible"]
        sheets = [Sheet(book, each, origins[each], formats[each]) for each in names]
    except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, ElementTree.ParseError, KeyError) as error:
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
