"""Newton's method on the log-loss, one table at a time."""

from collections.abc import Callable

import numpy as np
from scipy.special import expit

from aboveboard.scorecard.fitting.effects import Effect, Term
from aboveboard.scorecard.fitting.monotone import project
from aboveboard.scorecard.fitting.numerics import Floats, add, shares, shift, totals
from aboveboard.scorecard.fitting.patterns import Patterns
from aboveboard.scorecard.fitting.surfaces import Surface

LONGEST_STEP = 40.0
SHORTEST_LENGTH = 0.02
FEWEST_PATTERNS_TO_WEIGH = 500
MIXED_SHARE = 0.25

Tilt = Callable[[Floats], Floats]
"""A penalty: from each row's log-odds of a bad outcome, the push to add to its `weight * (bad - pd)`."""


class Descent:
    def __init__(self, patterns: Patterns, effects: list[Effect], tilt: Tilt | None = None) -> None:
        self.patterns, self.effects, self._tilt = patterns, effects, tilt
        self.surfaces: list[Surface] = []
        bad_rate = patterns.bad_weight.sum() / patterns.weight.sum()
        self._intercept = float(np.log(bad_rate / (1 - bad_rate)))
        self._rounds = 0
        # Inputs that often come with both outcomes show that the weights count separate loans.
        mixed = (patterns.bad_weight > 0) & (patterns.bad_weight < patterns.weight)
        self._holds_counts = len(mixed) < FEWEST_PATTERNS_TO_WEIGH or shares(patterns.weight) @ mixed > MIXED_SHARE
        self._take_stock()

    @property
    def terms(self) -> list[Term]:
        return [*self.effects, *self.surfaces]

    def run(self, rounds: int, sweeps: int, learn: bool = True) -> None:
        """Each round takes a new quadratic model of the loss, and sweeps over the tables to minimise it."""
        for _ in range(rounds):
            gradient, curvature, terms = self.gradient.copy(), self.curvature, self.terms
            for term in terms:
                term.refresh(self.by_code(term, gradient), self.by_code(term, curvature), learn and self._rounds > 0)
            total_curvature, intercept, starts = curvature.sum(), self._intercept, [term.values for term in terms]
            for _ in range(sweeps):
                step = gradient.sum() / total_curvature
                self._intercept += step
                gradient -= step * curvature
                for term in terms:
                    values = term.solve(self.by_code(term, gradient))
                    shift(term.codes, values - term.values, curvature, gradient)
                    term.values = values
                self._keep_directions()
            if (length := self._safe_length((self.gradient - gradient) / curvature)) < 1:
                self._intercept = intercept + length * (self._intercept - intercept)
                for term, start in zip(terms, starts, strict=True):
                    term.values = start + length * (term.values - start)
            self._rounds += 1
            self._take_stock()

    def tighten(self, factor: float) -> None:
        of_pairs = [steps for surface in self.surfaces for steps in surface.steps.values()]
        for steps in [*filter(None, (effect.steps for effect in self.effects)), *of_pairs]:
            steps.tighten(factor)

    def drop(self, surfaces: list[Surface]) -> None:
        self.surfaces = [surface for surface in self.surfaces if surface not in surfaces]
        self._take_stock()

    def by_code(self, term: Term, per_pattern: Floats) -> Floats:
        return totals(term.codes, per_pattern, len(term.values))

    def left_out_gain(self, term: Term) -> float:
        """The log-likelihood that a table adds for loans that it was not fitted on, leaving each one out in turn."""
        own = term.own_part()[term.codes]
        without, effect = self.log_odds - own, own - term.variances[term.codes] * self.gradient
        normaliser = _softplus(without + effect) - _softplus(without)
        return float(
            ((self.patterns.bad_weight + self._push) * effect - self.patterns.weight * normaliser).sum() / self._unit
        )

    def left_out_shift(self) -> Floats:
        """How far each pattern's own outcome has moved its log-odds, to first order."""
        variance = np.zeros(len(self.log_odds))
        for term in self.terms:
            add(term.codes, term.variances, variance)
        return np.asarray(variance * self.gradient)

    def _safe_length(self, move: Floats) -> float:
        """How much of a move to take: the loss may exceed its quadratic model by half the promised gain at most."""
        weight, promised = self.patterns.weight / self._unit, self.curvature @ move**2 / 2
        before, slope = weight @ _softplus(self.log_odds), (weight * expit(self.log_odds)) @ move
        length = 1.0
        while length > SHORTEST_LENGTH:
            bend = weight @ _softplus(self.log_odds + length * move) - before - length * slope
            if bend - length**2 * promised <= length * promised / 2 + 1e-3:
                break
            length /= 2
        return length

    def _keep_directions(self) -> None:
        for effect in self.effects:
            if effect.steps:
                pairs = [
                    (axis, steps)
                    for each in self.surfaces
                    for axis, steps in each.steps.items()
                    if axis.effect is effect
                ]
                project(
                    effect.steps, [steps for _, steps in pairs], pairs[0][0].edges if pairs else np.zeros(0, np.int64)
                )

    def _take_stock(self) -> None:
        weight, bad_weight = self.patterns.weight, self.patterns.bad_weight
        self.log_odds = np.full(len(weight), self._intercept)
        for term in self.terms:
            add(term.codes, term.values, self.log_odds)
        pd = expit(self.log_odds)
        residual = bad_weight - weight * pd
        self._unit = self._weight_of_one_observation(residual, pd)
        of_row = self.patterns.of_row
        self._push = np.bincount(of_row, self._tilt(self.log_odds[of_row])) if self._tilt else 0.0
        self.gradient = (residual + self._push) / self._unit
        # Far from the optimum, a bound on each pattern's step keeps Newton's method from overshooting.
        longest = min(2.0 ** (self._rounds + 1), LONGEST_STEP)
        self.curvature = np.maximum(weight * pd * (1 - pd) / self._unit, np.abs(self.gradient) / longest) + 1e-12

    def _weight_of_one_observation(self, residual: Floats, pd: Floats) -> float:
        """The design effect: 1 for plain rows and true counts, and more where weights only repeat what was sampled."""
        weight, bad_weight = self.patterns.weight, self.patterns.bad_weight
        if self._holds_counts:
            return min(1.0, float(weight.mean()))
        return float((residual**2).sum() / (bad_weight * (1 - pd) ** 2 + (weight - bad_weight) * pd**2).sum())


def _softplus(log_odds: Floats) -> Floats:
    """log(1 + exp(x)), several times as fast as `numpy.logaddexp`."""
    return np.maximum(log_odds, 0) + np.log1p(np.exp(-np.abs(log_odds)))
