"""A bin as the text of a points table: how it is written here, and the ways in which people write it."""

import json
import math
import re
from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

from aboveboard.errors import InputError
from aboveboard.scorecard.card import FORMULA_TOLERANCE, Bin, Feature
from aboveboard.scorecard.wording import number_text, range_label
from aboveboard.tables import NumberStyle, level_key, number_of

CONTINUED = "and "
GROUP_OF = "group of "
_JUST_ABOVE_ZERO = 1e-300  # the next float is subnormal, which spreadsheets and some databases refuse

_MISSING = re.compile(r"\(?(missing( values?)?|blank|empty|no (data|value|information)|unknown|not available)\)?|\.")
_OTHER = re.compile(r"\(?((all|any) )?others?( values?)?\)?|else|otherwise|rest|(any|every)thing else")
_NUMBER = r"[-+]?[$€£]?\s?[-+]?(?:inf(?:inity)?|∞|(?:\d(?:[\d.,' ]*\d)?|\.\d+)(?:e[-+]?\d+)?)\s?[%$€£]?|low|high"
_SHAPES = [
    (re.compile(shape.replace("LOW", f"(?P<low>{_NUMBER})").replace("HIGH", f"(?P<high>{_NUMBER})")), has_low, has_high)
    for shape, has_low, has_high in [
        (r"(?:<=|=<|up to|at most) ?HIGH", False, True),
        (r"HIGH (?:or|and) (?:less|fewer|under|below|lower|younger)", False, True),
        (r"(?:<|under|below|less than|fewer than) ?HIGH", False, False),
        (r"(?:>=|=>|at least) ?LOW", True, False),
        (r"LOW(?: ?\+| (?:or|and) (?:more|over|above|up|higher|greater|older))", True, False),
        (r"(?:>|over|above|more than|greater than) ?LOW", False, False),
        (r"(?:>= ?|from )?LOW ?(?:-|to|and) ?(?:<|under|less than) ?HIGH", True, False),
        (r"(?:>|over) ?LOW ?(?:-|to|and) ?(?:<=|up to)? ?HIGH", False, True),
        (r"> ?LOW ?(?:-|to|and) ?< ?HIGH", False, False),
        (r"LOW ?< ?- ?HIGH", False, True),
        (r"(?:>= ?|from )?LOW ?(?:-|to|\.\.|and <=) ?HIGH", True, True),
    ]
]
_COMPARISON = re.compile(rf"({_NUMBER}) ?(<=?) ?[^\d<=>\s][^<=>]*?(<=?) ?({_NUMBER})")
_DOUBTFUL = re.compile(r"[-+$€£ ]*([1-9]\d{0,2})([.,])\d{3}[ %$€£]*")
_QUOTED = r'"(?:\\.|[^"\\])*"'
_NUMBER_SEPARATOR = re.compile(
    r"%,%|\||[;,] (?![^\[(]*[\])])| or (?!more|less|fewer|over|under|above|below|[a-z]+er\b)"
)


class Span(NamedTuple):
    """Numbers from `low` to `high`, either of which may be infinite."""

    low: float
    has_low: bool
    high: float
    has_high: bool


class Code(NamedTuple):
    value: float


class Notation(NamedTuple):
    """How to read a feature's edges. `typical` is the size of the loans' values, if they have one."""

    style: NumberStyle
    typical: float | None = None


Part = Span | Code | Literal["missing", "other"] | tuple[str, ...]
"""One thing that a cell names. A plain tuple is a group of levels."""


def just_above(feature: Feature, value: float) -> float:
    """The edge that leaves `value` in the lower bin. A formula's edges allow for rounding error, so theirs is wider."""
    if value == 0:
        return _JUST_ABOVE_ZERO
    return value + 2 * abs(value) * FORMULA_TOLERANCE if feature.formula else math.nextafter(value, math.inf)


def span_of(feature: Feature, lower: float | None, upper: float | None) -> Span:
    """A range with its edges as a person gave them."""

    def written(edge: float) -> tuple[float, bool]:
        short = 0.0 if edge == _JUST_ABOVE_ZERO else float(f"{edge:.10g}")
        return (short, False) if just_above(feature, short) == edge else (edge, True)

    high, starts_next = (math.inf, True) if upper is None else written(upper)
    return Span(*((-math.inf, False) if lower is None else written(lower)), high, not starts_next)


def span_label(span: Span) -> str:
    low, high = (None if math.isinf(end) else end for end in (span.low, span.high))
    if not span.has_high and (span.has_low or low is None):
        return range_label(low, high)
    start = f"{'' if span.has_low else 'over '}{number_text(span.low)}"
    end = f"{'' if span.has_high else 'under '}{number_text(span.high)}"
    return f"{end} or less" if low is None else start if high is None or low == high else f"{start} to {end}"


def bin_text(feature: Feature, bin: Bin) -> str:
    """Text that reads back as exactly this bin."""
    if bin.kind == "range":
        low, has_low, high, has_high = span_of(feature, bin.lower, bin.upper)
        return f"{'[' if has_low else '('}{_plain(low)}, {_plain(high)}{']' if has_high else ')'}"
    if bin.levels:
        return levels_text(bin.levels)
    if bin.value is not None:
        return f"code {_plain(bin.value)}"
    return "(missing)" if bin.kind == "missing" else "(any other value)"


def levels_text(levels: Sequence[str]) -> str:
    return json.dumps(list(levels), ensure_ascii=False)


def number_parts(text: str, codes: Collection[float], notation: Notation) -> list[Part]:
    """What a cell names, for a feature that is a number. `codes` are its special codes."""
    plain = " ".join(text.lower().replace("≤", "<=").replace("≥", ">=").split())
    parts: list[Part] = []
    for piece in _NUMBER_SEPARATOR.split(re.sub("[\u2013\u2014\u2212]", "-", plain)):
        piece = piece.strip()
        if level_key(piece) is None or _MISSING.fullmatch(piece):
            parts.append("missing")
        elif _OTHER.fullmatch(piece):
            parts.append("other")
        elif piece in ("special", "special codes", "special values"):
            parts += map(Code, codes)
        elif single := re.fullmatch(rf"(code |special |'?= ?)?({_NUMBER})(?: \([a-z][^()]*\))?", piece):
            value = _number(single[2], notation)
            if value not in codes and single[1] in ("code ", "special "):
                raise InputError(f"the spec has no special code {number_text(value)}. Add it to `special`.")
            parts.append(Code(value) if value in codes else _checked(Span(value, True, value, True)))
        else:
            parts.append(_checked(_span(piece, notation)))
    return parts


def level_parts(text: str, known: Collection[str]) -> list[Part]:
    """What a cell names, for a category. A word that is a `known` level is that level, even if it reads "Other"."""
    parts: list[Part] = []
    for piece in [text] if level_key(text) in known else re.findall(rf"(?:{_QUOTED}|[^|])+", text):
        names, quoted = _level_names(piece.strip(), known)
        levels = []
        for name in names:
            key = level_key(name)
            if key is None and not (quoted and name == ""):
                parts.append("missing")
            elif quoted or key in known or not (_MISSING.fullmatch(str(key)) or _OTHER.fullmatch(str(key))):
                levels.append(key or "")
            else:
                parts.append("missing" if _MISSING.fullmatch(str(key)) else "other")
        if levels:
            parts.append(tuple(dict.fromkeys(levels)))
    return parts


def _plain(value: float) -> str:
    """1.1250 cannot be taken for 1125."""
    text = number_text(value)
    return f"{text}0" if _DOUBTFUL.fullmatch(text) else text


def _level_names(text: str, known: Collection[str]) -> tuple[list[str], bool]:
    if level_key(text) in known:
        return [text], False
    if re.fullmatch(rf"\[{_QUOTED}(?:, ?{_QUOTED})*\]", text):
        try:
            return json.loads(text), True
        except ValueError:
            raise InputError("a backslash in a quoted level must be doubled.") from None
    if re.fullmatch(r"[\[({]?(?:'[^']*'[,\s]*)+[\])}]?", text):
        return re.findall(r"'([^']*)'", text), True
    inner = text[1:-1] if text[:1] + text[-1:] in ("[]", "{}") else text
    for separator in "%,%", ";", ",", "\n":
        if separator in inner:
            return [name for each in inner.split(separator) if each.strip() for name in _either(each, known)], False
    return _either(inner, known), False


def _either(text: str, known: Collection[str]) -> list[str]:
    """ "Rent or Own" is two levels only if both are known, as a level's own name may hold those words."""
    names = [name.strip(' "') for name in re.split("/| or | and ", text)]
    are_known = all(level_key(name) in (None, *known) or _MISSING.fullmatch(name.lower()) for name in names)
    return names if are_known and level_key(text) not in known else [text.strip(' "')]


def _span(text: str, notation: Notation) -> Span:
    if text in ("any", "any value", "all"):
        return Span(-math.inf, False, math.inf, False)
    if len(text) > 200:
        raise InputError("this is too long for a range of numbers.")
    if bracketed := re.fullmatch(r"([\[(\]])(.+)([\])\[])", text):
        separator = next((each for each in (";", ", ", ",") if each in bracketed[2]), " - ")
        if len(ends := bracketed[2].split(separator)) == 2:
            return Span(
                _number(ends[0], notation), bracketed[1] == "[", _number(ends[1], notation), bracketed[3] == "]"
            )
    if compared := _COMPARISON.fullmatch(text):
        return Span(
            _number(compared[1], notation), compared[2] == "<=", _number(compared[4], notation), compared[3] == "<="
        )
    for shape, has_low, has_high in _SHAPES:
        if found := shape.fullmatch(re.sub(r"^(?:x|value) ?(?=[<>])", "", text)):
            given = {"low": "-inf", "high": "inf"} | found.groupdict()
            return Span(_number(given["low"], notation), has_low, _number(given["high"], notation), has_high)
    raise InputError("this is not a range of numbers. Write it as [10, 20), <= 5, 10 - 19, 20+, -9 or Missing.")


def _checked(span: Span) -> Span:
    if span.low > span.high or (
        span.low == span.high and not (span.has_low and span.has_high and abs(span.low) < math.inf)
    ):
        raise InputError("no number lies in this range. Write its lower end first.")
    return span


def _number(text: str, notation: Notation) -> float:
    text = text.strip()
    if text in ("low", "high") or text.lstrip("+-") in ("inf", "infinity", "∞"):
        return -math.inf if text == "low" or text[0] == "-" else math.inf
    # An edge with no percent sign is on the card's own scale, however small it is.
    percent, mark = notation.style.percent if "%" in text else "points", notation.style.decimal
    if mark is None and (doubtful := _DOUBTFUL.fullmatch(text)):
        # 1,200 is read as 1200 and 1.200 as 1.2, but only if the loans' values are nearer to that than to the other.
        between = float(doubtful[1]) * math.sqrt(1000)
        if notation.typical is None or (notation.typical > between) != (doubtful[2] == ","):
            raise InputError(f"the mark in {text} may be for decimals or thousands. Give --decimal . or --decimal ,")
        mark = "."
    if math.isnan(value := number_of(text, NumberStyle(mark, percent), "edge")):
        raise InputError("an end of this range is empty. Write -inf or inf for an open end.")
    return value
