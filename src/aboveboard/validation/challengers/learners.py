"""The four challengers. Each runs on one thread with a fixed seed, so that no result depends on the machine's cores."""

import math
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import numpy as np
import xgboost
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from aboveboard.validation.challengers.design import Design, Matrix
from aboveboard.validation.discrimination import Floats, Mask
from aboveboard.validation.samples import SEED, folds_of, thinned

STANDARD = {"trees": 400, "max_depth": 5, "learning_rate": 0.05, "subsample": 0.8, "colsample_bytree": 0.8}
FOREST = {"trees": 150, "max_depth": 8, "min_child_weight": 5, "subsample": 0.632}
CANDIDATES = [{"max_depth": depth, "min_child_weight": least} for depth, least in ((2, 1), (4, 5), (6, 1), (6, 20))]
TUNING_ROWS, TUNING_FOLDS = 20_000, 3
MOST_TREES, PATIENCE = 1000, 30
_FIXED = {"objective": "binary:logistic", "tree_method": "hist", "nthread": 1, "seed": SEED, "verbosity": 0}


class Task(NamedTuple):
    """`weight` averages 1. `explained` are the held-out rows whose SHAP values are wanted."""

    design: Design
    bad: Mask
    weight: Floats
    explained: NDArray[np.intp]


class Learned(NamedTuple):
    """`risk` is for every held-out row. An explained row's output is `base` plus its `shap[row, feature]`."""

    settings: dict[str, float]
    risk: Floats
    unit: Literal["log-odds", "probability"]
    base: float
    shap: Floats

    @property
    def probability(self) -> Floats:
        return np.asarray(expit(self.risk)) if self.unit == "log-odds" else self.risk.clip(0, 1)


Learner = Callable[[Task], Learned]


def logistic(task: Task) -> Learned:
    fitted, held = task.design.fitted, task.design.held
    model = LogisticRegression(solver="newton-cholesky").fit(fitted.astype(np.float64), task.bad, task.weight)
    slopes, centre = model.coef_[0], np.average(fitted, axis=0, weights=task.weight)
    shap = _by_feature((held[task.explained] - centre) * slopes, task.design)
    base = float(model.intercept_[0] + centre @ slopes)
    return Learned({"alpha": model.alpha}, held @ slopes + model.intercept_[0], "log-odds", base, shap)


def forest(task: Task) -> Learned:
    """XGBoost's forest mode. Under squared error each leaf is its bad rate, and the forest is their average."""
    settings = FOREST | {"colsample_bynode": round(1 / math.sqrt(task.design.fitted.shape[1]), 3)}
    mode = {"objective": "reg:squarederror", "learning_rate": 1, "reg_lambda": 0, "num_parallel_tree": FOREST["trees"]}
    booster = xgboost.train(_parameters(settings) | mode, _matrix(task.design.fitted, task.bad, task.weight), 1)
    return _learned(booster, task, settings, "probability")


def boosted(task: Task, settings: dict[str, float] = STANDARD) -> Learned:
    loans = _matrix(task.design.fitted, task.bad, task.weight)
    return _learned(xgboost.train(_parameters(settings), loans, int(settings["trees"])), task, settings, "log-odds")


def tuned(task: Task) -> Learned:
    """Depth, leaf size and the number of trees are chosen by cross-validated log loss within the fitted rows."""
    rows = thinned(task.bad, TUNING_ROWS)
    bad, folds = task.bad[rows], folds_of(task.bad[rows], TUNING_FOLDS)
    if min(bad.sum(), (~bad).sum()) < TUNING_FOLDS:
        return boosted(task)
    loans = _matrix(task.design.fitted[rows], bad, task.weight[rows])
    splits: Any = [(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in range(TUNING_FOLDS)]
    trials = []
    for candidate in CANDIDATES:
        history: Any = xgboost.cv(
            _parameters(STANDARD | candidate),
            loans,
            MOST_TREES,
            folds=splits,
            metrics=["logloss"],
            early_stopping_rounds=PATIENCE,
            as_pandas=False,
        )
        trials.append((history["test-logloss-mean"], candidate))
    losses, best = min(trials, key=lambda trial: trial[0][-1])
    # The last fit sees more rows than a fold did, and so bears more trees.
    growth = math.sqrt(len(task.bad) / (len(bad) * (1 - 1 / TUNING_FOLDS)))
    return boosted(task, STANDARD | best | {"trees": min(round(len(losses) * growth), MOST_TREES)})


def _parameters(settings: dict[str, float]) -> dict[str, Any]:
    return _FIXED | {name: value for name, value in settings.items() if name != "trees"}


def _matrix(values: Matrix, bad: Mask | None = None, weight: Floats | None = None) -> xgboost.DMatrix:
    return xgboost.DMatrix(values, bad, weight=weight, nthread=1)


def _learned(
    booster: xgboost.Booster, task: Task, settings: dict[str, float], unit: Literal["log-odds", "probability"]
) -> Learned:
    risk = booster.predict(_matrix(task.design.held), output_margin=True).astype(np.float64)
    parts = booster.predict(_matrix(task.design.held[task.explained]), pred_contribs=True).astype(np.float64)
    return Learned(dict(settings), risk, unit, float(parts[0, -1]), _by_feature(parts[:, :-1], task.design))


def _by_feature(by_column: Floats, design: Design) -> Floats:
    return np.add.reduceat(by_column, np.unique(design.owners, return_index=True)[1], axis=1)
