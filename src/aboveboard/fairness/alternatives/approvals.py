"""Who is approved when every card approves exactly the same share of applicants."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aboveboard.fairness.disparity import SMALLEST_GROUP
from aboveboard.fairness.groups import Attribute, Floats
from aboveboard.fairness.means import GroupMeans, group_means
from aboveboard.fairness.proportions import Interval, Z
from aboveboard.scorecard.weighted import approvals, effective_rows


@dataclass(frozen=True)
class Approvals:
    """`share` is 1 above the cut-off, 0 below it, and on it `tied_share`: what drawing lots would give on average."""

    cutoff: int
    tied_share: float
    share: Floats


@dataclass(frozen=True)
class Ratio:
    """A group's adverse impact ratio, and its `gain` over the base card on the same rows. Undefined values are None."""

    attribute: str
    group: str
    reference: str
    n: int
    too_few: bool
    rate: float | None = None
    air: float | None = None
    air_interval: Interval | None = None
    gain: float | None = None
    gain_interval: Interval | None = None

    @property
    def name(self) -> str:
        return f"{self.attribute} = {self.group}"


def approve(scores: NDArray[Any], weight: Floats, rate: float) -> Approvals:
    share = approvals(scores, weight, rate)
    cutoff = scores[share > 0].min(initial=scores.max())
    return Approvals(int(cutoff), round(float(share[scores == cutoff][0]), 6), share)


def ratios(attributes: list[Attribute], approved: Floats, base: Floats, weight: Floats) -> tuple[Ratio, ...]:
    with_means = ((each, group_means(each, approved, weight)) for each in attributes)
    return tuple(
        _ratio(each, means, group, approved, base, weight) for each, means in with_means for group in each.others
    )


def _ratio(
    attribute: Attribute, means: GroupMeans, group: str, approved: Floats, base: Floats, weight: Floats
) -> Ratio:
    members = attribute.membership(group), attribute.membership(attribute.reference)
    own, reference = (each * weight for each in members)
    sizes = [*(each.sum() for each in members), effective_rows(own), effective_rows(reference)]
    known = attribute.name, group, attribute.reference, round(sizes[0]), bool(min(sizes) < SMALLEST_GROUP - 1e-6)
    if not (own.any() and reference @ approved > 0):
        return Ratio(*known)
    rate = float(own @ approved / own.sum())
    air, influence = _air(approved, own, reference)
    interval = means.ratio_interval(attribute.groups.index(group))
    shown = interval if all(map(math.isfinite, interval)) else None
    if not reference @ base > 0:
        return Ratio(*known, rate, air, shown)
    base_air, base_influence = _air(base, own, reference)
    gain = air - base_air
    margin = Z * float(np.linalg.norm(influence - base_influence))
    return Ratio(*known, rate, air, shown, gain, (gain - margin, gain + margin))


def _air(approved: Floats, own: Floats, reference: Floats) -> tuple[float, Floats]:
    """The ratio, and each row's part in its sampling error (the delta method, with the cut-off taken as fixed)."""
    own, reference = own / own.sum(), reference / reference.sum()
    rate, base = float(own @ approved), float(reference @ approved)
    return rate / base, (own * (approved - rate) - rate / base * reference * (approved - base)) / base
