"""How scores and prices differ between groups."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtr, stdtrit

from aboveboard.fairness.controls import AdjustedAmount, Control, adjust_amounts
from aboveboard.fairness.groups import Attribute, Floats
from aboveboard.fairness.means import GroupMeans, group_means, unmixed_means
from aboveboard.fairness.proportions import CONFIDENCE, Interval


@dataclass(frozen=True)
class GroupAmount:
    """`gap` and `smd` are the group less the reference. The interval and `p` are Welch's."""

    n: int
    mean: float | None = None
    gap: float | None = None
    gap_interval: Interval | None = None
    smd: float | None = None
    p: float | None = None
    adjusted: AdjustedAmount | None = None


def compare_amounts(
    attribute: Attribute, values: Floats, weight: Floats | None = None, controls: Sequence[Control] = ()
) -> dict[str, GroupAmount]:
    """Rows with no value, such as the price of a declined loan, are not counted."""
    filled, counted = np.nan_to_num(values), ~np.isnan(values) * (1.0 if weight is None else weight)
    means = group_means(attribute, filled, counted)
    unmixed = unmixed_means(attribute, filled, counted) if attribute.estimated else None
    adjusted = adjust_amounts(attribute, values, controls, weight) if controls else {}
    found = {}
    for place, group in enumerate(attribute.groups):
        amount = GroupAmount(round(means.rows[place]), float(means.value[place]) if means.rows[place] else None)
        if place != means.reference and (means.size[[place, means.reference]] >= 2).all():
            amount = replace(_with_gap(amount, place, means), adjusted=adjusted.get(group))
            if unmixed and amount.gap_interval:
                ends = np.array([*amount.gap_interval, *unmixed.gap_interval(place)])
                amount = replace(amount, gap_interval=None if np.isnan(ends).any() else (min(ends), max(ends)))
        found[group] = amount
    return found


def _with_gap(amount: GroupAmount, place: int, means: GroupMeans) -> GroupAmount:
    both = [place, means.reference]
    gap, sizes = means.gap(place)[0], means.size[both]
    variances = means.variance[both] * sizes / (sizes - 1)
    amount = replace(amount, gap=gap, smd=means.standardised_gap(place))
    if not (variance := variances.sum() - 2 * means.covariance[place]) > 0:
        return amount
    error, freedom = variance**0.5, variances.sum() ** 2 / (variances**2 / (sizes - 1)).sum()
    reach = float(stdtrit(freedom, (1 + CONFIDENCE) / 2) * error)
    return replace(amount, gap_interval=(gap - reach, gap + reach), p=float(2 * stdtr(freedom, -abs(gap) / error)))
