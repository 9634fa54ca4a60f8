"""The steps between an applicant's cells and a feature's value, one to a row. In them, #N/A means missing."""

import math
import operator
import string
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from aboveboard.scorecard.card import Feature
from aboveboard.scorecard.export import levels
from aboveboard.scorecard.export.arithmetic import Primitive
from aboveboard.scorecard.export.workbook.sheets import Cell, Sheet, quoted
from aboveboard.scorecard.wording import number_text
from aboveboard.tables import level_key

_PRIMITIVES: dict[Primitive, tuple[str, Callable[..., Any]]] = {
    "+": ("({}+{})", operator.add),
    "-": ("({}-{})", operator.sub),
    "*": ("({}*{})", operator.mul),
    "/": ("({}/{})", np.divide),
    "<": ("{}<{}", operator.lt),
    "<=": ("{}<={}", operator.le),
    ">": ("{}>{}", operator.gt),
    ">=": ("{}>={}", operator.ge),
    "==": ("{}={}", operator.eq),
    "!=": ("{}<>{}", operator.ne),
    "abs": ("ABS({})", abs),
    "sqrt": ("SQRT({})", np.sqrt),
    "log": ("LN({})", np.log),
    "is_missing": ("ISNA({})", math.isnan),
}


class Workings:
    """Rows of the applicant's sheet from `top` down. It is also the notation for formulas."""

    def __init__(self, sheet: Sheet, top: int, inputs: Mapping[str, Cell]) -> None:
        self._sheet, self._top, self._inputs, self._rows = sheet, top, inputs, 0

    def number(self, value: float) -> Cell:
        return Cell(number_text(value).upper(), float(value))

    def missing(self) -> Cell:
        return Cell("NA()", math.nan)

    def input(self, column: str) -> Cell:
        cell, value = self._inputs[column]
        return self.keep(Cell(f"IF(ISNUMBER({cell}),{cell},NA())", math.nan if value is None else value), column)

    @np.errstate(all="ignore")
    def apply(self, primitive: Primitive, *arguments: Cell) -> Cell:
        template, work_out = _PRIMITIVES[primitive]
        formulas, values = zip(*arguments, strict=True)
        is_missing = primitive != "is_missing" and any(map(math.isnan, values))
        return Cell(template.format(*formulas), math.nan if is_missing else float(work_out(*values)))

    def choose(self, test: Cell, then: Cell, otherwise: Cell) -> Cell:
        value = math.nan if math.isnan(test.value) else (then if test.value else otherwise).value
        return Cell(f"IF({test.formula},{then.formula},{otherwise.formula})", value)

    def keep(self, term: Cell, label: str) -> Cell:
        if not self._rows:
            self._sheet.put_row(self._top, 0, ["Workings (#N/A means missing)", None], "header")
        self._rows += 1
        self._sheet.put(self._top + self._rows, 0, label, "note")
        return self._sheet.put(self._top + self._rows, 1, term, "working")

    def level(self, feature: Feature) -> Cell:
        """`tables.level_key`, then `Lookup.key`; empty if missing. The example is a key, so no step alters it."""
        cell, example = self._inputs[str(feature.column)]
        key = level_key(example) or ""

        def step(formula: str, label: str) -> str:
            return self.keep(Cell(formula, key), f"{feature.column}, {label}").formula

        known, text = levels.bins_by_key(feature), cell
        for capital, small in levels.capitals(known).items():
            if len(small) > 1:  # LOWER goes letter for letter
                text = f"SUBSTITUTE({text},{quoted(capital)},{quoted(small)})"
        text = step(f'IF(ISNA({cell}),"",IF(ISLOGICAL({cell}),IF({cell},"true","false"),LOWER({text})))', "lower case")
        for parts, letter in levels.respellings(known).items():
            text = step(f"SUBSTITUTE({text},{quoted(parts)},{quoted(letter)})", f"with one spelling of {letter}")
        spaced = text
        for character in levels.PADDING.strip(" "):
            spaced = f'SUBSTITUTE({spaced},_xlfn.UNICHAR({ord(character)})," ")'
        spaced = step(spaced, "plain spaces")
        # TRIM would also close up the spaces between words.
        first, last = f"FIND(LEFT(TRIM({spaced})),{spaced})", _last_place(spaced, f"RIGHT(TRIM({spaced}))")
        text = step(f'IF(TRIM({spaced})="","",MID({text},{first},{last}-{first}+1))', "trimmed")
        unsigned = f'MID({text},1+(LEFT({text})="-"),LEN({text}))'
        is_decimal = (
            f'AND({_without_digits(unsigned)}=".",RIGHT({text})="0",LEFT({unsigned})<>".",'
            f'OR(LEFT({unsigned})<>"0",LEFT({unsigned},2)="0."))'
        )
        last_figure = f'RIGHT(SUBSTITUTE({text},"0",""))'
        shortened = f'LEFT({text},{_last_place(text, last_figure)}-({last_figure}="."))'
        text = step(f'IF({is_marker(text)},"",IF({is_decimal},{shortened},{text}))', "as a level")
        if feature.lookup and (width := feature.lookup.width):
            is_short = f'AND({text}<>"",LEN({text})<{width},{_without_digits(text)}="")'
            text = step(f'IF({is_short},RIGHT("{"0" * width}"&{text},{width}),LEFT({text},{width}))', "as a code")
        return Cell(text, key)


def is_marker(text: str) -> str:
    return f"OR({text}={{{','.join(map(quoted, levels.MARKERS))}}})"


def _last_place(text: str, character: str) -> str:
    count = f'LEN({text})-LEN(SUBSTITUTE({text},{character},""))'
    return f"FIND(CHAR(1),SUBSTITUTE({text},{character},CHAR(1),{count}))"


def _without_digits(text: str) -> str:
    for digit in string.digits:
        text = f'SUBSTITUTE({text},"{digit}","")'
    return text
