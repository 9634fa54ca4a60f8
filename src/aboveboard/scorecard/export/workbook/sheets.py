"""Writing cells, so that a user's text stays text and every formula is stored with its result."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from xlsxwriter.utility import xl_range_abs, xl_rowcol_to_cell

from aboveboard.errors import InputError

STYLES: dict[str, dict[str, Any]] = {
    "plain": {},
    "right": {"align": "right"},
    "title": {"bold": True, "font_size": 15, "font_color": "#1F3A5F"},
    "heading": {"bold": True, "font_size": 12, "font_color": "#1F3A5F"},
    "note": {"font_color": "#666666"},
    "working": {"font_color": "#666666", "align": "right"},
    "header": {"bold": True, "bg_color": "#E4EAF2", "bottom": 1},
    "number header": {"bold": True, "bg_color": "#E4EAF2", "bottom": 1, "align": "right"},
    "pair header": {
        "bg_color": "#E4EAF2",
        "align": "right",
        "text_wrap": True,
        "font_size": 9,
        "border": 1,
        "border_color": "white",
    },
    "indented": {"indent": 1},
    "indented header": {"bold": True, "bg_color": "#E4EAF2", "bottom": 1, "indent": 1},
    "number input": {"bg_color": "#FFF8DC", "border": 1, "border_color": "#D9CF9F", "align": "right"},
    "text input": {"bg_color": "#FFF8DC", "border": 1, "border_color": "#D9CF9F", "align": "right", "num_format": "@"},
    "fault": {"font_color": "#B00020", "bold": True, "indent": 1},
    "score": {"bold": True, "font_size": 15},
    "count": {"num_format": "#,##0"},
    "percent": {"num_format": "0.00%"},
}


class Cell(NamedTuple):
    """A formula, without its equals sign, and its result for the example applicant. NaN stands for #N/A."""

    formula: str
    value: Any


class Sheet:
    def __init__(self, book: Any, name: str, widths: Sequence[float]) -> None:
        self.name, self.page = name, book.add_worksheet(name)
        self._formats = {style: book.add_format(properties) for style, properties in STYLES.items()}
        self.page.hide_gridlines(2)
        self.page.set_landscape()
        self.page.fit_to_pages(1, 0)
        for column, width in enumerate(widths):
            self.page.set_column(column, column, width)

    def put(self, row: int, column: int, content: Cell | str | float | None, style: str = "plain") -> Cell:
        """Write a cell, and return a reference to it from the same sheet."""
        look, value = self._formats[style], content.value if isinstance(content, Cell) else content
        if isinstance(content, Cell):
            shown = "#N/A" if isinstance(value, float) and math.isnan(value) else value
            refused = len(content.formula) > 8000 or self.page.write_formula(row, column, content.formula, look, shown)
        elif isinstance(content, str):
            refused = self.page.write_string(row, column, content, look)
        else:
            refused = self.page.write(row, column, content, look)
        if refused:
            raise InputError(f"This card does not fit a workbook's {self.name} sheet. Export it to SQL or PMML.")
        return Cell(xl_rowcol_to_cell(row, column), value)

    def put_row(self, row: int, column: int, contents: Iterable[Cell | str | float | None], style: str) -> None:
        for offset, content in enumerate(contents):
            self.put(row, column + offset, content, style)

    def area(self, row: int, column: int, height: int, width: int = 1) -> str:
        """A reference from any sheet."""
        return f"{self.name}!{xl_range_abs(row, column, row + height - 1, column + width - 1)}"


def quoted(text: str) -> str:
    """A formula's string holds at most 255 characters."""
    pieces = [text[at : at + 120].replace('"', '""') for at in range(0, len(text) or 1, 120)]
    return "&".join(f'"{piece}"' for piece in pieces)
