"""Ridge regression on what is made of text: dense embeddings and measures, or sparse counts of words."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.linear_model import Ridge

Floats = NDArray[np.float64]
type Matrix = NDArray[np.float32] | sparse.csr_array

SCALE_FLOOR = 0.1
"""Of the mean variance. Without it, a measure that a few texts have would escape the penalty."""


def ridge(matrix: Matrix, target: Floats, weight: Floats, penalties: Sequence[float]) -> tuple[Floats, Floats]:
    """Weights as [column, penalty], and an intercept for each penalty.

    Penalties are multiples of the matrix's total variance, so that the same few suit any encoder or vocabulary.
    """
    variance = np.maximum((matrix * matrix).mean(axis=0, dtype=float) - matrix.mean(axis=0, dtype=float) ** 2, 0)
    if variance.sum() < 1e-6:
        return np.zeros((matrix.shape[1], len(penalties))), np.full(len(penalties), np.average(target, weights=weight))
    is_sparse = sparse.issparse(matrix)
    scale = np.ones_like(variance) if is_sparse else (variance + SCALE_FLOOR * variance.mean()) ** -0.5
    solver = Ridge(np.multiply(penalties, variance @ scale**2), solver="lsqr" if is_sparse else "cholesky", tol=1e-3)
    scaled = matrix if is_sparse else matrix * scale.astype(np.float32)
    solver.fit(scaled, np.repeat(target[:, None], len(penalties), axis=1), weight)
    return solver.coef_.reshape(len(penalties), -1).T * scale[:, None], np.atleast_1d(solver.intercept_)


def held_out(matrix: Matrix, target: Floats, weight: Floats, folds: NDArray[Any], penalties: Sequence[float]) -> Floats:
    """[row, penalty]: each fold's rows as predicted from the other folds."""
    predicted = np.zeros((len(target), len(penalties)))
    for fold in np.unique(folds):
        if (used := folds != fold).any():
            weights, intercepts = ridge(matrix[used], target[used], weight[used], penalties)
            predicted[~used] = matrix[~used] @ weights + intercepts
    return predicted
