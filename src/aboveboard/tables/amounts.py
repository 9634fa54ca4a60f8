"""One number as people write it: "$1,200.50", "13.5%", "1.200,50", "(300)"."""

import math
import re
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from aboveboard.errors import InputError
from aboveboard.tables.cells import NUMBER_TYPES, CellError, Mark, cell_text, is_marker, quoted

Percent = Literal["written", "points", "fraction", "unknown"]

# Numbers below this may be percentages or fractions (1.05 for 105%). From the ceiling on they are codes or amounts.
PERCENT_FLOOR = 2.5
PERCENT_CEILING = 999


@dataclass(frozen=True)
class NumberStyle:
    """How a column was written in training, so that later input is read on the same terms.

    `decimal` is the decimal mark, if training showed one. `percent` says what "13.5%" means:
    13.5 where training had percent signs ("written") or plain numbers of that size ("points"),
    0.135 where it had plain fractions ("fraction"), and an error where it gave no clue ("unknown").
    """

    decimal: Mark | None = None
    percent: Percent = "unknown"


class Amount(NamedTuple):
    """A number's literal if the decimal mark is a point, and if it is a comma. None where that mark cannot be."""

    point: str | None
    comma: str | None
    percent: bool = False
    currency: str = ""

    @property
    def shows(self) -> Mark | None:
        """The decimal mark, if the spelling allows only one."""
        return "," if self.point is None else "." if self.comma is None else None

    @property
    def ambiguous(self) -> bool:
        return self.shows is None and self.point != self.comma


_CODES = (
    "AED|ARS|AUD|BRL|CAD|CHF|CLP|CNY|COP|CZK|DKK|EGP|EUR|GBP|GHS|HKD|HUF|IDR|ILS|INR|JPY|KES|KRW|MXN|MYR|NGN|NOK|NZD"
    "|PEN|PHP|PKR|PLN|RMB|RON|RUB|SAR|SEK|SGD|THB|TRY|TWD|TZS|UAH|UGX|USD|VND|ZAR"
)
_CURRENCY = rf"(?:US|AU|CA|NZ|HK|NT|MX|[ACRS])?\$|[£¥\u20a0-\u20bf฿]|{_CODES}|Rs\.?|kr\.?|zł|Kč"
_MINUS = r"\-\u2212\u2013"
_SPACERS = r"'\u2019 \u00a0\u2009\u202f"
_DECORATED = re.compile(
    rf"(?P<before>(?:[(+{_MINUS}]\s*){{0,2}}(?:(?P<prefix>{_CURRENCY})\s*)?(?:[(+{_MINUS}]\s*)?)"
    rf"(?P<body>[.,]?[0-9](?:[0-9.,]|[{_SPACERS}](?=[0-9]))*)(?P<exponent>[eE][+-]?[0-9]+)?"
    rf"(?P<after>(?:\s*[){_MINUS}])?(?:\s*(?P<suffix>%|{_CURRENCY}))?(?:\s*[){_MINUS}])?)"
)
_SIGNS = re.compile(rf"[()+{_MINUS}]")
_NOT_DIGITS = re.compile("[^0-9]")
_TRUTH = {"true": Amount("1", "1"), "false": Amount("0", "0")}
_LONGEST_NUMBER = 400


def _body_pattern(mark: str, grouping: str, also: str = "") -> re.Pattern[str]:
    thousands = rf"[1-9][0-9]{{0,2}}(?P<gap>[{grouping}{_SPACERS}])[0-9]{{3}}(?:(?P=gap)[0-9]{{3}})*"
    return re.compile(rf"(?P<whole>[0-9]*|{thousands}|{also})(?:[{mark}](?P<part>[0-9]*))?")


_LAKHS = r"[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}"
_WITH_POINT, _WITH_COMMA = _body_pattern(".", ",", _LAKHS), _body_pattern(",", ".")


def parse_amount(text: str) -> Amount | None:
    """The readings of a cell, or None if it is not a number."""
    text = text.strip()
    match = _DECORATED.fullmatch(text) if len(text) <= _LONGEST_NUMBER else None
    if match is None:
        return _TRUTH.get(text.lower())
    signs = "".join(_SIGNS.findall(match["before"] + match["after"]))
    if (signs != "()" and (len(signs) > 1 or signs in ("(", ")"))) or (match["prefix"] and match["suffix"]):
        return None
    sign = "" if signs in ("", "+") else "-"

    def literal(pattern: re.Pattern[str]) -> str | None:
        body = pattern.fullmatch(match["body"])
        if body is None or (match["exponent"] and _NOT_DIGITS.search(body["whole"])):
            return None
        return f"{sign}{_NOT_DIGITS.sub('', body['whole'])}.{body['part'] or ''}{(match['exponent'] or '').lower()}"

    point, comma = literal(_WITH_POINT), literal(_WITH_COMMA)
    unit = match["prefix"] or match["suffix"] or ""
    return Amount(point, comma, unit == "%", unit.strip("%")) if point or comma else None


def customary_mark(amount: Amount, text: str, separator: str | None) -> Mark | None:
    """The mark to assume, with nothing else to go by, where that is safe. No separator means a program's text."""
    if "," in text:
        return "." if separator == "," or amount.currency in ("$", "US$", "USD", "£", "GBP") else None
    return "." if separator in (",", None) and amount.currency not in ("€", "EUR") else None


def literal_of(amount: Amount, text: str, mark: Mark | None, percent: Percent) -> str:
    """The exact value, as `float` takes it. `mark` settles an ambiguous amount, and is not needed for any other."""
    if amount.ambiguous and mark is None:
        raise CellError(
            f"{quoted(text)} may be {float(amount.point or 0):g} or {float(amount.comma or 0):g}. "
            "Give the decimal mark with --decimal . or --decimal ,"
        )
    literal = (amount.comma if mark == "," else amount.point) or amount.point or amount.comma or ""
    if amount.percent and percent == "unknown":
        raise CellError(
            f"{quoted(text)} is a percentage, and it is not known whether this column counts 1% as 1 or as 0.01. "
            "Write it as a plain number, on the scale used in training."
        )
    if amount.percent and percent == "fraction":
        # Dividing by 100 would round a second time.
        digits, _, exponent = literal.partition("e")
        literal = f"{digits}e{int(exponent or 0) - 2}"
    return literal


def finite(number: float) -> float:
    if math.isinf(number):
        raise infinite()
    return number


def not_a_number(text: str) -> CellError:
    if text.strip().lstrip("+-").lower() in ("inf", "infinity", "∞"):
        return infinite()
    return CellError(f"{quoted(text)} is not a number. Correct it, or leave the cell blank if the value is missing.")


def infinite(row: int = 0) -> CellError:
    return CellError("the value is infinite. Give a finite number, or leave the cell blank if it is missing.", row)


def unsigned_percentage(number: float, row: int = 0) -> CellError:
    return CellError(
        f"{number:g} may be {number:g}% or {number * 100:g}%, in a column of percentages. "
        "Write it with a percent sign.",
        row,
    )


def number_of(value: object, style: NumberStyle | None, name: str) -> float:
    """One value, read as `Table.numbers` reads a data frame that holds only that value. NaN if it is missing."""
    try:
        has_sign = False
        if isinstance(value, NUMBER_TYPES) or type(value) is np.bool_:
            number = finite(float(value))
        elif (text := cell_text(value)) is None or is_marker(text):
            return math.nan
        elif (amount := parse_amount(text)) is None:
            raise not_a_number(text)
        else:
            mark = (style.decimal if style else None) or customary_mark(amount, text, None)
            literal = literal_of(amount, text, mark, style.percent if style else "points")
            number, has_sign = finite(float(literal)), amount.percent
        if style and style.percent == "written" and not has_sign and number != 0 and -1 < number < PERCENT_FLOOR:
            raise unsigned_percentage(number)
    except OverflowError:
        raise InputError(f"{name!r}: {infinite()}") from None
    except CellError as error:
        raise InputError(f"{name!r}: {error}") from None
    return number
