"""One feature's effect on the log-odds of a bad outcome, on fine bins, under a Gaussian prior learned from the data.

Prior variances are updated by MacKay's (1992) evidence rule, so nothing is left to tune for each data set.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field

import numpy as np

from aboveboard.scorecard.fitting.monotone import Steps
from aboveboard.scorecard.fitting.numerics import Codes, Floats, Indices, centred_steps, inverse, shares

# Starting variances of a curve's parts: jumps, a straight trend, a smooth bend, the off-scale bins, lone spikes.
CURVE_VARIANCES = np.array([0.01, 0.04, 0.01, 0.25, 0.002])
LEVEL_VARIANCE = 0.1
PRIOR_STRENGTH = 0.05
PRIOR_SHRINK = 0.3
JUMP_DEGREES_OF_FREEDOM = 4.0
STEP_STIFFNESS = 4.0


class Term(ABC):
    """A table of log-odds, with one entry for each code."""

    def __init__(self, codes: Codes, size: int) -> None:
        self.codes = codes
        self.values = np.zeros(size)
        self.curvature = np.zeros(size)
        self.variances = np.zeros(size)

    @abstractmethod
    def refresh(self, gradient: Floats, curvature: Floats, learn: bool) -> None:
        """Take a new quadratic model of the loss, by code, and with `learn` update the prior."""

    @abstractmethod
    def solve(self, gradient: Floats) -> Floats:
        """The best values with every other table held still."""

    def own_part(self) -> Floats:
        """The values, less what simpler tables would take over if this one went."""
        return self.values - self.values @ shares(self.curvature)

    def _pull(self, gradient: Floats) -> Floats:
        """The gradient as it would be with this table at zero."""
        return gradient + self.curvature * self.values


@dataclass(frozen=True)
class Layout:
    """A feature's fine bins: the first `scale` are ranges or levels, and the rest are special codes and missing.

    Limits and the age rule are applied after the fit, so that no other table learns to make up for them.
    """

    codes: Codes
    weights: Floats
    scale: int
    is_ordered: bool
    direction: int = 0  # of the log-odds of a bad outcome
    limits: dict[int, int] = field(default_factory=dict)  # bin: the sign that its effect may not go against
    neutral: frozenset[int] = frozenset()  # bins that get the average, whatever was seen in them
    first_elderly: int | None = None


class Effect(Term):
    def __init__(self, layout: Layout) -> None:
        super().__init__(layout.codes, len(layout.weights))
        self.layout = layout
        self.steps: Steps | None = None

    def covariance_with(self, groups: Indices) -> Floats:
        """For each fine bin, the posterior covariance of its value with the mean of its group."""
        return self.variances * self._share_of(groups)

    def _share_of(self, groups: Indices) -> Floats:
        weights = self.curvature + 1e-12
        return weights / np.bincount(groups, weights)[groups]


class Levels(Effect):
    """A category: every level shrinks toward neutral, the thin ones most."""

    def __init__(self, layout: Layout) -> None:
        super().__init__(layout)
        self._variance = LEVEL_VARIANCE

    def refresh(self, gradient: Floats, curvature: Floats, learn: bool) -> None:
        self.curvature = curvature
        for _ in range(3 * learn):
            self.variances = 1 / (curvature + 1 / self._variance)
            spread = (self._centred(gradient)[1] ** 2).sum()
            self._variance = _updated(spread, float(curvature @ self.variances), LEVEL_VARIANCE)
        self.variances = 1 / (curvature + 1 / self._variance)

    def solve(self, gradient: Floats) -> Floats:
        centre, deviations = self._centred(gradient)
        return centre + deviations

    def _centred(self, gradient: Floats) -> tuple[float, Floats]:
        """The typical level, which floats freely as the intercept does, and each level's distance from it."""
        pull = self._pull(gradient)
        centre = float(pull @ self.variances / (self.curvature @ self.variances))
        return centre, (pull - centre * self.curvature) * self.variances


class Curve(Effect):
    """A number or an ordered category. Heavy-tailed jumps let a sharp threshold stay sharp while the rest is smooth."""

    def __init__(self, layout: Layout) -> None:
        super().__init__(layout)
        size, scale = len(layout.weights), layout.scale
        steps, self._lengths = centred_steps(layout.weights[:scale])
        self._step_effects = np.pad(steps, ((0, size - scale), (0, 0)))
        middles = self._lengths.cumsum() - self._lengths / 2
        slopes = self._step_effects * self._lengths
        on_scale = (np.arange(size) < scale).astype(float)
        centre = np.eye(size) - shares(layout.weights)
        self._fixed_parts = [
            np.outer(slopes.sum(axis=1), slopes.sum(axis=1)),
            slopes @ np.exp(-(np.subtract.outer(middles, middles) ** 2) / 2) @ slopes.T,
            centre @ (np.diag(1 - on_scale) + np.outer(on_scale, on_scale)) @ centre.T,
            np.diag(on_scale * (layout.direction == 0)),
        ]
        self._part_variances = CURVE_VARIANCES.copy()
        self._jump_sizes = np.ones(scale - 1)
        self._covariance = self._solver = np.zeros((size, size))
        if layout.direction and scale > 1:
            differences = layout.direction * np.diff(np.eye(size)[:scale], axis=0)
            self.steps = Steps(differences, (scale - 1, 1), STEP_STIFFNESS)

    def refresh(self, gradient: Floats, curvature: Floats, learn: bool) -> None:
        self.curvature = curvature
        if learn:
            self._learn(gradient)
        # The constant lets the curve float, as the intercept does.
        precision = inverse(self._prior(self._parts()) + 1e-7 * np.eye(len(curvature)) + 0.01) + np.diag(curvature)
        self._covariance = self._solver = inverse(precision)
        if self.steps:
            self._solver = inverse(precision + self.steps.stiffen(self._covariance))
            self._covariance = inverse(precision + self.steps.binding())
        self.variances = np.diag(self._covariance).copy()

    def solve(self, gradient: Floats) -> Floats:
        values = self._solver @ (self._pull(gradient) + (self.steps.pull() if self.steps else 0))
        if self.steps:
            self.steps.observe(values)
        return values

    def covariance_with(self, groups: Indices) -> Floats:
        return np.asarray((self._covariance * (groups[:, None] == groups)) @ self._share_of(groups))

    def _parts(self) -> list[Floats]:
        return [(self._step_effects * self._lengths * self._jump_sizes) @ self._step_effects.T, *self._fixed_parts]

    def _prior(self, parts: list[Floats]) -> Floats:
        return np.tensordot(self._part_variances, parts, axes=1)

    def _learn(self, gradient: Floats) -> None:
        parts, root = self._parts(), np.sqrt(self.curvature)
        scaling = np.outer(root, root)
        precision = scaling * inverse(np.eye(len(root)) + scaling * self._prior(parts))  # of what was observed
        surprise = precision @ (self._pull(gradient) / np.maximum(self.curvature, 1e-12))

        typical = self._part_variances[0] * self._lengths
        jumps = typical * self._jump_sizes * (surprise @ self._step_effects)
        if self.layout.direction:
            jumps = np.maximum(self.layout.direction * jumps, 0)
        determined = typical * self._jump_sizes * ((precision @ self._step_effects) * self._step_effects).sum(axis=0)
        self._jump_sizes = (JUMP_DEGREES_OF_FREEDOM + jumps**2 / typical) / (JUMP_DEGREES_OF_FREEDOM + determined)

        for index, (part, variance) in enumerate(zip(parts, self._part_variances, strict=True)):
            spread, freedom = variance**2 * (surprise @ part @ surprise), variance * (precision * part).sum()
            self._part_variances[index] = _updated(spread, freedom, CURVE_VARIANCES[index])


def _updated(spread: float, freedom: float, usual: float) -> float:
    """The squared size of the fitted effect, for each degree of freedom that it used."""
    return min((spread + PRIOR_STRENGTH * PRIOR_SHRINK * usual) / (freedom + PRIOR_STRENGTH), 100.0)
