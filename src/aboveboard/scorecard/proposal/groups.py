"""A protected attribute's entry: its reference group, and the values that name no group."""

import numpy as np

from aboveboard.scorecard.certificate import ELDERLY_AGE
from aboveboard.scorecard.proposal import vocabulary
from aboveboard.scorecard.proposal.columns import Column
from aboveboard.scorecard.proposal.draft import Group
from aboveboard.scorecard.wording import number_text

MOST_CODES, MOST_GROUPS = 20, 200
USUAL_AGES = (18, 90)


def holds_years(column: Column) -> bool:
    ages = column.values[column.on_scale]
    return column.kind == "number" and len(ages) > 0 and bool(USUAL_AGES[0] <= np.median(ages) <= USUAL_AGES[1])


def are_indicators_of_one(column: Column, other: Column) -> bool:
    """Whether two 0/1 columns spell out one attribute: unknown for the same people, and never both 1."""
    if not all(each.numbers.tolist() == [0, 1] for each in (column, other)):
        return False
    unknown = np.isnan(column.values)
    is_exclusive = not (column.values + other.values == 2).any()
    by_chance = np.nansum(column.values) * np.nanmean(other.values) if not unknown.all() else 0
    return bool(is_exclusive and by_chance >= 20 and np.array_equal(unknown, np.isnan(other.values)))


def group_of(column: Column, *, is_age: bool, offered: bool) -> Group | None:
    """None if the column does not divide the loans into groups."""
    if column.kind in ("empty", "date") or (column.kind != "number" and column.distinct > MOST_GROUPS):
        return None
    if column.kind != "number":
        unknown = [label for label in column.labels if vocabulary.UNKNOWN_GROUP(label) or label in ("8888", "9999")]
        ranked = [column.labels[place] for place in np.argsort(-column.counts, kind="stable")]
        known = [label for label in ranked if label not in unknown]
        customary = [label for label in known if vocabulary.REFERENCE_GROUP(label) or label.lower() in ("no", "false")]
        return Group(column.name, (customary or known)[0], [], unknown, offered) if known else None
    unknown = list(map(number_text, column.special))
    if cut := _cut(column, is_age):
        return Group(column.name, f"under {np.format_float_positional(cut, trim='-')}", [cut], unknown, offered)
    if column.numbers.tolist() == [0, 1]:
        return Group(column.name, int(vocabulary.REFERENCE_GROUP(column.name)), [], [], offered)
    commonest = column.numbers[np.where(np.isin(column.numbers, column.special), 0, column.counts).argmax()]
    return Group(column.name, number_text(commonest), [], unknown, offered)


def _cut(column: Column, is_age: bool) -> float | None:
    if is_age and holds_years(column):
        return ELDERLY_AGE
    if column.distinct <= MOST_CODES:
        return None
    numbers = column.numbers[~np.isin(column.numbers, column.special)]
    if numbers[0] >= 0 and numbers[-1] <= 100:
        return 0.5 if numbers[-1] <= 1 else 50
    return float(np.median(numbers)) or float(numbers[-1])
