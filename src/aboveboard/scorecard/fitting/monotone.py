"""The certificate as a constraint on the fit, by the alternating direction method of multipliers (Boyd et al., 2011).

Each table is solved with springs that pull its steps toward a copy that meets the constraint. That copy is the nearest
point at which, on every edge, the feature's own step plus the worst step of each pair is not negative. So a pair may
lean against the direction as far as the feature's own step pays for.
"""

import numpy as np

from aboveboard.jit import compiled
from aboveboard.scorecard.card import MAX_SLOTS
from aboveboard.scorecard.fitting.numerics import Floats, Indices

BINDING_STIFFNESS = 100.0


class Steps:
    """One table's steps along one directed feature, as [edge, partner's slot], each a linear map of its parameters."""

    def __init__(self, matrix: Floats, shape: tuple[int, int], stiffness: float) -> None:
        self._matrix, self._relative_stiffness = matrix, stiffness
        self.actual, self.allowed, self.multipliers = np.zeros(shape), np.zeros(shape), np.zeros(shape)
        self.stiffness = np.ones((shape[0], 1))

    def stiffen(self, covariance: Floats) -> Floats:
        """Match the springs to how firmly the data hold each step, and return what they add to the precision."""
        variances = ((self._matrix @ covariance) * self._matrix).sum(axis=1).reshape(self.actual.shape)
        self.stiffness = self._relative_stiffness / (variances.mean(axis=1, keepdims=True) + 1e-9)
        return self._precision(np.ones(self.actual.shape))

    def tighten(self, factor: float) -> None:
        """Stiffer springs explore more slowly, but leave less for the final repair to undo."""
        self._relative_stiffness *= factor

    def binding(self) -> Floats:
        """What the constraints that bind add to the precision: such steps are not free to follow noise."""
        return self._precision(BINDING_STIFFNESS * (self.multipliers > 0))

    def pull(self) -> Floats:
        return np.asarray((self.stiffness * self.allowed + self.multipliers).ravel() @ self._matrix)

    def observe(self, parameters: Floats) -> None:
        self.actual = (self._matrix @ parameters).reshape(self.actual.shape)

    def wanted(self) -> Floats:
        return self.actual - self.multipliers / self.stiffness

    def allow(self, wanted: Floats, floors: Floats) -> None:
        self.allowed = np.maximum(wanted, floors[:, None])
        self.multipliers = self.stiffness * (self.allowed - wanted)

    def _precision(self, strength: Floats) -> Floats:
        return np.asarray((self._matrix.T * (self.stiffness * strength).ravel()) @ self._matrix)


def project(own: Steps, pairs: list[Steps], pair_edges: Indices) -> None:
    """Move the copies to the nearest point that meets the constraint. Pairs have only the edges `pair_edges`."""
    own_wanted, own_floors = own.wanted(), np.zeros(len(own.actual))
    if pairs:
        wanted = [steps.wanted() for steps in pairs]
        ranked = np.full((len(pairs) + 1, len(pair_edges), MAX_SLOTS + 1), np.inf)
        for place, steps in enumerate([own_wanted[pair_edges], *wanted]):
            ranked[place, :, : steps.shape[1]] = steps
        ranked.sort(axis=2)
        floors = _raise_floors(
            ranked, np.array([own.stiffness[pair_edges, 0], *(each.stiffness[:, 0] for each in pairs)])
        )
        own_floors[pair_edges] = floors[0]
        for each, steps, floor in zip(pairs, wanted, floors[1:], strict=True):
            each.allow(steps, floor)
    own.allow(own_wanted, own_floors)


@compiled
def _raise_floors(ranked: Floats, stiffness: Floats) -> Floats:
    """Press up on each table's lowest steps with equal force, until their floors sum to zero. `ranked` ends in inf."""
    floors = np.zeros(stiffness.shape)
    for edge in range(ranked.shape[1]):
        force = 0.0
        # The sum is concave and piecewise linear in the force, so Newton's method ends exactly.
        for _ in range(ranked.shape[0] * ranked.shape[2]):
            total, slope = 0.0, 0.0
            for table in range(len(ranked)):
                lifted, count = force / stiffness[table, edge] + ranked[table, edge, 0], 1
                while lifted / count > ranked[table, edge, count]:
                    lifted, count = lifted + ranked[table, edge, count], count + 1
                floors[table, edge] = lifted / count
                total, slope = total + lifted / count, slope + 1 / (stiffness[table, edge] * count)
            if total > -1e-10:
                break
            force -= total / slope
    return floors
