import datetime

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import brier_score_loss
from statsmodels.stats.proportion import proportion_confint

from aboveboard.validation.calibration import calibration_tests
from aboveboard.validation.stability import band_edges, band_weights, periods_of, psi


def calibrated(random, rows):
    scores = random.normal(600, 50, rows).astype(np.int64)
    pd = 1 / (1 + np.exp((scores - 520) / 58))
    return scores, pd, random.random(rows) < pd


def test_each_test_matches_its_referee():
    scores, pd, bad = calibrated(np.random.default_rng(0), 3000)
    found = calibration_tests(scores, pd, bad, np.ones(3000))
    assert found.brier == pytest.approx(brier_score_loss(bad, pd))
    assert sum(band.rows for band in found.bands) == 3000
    cells = []
    for band in [found.overall, *found.bands]:
        inside = (scores >= band.lowest) & (scores <= band.highest)
        loans, bads, expected = inside.sum(), bad[inside].sum(), pd[inside].mean()
        assert (band.rows, band.bad_rows, band.effective_rows) == pytest.approx((loans, bads, loans))
        assert band.jeffreys_p == pytest.approx(stats.beta.cdf(expected, bads + 0.5, loans - bads + 0.5))
        assert band.binomial_p == pytest.approx(stats.binomtest(bads, loans, expected, "greater").pvalue)
        assert (band.low, band.high) == pytest.approx(proportion_confint(bads, loans, method="jeffreys"))
        cells.append([[bads, loans - bads], [loans * expected, loans * (1 - expected)]])
    observed, expected = np.array(cells[1:]).transpose(1, 0, 2).reshape(2, -1)
    referee = stats.chisquare(observed, expected, ddof=9)
    assert vars(found.hosmer_lemeshow) == pytest.approx(
        {"statistic": referee.statistic, "degrees_of_freedom": 10, "p": referee.pvalue}
    )


def test_large_weights_add_no_evidence():
    scores, pd, bad = calibrated(np.random.default_rng(1), 500)
    plain, heavy = (calibration_tests(scores, pd, bad, np.full(500, weight)) for weight in (1.0, 1024.0))
    assert vars(heavy.overall) == pytest.approx(vars(plain.overall))
    assert heavy.hosmer_lemeshow.p == pytest.approx(plain.hosmer_lemeshow.p)


@pytest.mark.parametrize(("of_good", "of_bad"), [(1, 1), (5, 1), (1, 3)])
def test_a_sound_pd_is_seldom_rejected_however_loans_were_sampled(of_good, of_bad):
    random, rejected = np.random.default_rng(2), []
    for _ in range(400):
        scores, pd, bad = calibrated(random, 5000)
        weight = np.where(bad, of_bad, of_good).astype(float)
        kept = random.random(5000) < 1 / weight
        found = calibration_tests(scores[kept], pd[kept], bad[kept], weight[kept])
        assert all(band.effective_rows <= band.rows for band in found.bands)
        missed = [not band.low <= band.pd <= band.high for band in found.bands]
        rejected.append([np.mean(missed), found.overall.jeffreys_p < 0.05, found.hosmer_lemeshow.p < 0.05])
    assert np.mean(rejected, axis=0).max() < 0.08
    assert of_good > 1 or np.mean(rejected, axis=0).min() > 0.02


def test_psi_is_the_symmetric_divergence_and_stays_finite():
    assert psi([5, 3, 2], [20, 30, 50]) == pytest.approx(
        stats.entropy([5, 3, 2], [2, 3, 5]) + stats.entropy([2, 3, 5], [5, 3, 2])
    )
    assert psi([7, 0], [3, 0]) == 0
    assert psi([7, 0], [0, 3]) == pytest.approx(2 * 0.9999 * np.log(1e4))


@given(st.dictionaries(st.integers(0, 60), st.integers(1, 1000), min_size=1), st.integers(2, 30))
def test_there_are_as_many_bands_as_asked_for_and_none_is_empty(loans, bands):
    scores, weight = list(loans), list(loans.values())
    weights = band_weights(band_edges(scores, weight, bands), scores, weight)
    assert len(weights) == min(bands, len(loans))
    assert weights.all()


def test_bands_of_distinct_scores_are_quantiles():
    assert band_edges(np.arange(100), np.ones(100), 4).tolist() == [25, 50, 75]


@pytest.mark.parametrize(("days", "first", "count"), [(80, "2020-01", 3), (1000, "2020-Q1", 11), (3000, "2020", 9)])
def test_periods_lengthen_with_the_span(days, first, count):
    dates = pl.Series([None, *(datetime.date(2020, 1, 1) + datetime.timedelta(day) for day in range(days))])
    periods = periods_of(dates)
    assert (next(iter(periods)), len(periods)) == (first, count)
    assert np.concatenate(list(periods.values())).tolist() == list(range(1, days + 1))
