"""From fitted log-odds on fine bins to the card's few bins and whole points, keeping the certificate exactly.

Rounding keeps a sequence in order, but not a sum of sequences. So each pair first borrows from its features' own
steps until it is monotone by itself. All parts are rounded in that form, and the loan is returned in whole points.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.optimize import isotonic_regression

from aboveboard.scorecard.fitting.axes import Axis
from aboveboard.scorecard.fitting.descent import Descent
from aboveboard.scorecard.fitting.effects import Effect
from aboveboard.scorecard.fitting.numerics import Floats, Indices, group_means, groups_after, merge_order, shares

MOST_LEVELS_MERGED = 400
BIN_PRICE = 0.08  # in log-likelihood
SHAPE_PRICE = 0.3


@dataclass(frozen=True)
class RoundedPair:
    axes: tuple[Axis, Axis]
    points: Indices
    borrowed: tuple[Floats, Floats]  # by slot


@dataclass(frozen=True)
class RoundedEffect:
    """By fine bin: its points, and the bin of the card that it joins."""

    points: Indices
    groups: Indices


def round_pairs(descent: Descent, points_per_logit: float) -> list[RoundedPair]:
    summed: dict[tuple[Axis, Axis], Floats] = {}
    for surface in descent.surfaces:
        summed[surface.axes] = summed.get(surface.axes, 0) - points_per_logit * surface.table
    rounded = []
    for axes, table in summed.items():
        rows, columns = _borrowing(axes[0], table), _borrowing(axes[1], table.T)
        monotone = np.rint(table + rows[:, None] + columns)
        for axis, along in zip(axes, (monotone, monotone.T), strict=True):
            _keep_in_order(along[: axis.ordered], axis.effect)
        points = (monotone - np.rint(rows)[:, None] - np.rint(columns)).astype(np.int64)
        if points.any():
            rounded.append(RoundedPair(axes, points, (rows, columns)))
    return rounded


def round_effect(
    descent: Descent, effect: Effect, pairs: list[RoundedPair], points_per_logit: float, most_bins: int | None
) -> RoundedEffect:
    """`most_bins` caps the bins on the feature's scale; None keeps every one."""
    layout, scale = effect.layout, effect.layout.scale
    sides = [(pair, side) for pair in pairs for side in (0, 1) if pair.axes[side].effect is effect]
    slots = sides[0][0].axes[sides[0][1]].slots if sides else np.zeros(len(layout.weights), np.int64)
    lent = np.array([pair.borrowed[side][slots] for pair, side in sides]).reshape(len(sides), len(slots))
    own = -points_per_logit * effect.values - lent.sum(axis=0)
    if layout.direction:
        own[:scale] = isotonic_regression(
            own[:scale], weights=shares(effect.curvature[:scale]), increasing=layout.direction < 0
        ).x
    groups = (
        np.arange(len(own))
        if most_bins is None
        else _merged(descent, effect, own / -points_per_logit, slots, most_bins)
    )
    own = group_means(groups, own, effect.curvature)[groups]
    points = np.rint(own - shares(layout.weights) @ (own + lent.sum(axis=0)))
    _keep_in_order(points[:scale], effect)
    points = _neutral_at_zero(effect, (points + np.rint(lent).sum(axis=0)).astype(np.int64))
    if most_bins is not None:
        lines = np.column_stack([points, *((pair.points.T if side else pair.points)[slots] for pair, side in sides)])
        groups = _alike(lines, effect)
    return RoundedEffect(points, groups)


def _keep_in_order(points: Floats, effect: Effect) -> None:
    """In place. A step of zero can come out a hair negative in floating point, and round the wrong way."""
    if sign := -effect.layout.direction:
        points[:] = sign * np.maximum.accumulate(sign * points)


def _with_off_scale(groups: Indices, size: int) -> Indices:
    """The groups of the scale's fine bins, then a group of its own for each other bin."""
    return np.concatenate([groups, groups.max() + 1 + np.arange(size - len(groups))])


def _borrowing(axis: Axis, table: Floats) -> Floats:
    sign, borrowed = -axis.effect.layout.direction, np.zeros(axis.size)
    borrowed[1 : axis.ordered] = (
        -sign * (sign * np.diff(table[: axis.ordered], axis=0)).min(axis=1, initial=0).cumsum() if sign else 0
    )
    return borrowed


def _merged(descent: Descent, effect: Effect, values: Floats, slots: Indices, most_bins: int) -> Indices:
    """Merge the most alike neighbours first; stop where the fit to left-out loans, less a price per bin, is best."""
    layout, scale = effect.layout, effect.layout.scale
    items = np.arange(scale) if layout.is_ordered else _ranked_levels(values[:scale], slots[:scale])
    count = int(items.max()) + 1
    item_slots = np.zeros(count, np.int64)
    item_slots[items] = slots[:scale]
    barriers = np.diff(item_slots) != 0
    if layout.first_elderly:
        barriers[layout.first_elderly - 1] = True
    curvature = effect.curvature[:scale]
    order = merge_order(group_means(items, values[:scale], curvature)[:, None], np.bincount(items, curvature), barriers)

    def groups_at(merges: int) -> Indices:
        return _with_off_scale(groups_after(count, order[:merges])[items], len(values))

    gradient, noise = descent.by_code(effect, descent.gradient), descent.by_code(effect, descent.gradient**2)

    def fit(merges: int) -> float:
        groups = groups_at(merges)
        change = group_means(groups, values, effect.curvature)[groups] - values
        left_out = gradient @ change - noise @ effect.covariance_with(groups)
        return float(left_out - effect.curvature @ change**2 / 2)

    # Merging by fitted value flatters the result, so the unmerged fit decides whether there is a shape at all.
    if -noise @ effect.variances - fit(len(order)) < SHAPE_PRICE:
        return groups_at(len(order))
    fewest = min(max(count - most_bins, 0), len(order))
    return groups_at(max(range(len(order), fewest - 1, -1), key=lambda merges: fit(merges) + BIN_PRICE * merges))


def _ranked_levels(values: Floats, slots: Indices) -> Indices:
    """Each level's place in a row of like levels. Those that a pair tells apart are never in one place."""
    grade = np.rint((values - values.min()) / (np.ptp(values) + 1e-12) * MOST_LEVELS_MERGED).astype(np.int64)
    return np.unique(slots * (MOST_LEVELS_MERGED + 1) + grade, return_inverse=True)[1]


def _neutral_at_zero(effect: Effect, points: Indices) -> Indices:
    layout = effect.layout
    if elderly := layout.first_elderly:
        points[elderly : layout.scale] = np.maximum(points[elderly : layout.scale], points[:elderly].max())
    unseen = layout.weights == 0
    unseen[: layout.scale] &= not layout.weights[: layout.scale].any()
    unseen[list(layout.neutral)] = True
    while True:
        points[unseen] = 0
        for place, sign in layout.limits.items():
            points[place] = sign * min(sign * points[place], 0)
        if not (average := math.floor(shares(layout.weights) @ points + 0.5)):
            return points
        points -= average


def _alike(lines: Indices, effect: Effect) -> Indices:
    """Fine bins that score alike for every applicant are one bin: ranges if adjacent, and levels from worst to best."""
    scale = effect.layout.scale
    if effect.layout.is_ordered:
        on_scale = groups_after(scale, np.flatnonzero(~np.diff(lines[:scale], axis=0).any(axis=1)))
    else:
        on_scale = np.unique(lines[:scale], axis=0, return_inverse=True)[1]
    return _with_off_scale(on_scale, len(lines))
