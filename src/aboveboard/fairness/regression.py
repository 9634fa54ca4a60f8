"""Logistic and linear fits that survive repeated columns and separation."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

Floats = NDArray[np.float64]

_MOST_STEPS = 100
_MOST_HALVINGS = 30
_SETTLED = 1e-10
_RUNAWAY_ERROR = 100.0
"""A standard error of this many logits is seen only on a coefficient that is on its way to infinity."""


class Fit(NamedTuple):
    """A coefficient that the data cannot determine has an error of NaN."""

    coefficients: Floats
    errors: Floats


class Design:
    """Columns of a like scale, restated as orthonormal ones. That drops repeats and keeps each solve stable."""

    def __init__(self, columns: Floats, weight: Floats | None) -> None:
        self._robust = weight is not None and bool(np.ptp(weight) > 0)
        self._weight = np.ones(len(columns)) if weight is None else weight / weight.mean()
        sizes, directions = np.linalg.eigh(_gram(columns, self._weight))
        kept = sizes > sizes.max() * 1e-11
        self.determined = np.abs(directions[:, ~kept]).max(axis=1, initial=0) < 1e-6
        self._back = directions[:, kept] / np.sqrt(sizes[kept])
        self._basis = columns @ self._back

    def linear(self, values: Floats) -> Fit:
        """Least squares, with White's errors in the small-sample form HC3."""
        position = (self._weight * values) @ self._basis
        room = 1 - self._weight * np.einsum("ij,ij->i", self._basis, self._basis)
        residuals = self._weight * (values - self._basis @ position) / np.maximum(room, 1e-6)
        return self._fit(position, _gram(self._basis, residuals**2))

    def logistic(self, outcome: Floats, *, firth: bool = False) -> Fit:
        """Maximum likelihood, or with Firth's penalty, which keeps every coefficient finite.

        Without the penalty, a coefficient that separation drives to infinity is undetermined, and the others reach
        their limits. Sampling weights get sandwich errors.
        """
        position = np.zeros(self._basis.shape[1])
        here = self._evaluate(position, outcome, firth)
        for _ in range(_MOST_STEPS):
            step = here.inverse @ here.gradient
            if step @ here.gradient < _SETTLED:
                break
            for _ in range(_MOST_HALVINGS):
                there = self._evaluate(position + step, outcome, firth)
                if there.likelihood >= here.likelihood - 1e-12 * abs(here.likelihood):
                    break
                step /= 2
            position, here = position + step, there
        found = self._fit(position, here.inverse)
        runaway = found.errors > _RUNAWAY_ERROR
        if self._robust and not firth:
            residuals = self._weight * (outcome - expit(self._basis @ position))
            influence = (self._basis * residuals[:, None]) @ here.inverse
            found = self._fit(position, influence.T @ influence)
        return Fit(found.coefficients, np.where(runaway, np.nan, found.errors))

    def _evaluate(self, position: Floats, outcome: Floats, firth: bool) -> _Point:
        logits = self._basis @ position
        chance = expit(logits)
        curvature = self._weight * chance * (1 - chance)
        sizes, directions = np.linalg.eigh(_gram(self._basis, curvature))
        sizes = np.maximum(sizes, 1e-15)
        inverse = (directions / sizes) @ directions.T
        likelihood = -float(self._weight @ np.logaddexp(0, logits * (1 - 2 * outcome)))
        residuals = self._weight * (outcome - chance)
        if firth:
            residuals += curvature * np.einsum("ij,ij->i", self._basis @ inverse, self._basis) * (0.5 - chance)
            likelihood += float(np.log(sizes).sum() / 2)
        return _Point(likelihood, residuals @ self._basis, inverse)

    def _fit(self, position: Floats, covariance: Floats) -> Fit:
        errors = np.sqrt(np.maximum(np.einsum("ij,ij->i", self._back @ covariance, self._back), 0))
        return Fit(self._back @ position, np.where(self.determined, errors, np.nan))


class _Point(NamedTuple):
    likelihood: float
    gradient: Floats
    inverse: Floats


def _gram(columns: Floats, weight: Floats) -> Floats:
    scaled = columns * np.sqrt(weight)[:, None]
    return scaled.T @ scaled
