import numpy as np
import polars as pl
import portfolios
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from aboveboard import InputError, ScorecardClassifier

LOANS = portfolios.loans(1500)
X, STATUS = LOANS.select("bureau", "revenue", "sector"), LOANS["status"].to_numpy()
BAD = STATUS == "bad"


@parametrize_with_checks([ScorecardClassifier()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_frames_and_arrays_give_one_model_and_columns_match_by_name():
    model = ScorecardClassifier(risk={"bureau": "falls"}, special=[-9, -8]).fit(X, BAD)
    expected = model.scorecard_.score(X)["pd"].to_numpy()
    assert [feature.risk for feature in model.scorecard_.tables.features] == ["falls", "free", "category"]
    assert model.scorecard_.card.development.loans == len(X)
    assert model.predict_proba(LOANS.select(reversed(LOANS.columns)))[:, 1] == pytest.approx(expected)
    for other in X.to_pandas(), X.to_pandas().astype({"sector": "category"}), X.cast({"sector": pl.Categorical}):
        assert model.fit(other, BAD).predict_proba(other)[:, 1] == pytest.approx(expected)
    array = X.to_pandas().to_numpy()
    model.set_params(risk={"x0": "falls"})
    assert model.fit(array, BAD).predict_proba(array)[:, 1] == pytest.approx(expected)


def test_a_pandas_category_of_numbers_is_a_category():
    frame = LOANS.select("term").to_pandas().astype("category")
    assert ScorecardClassifier().fit(frame, BAD).scorecard_.tables.features[0].risk == "category"


def test_text_labels_do_not_turn_directions_round():
    with pytest.raises(InputError, match="Give it as `bad`"):
        ScorecardClassifier(risk={"bureau": "falls"}).fit(X, STATUS)
    model = ScorecardClassifier(risk={"bureau": "falls"}, bad="bad").fit(X, STATUS)
    assert model.predict_proba(X)[:, 0] == pytest.approx(model.scorecard_.score(X)["pd"].to_numpy())


def test_grid_search_over_a_pipeline():
    pipeline = make_pipeline(StandardScaler(), ScorecardClassifier())
    search = GridSearchCV(pipeline, {"scorecardclassifier__size": ["full", "compact"]}, scoring="roc_auc", cv=2)
    assert search.fit(LOANS.select("bureau", "enquiries", "revenue").to_numpy(), BAD).best_score_ > 0.65


def test_mistakes_are_named():
    with pytest.raises(InputError, match="Did you mean 'bureau'"):
        ScorecardClassifier(risk={"burea": "falls"}).fit(X, BAD)
    with pytest.raises(InputError, match="no column 'sector'"):
        ScorecardClassifier().fit(X, BAD).predict(X.drop("sector"))
    with pytest.raises(InputError, match="one class"):
        ScorecardClassifier().fit(X, BAD, sample_weight=np.where(BAD, 0, 1))
