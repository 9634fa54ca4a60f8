"""Two features' joint effect, beyond what each does alone."""

import numpy as np

from aboveboard.scorecard.fitting.axes import Axis
from aboveboard.scorecard.fitting.effects import Term
from aboveboard.scorecard.fitting.monotone import Steps
from aboveboard.scorecard.fitting.numerics import Floats, inverse

PRIOR_STRENGTH = 10.0
SHAPE_DEGREES_OF_FREEDOM = 2.0
STEP_STIFFNESS = 1.0
MARGIN_RIDGE = 10.0


class Surface(Term):
    """A weighted sum of shapes over the cells of a pair table: smooth ones, or with `rough` one for each cell."""

    def __init__(self, first: Axis, second: Axis, curvature: Floats, variance: float, rough: bool) -> None:
        super().__init__(first.codes * np.uint16(second.size) + second.codes, first.size * second.size)
        self.axes, self.rough = (first, second), rough
        self._basis = cell_basis(curvature) if rough else smooth_basis(first, second, curvature)
        self._usual_variance = self._variance = variance
        self._shape_sizes = np.ones(self._basis.shape[1])
        self._coefficients: Floats | None = None
        self._solver = np.zeros(0)
        self.steps: dict[Axis, Steps] = {}
        grid = self._basis.reshape(first.size, second.size, -1)
        for axis, along in ((first, grid), (second, grid.swapaxes(0, 1))):
            if axis.effect.steps and axis.ordered > 1:
                steps = axis.effect.layout.direction * np.diff(along[: axis.ordered], axis=0)
                self.steps[axis] = Steps(steps.reshape(-1, steps.shape[2]), steps.shape[:2], STEP_STIFFNESS)

    @property
    def table(self) -> Floats:
        return self.values.reshape(self.axes[0].size, self.axes[1].size)

    def refresh(self, gradient: Floats, curvature: Floats, learn: bool) -> None:
        self.curvature = curvature
        information = (self._basis.T * curvature) @ self._basis
        if learn and self._coefficients is not None:
            self._learn(self._coefficients**2, information)
        precision = information + np.diag(1 / (self._variance * self._shape_sizes))
        covariance = self._solver = inverse(precision)
        if self.steps:
            self._solver = inverse(precision + sum(steps.stiffen(covariance) for steps in self.steps.values()))
            covariance = inverse(precision + sum(steps.binding() for steps in self.steps.values()))
        self.variances = ((self._basis @ covariance) * self._basis).sum(axis=1)

    def solve(self, gradient: Floats) -> Floats:
        pull = self._pull(gradient) @ self._basis + sum(steps.pull() for steps in self.steps.values())
        self._coefficients = coefficients = self._solver @ pull
        for steps in self.steps.values():
            steps.observe(coefficients)
        return np.asarray(self._basis @ coefficients)

    def own_part(self) -> Floats:
        return _without_margins(self.values[:, None], self.curvature.reshape(self.table.shape), 1e-3)[:, 0]

    def _learn(self, squares: Floats, information: Floats) -> None:
        prior = self._variance * self._shape_sizes
        determined = 1 - np.diag(inverse(information + np.diag(1 / prior))) / prior
        if not self.rough:
            freedom = SHAPE_DEGREES_OF_FREEDOM
            self._shape_sizes = (freedom + squares / self._variance) / (freedom + determined)
        spread = (squares / self._shape_sizes).sum() + PRIOR_STRENGTH * self._usual_variance
        self._variance = spread / (determined.sum() + PRIOR_STRENGTH)


def smooth_basis(first: Axis, second: Axis, curvature: Floats, most_shapes: int | None = None) -> Floats:
    products = np.einsum("ra,cb->rcab", first.shapes[:, :most_shapes], second.shapes[:, :most_shapes])
    return _without_margins(products.reshape(curvature.size, -1), curvature)


def cell_basis(curvature: Floats) -> Floats:
    occupied = np.pad(curvature[:-1, :-1] > 0, ((0, 1), (0, 1)))
    return _without_margins(np.eye(curvature.size)[:, occupied.ravel()], curvature)


def _without_margins(basis: Floats, curvature: Floats, ridge: float = MARGIN_RIDGE) -> Floats:
    """Remove what the features' own tables could do, where applicants really are. The tables then barely compete."""
    height, width = curvature.shape
    rows, columns = np.eye(height, height - 1), np.eye(width, width - 1)
    margins = np.concatenate(
        [rows[:, None] * columns.sum(axis=1)[:, None], rows.sum(axis=1)[:, None, None] * columns], axis=2
    )
    margins = margins.reshape(curvature.size, -1)
    weighted = margins.T * curvature.ravel()
    return np.asarray(
        basis - margins @ np.linalg.solve(weighted @ margins + ridge * np.eye(len(weighted)), weighted @ basis)
    )
