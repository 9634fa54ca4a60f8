import functools

import numpy as np
import polars as pl
import portfolios
import pytest
import studies
import xgboost
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score

from aboveboard import train
from aboveboard.scorecard.weighted import approvals
from aboveboard.validation import samples
from aboveboard.validation.challengers import challenge, design
from aboveboard.validation.challengers.agreement import agreement, shap_names
from aboveboard.validation.challengers.loans import loan_cost
from aboveboard.validation.challengers.results import Agreement


def challenged(training):
    return challenge(training.spec, training.split, training.fit)


def by_name(found):
    return {each.name: each for each in found.challengers}


@functools.cache
def bent():
    training = studies.train(studies.loans(bend=0.8), cutoff=540)
    return training, challenged(training)


@functools.cache
def every_kind():
    return challenged(train(portfolios.spec(), portfolios.loans(1500)))


def matrices(training):
    split = training.split
    return design.for_trees(
        design.read_columns(training.spec, training.scorecard, split.fit.table, split.holdout.table)
    )


def test_tree_challengers_match_models_fitted_by_hand():
    training, found = bent()
    fitted, held, _ = matrices(training)
    boosted = xgboost.XGBClassifier(
        n_estimators=400, max_depth=5, learning_rate=0.05, subsample=0.8, colsample_bytree=0.8, n_jobs=1, random_state=0
    )
    forest = RandomForestClassifier(max_depth=8, min_samples_leaf=5, random_state=0)
    for name, model, tolerance in (("xgboost", boosted, 0.005), ("forest", forest, 0.015)):
        risk = model.fit(fitted, training.split.fit.bad).predict_proba(held)[:, 1]
        referee = roc_auc_score(training.split.holdout.bad, risk)
        assert by_name(found)[name].auc.value == pytest.approx(referee, abs=tolerance)


def test_a_wrong_direction_is_found_and_priced():
    _, found = bent()
    best, costliest = by_name(found)[found.best], found.directions.features[0]
    assert best.auc_gain.value == pytest.approx(best.auc.value - found.scorecard_auc.value)
    assert min(best.auc_gain.low, found.directions.all_lifted.low, costliest.auc_cost.low) > 0
    assert costliest.feature == "debt"
    assert costliest.auc_cost.value == pytest.approx(found.directions.all_lifted.value, abs=0.015)
    assert best.loans.extra_bads > 0
    assert "constraints_cost" in studies.codes(found)


def test_loans_are_counted_at_the_cutoff():
    training, found = bent()
    approved = training.scorecard.score(training.split.holdout.table)["score"].to_numpy() >= 540
    for each in found.challengers:
        assert each.loans.approved == pytest.approx(approved.sum())
        assert each.loans.scorecard_bads == pytest.approx(training.split.holdout.bad[approved].sum())


def test_tied_loans_are_approved_pro_rata():
    weight, bad = np.ones(4), np.array([False, True, False, True])
    ours, theirs = approvals(np.array([9, 5, 5, 1]), weight, 0.5), approvals(np.array([4, 2, 3, 1]), weight, 0.5)
    assert ours.tolist() == [1, 0.5, 0.5, 0]
    cost = loan_cost(ours, theirs, bad, weight * 100)
    assert (cost.approved, cost.extra_bads, cost.extra_bads_per_1000_approved, cost.swapped) == (2, 0.5, 250, 0.5)


def test_shap_values_add_up_with_every_kind_of_feature():
    found = every_kind()
    assert list(by_name(found)) == ["logistic", "forest", "xgboost", "xgboost_tuned"]
    for each in found.challengers:
        assert each.importance[0].feature == found.importance[0].feature == "bureau"
        assert len(each.examples) == 3
        for example in each.examples:
            assert {part.feature for part in example.contributions} == set(portfolios.FEATURES)
            total = example.base + sum(part.value for part in example.contributions)
            assert total == pytest.approx(example.output, abs=1e-4)
        assert each.agreement.first_in_top_four > 0.7
    assert found.methods_agreement.first_in_top_four > 0.9
    assert studies.as_json(found)


def test_agreement_counts_groups_and_combinations():
    tables = portfolios.training().scorecard.tables
    assert shap_names(tables, np.array([[0.3, 0.3, 0.5, -1, 0, 0, 0, 0]])) == [["Size", "bureau"]]
    ours = [["staff & term", "grade"], ["bureau"], ["sector"], []]
    theirs = [["Size"], ["term", "bureau"], ["term"], ["term"]]
    assert agreement(tables, ours, theirs) == Agreement(3, 1 / 3, 2 / 3, 2 / 4)


def test_special_codes_are_not_amounts():
    frame = pl.DataFrame({"months": [1, 2, 3, 999, None] * 20, "status": ["good", "bad"] * 50})
    training = studies.train(frame, frame.head(5), {"months": {"risk": "falls", "special": [999]}})
    values = matrices(training).held.ravel()
    assert values[3] < values[0] and np.isnan(values[4])


def test_tuning_never_reads_the_holdout_and_results_repeat():
    frame, held = studies.loans(600), studies.loans(300, 1)
    first, again, shuffled = (
        challenged(studies.train(frame, holdout))
        for holdout in (held, held, held.with_columns(pl.col("status").shuffle(0)))
    )
    assert first == again
    assert [each.settings for each in first.challengers] == [each.settings for each in shuffled.challengers]
    assert (first.operating_point.cutoff, first.operating_point.approval_rate) == (None, 0.8)
    assert first.methods_agreement is None


def test_probabilities_are_moved_to_the_population_rate():
    found = challenged(studies.train(studies.loans(800), target={"population_bad_rate": 0.02}))
    assert all(each.brier < 0.03 and each.accuracy > 0.95 for each in found.challengers)


def test_a_handful_of_loans_and_an_empty_column_do_not_break_it():
    frame = studies.loans(8).with_columns(debt=None, status=pl.Series(["bad"] + ["good"] * 7))
    assert len(challenged(studies.train(frame, frame.head(2))).challengers) == 4


def test_a_holdout_of_one_class_has_no_challengers():
    found = challenged(studies.train(studies.loans(300), studies.loans(50).filter(status="good")))
    assert (found.challengers, found.best, found.scorecard_auc.value) == ([], None, None)
    assert "lacks good or bad loans" in found.notes[0]


def test_large_samples_are_capped_and_say_so(monkeypatch):
    monkeypatch.setattr(samples, "MOST_CELLS", 1500)
    found = challenged(bent()[0])
    assert (found.rows_fitted, found.operating_point.rows) == (300, 300)
    assert "300 of the 2,400 rows" in " ".join(found.notes)
