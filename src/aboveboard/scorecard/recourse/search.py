"""The cheapest choice of one move from each set that gains enough points, with pairs counted exactly.

Sets are decided one after another. A partial choice is dropped if another leaves the remaining pairs in the same state
with more points for less, or if it cannot reach the gain at its most optimistic. That loses no best answer. Only if
over `MOST_KEPT` remain are the least promising dropped too, and the result then says whether that could matter.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from aboveboard.scorecard.card import Tables
from aboveboard.scorecard.inputs import Floats
from aboveboard.scorecard.recourse.moves import Moves, Whole

FIRST_KEPT = 100
MOST_KEPT = 4000
_MOST_TRIED = 400_000
_TOLERANCE = 1e-6


class Choice(NamedTuple):
    """`moves[set]` is the move taken from each set. `proved` is true if no other choice is better."""

    moves: list[int]
    gain: int
    cost: float
    proved: bool


class Search:
    def __init__(self, tables: Tables, bins: Whole, sets: list[Moves]) -> None:
        self._sets, self._bins = sets, bins
        turn = {feature: at for at, moves in enumerate(sets) for feature in moves.features}
        # For each set: its moves' gains given that later sets stay put, and the pairs that tie it to an earlier set.
        self._gains = [np.zeros(len(moves.cost), np.int64) for moves in sets]
        self._ties: list[list[tuple[int, Whole, Whole]]] = [[] for _ in sets]
        for index, at in turn.items():
            feature, after = tables.features[index], self._after(at, index)
            self._gains[at] += feature.points[after] - feature.points[bins[index]]
            for link in tables.links(feature):
                partner = tables.position[link.partner.name]
                other = turn.get(partner, len(sets))
                change = link.points[link.slots[after]] - link.points[link.slots[bins[index]]]
                if other > at or (other == at and link.side == 0):
                    self._gains[at] += change[:, link.partner_slots[bins[partner]]]
                    continue
                slots = link.partner_slots[self._after(other, partner)]
                if other == at:
                    self._gains[at] += change[np.arange(len(slots)), slots]
                else:
                    self._ties[at].append((other, slots, change.T))
        self._best_cases = [
            gains + sum(change[np.unique(slots)].max(axis=0) for _, slots, change in ties)
            for gains, ties in zip(self._gains, self._ties, strict=True)
        ]
        self._headroom = np.cumsum([0, *(int(gains.max()) for gains in reversed(self._best_cases))])[::-1]

    def highest(self) -> Choice:
        found = self._sweep(lambda at, gain, cost: -1.0 * (gain + self._headroom[at]), MOST_KEPT, counts_cost=False)
        assert found
        return found

    def cheapest(self, needed: int) -> Choice | None:
        if needed > self._headroom[0]:
            return None
        # floors[set][points]: the least that those points can cost from that set on.
        wanted = np.arange(self._headroom[0] + 2)
        floors = [np.where(wanted > 0, np.inf, 0.0)]
        for moves, gains in zip(reversed(self._sets), reversed(self._best_cases), strict=True):
            records = np.unique(np.maximum.accumulate(gains), return_index=True)[1]
            rest = floors[0].take(wanted - gains[records, None], mode="clip")
            floors.insert(0, (moves.cost[records, None] + rest).min(axis=0))
        ceiling = math.inf

        def bound(at: int, gain: Whole, cost: Floats) -> Floats:
            least = cost + floors[at].take(needed - gain, mode="clip")
            return np.where(least <= ceiling, least, np.inf)

        # A narrow sweep often settles it, and otherwise gives a cost that spares the wide one most of its work.
        if first := self._sweep(bound, FIRST_KEPT, counts_cost=True):
            if first.proved:
                return first
            ceiling = first.cost + _TOLERANCE
        return self._sweep(bound, MOST_KEPT, counts_cost=True) or first

    def _after(self, at: int, feature: int) -> Whole:
        return self._sets[at].bins[:, self._sets[at].features.index(feature)]

    def _sweep(self, bound: Callable[[int, Whole, Floats], Floats], most: int, counts_cost: bool) -> Choice | None:
        """`bound(set, gain, cost)` is the best that a choice could still end as, lower being better."""
        chosen, gain, cost = np.zeros((1, 0), np.int64), np.zeros(1, np.int64), np.zeros(1)
        promise, best_dropped = np.zeros(1), math.inf
        for at, moves in enumerate(self._sets):
            gains = gain[:, None] + self._gains[at]
            for other, slots, change in self._ties[at]:
                gains += change[slots[chosen[:, other]]]
            gain, cost = gains.ravel(), (cost[:, None] + moves.cost * counts_cost).ravel()
            promise = bound(at + 1, gain, cost)
            kept = np.flatnonzero(np.isfinite(promise))
            if not len(kept):
                return None
            parents, taken = np.divmod(kept, len(moves.cost))
            states = self._states(chosen, at)
            kept = kept[_undominated(states[0][parents] + states[1][taken], gain[kept], cost[kept])]
            kept = kept[np.argsort(promise[kept], kind="stable")]
            room = min(most, _MOST_TRIED // max(len(each.cost) for each in self._sets) + 1)
            best_dropped = promise[kept[room:]].min(initial=best_dropped)
            kept = kept[:room]
            parents, taken = np.divmod(kept, len(moves.cost))
            chosen, gain, cost, promise = (
                np.column_stack([chosen[parents], taken]),
                gain[kept],
                cost[kept],
                promise[kept],
            )
        return Choice(chosen[0].tolist(), int(gain[0]), float(cost[0]), bool(promise[0] <= best_dropped + _TOLERANCE))

    def _states(self, chosen: Whole, at: int) -> tuple[Whole, Whole]:
        """Two parts of a hash of all that later sets depend on: one for each choice so far, and one for each move."""
        earlier, current = np.zeros(len(chosen), np.int64), np.zeros(len(self._sets[at].cost), np.int64)
        random = np.random.default_rng(0)
        for other, slots, _ in (tie for ties in self._ties[at + 1 :] for tie in ties if tie[0] <= at):
            hashes = slots * random.integers(1 << 52)
            if other == at:
                current += hashes
            else:
                earlier += hashes[chosen[:, other]]
        return earlier, current


def in_search_order(tables: Tables, sets: list[Moves]) -> list[Moves]:
    """Each set in turn is the one that leaves the fewest sets waiting on a pair, which keeps the states few."""
    owner = {tables.features[feature].name: at for at, moves in enumerate(sets) for feature in moves.features}
    ties = [{owner[name] for name in pair.features} for pair in tables.pairs if set(pair.features) <= owner.keys()]
    order: list[int] = []

    def waiting(candidate: int) -> tuple[int, int]:
        done = {*order, candidate}
        cut = [tie & done for tie in ties if tie & done and tie - done]
        return len(set().union(*cut)), len(cut)

    for _ in sets:
        order.append(min((at for at in range(len(sets)) if at not in order), key=waiting))
    return [sets[at] for at in order]


def _undominated(state: Whole, gain: Whole, cost: Floats) -> Whole:
    """Those that gain more than every cheaper one in the same state."""
    order = np.lexsort((-gain, cost, state))
    group = np.cumsum(np.diff(state[order], prepend=state[order[0]]) != 0)
    height = gain[order] + group * (np.ptp(gain) + 1)
    return order[np.diff(np.maximum.accumulate(height), prepend=height[0] - 1) > 0]
