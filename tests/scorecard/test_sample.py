import datetime

import polars as pl
import portfolios
import pytest

from aboveboard import InputError
from aboveboard.scorecard.outline import outcome_of
from aboveboard.scorecard.sample import read_sample, split_sample
from aboveboard.scorecard.spec import load_spec

X = {"x": {"risk": "rises"}}


def test_each_exclusion_is_counted_once_and_late_defaults_are_good():
    rows = [
        ("2020-01-15", "Paid", None, 1),
        ("2020-01-15", "Default", "2021-01-15", 1),
        ("2020-01-15", "Default", "2021-01-16", 1),
        ("2021-06-30", " paid", None, 1),
        ("2021-07-01", "Default", "2021-09-01", 1),
        (None, "Paid", None, 1),
        ("2020-01-15", None, None, 1),
        ("2020-01-15", "Sold", None, 1),
        ("2020-01-15", "Default", None, 1),
        ("2020-01-15", "Paid", None, 0),
    ]
    frame = pl.DataFrame(rows, schema=["made", "status", "failed", "w"], orient="row").with_columns(x=1)
    target = {
        "column": "status",
        "bad": "Default",
        "good": "Paid",
        "window_months": 12,
        "as_of": "2022-06-30",
        "bad_date": "failed",
    }
    sample, source = read_sample(portfolios.spec(X, target=target, date="made", weight="w"), frame)
    assert (sample.rows.tolist(), sample.bad.tolist()) == ([0, 1, 2, 3], [False, True, False, False])
    assert [exclusion.rows for exclusion in source.exclusions] == [1] * 6


def test_with_a_date_the_newest_fifth_is_held_out():
    days = [datetime.date(2020, 1, 1) + datetime.timedelta(row * 7 % 100) for row in range(500)]
    split = split_sample(portfolios.spec(X, date="made"), portfolios.loans(500).with_columns(x=1, made=pl.Series(days)))
    assert len(split.holdout) == 100
    assert split.fit.dates.max() < split.holdout.dates.min()


def test_without_a_date_every_fifth_row_is_held_out_unless_a_file_is_given():
    frame = portfolios.loans(50).with_columns(x=1)
    assert split_sample(portfolios.spec(X), frame).holdout.rows.tolist() == list(range(0, 50, 5))
    split = split_sample(portfolios.spec(X), frame, frame.head(7))
    assert (len(split.fit), len(split.holdout)) == (50, 7)


def test_outcomes_match_by_meaning():
    frame = pl.DataFrame({"x": 1, "y": ["1", "1.0", " 1", "0", "10"]})
    assert read_sample(portfolios.spec(X, target={"column": "y", "bad": [1]}), frame)[0].bad.tolist() == [1, 1, 1, 0, 0]


@pytest.mark.parametrize(
    ("bad", "stated", "kind"), [("Rejected", None, "decision"), (1, None, "outcome"), (1, "default", "default")]
)
def test_only_the_spec_can_call_a_target_default(bad, stated, kind):
    assert outcome_of(portfolios.spec(X, target={"column": "y", "bad": bad, "kind": stated})).kind == kind


@pytest.mark.parametrize("weight", [-1.0, None])
def test_a_faulty_weight_is_located(weight):
    frame = pl.DataFrame({"x": 1, "status": ["good", "bad"], "w": [1.0, weight]})
    with pytest.raises(InputError, match=r"row 2.*'w'"):
        read_sample(portfolios.spec(X, weight="w"), frame)


@pytest.mark.parametrize(
    ("top", "feature", "message"),
    [
        ("cutof = 600", 'risk = "rises"', "unknown key 'cutof'. Did you mean 'cutoff'"),
        ("", 'risk = "rises"\nspecials = [1]', "'features.x.specials'. Did you mean 'special'"),
        ("", 'risk = "rises"\nspecial = [{value = 1, limt = "x"}]', "Did you mean 'limit'"),
        ("", 'risk = "up"', "'rises', 'falls', 'free' or 'category'"),
        ("", 'label = "X"', "'features.x.risk' is required"),
        ("", 'risk = "rises"\nedges = [2, 1]', "low to high"),
        ("", 'risk = "category"\nedges = [1]', "a category takes no"),
        ("", "risk = rises", "not valid TOML.*line 6"),
    ],
)
def test_a_faulty_spec_is_explained(top, feature, message, tmp_path):
    (tmp_path / "spec.toml").write_text(f'{top}\n[target]\ncolumn = "y"\nbad = [1]\n[features.x]\n{feature}\n')
    with pytest.raises(InputError, match=f"spec.toml.*{message}"):
        load_spec(tmp_path / "spec.toml")


def outcomes(**target):
    spec = portfolios.spec({"x": {"risk": "free"}}, target={"column": "status"} | target)
    return split_sample(spec, pl.DataFrame({"x": range(30), "status": ["Paid", "Default", "Charged Off"] * 10}))


def test_a_listed_outcome_that_no_row_has_is_pointed_out():
    (note,) = outcomes(bad=["default", "Charge Off"]).notes
    assert "no row has 'Charge Off', which `bad` lists. Did you mean 'Charged Off'?" in note


def test_a_misspelt_good_value_is_named_as_the_cause_of_one_class():
    with pytest.raises(InputError, match=r"neither good nor bad: 20 left out.*Did you mean 'Paid'"):
        outcomes(bad=["Default"], good=["Payd"])
