import functools

import grouped_loans as grouped
import numpy as np
import polars as pl
import pytest
import studies
from sklearn import metrics

from aboveboard.validation import refits
from aboveboard.validation.challengers import challenge, design
from aboveboard.validation.discrimination import Estimate
from aboveboard.validation.samples import folds_of, thinned
from aboveboard.validation.study import validate


def validated(training):
    return validate(training.spec, training.split, training.fit)


@functools.cache
def usual():
    training = studies.train(date="opened", cutoff=560)
    return training, validated(training)


def test_holdout_measures_match_scikit_learn():
    training, found = usual()
    scored, bad = training.scorecard.score(training.split.holdout.table), training.split.holdout.bad
    scores, held = scored["score"].to_numpy(), found.holdout
    assert held.auc.value == pytest.approx(metrics.roc_auc_score(~bad, scores))
    assert (held.gini.value, held.gini.low) == pytest.approx((2 * held.auc.value - 1, 2 * held.auc.low - 1))
    assert held.accuracy == pytest.approx(metrics.accuracy_score(bad, scored["pd"] > 0.5))
    assert held.calibration.brier == pytest.approx(metrics.brier_score_loss(bad, scored["pd"]))
    curve = np.column_stack(metrics.roc_curve(bad, -scores, drop_intermediate=False)[:2])
    assert set(held.roc) <= set(map(tuple, curve.round(5).tolist()))
    assert metrics.auc(*zip(*held.roc, strict=True)) == pytest.approx(held.auc.value, abs=0.003)
    assert [row.cutoff for row in held.cutoffs if row.role == "card"] == [560]
    for row in held.cutoffs:
        declined = scores < row.cutoff
        cells = [row.good_approved, row.good_declined, row.bad_approved, row.bad_declined]
        assert cells == metrics.confusion_matrix(bad, declined).ravel().tolist()
        referee = metrics.precision_recall_fscore_support(bad, declined, average="binary")[:3]
        assert (row.precision, row.recall, row.f1) == pytest.approx(referee)


def test_dated_loans_are_validated_out_of_time_and_by_period():
    _, found = usual()
    assert found.out_of_time
    assert [period.label for period in found.periods] == [f"2023-{month:02}" for month in range(1, 13)]
    assert sum(period.held_out_rows for period in found.periods) == found.holdout.rows
    assert (found.periods[0].held_out_rows, found.periods[-1].held_out_rows) == (0, found.periods[-1].rows)
    assert studies.codes(found) == {"booked_loans_only"}


def test_ablation_is_close_to_a_whole_refit():
    _, found = usual()
    assert [each.feature for each in found.ablation.features] == ["bureau", "debt", "channel"]
    for each in found.ablation.features:
        others = {name: given for name, given in studies.FEATURES.items() if name != each.feature}
        assert each.auc == pytest.approx(
            validated(studies.train(features=others, date="opened")).holdout.auc.value, abs=0.01
        )


def test_a_twin_takes_over_from_an_ablated_feature():
    frame = studies.loans().with_columns(twin="bureau")
    found = validated(studies.train(frame, features=studies.FEATURES | {"twin": {"risk": "falls"}}))
    losses = {each.feature: each.auc_loss.value for each in found.ablation.features}
    assert max(losses["bureau"], losses["twin"]) < 0.01 < losses["debt"]


def test_the_cost_of_a_compact_card_is_the_same_from_either_side():
    full, compact = usual()[1], validated(studies.train(date="opened", size="compact"))
    assert (full.size_cost.full.auc, full.size_cost.compact.auc) == (full.holdout.auc.value, compact.holdout.auc.value)
    assert compact.size_cost.auc_cost == full.size_cost.auc_cost


def test_folds_never_see_their_own_outcomes():
    random = np.random.default_rng(0)
    frame = studies.loans(1500).with_columns(channel=random.integers(0, 300, 1500), status=pl.col("status").shuffle(1))
    found = validated(studies.train(frame))
    assert found.cross_validation.mean == pytest.approx(0.5, abs=0.05)
    assert "no_discrimination" in studies.codes(found)


def test_calibration_is_tested_at_the_population_rate():
    found = validated(studies.train(target={"population_bad_rate": 0.03}))
    overall = found.holdout.calibration.overall
    assert overall.low < overall.pd < overall.high < 0.06
    assert found.fitted.calibration.overall.bad_rate == pytest.approx(0.03)


def test_reweighting_does_not_hide_newer_loans_going_bad():
    worse = (pl.int_range(pl.len()) >= 2400) & (pl.int_range(pl.len()) % 2 == 0)
    frame = studies.loans().with_columns(status=pl.when(worse).then(pl.lit("bad")).otherwise("status"))
    found = validated(studies.train(frame, date="opened", target={"population_bad_rate": 0.1}))
    assert {"pd_too_low", "auc_drop"} <= studies.codes(found)


@pytest.mark.parametrize("rows", [0, 40])
def test_a_holdout_without_bad_loans_is_undefined(rows):
    goods = studies.loans(200, 1).filter(status="good").head(rows)
    found = validated(studies.train(studies.loans(500), goods, date="opened", target={"population_bad_rate": 0.1}))
    assert (found.holdout.rows, found.holdout.auc, found.holdout.ks) == (rows, Estimate(), None)
    assert found.ablation is found.size_cost is None
    assert "not_validated" in studies.codes(found)
    assert "null" in studies.as_json(found)


def test_large_samples_are_capped_and_say_so(monkeypatch):
    monkeypatch.setattr(refits, "CROSS_VALIDATION_ROWS", 500)
    monkeypatch.setattr(refits, "REFIT_ROWS", 700)
    found = validated(usual()[0])
    assert (found.cross_validation.rows, found.size_cost.rows_fitted) == (500, 700)
    assert any("used 500 of" in note for note in found.notes)


def test_the_result_is_plain_data_and_repeats():
    assert studies.as_json(validated(usual()[0])) == studies.as_json(usual()[1])


def test_thinning_and_folds_keep_rare_bad_loans():
    bad = np.arange(10_000) % 1000 == 7
    assert (thinned(bad, 50).sum(), bad[thinned(bad, 50)].sum()) == (50, 1)
    assert np.bincount(folds_of(bad, 5)[bad]).tolist() == [2] * 5


def test_ablation_starts_from_the_card_itself():
    noise = np.random.default_rng(1).integers(0, 150, (6, 1500))
    frame = studies.loans(1500).hstack(pl.DataFrame(noise.T))
    features = studies.FEATURES | {f"column_{at}": {"risk": "category"} for at in range(6)}
    found = validated(studies.train(frame, features=features))
    for each in found.ablation.features:
        assert each.auc + each.auc_loss.value == pytest.approx(found.holdout.auc.value)


def test_refits_do_not_bring_back_a_pair_that_is_a_proxy():
    training = grouped.train(grouped.with_proxy_pair(), {"left": "category", "right": "category"})
    assert validated(training).cross_validation.mean < 0.6
    assert abs(challenge(training.spec, training.split, training.fit).directions.all_lifted.value) < 0.06


def test_a_study_that_cannot_be_made_says_why():
    features = {"bureau": {"risk": "falls", "edges": list(range(600, 750, 10))}}
    frame = studies.loans(60).with_columns(
        status=pl.Series(["good", "bad", "bad", "good", "good", "bad"] + ["good"] * 54)
    )
    found = validated(studies.train(frame, features=features))
    assert found.size_cost is found.cross_validation is None
    assert found.ablation is not None
    assert "not_measured" in studies.codes(found)
    assert found.notes[-2:] == [
        "The cross-validated AUC was not measured, because its folds need 5 good and 5 bad loans.",
        "The cost of a compact card was not measured, because features.bureau: its edges, special codes and missing "
        "values need over 10 bins.",
    ]


def test_challengers_that_cannot_be_fitted_say_why(monkeypatch):
    def singular(*_):
        raise np.linalg.LinAlgError("the matrix is singular")

    monkeypatch.setattr(design, "for_linear", singular)
    training = usual()[0]
    found = challenge(training.spec, training.split, training.fit)
    assert (found.challengers, studies.codes(found)) == ([], {"not_measured"})
    assert found.notes == ["The challengers' lead was not measured, because the matrix is singular."]
