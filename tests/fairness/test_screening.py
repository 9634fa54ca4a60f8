import grouped_loans as grouped
import numpy as np
import polars as pl
import pytest

from aboveboard.errors import InputError
from aboveboard.fairness.screening import screen

ESTIMATE = {"estimate": {"surname": "last", "area": "place", "surname_table": "s.csv", "area_table": "a.csv"}}


def lookup(key, column):
    return {"risk": "falls", "lookup": {"table": "areas.csv", "key": key, "column": column}}


@pytest.mark.parametrize(
    ("features", "settings", "message"),
    [
        ({"Gender": "category"}, {}, "prohibited basis .sex"),
        ({"x": {"risk": "category", "column": "marital_status"}}, {}, "marital status"),
        ({"race": {"risk": "category", "column": "x7"}}, {}, "prohibited basis .race"),
        ({"x": {"risk": "free", "formula": "income * (1 + is_female)"}}, {}, "'is_female'"),
        ({"x": lookup("zip", "pct_black")}, {}, "'pct_black'"),
        ({"sex": {"risk": "category", "justification": "It predicts default very well."}}, {}, "prohibited"),
        ({"x": {"risk": "category", "column": " GROUP"}}, {}, "protected.group"),
        ({"x": {"risk": "free", "formula": "mild + q"}}, {"protected": {"g": {"column": "q", "reference": 0}}}, "'q'"),
        ({"q": "free"}, {"protected": {"g": {"columns": ["p", "q"], "reference": [0, 0]}}}, "protected.g"),
        ({"place": "category"}, {"fairness": ESTIMATE}, "fairness.estimate"),
        ({"x": lookup("last", "income")}, {"fairness": ESTIMATE}, "fairness.estimate"),
        ({"x": {"risk": "falls", "formula": "income / age"}}, {}, "62 and over"),
        ({"age": {"risk": "falls", "formula": "2026 - born"}}, {}, "62 and over"),
        ({"zip_code": "category"}, {"protected": {}}, "`lookup`.*`justification`"),
        ({"x": {"risk": "free", "formula": "zip / 100"}}, {"protected": {}}, "redlining"),
    ],
)
def test_what_may_not_be_scored_is_refused(features, settings, message):
    with pytest.raises(InputError, match=message):
        screen(grouped.spec(features, **settings))


def test_an_area_that_groups_are_estimated_from_can_still_be_decomposed():
    spec = grouped.spec({"x": lookup("place", "income")}, fairness=ESTIMATE)
    assert screen(spec) == spec


def test_only_a_persons_age_is_marked():
    features = {"x": {"risk": "free", "column": "Age"}, "loan_age": "free", "age_yrs": {"risk": "free", "age": False}}
    marked = screen(grouped.spec(features))
    assert [name for name, feature in marked.features.items() if feature.age] == ["x"]
    assert screen(marked) == marked


@pytest.fixture(scope="module")
def aged():
    """The elderly really are riskier here, the more so with a low `bureau`."""
    random = np.random.default_rng(3)
    frame = grouped.loans(6000)
    age, bureau = random.integers(18, 90, 6000), frame["bureau"].to_numpy()
    risk = -1.5 - bureau * (1 + (age >= 55)) + ((age - 45) / 20) ** 2 / 2
    bad = random.random(6000) < 1 / (1 + np.exp(-risk))
    return frame.with_columns(age=age, status=np.where(bad, "bad", "good"), income=random.lognormal(10, 1, 6000))


@pytest.mark.parametrize(
    "features", [{"age": "free"}, {"age": "falls", "per_year": {"risk": "rises", "formula": "income / age"}}]
)
def test_62_and_over_never_scores_below_a_younger_age(aged, features):
    training = grouped.train(aged, features, protected={"age": {"reference": 40, "cuts": [62]}})
    assert [each.verdict for each in training.gate.inputs if each.name == "age"] == ["passed"]
    assert any(check.kind == "age" for check in training.scorecard.certificate.checks)
    ages = np.append(np.arange(18, 100), 61.9)
    every_age = aged.head(200).drop("age").join(pl.DataFrame({"age": ages}), how="cross", maintain_order="left_right")
    scores = training.scorecard.score(every_age)["score"].to_numpy().reshape(200, -1)
    assert (scores[:, ages >= 62].min(axis=1) >= scores[:, ages < 62].max(axis=1)).all()


@pytest.mark.parametrize("age", [2026 - pl.col("age"), (pl.col("age") - 50) / 20, pl.col("age") * -365])
def test_an_age_that_is_not_in_years_is_refused(aged, age):
    with pytest.raises(InputError, match="does not hold years"):
        grouped.train(aged.with_columns(age=age), {"age": "falls"})


def test_age_in_bands_is_refused(aged):
    with pytest.raises(InputError, match="column of years"):
        grouped.train(aged.with_columns(age=pl.format("{}0s", pl.col("age") // 10)), {"age": "category"})


def test_delicate_inputs_are_findings():
    frame = grouped.loans(600).with_columns(
        telephone=pl.col("broker") % 2,
        children=pl.col("broker") % 3,
        job=pl.when(pl.col("mild") > 0).then(pl.lit("Pensioner")).otherwise(pl.lit("Clerk")),
        home=pl.when(pl.col("strong") > 0).then(pl.lit("Married")).otherwise(pl.lit("Other")),
    )
    features = {"telephone": "free", "children": "free", "job": "category", "home": "category"}
    findings = grouped.train(frame, features, protected={}).gate.findings
    cautions = {each.features[0]: each.text for each in findings if each.kind == "caution"}
    assert cautions.keys() == features.keys()
    assert "1002.6(b)(5)" in cautions["job"]
    assert "marital status" in cautions["home"]
