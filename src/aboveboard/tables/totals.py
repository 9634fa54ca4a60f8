"""Totals and notes are not records. Those that are plain to see are left out, and doubtful ones are refused."""

import math
import re

import numpy as np

from aboveboard.errors import InputError
from aboveboard.tables.amounts import parse_amount
from aboveboard.tables.body import Body, Index, Rows
from aboveboard.tables.cells import as_text
from aboveboard.tables.header import filled, is_value

_TOTAL_WORD = r"(?:(?:grand|sub)[ -]?)?totals?|sum|summe|gesamt|gesamtsumme|totaal|totale"
_ONLY_TOTAL = re.compile(rf"(?i)\s*(?:{_TOTAL_WORD})\s*(?::|\(.*\))?\s*")
# Each of these may also be a record: "Average" is a rating, "Max" and "Total Wine" are borrowers.
_MAYBE_TOTAL = rf"(?i)^\s*(?:(?:{_TOTAL_WORD})(?:[ :(].*)?|.* (?:sub)?totals?:?)\s*$"
_STATISTIC = re.compile(r"(?i)\s*(?:(?:weighted )?(?:average|avg\.?)|mean|median|count|min|max)\s*:?\s*")
_NOTE = re.compile(
    r"(?i)\s*(?:[#*©]\s|[-=_*`]{3}|\(?\d[\d,]* (?:rows?|records?)\b|page \d|end of|confidential"
    r"|(?:totals?|source|notes?|generated|exported|printed|created|prepared|report)[ :]|(?:\S+ ){5})"
)
_LONGEST_FOOTER = 50
_ROWS_COMPARED = 20


def footer_start(body: Body, rows: Rows) -> int:
    """How many of `rows` stand above the totals and notes at the foot of the table."""
    end = len(rows)
    if len(body.named) > 1:
        while end > max(1, len(rows) - _LONGEST_FOOTER) and _is_footer(body, rows[end - 1], rows[: end - 1]):
            end -= 1
    return end


def refuse_totals(body: Body, rows: Rows) -> None:
    """Subtotals among the records, and a last row that adds up the others without saying so."""
    for position in body.labels:
        labels = body.column(position).written()
        if not labels.str.contains_any(["tota", "sum", "gesamt"], ascii_case_insensitive=True).any():
            continue
        suspects = np.intersect1d(labels.str.contains(_MAYBE_TOTAL).arg_true(), rows)
        first = _first_rows(body, rows[~np.isin(rows, suspects)])
        for index in suspects:
            row = body.row(index)
            label, *others = filled(row)
            certain = re.match(r"(?i)\s*(?:sub|grand)[ -]?total", label) or _is_misshapen(body, row, first)
            if others and label == row[position] and certain and all(map(is_value, others)):
                raise _doubtful(body, index)
    if len(rows) > 3:
        misshapen = _is_misshapen(body, body.row(rows[-1]), _first_rows(body, rows[:-1]))
        if _sums(body, rows[-1], rows[:-1]) >= (1 if misshapen else 2 if len(rows) > 8 else math.inf):
            raise _doubtful(body, rows[-1])


def _doubtful(body: Body, index: Index) -> InputError:
    return InputError(
        f"{body.place(index)} looks like a total, not a record. "
        "Remove the row or, if it is a record, fill its blank cells or move it up."
    )


def _is_footer(body: Body, index: Index, above: Rows) -> bool:
    row = body.row(index)
    label, *others = filled(row)
    position = row.index(label)
    double_spaced = 2 * (len(above) - 1) <= above[-1] - above[0]
    set_apart = index - above[-1] > 1 and not double_spaced
    alone = not others and position <= body.named[0] and (len(body.named) > 2 or body.width(index) == 1)
    if alone and not is_value(label) and (_NOTE.match(label) or (set_apart and " " in label.strip())):
        return True
    if position >= len(body.headings) or not (re.match(_MAYBE_TOTAL, label) or _STATISTIC.fullmatch(label)):
        return False
    if (as_text(body.column(position).cells).gather(above) == label).any():
        return False

    first = _first_rows(body, above)
    among_numbers = all(is_value(other[position]) for other in first)
    if set_apart or among_numbers or _ONLY_TOTAL.fullmatch(filled(body.row(above[-1]))[0]):
        return True
    misshapen = _is_misshapen(body, row, first)
    if _ONLY_TOTAL.fullmatch(label) and (misshapen or _sums(body, index, above)):
        return True
    only_figures = all(map(is_value, others))
    if _ONLY_TOTAL.fullmatch(label) or (only_figures and (misshapen or _holds_means(body, row, above))):
        raise _doubtful(body, index)
    return False


def _first_rows(body: Body, rows: Rows) -> list[list[str]]:
    return [body.row(index) for index in rows[:_ROWS_COMPARED]]


def _is_misshapen(body: Body, row: list[str], first: list[list[str]]) -> bool:
    """Whether a row has a blank where the first rows have none, or a word where they all have figures."""
    for position in body.named if first else ():
        cell, usual = row[position].strip(), [other[position].strip() for other in first]
        if all(usual) if not cell else not is_value(cell) and all(map(is_value, usual)):
            return True
    return False


def _sums(body: Body, index: Index, above: Rows) -> int:
    """In how many columns a row holds the sum of those above it."""
    row, first, found = body.row(index), _first_rows(body, above), 0
    for position in body.named:
        total, parts = _rough_value(row[position]), [_rough_value(other[position]) for other in first]
        # The first rows rule out nearly every column without its being read.
        if np.count_nonzero(parts) >= min(3, max(2, len(above))) and total >= max(10, 0.999 * sum(parts)):
            found += math.isclose(total, _column_sum(body, position, above), rel_tol=1e-6)
    return found


def _holds_means(body: Body, row: list[str], above: Rows) -> bool:
    figures = {position: value for position in body.named if (value := _rough_value(row[position]))}
    means = [
        math.isclose(value * len(above), _column_sum(body, p, above), rel_tol=0.01) for p, value in figures.items()
    ]
    return 2 * sum(means) > len(means)


def _column_sum(body: Body, position: int, rows: Rows) -> float:
    counts = as_text(body.column(position).cells).gather(rows).drop_nulls().alias("text").value_counts()
    return float(sum(_rough_value(text) * count for text, count in counts.iter_rows()))


def _rough_value(text: str) -> float:
    amount = parse_amount(text)
    return float(amount.point or amount.comma or 0) if amount else 0.0
