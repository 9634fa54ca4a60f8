"""Dates as people write them."""

import datetime
import re
from typing import NamedTuple

import polars as pl

from aboveboard.tables.cells import CellError, as_text, distinct_texts, is_marker, quoted

_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {name[:length]: n for n, name in enumerate(_MONTH_NAMES.split(), 1) for length in (3, len(name))} | {
    "sept": 9
}
_TIME = r"(?i)(?:,? +|T|:)\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:[ap]m)? ?(?:z|utc|gmt|[+-]\d\d(?::?\d\d)?)?$"
_WEEKDAY = r"(?i)^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +"
_YEAR = r"(?P<year>[0-9]{4}|[0-9]{2})"
_LONG_YEAR = r"(?P<year>(?:19|20)[0-9]{2})"
_DAY = r"(?P<day>[0-9]{1,2})(?:st|nd|rd|th)?"
_NAME = r"(?P<month>[a-z]{3,9})"
_GAP = r"[-/., ]{1,2}"
_EITHER_ORDER = re.compile(rf"(?P<day>[0-9]{{1,2}})(?P<gap>[-/.] ?)(?P<month>[0-9]{{1,2}})(?P=gap){_YEAR}")
_ONE_ORDER = [
    re.compile(pattern)
    for pattern in (
        r"(?P<year>[0-9]{4})(?P<gap>[-/.])(?P<month>[0-9]{1,2})(?P=gap)(?P<day>[0-9]{1,2})",
        rf"{_LONG_YEAR}[-/](?P<month>[0-9]{{1,2}})",
        rf"{_LONG_YEAR}(?:(?P<month>[0-9]{{2}})(?P<day>[0-9]{{2}})?)?",
        rf"(?P<month>[0-9]{{1,2}})[-/]{_LONG_YEAR}",
        rf"{_DAY}(?:{_GAP})?{_NAME}(?:{_GAP})?{_YEAR}",
        rf"{_NAME}{_GAP}{_DAY}{_GAP}{_YEAR}",
        rf"{_NAME}(?:{_GAP})?{_YEAR}",
        rf"{_LONG_YEAR}{_GAP}{_NAME}(?:{_GAP}{_DAY})?",
    )
]
_SERIAL = re.compile(r"[0-9]{5}(?:\.[0-9]+)?")
_SERIAL_ZERO = datetime.date(1899, 12, 30)
_FIRST_SHORT_YEAR = 1950


class Readings(NamedTuple):
    day_first: datetime.date | None
    month_first: datetime.date | None


def without_times(cells: pl.Series) -> pl.Series:
    return as_text(cells).str.strip_chars().str.replace(_TIME, "").str.replace(_WEEKDAY, "")


def parse_date(text: str, *, serials: bool = False) -> Readings:
    """A date in each order of day and month. Most spellings allow one order, and then both readings are the same."""
    text = text.lower()
    if match := _EITHER_ORDER.fullmatch(text):
        year, first, second = match["year"], match["day"], match["month"]
        return Readings(_date(year, second, first), _date(year, first, second))
    date = None
    if serials and _SERIAL.fullmatch(text):
        date = _SERIAL_ZERO + datetime.timedelta(days=int(float(text)))
    elif match := next(filter(None, (pattern.fullmatch(text) for pattern in _ONE_ORDER)), None):
        date = _date(match["year"], match["month"] or "1", match.groupdict().get("day") or "1")
    return Readings(date, date)


def _date(year: str, month: str, day: str) -> datetime.date | None:
    full_year = int(year) if len(year) == 4 else _FIRST_SHORT_YEAR + (int(year) - _FIRST_SHORT_YEAR) % 100
    try:
        return datetime.date(full_year, _MONTHS.get(month) or int(month), int(day))
    except ValueError:
        return None


def are_dates(cells: pl.Series) -> bool:
    return all(is_marker(text) or any(parse_date(text)) for text in without_times(cells).drop_nulls().unique())


def read_dates(cells: pl.Series, whole_column: pl.Series, day_first: bool | None, *, serials: bool) -> pl.Series:
    """`cells` as dates. The order of day and month, unless it is given, is the one that `whole_column` proves."""
    if cells.dtype in (pl.Date, pl.Datetime):
        return cells.dt.date()
    texts, positions = distinct_texts(without_times(cells))
    if day_first is None:
        day_first = _order_shown(texts if whole_column is cells else distinct_texts(without_times(whole_column))[0])
    dates = []
    for position, text in enumerate(texts):
        try:
            dates.append(None if is_marker(text) else _choose(text, parse_date(text, serials=serials), day_first))
        except CellError as error:
            raise CellError(str(error), int((positions == position).argmax())) from None
    return pl.Series([*dates, None], dtype=pl.Date).gather(positions)


def _order_shown(texts: list[str]) -> bool | None:
    for text in texts:
        readings = parse_date(text)
        if any(readings) and not all(readings):
            return readings.month_first is None
    return None


def _choose(text: str, readings: Readings, day_first: bool | None) -> datetime.date:
    if not any(readings):
        raise CellError(f"{quoted(text)} is not a date. Write it as 2024-12-31, or leave the cell blank.")
    if day_first is None and readings.day_first != readings.month_first:
        raise CellError(
            f"{quoted(text)} may be {readings.day_first} or {readings.month_first}. "
            "Give the order with --day-first or --month-first."
        )
    if date := readings.day_first if day_first else readings.month_first:
        return date
    raise CellError(
        f"{quoted(text)} is not a date with the {'day' if day_first else 'month'} first, as this column is being read. "
        "Write every date in one order, and check --day-first or --month-first."
    )
