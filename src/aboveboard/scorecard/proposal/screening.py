"""Columns that cannot be features whatever the outcomes are: ids, dates, names, free text and constants."""

import numpy as np

from aboveboard.scorecard.binning import MAX_LEVELS
from aboveboard.scorecard.proposal import vocabulary
from aboveboard.scorecard.proposal.columns import Column
from aboveboard.scorecard.proposal.draft import LeftOut

FEW_LEVELS = 30
FEWEST_ROWS_THAT_DIFFER = 10
MOST_LEVELS_PER_ROW = 0.25
MOST_WORDS_IN_A_LEVEL = 8
YEARS = (1950, 2050)
DAY_NUMBERS = (29_000, 55_000)
"""A spreadsheet's numbers for the days from about 1980 to 2050."""


def by_shape(column: Column, height: int) -> LeftOut | None:
    name, is_varied = column.name, column.distinct > FEW_LEVELS
    if column.kind == "empty":
        return LeftOut("unusable", "it is empty")
    if column.distinct == 1 and column.filled == height:
        return LeftOut("unusable", "it is the same in every row")
    if is_date(column):
        return LeftOut("date", "a date: new applicants will all be later; a duration up to the application may help")
    if is_id(column):
        return LeftOut("id", "an id")
    if vocabulary.PERSONAL(name) and is_varied and (column.kind != "number" or column.numbers[-1] >= 1e6):
        return LeftOut("personal", "names or contact details, which identify a person or a business")
    if vocabulary.LOCALITY(name) and column.distinct > 2:
        return LeftOut("geography", "a place, which can stand in for race (redlining)")
    if vocabulary.WEIGHT(name) and column.kind == "number":
        return LeftOut("unusable", "it looks like a sampling weight; see `weight` above")
    if vocabulary.PARTITION(name) and not is_varied:
        return LeftOut("unusable", "it looks like an earlier split into samples")
    if column.fault:
        return LeftOut("unusable", "it cannot be read as numbers")
    if is_category(column) and _is_free_text(column):
        return LeftOut("text", f"free text or names: {column.distinct:,} different values in {column.filled:,} rows")
    differing = height - max(int(column.counts.max()), height - column.filled)
    if column.distinct <= FEW_LEVELS and differing < min(FEWEST_ROWS_THAT_DIFFER, height / 50):
        return LeftOut("unusable", f"it is the same in all but {differing} of the rows")
    return None


def is_category(column: Column) -> bool:
    """Text, whole numbers that are named as a code, or a yes and no written as 1 and 2."""
    if column.kind == "number":
        is_named = column.is_whole and vocabulary.CODE(column.name) and column.numbers.tolist() != [0, 1]
        return (is_named and not _is_graded(column)) or column.numbers.tolist() == [1, 2]
    return column.kind != "bands"


def is_date(column: Column) -> bool:
    if column.kind != "number":
        return column.kind == "date" or (vocabulary.DATE(column.name) and _starts_with_digits(column))
    if vocabulary.DATE(column.name) and column.is_whole and np.median(column.numbers) > 5_000:
        return True
    is_serial = column.is_whole and DAY_NUMBERS[0] < column.numbers[0] and column.numbers[-1] < DAY_NUMBERS[1]
    if is_serial and vocabulary.BOOKING(column.name) and (column.numbers % 5 != 0).mean() > 0.5:
        return True
    amounts = column.numbers[column.numbers > 0]
    is_dated = any(((amounts >= YEARS[0] * unit) & (amounts <= YEARS[1] * unit)).all() for unit in (1, 10, 100))
    return column.is_whole and len(amounts) > 0 and is_dated and vocabulary.YEAR(column.name)


def is_id(column: Column) -> bool:
    is_unique = column.distinct == column.filled and column.filled >= 2 * FEWEST_ROWS_THAT_DIFFER
    is_named = vocabulary.IDENTIFIER(column.name) and column.distinct > max(FEW_LEVELS, column.filled / 2)
    if column.kind != "number":
        return is_named or (is_unique and not column.fault and not any(" " in label for label in column.labels))
    if not column.is_whole:
        return False
    low, high = column.numbers[[0, -1]]
    is_counted = high - low < 2 * column.filled
    # Amounts of money differ in length, and among very many some would repeat.
    is_serial = low >= 1e6 and high < 10 * low and column.filled >= 1000 and not vocabulary.KNOWN_BEFORE(column.name)
    return is_named or (is_unique and bool(is_counted or is_serial or column.ascending))


def _is_graded(column: Column) -> bool:
    """Such as a repayment status from -2 to 8, which counts months."""
    return bool(column.numbers[0] < 0 and column.numbers[0] not in column.special)


def _starts_with_digits(column: Column) -> bool:
    return column.distinct > FEW_LEVELS and all(label[:1].isdigit() for label in column.labels[:FEW_LEVELS])


def _is_free_text(column: Column) -> bool:
    if column.distinct <= FEW_LEVELS and column.distinct < column.filled:
        return False
    is_wordy = bool(column.labels) and np.mean([label.count(" ") for label in column.labels]) >= MOST_WORDS_IN_A_LEVEL
    return bool(is_wordy or column.distinct > min(MAX_LEVELS, MOST_LEVELS_PER_ROW * column.filled))
