"""How often each group gets the favorable outcome, against the reference group."""

import math
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from aboveboard.fairness import proportions
from aboveboard.fairness.groups import Attribute, Floats
from aboveboard.fairness.means import Estimates, GroupMeans, group_means, unmixed_means
from aboveboard.fairness.proportions import CONFIDENCE, Interval

FOUR_FIFTHS = 0.8
SMALLEST_GROUP = 30

Verdict = Literal[
    "reference", "too few to tell", "flagged", "smaller gap", "inconclusive", "above the reference", "no gap found"
]


@dataclass(frozen=True)
class GroupRate:
    """What is undefined is None. `n` counts rows, never weights, and is the expected count for an estimated group."""

    group: str
    n: int
    verdict: Verdict
    effective_n: float = 0.0
    rate: float | None = None
    rate_interval: Interval | None = None
    air: float | None = None
    """The adverse impact ratio: this group's rate over the reference's."""
    air_interval: Interval | None = None
    unmixed_air: float | None = None
    gap: float | None = None
    gap_interval: Interval | None = None
    smd: float | None = None
    p: float | None = None
    test: Literal["z", "fisher"] | None = None
    z: float | None = None
    chi_square: float | None = None
    p_z: float | None = None
    p_fisher: float | None = None


@dataclass(frozen=True)
class Comparison:
    """`groups` starts with the reference. The parity measures span the groups that are large enough to judge."""

    attribute: str
    reference: str
    estimated: bool
    unknown: int
    flag_below: float
    groups: list[GroupRate]
    demographic_parity_difference: float | None
    demographic_parity_ratio: float | None

    def __getitem__(self, group: str) -> GroupRate:
        return {each.group: each for each in self.groups}[group]

    @property
    def flagged(self) -> list[GroupRate]:
        return [each for each in self.groups if each.verdict == "flagged"]


def compare_groups(
    attribute: Attribute, favorable: NDArray[Any], weight: Floats | None = None, *, flag_below: float = FOUR_FIFTHS
) -> Comparison:
    """`favorable` is true or false for every row: leave out the rows with no decision first."""
    means = group_means(attribute, favorable, weight)
    unmixed = unmixed_means(attribute, favorable, weight) if attribute.estimated else None
    exact = not attribute.estimated and (weight is None or len(np.unique(weight[weight > 0])) <= 1)
    groups: list[GroupRate] = []
    for group in (attribute.reference, *attribute.others):
        place = attribute.groups.index(group)
        found = _rate(group, place, means)
        if place == means.reference:
            found = replace(found, verdict="reference", air=1.0 if found.rate else None)
        elif found.rate is not None and means.rows[means.reference] > 0:
            found = _of_estimated(found, place, means, unmixed) if unmixed else _of_counted(found, place, means, exact)
            found = replace(found, verdict=_verdict(found, groups[0], flag_below))
        groups.append(found)
    rates = [each.rate for each in groups if each.rate is not None and each.effective_n >= SMALLEST_GROUP]
    return Comparison(
        attribute.name,
        attribute.reference,
        attribute.estimated,
        attribute.unknown,
        flag_below,
        groups,
        max(rates) - min(rates) if len(rates) > 1 else None,
        min(rates) / max(rates) if len(rates) > 1 and max(rates) else None,
    )


def _rate(group: str, place: int, means: GroupMeans) -> GroupRate:
    found = GroupRate(group, round(means.rows[place]), "too few to tell")
    if not (observed := means.proportion(place)).size > 0:
        return found
    interval = proportions.wilson_interval(observed)
    return replace(found, effective_n=observed.size, rate=observed.rate, rate_interval=interval)


def _with_gap(found: GroupRate, place: int, means: GroupMeans, z: float) -> GroupRate:
    base, p = float(means.value[means.reference]), proportions.two_sided_p(z)
    air = float(means.value[place]) / base if base else None
    gap, smd = means.gap(place)[0], means.standardised_gap(place)
    return replace(found, air=air, gap=gap, smd=smd, z=z, chi_square=z * z, p_z=p, p=p, test="z")


def _of_counted(found: GroupRate, place: int, means: GroupMeans, exact: bool) -> GroupRate:
    pair = means.proportion(place), means.proportion(means.reference)
    found = replace(
        _with_gap(found, place, means, proportions.ratio_z(*pair)),
        air_interval=proportions.ratio_interval(*pair) if pair[1].rate else None,
        gap_interval=proportions.difference_interval(*pair),
        p_fisher=proportions.fisher_p(*pair) if exact else None,
    )
    return replace(found, p=found.p_fisher, test="fisher") if exact and proportions.has_small_cell(*pair) else found


def _of_estimated(found: GroupRate, place: int, means: GroupMeans, unmixed: Estimates) -> GroupRate:
    """Each interval spans both estimates, so it holds whether outcomes follow the group or the surname and area."""
    gap, error = means.gap(place)
    found = _with_gap(found, place, means, gap / error if error > 1e-12 else 0.0)
    own, base = unmixed.value[[place, unmixed.reference]]
    ratios = [*means.ratio_interval(place), *unmixed.ratio_interval(place)]
    gaps = np.clip([*means.gap_interval(place), *((-1, 1) if math.isnan(own) else unmixed.gap_interval(place))], -1, 1)
    return replace(
        found,
        unmixed_air=max(float(own / base), 0.0) if base > 0 and not math.isnan(own) else None,
        air_interval=(min(ratios), max(ratios)) if math.isfinite(max(ratios)) else None,
        gap_interval=(float(gaps.min()), float(gaps.max())),
    )


def _verdict(found: GroupRate, reference: GroupRate, flag_below: float) -> Verdict:
    if min(found.effective_n, reference.effective_n) < SMALLEST_GROUP:
        return "too few to tell"
    if found.air is None or found.p is None:
        return "inconclusive"
    if found.p >= 1 - CONFIDENCE:
        return "no gap found" if found.air_interval and found.air_interval[0] >= flag_below else "inconclusive"
    if found.air > 1:
        return "above the reference"
    return "flagged" if is_below(found, flag_below) else "smaller gap"


def is_below(found: GroupRate, line: float) -> bool:
    """Whether the ratio is under the line by more than rounding.

    The unmixed ratio of a rare group is mostly noise, so it counts only when the whole interval is under 1.
    """
    sure = found.air_interval is not None and found.air_interval[1] < 1
    ratios = found.air, found.unmixed_air if sure else None
    return any(ratio is not None and ratio < line - 1e-12 for ratio in ratios)
