"""Fairness given how the loans turned out: equal opportunity, equalised odds, and calibration by group."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aboveboard.fairness.disparity import FOUR_FIFTHS, SMALLEST_GROUP, Comparison, compare_groups
from aboveboard.fairness.groups import Attribute, Floats
from aboveboard.fairness.means import group_means
from aboveboard.fairness.proportions import CONFIDENCE, Interval, two_sided_p, wilson_interval

_FEWEST_EXPECTED = 5


@dataclass(frozen=True)
class ErrorRates:
    """The favorable rate among loans that were repaid, and among those that went bad."""

    good: Comparison
    bad: Comparison

    @property
    def equal_opportunity_difference(self) -> float | None:
        return self.good.demographic_parity_difference

    @property
    def equalized_odds_difference(self) -> float | None:
        among_good, among_bad = self.equal_opportunity_difference, self.bad.demographic_parity_difference
        return None if among_good is None or among_bad is None else max(among_good, among_bad)


@dataclass(frozen=True)
class GroupCalibration:
    n: int
    verdict: str = "too few to tell"
    expected: float | None = None
    observed: float | None = None
    observed_interval: Interval | None = None
    p: float | None = None


def error_rates(
    attribute: Attribute,
    favorable: NDArray[Any],
    bad: NDArray[np.bool_],
    weight: Floats | None = None,
    *,
    flag_below: float = FOUR_FIFTHS,
) -> ErrorRates:
    """Every row must have a known result."""

    def among(rows: NDArray[np.bool_]) -> Comparison:
        chosen = None if weight is None else weight[rows]
        return compare_groups(attribute.take(rows), favorable[rows], chosen, flag_below=flag_below)

    return ErrorRates(among(~bad), among(bad))


def calibration_by_group(
    attribute: Attribute, pd: Floats, bad: NDArray[np.bool_], weight: Floats | None = None
) -> dict[str, GroupCalibration]:
    """Tests each group's bad loans against the number that its probabilities of default lead one to expect."""
    observed, expected = group_means(attribute, bad, weight), group_means(attribute, pd, weight)
    # Weights may depend on the result, and then only the residuals show how far their mean can stray.
    variances = group_means(attribute, bad - pd, weight).variance
    if weight is None:
        totals = np.maximum(observed.rows, 1e-100)
        variances = attribute.totals(pd * (1 - pd), 2) / totals**2
    found = {}
    for place, group in enumerate(attribute.groups):
        if not (seen := observed.proportion(place)).size > 0:
            found[group] = GroupCalibration(0)
            continue
        due, error = float(expected.value[place]), math.sqrt(variances[place])
        p = two_sided_p((seen.rate - due) / max(error, 1e-12))
        if seen.size < SMALLEST_GROUP or seen.size * min(due, 1 - due) < _FEWEST_EXPECTED:
            verdict = "too few to tell"
        elif p >= 1 - CONFIDENCE:
            verdict = "no gap found"
        else:
            verdict = "risk overstated" if due > seen.rate else "risk understated"
        found[group] = GroupCalibration(round(observed.rows[place]), verdict, due, seen.rate, wilson_interval(seen), p)
    return found
