"""A feature as the side of a pair table: its fine bins gathered into a few slots, and the shapes likely along them."""

from dataclasses import dataclass

import numpy as np

from aboveboard.scorecard.card import MAX_SLOTS
from aboveboard.scorecard.fitting.effects import Effect
from aboveboard.scorecard.fitting.numerics import (
    Codes,
    Floats,
    Indices,
    centred_steps,
    group_means,
    merged_into,
    shares,
)

SMOOTH_SHAPES = 8
OWN_LEVELS = 9
MOST_LEVELS_MERGED = 512
MOST_OFF_SCALE = 6
OWN_EFFECT_WEIGHT = 0.4
EVENNESS = 5.0


@dataclass(frozen=True, eq=False)
class Axis:
    """The last slot is neutral: pair tables are zero there. It takes bins that were never seen or that have a limit."""

    effect: Effect
    slots: Indices
    codes: Codes
    ordered: int
    shapes: Floats  # [slot, shape]: a square root of the prior covariance, the likeliest shape first

    @property
    def size(self) -> int:
        return len(self.shapes)

    @property
    def edges(self) -> Indices:
        return np.flatnonzero(np.diff(self.slots[: self.effect.layout.scale]))


def axis_of(effect: Effect) -> Axis | None:
    layout = effect.layout
    if layout.first_elderly:
        return None
    free = [
        place
        for place in np.argsort(-layout.weights, kind="stable")
        if layout.weights[place] and place not in layout.limits and place not in layout.neutral
    ]
    slots = np.full(len(layout.weights), -1)
    if layout.is_ordered:
        apart = sorted([place for place in free if place >= layout.scale][:MOST_OFF_SCALE])
        slots[: layout.scale] = _ordered_slots(effect, MAX_SLOTS - 1 - len(apart))
    else:
        apart = free if len(free) < MAX_SLOTS else free[:OWN_LEVELS]
        if pooled := sorted(free[len(apart) :], key=lambda place: effect.values[place]):
            slots[pooled] = _pooled_slots(effect, np.array(pooled), MAX_SLOTS - 1 - len(apart))
    ordered = int(slots.max()) + 1 if layout.is_ordered else 0
    slots[apart] = slots.max() + 1 + np.arange(len(apart))
    neutral = int(slots.max()) + 1
    slots[slots < 0] = neutral
    if neutral < 2:
        return None
    return Axis(effect, slots, slots.astype(np.uint16)[layout.codes], ordered, _shapes(effect, slots, ordered, neutral))


def _ordered_slots(effect: Effect, count: int) -> Indices:
    """Slots are narrow where the feature's own effect moves, and nowhere very wide."""
    scale = effect.layout.scale
    share = shares(effect.layout.weights[:scale])
    travelled = np.concatenate([[0], np.abs(np.diff(effect.values[:scale])).cumsum()])
    spread = np.sqrt(share @ (travelled - share @ travelled) ** 2) + 0.05
    places = np.column_stack([travelled / spread, EVENNESS * (share.cumsum() - share / 2)])
    return merged_into(count, places, np.sqrt(share * shares(effect.curvature[:scale])))


def _pooled_slots(effect: Effect, ranked: Indices, count: int) -> Indices:
    coarse = np.arange(len(ranked)) * min(len(ranked), MOST_LEVELS_MERGED) // len(ranked)
    weights = effect.layout.weights[ranked]
    means = group_means(coarse, effect.values[ranked], weights)
    return merged_into(count, means[:, None], np.bincount(coarse, weights))[coarse]


def _shapes(effect: Effect, slots: Indices, ordered: int, live: int) -> Floats:
    weights = np.bincount(slots, effect.layout.weights, live + 1)[:live]
    share, covariance = shares(weights), np.eye(live)
    if ordered:
        steps, lengths = centred_steps(weights[:ordered])
        trend = steps @ lengths
        covariance[:ordered, :ordered] = (
            (steps * lengths) @ steps.T + 0.3 * np.outer(trend, trend) + 0.05 * np.eye(ordered) + 1
        )
    centre = np.eye(live) - share
    covariance = centre @ covariance @ centre.T
    covariance /= np.sqrt(share @ np.diag(covariance) + 1e-9)
    # One input often dampens or sharpens the effect of another, so the feature's own effect is a likely shape.
    own = centre @ group_means(slots, effect.values, effect.layout.weights)[:live]
    covariance += OWN_EFFECT_WEIGHT * np.outer(own, own) / (share @ own**2 + 0.02)
    root = np.sqrt(share + 0.01)
    sizes, shapes = np.linalg.eigh(covariance * np.outer(root, root))
    kept = min(live - 1, SMOOTH_SHAPES if ordered else MAX_SLOTS)
    shapes = shapes[:, ::-1][:, :kept] * np.sqrt(np.maximum(sizes[::-1][:kept], 0)) / root[:, None]
    return np.pad(shapes, ((0, 1), (0, 0)))
