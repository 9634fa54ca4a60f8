"""The scorecard as a scikit-learn classifier."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    _check_sample_weight,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from aboveboard import tables
from aboveboard.errors import InputError, suggestion
from aboveboard.scorecard import training
from aboveboard.scorecard.card import Risk
from aboveboard.scorecard.sample import Sample
from aboveboard.scorecard.spec import Spec
from aboveboard.tables import Table

_OUTCOME = "(outcome)"


class ScorecardClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A certified table of whole points, for two classes. It makes no fair-lending checks: `train` does those.

    Parameters
    ----------
    risk : by column, how risk moves as the value rises: "rises", "falls" or "free" (the default); or "category".
        The columns of an array are named "x0", "x1" and so on.
    special : codes that are not amounts, for every number column or by column.
    bad : the label of a bad loan. By default the greater label, such as 1 or True.
    size : "compact" allows ten bins a feature and no pairs.
    scale : any of "score", "odds" and "points_to_double", as in a spec.
    cutoff : the score that reasons are measured from. It has no effect on `predict`.

    Attributes
    ----------
    scorecard_ : the `Scorecard`, which gives scores and reasons and can be saved.
    """

    def __init__(
        self,
        *,
        risk: Mapping[str, Risk] | None = None,
        special: Mapping[str, Sequence[float]] | Sequence[float] | None = None,
        bad: object = None,
        size: Literal["full", "compact"] = "full",
        scale: Mapping[str, float] | None = None,
        cutoff: int | None = None,
    ) -> None:
        self.risk = risk
        self.special = special
        self.bad = bad
        self.size = size
        self.scale = scale
        self.cutoff = cutoff

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:  # noqa: N803
        """Fit on every row. None is held out."""
        if _has_names(X):
            validate_data(self, X, y, skip_check_array=True)
            table = tables.read(X)
            names = table.names
            is_text = [_is_text(X[given], table, name) for given, name in zip(X.columns, names, strict=True)]
        else:
            array = validate_data(self, X, y, dtype=None, ensure_all_finite="allow-nan")[0]
            names = [f"x{place}" for place in range(array.shape[1])]
            table, is_text = _table_of(array, names), [_holds_text(column) for column in array.T]
        y = column_or_1d(y, warn=_has_names(X))
        check_consistent_length(X, y)
        check_classification_targets(y)
        weight = _check_sample_weight(sample_weight, y, dtype=np.float64, ensure_non_negative=True)
        self.classes_ = np.unique(y)
        if len(self.classes_) > 2:
            raise InputError(f"Only binary classification is supported, and y has {len(self.classes_)} classes.")
        if len(np.unique(y[weight > 0])) < 2:
            raise InputError("y has only one class among the rows that have weight. Give both good and bad loans.")
        self._names, self._bad_place = names, self._place_of_bad()
        sample = Sample(table, np.arange(len(y)), y == self.classes_[self._bad_place], weight)
        spec = self._spec(dict(zip(names, is_text, strict=True)))
        self.scorecard_ = training.fit(spec, sample.take(weight > 0)).scorecard
        return self

    def decision_function(self, X: Any) -> NDArray[np.float64]:  # noqa: N803
        """The log-odds of `classes_[1]`."""
        check_is_fitted(self)
        if _has_names(X) and hasattr(self, "feature_names_in_"):
            table = tables.read(X)
        else:
            table = _table_of(
                validate_data(self, X, reset=False, dtype=None, ensure_all_finite="allow-nan"), self._names
            )
        scores, calibration = self.scorecard_.scores(self.scorecard_.bins(table)), self.scorecard_.card.calibration
        of_bad = (calibration.even_odds_score - scores) / calibration.points_per_logit
        return np.asarray(of_bad if self._bad_place else -of_bad)

    def predict_proba(self, X: Any) -> NDArray[np.float64]:  # noqa: N803
        return np.asarray(expit(np.outer(self.decision_function(X), [-1, 1])))

    def predict(self, X: Any) -> NDArray[Any]:  # noqa: N803
        is_second = self.decision_function(X) > 0
        return np.asarray(self.classes_[is_second.astype(np.intp)])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.allow_nan = True
        return tags

    def _place_of_bad(self) -> int:
        labels = self.classes_.tolist()
        if self.bad is None:
            # Of "bad" and "good" the greater is "good", which would turn every direction round.
            if isinstance(labels[1], str) and (self.risk or self.cutoff is not None):
                raise InputError(f"Directions and a cut-off depend on which of {labels} is bad. Give it as `bad`.")
            return 1
        if self.bad not in labels:
            raise InputError(f"bad={self.bad!r} is not a label of y. Give one of {labels}.")
        return int(labels.index(self.bad))

    def _spec(self, is_text: dict[str, bool]) -> Spec:
        risk = dict.fromkeys((name for name in is_text if is_text[name]), "category") | dict(self.risk or {})
        special = self.special if self.special is not None else {}
        if not isinstance(special, Mapping):
            special = {name: special for name in is_text if risk.get(name) != "category"}
        for name in (*risk, *special):
            if name not in is_text:
                hint = suggestion(str(name), is_text) or f" The first is {next(iter(is_text))!r}."
                raise InputError(f"`risk` or `special` names {name!r}, and X has no such column.{hint}")
        content = {
            "target": {"column": _OUTCOME, "bad": [str(self.classes_[self._bad_place])]},
            "features": {name: {"risk": risk.get(name, "free"), "special": special.get(name, ())} for name in is_text},
            "size": self.size,
            "scale": self.scale or {},
            "cutoff": self.cutoff,
        }
        return Spec.checked(content, type(self).__name__)


def _has_names(rows: Any) -> bool:
    return hasattr(rows, "columns") and all(isinstance(name, str) for name in rows.columns)


def _is_text(given: Any, table: Table, name: str) -> bool:
    if str(given.dtype) in ("object", "Object"):
        return _holds_text(given.to_numpy())
    return str(given.dtype) == "category" or table.raw(name).dtype in (pl.String, pl.Categorical, pl.Enum)


def _holds_text(column: NDArray[Any]) -> bool:
    return column.dtype.kind in "OU" and any(isinstance(cell, str) for cell in column)


def _table_of(array: NDArray[Any], names: list[str]) -> Table:
    columns = [
        pl.Series(name, column.tolist(), pl.Object) if _holds_text(column) else pl.Series(name, column.astype(float))
        for name, column in zip(names, array.T, strict=True)
    ]
    return tables.read(pl.DataFrame(columns))
