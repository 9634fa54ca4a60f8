"""Fitting one question's head to fixed features: a model of the embedding, one of the n-grams, and their blend."""

import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from aboveboard.reader.calibration import log_softmax
from aboveboard.reader.items import Floats, Indices

UNSEEN_LOGIT = -8.0
SMOOTHING = 0.05


class Linear(NamedTuple):
    weights: Floats  # [feature, option]
    bias: Floats

    def __call__(self, features: Any) -> Floats:
        return np.asarray(features @ self.weights + self.bias)


Fitter = Callable[[Any, Indices, Floats, int], Linear]


def fit_embedding(features: Any, labels: Indices, weights: Floats, options: int) -> Linear:
    if not len(labels):
        return _fit(None, features, labels, weights, options)
    centre = features.mean(axis=0)
    spread = max(float(np.sqrt(features.var(axis=0).sum())), 1e-6)
    fitted = _fit(LogisticRegression(alpha=0.1, max_iter=200), (features - centre) / spread, labels, weights, options)
    return Linear(fitted.weights / spread, fitted.bias - centre @ fitted.weights / spread)


def fit_ngrams(features: Any, labels: Indices, weights: Floats, options: int) -> Linear:
    """With two options, each n-gram is first scaled by how one-sided it is (Wang and Manning, 2012)."""
    scale, ease = np.ones(features.shape[1], np.float32), 0.5
    if len(seen := np.unique(labels)) == 2 and features.shape[1]:
        one, other = (np.where(labels == each, weights, 0) @ features + SMOOTHING for each in seen)
        scale, ease = np.log(one / one.sum() * other.sum() / other).astype(np.float32), 1.0
    # The mean of a long text's windows is shorter than any one of them, and needs larger weights.
    size = max(float(np.square(features.data).sum()) / max(len(labels), 1), 0.01)
    model = LinearSVC(C=ease / size, dual=True, tol=0.05, random_state=0)
    fitted = _fit(model, features.multiply(scale).tocsr(), labels, weights, options)
    return Linear(fitted.weights * scale[:, None], fitted.bias)


def _fit(model: Any, features: Any, labels: Indices, weights: Floats, options: int) -> Linear:
    seen = np.unique(labels)
    fitted = Linear(np.zeros((features.shape[1], options), np.float32), np.full(options, UNSEEN_LOGIT))
    fitted.bias[seen] = 0
    if len(seen) > 1 and features.shape[1]:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model.fit(features, labels, sample_weight=weights)
        sides = np.array([-0.5, 0.5]) if len(seen) == 2 else 1
        fitted.weights[:, seen], fitted.bias[seen] = model.coef_.T * sides, model.intercept_ * sides
    return fitted


def blend(parts: list[Floats], labels: Indices, weights: Floats) -> Floats:
    """How much of each part's held-out logits to take."""
    stacked, usual = np.stack(parts, axis=2), np.ones(len(parts))
    truth = np.eye(stacked.shape[1])[labels]

    def loss(shares: Floats) -> tuple[float, Floats]:
        logs = log_softmax(stacked @ shares)
        slope = np.einsum("i,io,iop->p", weights, np.exp(logs) - truth, stacked)
        value = -weights @ (truth * logs).sum(axis=1) + (shares - usual) @ (shares - usual) / 2
        return float(value), slope + shares - usual

    return np.asarray(minimize(loss, usual, jac=True, method="L-BFGS-B", bounds=[(0, None)] * len(parts)).x)
