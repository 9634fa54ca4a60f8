"""What each part of the text adds to the card's log-odds, judged on loans that it was not fitted on."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from aboveboard.narratives.ridge import Floats, Matrix, held_out, ridge

PENALTIES = (1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0, 256.0)
LEAST_EVIDENCE = 2.0
"""In standard errors. A part that shows less on held-out loans gets no weight."""
MOST_SHARE = 2.0


class Loans(NamedTuple):
    """`log_odds` of a bad outcome come from cards that were fitted without the loan's fold. Weights average 1."""

    bad: NDArray[np.bool_]
    weight: Floats
    log_odds: Floats
    folds: NDArray[Any]

    def take(self, rows: NDArray[Any]) -> Loans:
        return Loans._make(each[rows] for each in self)

    def surprises(self) -> tuple[Floats, Floats]:
        """The working residuals and weights of a Newton step from the card's log-odds, once those are centred."""
        pd = np.clip(expit(self.log_odds), 0.005, 0.995)
        residual, weight = (self.bad - pd) / (pd * (1 - pd)), self.weight * pd * (1 - pd)
        return residual - np.average(residual, weights=weight), weight


class Fitted[Name](NamedTuple):
    """In log-odds of a bad outcome, for the parts that earned a place. A part's average over the loans is nothing."""

    weights: dict[Name, Floats]
    intercepts: dict[Name, float]
    out_of_fold: Floats


def fit_parts[Name](matrices: Mapping[Name, Matrix], loans: Loans) -> Fitted[Name]:
    """A ridge for each part, its penalty chosen by cross-validation, and then a blend of their held-out predictions."""
    residual, weight = loans.surprises()
    penalties, predictions = {}, {}
    for name, matrix in matrices.items():
        tried = held_out(matrix, residual, weight, loans.folds, PENALTIES)
        best = int(np.argmin(weight @ (tried - residual[:, None]) ** 2))
        if evidence(tried[:, best], residual, weight) >= LEAST_EVIDENCE:
            penalties[name], predictions[name] = PENALTIES[best], tried[:, best]
    fitted = Fitted[Name]({}, {}, np.zeros(len(weight)))
    for (name, predicted), share in zip(predictions.items(), _shares([*predictions.values()], loans), strict=True):
        if share > 0:
            weights = share * ridge(matrices[name], residual, weight, [penalties[name]])[0][:, 0]
            fitted.weights[name] = weights
            fitted.intercepts[name] = -float(np.average(matrices[name] @ weights, weights=loans.weight))
            fitted.out_of_fold[:] += share * (predicted - np.average(predicted, weights=loans.weight))
    return fitted


def evidence(values: Floats, residual: Floats, weight: Floats) -> float:
    """The score test's z, with a sandwich variance, for adding `values` to the log-odds."""
    terms = weight * residual * (values - np.average(values, weights=weight))
    return float(terms.sum() / (np.linalg.norm(terms) + 1e-9))


def _shares(predictions: list[Floats], loans: Loans) -> Floats:
    """Logistic regression with the card as offset, a free intercept, and no share below zero."""
    design = np.column_stack([np.ones(len(loans.bad)), *predictions])

    def loss(shares: Floats) -> tuple[float, Floats]:
        log_odds = loans.log_odds + design @ shares
        value = loans.weight @ (np.logaddexp(0, log_odds) - loans.bad * log_odds)
        return float(value), design.T @ (loans.weight * (expit(log_odds) - loans.bad))

    bounds = [(None, None), *[(0, MOST_SHARE)] * len(predictions)]
    return np.asarray(minimize(loss, np.zeros(len(bounds)), jac=True, bounds=bounds).x[1:])
