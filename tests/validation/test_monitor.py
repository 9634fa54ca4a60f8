import datetime
import functools

import numpy as np
import polars as pl
import portfolios
import pytest
import studies
from commands import run
from scipy import stats
from sklearn.metrics import roc_auc_score

from aboveboard import InputError, monitor
from aboveboard.validation.monitoring.drift import shift_p

ROW = pl.int_range(pl.len())
WINDOW = {"window_months": 6, "as_of": datetime.date(2025, 1, 1)}


@functools.cache
def card():
    return studies.train(date="opened", cutoff=540).scorecard


def fresh(rows=3000):
    return studies.loans(rows, seed=5)


def raised(alerts):
    return {(alert.kind, alert.subject) for alert in alerts}


def trained_on(**columns):
    frame = studies.loans(1000).with_columns(**columns)
    return studies.train(frame, frame).scorecard, frame.drop("status")


@pytest.fixture
def command(tmp_path):
    def monitored(frame, *options):
        frame.write_csv(tmp_path / "new.csv")
        return run("monitor", card().save(tmp_path), tmp_path / "new.csv", *options)

    return monitored


def test_the_development_rows_have_not_drifted():
    training = portfolios.training()
    found = monitor(training.scorecard, training.split.fit.table)
    assert [found.score_psi, *(each.psi for each in found.features.values())] == pytest.approx([0] * 9)
    assert found.alerts == []


def test_a_large_batch_from_the_same_population_raises_nothing():
    assert monitor(card(), fresh(100_000)).alerts == []


def test_psi_and_its_test_match_scipy():
    frame = fresh().with_columns(pl.col("bureau") - 20)
    found, scores = monitor(card(), frame), card().score(frame)["score"]
    edges, everyone = [-np.inf, *found.score_edges, np.inf], card().card.everyone
    before, after = (
        np.histogram(everyone.scores, edges, weights=everyone.score_weights)[0],
        np.histogram(scores, edges)[0],
    )
    assert found.score_psi == pytest.approx(stats.entropy(before, after) + stats.entropy(after, before))
    referee = stats.power_divergence([30, 50, 20], [40, 40, 20], lambda_="log-likelihood")
    assert shift_p([2, 2, 1], [3, 5, 2], 100) == pytest.approx(referee.pvalue)


def test_the_points_moved_add_up_and_name_the_cause():
    found = monitor(portfolios.training().scorecard, portfolios.loans(seed=3).with_columns(pl.col("loan") * 5))
    moved = {name: each.points_moved for name, each in found.features.items()}
    assert sum(moved.values()) == pytest.approx(found.mean_score.current - found.mean_score.baseline, abs=0.02)
    assert min(moved, key=moved.get) == "leverage"


def test_an_empty_column_alerts_and_the_others_are_still_reported():
    (whole, frame), (hollow, empty) = trained_on(), trained_on(debt=None)
    for scorecard, current in ((whole, empty), (hollow, frame)):
        found = monitor(scorecard, current)
        assert ("missing", "debt") in raised(found.alerts)
        assert (found.features["bureau"].psi, found.features["channel"].psi) == (0, 0)
    assert raised(monitor(hollow, empty).cautions) == {("missing", "debt")}


def test_a_constant_column_is_stable_until_it_changes():
    scorecard, frame = trained_on(channel=pl.lit("web"))
    same = monitor(scorecard, frame)
    assert (same.features["channel"].psi, same.features["channel"].p, same.alerts) == (0, 1, [])
    changed = monitor(scorecard, frame.with_columns(channel=pl.lit("branch")))
    assert 1 < changed.features["channel"].psi < 100
    assert raised(changed.alerts) == {("feature_psi", "channel"), ("unseen", "channel")}


def test_missing_is_a_bin_of_its_own():
    scorecard, frame = trained_on(channel=pl.Series(["A", "B"] * 500))
    found = monitor(scorecard, frame.with_columns(channel=pl.when(ROW < 100).then("channel")))
    assert found.features["channel"].missing.current == 0.9
    assert raised(found.alerts) == {("feature_psi", "channel"), ("missing", "channel")}


def test_a_jump_in_special_codes_alerts():
    frame = portfolios.loans(seed=3).with_columns(bureau=pl.when(ROW % 10 == 0).then(-9).otherwise("bureau"))
    assert ("special", "bureau") in raised(monitor(portfolios.training().scorecard, frame).alerts)


@pytest.mark.parametrize("bins", [5, 20])
def test_the_bin_count_is_honoured_and_no_value_moves_an_edge(command, bins):
    wild = fresh().with_columns(bureau=pl.when(ROW == 0).then(1e9).otherwise("bureau"))
    first, second = (command(frame, "--bins", bins, "--json").json for frame in (fresh(), wild))
    assert len(first["score_bins"]) == bins
    assert first["score_edges"] == second["score_edges"]
    assert [each["baseline"] for each in second["score_bins"]] == pytest.approx([1 / bins] * bins, abs=0.02)


@pytest.mark.parametrize("rows", [1, 10, 60])
def test_tiny_files_give_cautions_and_seldom_an_alert(rows):
    scorecard, frame = portfolios.training().scorecard, portfolios.loans(100 * rows, seed=4).drop("status")
    found = [monitor(scorecard, part) for part in frame.iter_slices(rows)]
    assert sum(bool(each.alerts) for each in found) <= 3
    assert sum(bool(each.cautions) for each in found) > 50
    assert all("by chance" in " ".join(each.notes) for each in found)


def test_weights_add_no_evidence():
    found = monitor(card(), fresh(12).with_columns(weight=1e6), weight="weight")
    assert (found.effective_rows, found.alerts) == (pytest.approx(12), [])


def test_the_baseline_is_the_population():
    frame = studies.loans().with_columns(weight=1.0)
    scorecard = studies.train(frame, frame, target={"population_bad_rate": 0.02}).scorecard
    rate = (frame["status"] == "bad").mean()
    frame = frame.with_columns(weight=pl.when(status="bad").then(0.02 / rate).otherwise(0.98 / (1 - rate)))
    weighted, raw = monitor(scorecard, frame, weight="weight"), monitor(scorecard, frame)
    assert (weighted.score_psi, weighted.alerts) == (pytest.approx(0), [])
    assert raw.score_psi > 0.01
    assert "needs --weight" in " ".join(raw.notes)


def test_thresholds_come_from_the_card():
    frame = fresh().with_columns(pl.col("debt") + 2).drop("status")
    strict = studies.train(monitor={"feature_psi": 0.03}).scorecard
    assert monitor(card(), frame).alerts == []
    assert raised(monitor(strict, frame).alerts) == {("feature_psi", "debt")}


def test_outcomes_are_measured_against_development():
    frame = fresh().with_columns(pl.col("status").shuffle(0))
    found = monitor(card(), frame)
    assert found.outcomes.auc.value == pytest.approx(
        roc_auc_score(frame["status"] == "good", card().score(frame)["score"])
    )
    assert raised(found.alerts) == {("auc", None)}
    worse = fresh().with_columns(status=pl.when(ROW % 8 == 0).then(pl.lit("bad")).otherwise("status"))
    assert ("calibration", None) in raised(monitor(card(), worse).alerts)


@pytest.mark.parametrize("status", [None, "good"])
def test_without_bad_loans_auc_is_undefined(command, status):
    frame = fresh().with_columns(status=pl.lit(status))
    assert command(frame, "--json").json["outcomes"]["auc"]["value"] is None
    assert "AUC is undefined" in command(frame).out


def test_only_matured_loans_count():
    scorecard = studies.train(date="opened", target=WINDOW).scorecard
    unasked = monitor(scorecard, fresh())
    assert unasked.outcomes is None
    assert "--as-of" in " ".join(unasked.notes)
    found = monitor(scorecard, fresh(), as_of=datetime.date(2023, 12, 31))
    matured = (fresh()["opened"] < datetime.date(2023, 7, 1)).sum()
    assert (found.outcomes.rows, sum(found.outcomes.left_out.values())) == (matured, 3000 - matured)
    assert [period.auc.value is not None for period in found.periods] == [True] * 6 + [False] * 6


def test_a_shift_in_the_newest_period_is_not_diluted(command):
    hit = (pl.col("opened").dt.month() == 12) & (ROW % 2 == 0)
    frame = (
        fresh(6000)
        .drop("status")
        .with_columns(bureau=pl.when(hit).then(500).otherwise("bureau"), race=pl.Series(["Black", "White"] * 3000))
    )
    found = command(frame, "--group", "race", "--reference", "White", "--json").json
    assert [(each["kind"], each["period"]) for each in found["alerts"]] == [
        ("score_psi", "2023-12"),
        ("disparity", "2023-12"),
    ]
    passes = card().score(frame)["score"].to_numpy() >= 540
    ratio = found["disparities"][0]["overall"]["groups"][1]["air"]
    assert ratio == pytest.approx(passes[::2].mean() / passes[1::2].mean())
    assert "flagged" in command(frame, "--group", "race", "--reference", "White").out


def test_groups_can_come_from_a_spec_and_need_no_cutoff():
    scorecard, frame = trained_on(sex=pl.Series(["F", "M"] * 500))
    found = monitor(scorecard, frame, spec=portfolios.spec(studies.FEATURES, protected={"sex": {"reference": "M"}}))
    assert np.mean([each.rate for each in found.disparities[0].overall.groups]) == pytest.approx(0.8, abs=0.02)


def test_an_alert_exits_with_1(command):
    calm, shifted = command(fresh()), command(fresh().with_columns(pl.col("bureau") - 60))
    assert (calm.code, shifted.code) == (0, 1)
    assert "No alerts." in calm.out
    assert "ALERT    bureau: the PSI is" in shifted.out


@pytest.mark.parametrize(
    ("dropped", "options", "message"),
    [
        (["debt"], [], "no column 'debt'"),
        ([], ["--bins", 1], "2 to 100"),
        ([], ["--group", "channel"], "one --reference"),
        ([], ["--group", "channel", "--reference", "wbe"], "no reference group"),
        ([], ["--cutoff", 500], "only to compare groups"),
    ],
)
def test_bad_input_exits_with_2(command, dropped, options, message):
    ran = command(fresh(50).drop(dropped), *options)
    assert ran.code == 2
    assert message in ran.err


def test_a_frame_with_no_rows_is_refused():
    with pytest.raises(InputError, match="no row to monitor"):
        monitor(card(), fresh().clear())


def test_the_development_weights_are_used_where_the_file_has_them():
    frame = portfolios.loans(3000).with_columns(w=pl.when(pl.col("bureau") > 700).then(20.0).otherwise(1.0))
    weighted = portfolios.fitted_on_all(frame, {"bureau": {"risk": "free"}}, weight="w")
    assert monitor(weighted, frame).score_psi == pytest.approx(0, abs=1e-6)
    assert monitor(weighted, frame.drop("w")).score_psi > 0.25


def test_outcomes_in_another_coding_are_not_counted_as_all_good():
    found = monitor(card(), fresh().with_columns(status=(pl.col("status") == "bad").cast(int)))
    assert found.outcomes is None
    assert any("never holds ['bad']" in note for note in found.notes)
