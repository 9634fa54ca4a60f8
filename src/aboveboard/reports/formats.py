"""Numbers as a reader sees them. One that is undefined is a dash."""

import math
from collections.abc import Sequence

UNDEFINED = "\N{EN DASH}"
MINUS = "\N{MINUS SIGN}"


def number(value: float | None, digits: int = 3) -> str:
    return _formatted(value, f"z,.{digits}f")


def count(value: float | None) -> str:
    return number(value, 0)


def signed(value: float | None, digits: int = 0) -> str:
    return _formatted(value, f"+.{digits}f") if value and round(value, digits) else number(value, digits)


def percent(share: float | None, digits: int = 1) -> str:
    return _formatted(share, f"z.{digits}%")


def p_value(value: float | None) -> str:
    return "< 0.001" if value is not None and value < 0.001 else number(value)


def span(low: float | None, high: float | None, digits: int = 3) -> str:
    ends = number(low, digits), number(high, digits)
    return UNDEFINED if UNDEFINED in ends else " to ".join(ends)


def exclusions(rows_left_out: dict[str, int]) -> list[str]:
    return [f"Left out {counted(rows, 'row')}: {cause[0].lower()}{cause[1:]}." for cause, rows in rows_left_out.items()]


def counted(amount: float, noun: str, plural: str = "") -> str:
    return f"{count(amount)} {noun if round(amount) == 1 else plural or noun + 's'}"


def listed(names: Sequence[str], most: int = 6) -> str:
    """'a, b and c', or with too many, 'a, b and 7 more'."""
    shown = [*names[: most - 1], f"{len(names) - most + 1:,} more"] if len(names) > most else names
    return f"{', '.join(shown[:-1])} and {shown[-1]}" if len(shown) > 1 else "".join(shown)


def _formatted(value: float | None, style: str) -> str:
    return UNDEFINED if value is None or not math.isfinite(value) else format(value, style).replace("-", MINUS)
