import numpy as np
import pytest
from fairlearn import metrics
from group_samples import coverage, groups_of
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats import proportion
from statsmodels.stats.meta_analysis import effectsize_smd

from aboveboard.fairness.amounts import compare_amounts
from aboveboard.fairness.disparity import compare_groups
from aboveboard.fairness.repayment import calibration_by_group, error_rates


def compared(hits, size, reference_hits, reference_size):
    favorable = np.concatenate([np.arange(size) < hits, np.arange(reference_size) < reference_hits])
    return compare_groups(groups_of([1] * size + [0] * reference_size), favorable)["B"]


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.tuples(*[st.integers(1, 400)] * 4))
def test_every_statistic_agrees_with_statsmodels_and_scipy(cells):
    hits, misses, base_hits, base_misses = cells
    counts = hits, hits + misses, base_hits, base_hits + base_misses
    found, table = compared(*counts), [cells[:2], cells[2:]]
    ratios = proportion.confint_proportions_2indep(*counts, compare="ratio", method="score", correction=False)
    chi_square = stats.chi2_contingency(table, correction=False)
    assert found.air == pytest.approx(hits / counts[1] / (base_hits / counts[3]))
    assert found.air_interval == pytest.approx(ratios, rel=1e-5)
    assert found.rate_interval == pytest.approx(proportion.proportion_confint(*counts[:2], method="wilson"))
    assert found.gap_interval == pytest.approx(proportion.confint_proportions_2indep(*counts, method="newcomb"))
    assert (found.z, found.p_z) == pytest.approx(proportion.proportions_ztest(counts[::2], counts[1::2]), abs=1e-9)
    assert (found.chi_square, found.p_z) == pytest.approx((chi_square.statistic, chi_square.pvalue), abs=1e-9)
    assert found.p_fisher == pytest.approx(stats.fisher_exact(table).pvalue)
    assert found.p == (found.p_fisher if chi_square.expected_freq.min() < 5 - 1e-9 else found.p_z)


@settings(max_examples=200, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(-1, 2), st.booleans(), st.sampled_from([0, 1e-3, 1, 1e3])), min_size=1))
def test_any_rows_give_intervals_around_their_estimates(rows):
    codes, favorable, weight = map(np.array, zip(*rows, strict=True))
    for each in compare_groups(groups_of(codes), favorable, weight.astype(float)).groups:
        assert each.effective_n <= each.n
        if each.air_interval:
            assert each.air_interval[0] <= each.air <= each.air_interval[1]
            assert 0 <= each.p <= 1


@pytest.mark.parametrize(
    ("counts", "verdict"),
    [
        ((0, 3, 120, 200), "too few to tell"),
        ((29, 29, 120, 200), "too few to tell"),
        ((120, 200, 10, 10), "too few to tell"),
        ((0, 100, 100, 100), "flagged"),
        ((800, 1000, 1000, 1000), "smaller gap"),
        ((16, 30, 120, 200), "inconclusive"),
        ((50, 100, 0, 100), "inconclusive"),
        ((600, 1000, 600, 1000), "no gap found"),
        ((100, 100, 100, 100), "no gap found"),
        ((900, 1000, 600, 1000), "above the reference"),
    ],
)
def test_verdicts(counts, verdict):
    assert compared(*counts).verdict == verdict


def test_weights_move_the_rate_and_add_no_observations():
    random = np.random.default_rng(0)
    attribute, favorable, weight = groups_of(np.arange(400) % 2), random.random(400) < 0.7, random.lognormal(size=400)
    plain, even, uneven, scaled = (
        compare_groups(attribute, favorable, each)["B"] for each in (None, np.full(400, 1e3), weight, weight * 1e6)
    )
    assert (even.n, even.p, *even.air_interval) == pytest.approx((200, plain.p, *plain.air_interval))
    assert scaled.air_interval == pytest.approx(uneven.air_interval)
    assert uneven.rate == pytest.approx(np.average(favorable[1::2], weights=weight[1::2]))
    assert uneven.effective_n < 150


@pytest.mark.parametrize(("size", "approved_kept"), [(40, 1), (400, 1), (800, 0.2)])
def test_intervals_cover_at_their_stated_rate(size, approved_kept):
    random, found = np.random.default_rng(size), []
    codes = np.repeat([1, 0], [size, 3 * size])
    for _ in range(600):
        favorable = random.random(len(codes)) < np.where(codes, 0.6, 0.8)
        kept = ~favorable | (random.random(len(codes)) < approved_kept)
        weight = np.where(favorable, 1 / approved_kept, 1.0)
        found.append(compare_groups(groups_of(codes[kept]), favorable[kept], weight[kept])["B"])
    for field, truth in {"air_interval": 0.75, "gap_interval": -0.2, "rate_interval": 0.6}.items():
        assert coverage([getattr(each, field) for each in found], truth) == pytest.approx(0.95, abs=0.025)


def test_parity_opportunity_and_odds_agree_with_fairlearn():
    random = np.random.default_rng(1)
    codes, weight, good = random.integers(0, 3, 3000), random.uniform(0.5, 2, 3000), random.random(3000) < 0.7
    favorable = random.random(3000) < np.where(good, 0.8 - 0.05 * codes, 0.4 - 0.12 * codes)
    parity, errors = (
        compare_groups(groups_of(codes), favorable, weight),
        error_rates(groups_of(codes), favorable, ~good, weight),
    )
    for name, ours in {
        "demographic_parity_difference": parity,
        "demographic_parity_ratio": parity,
        "equal_opportunity_difference": errors,
        "equalized_odds_difference": errors,
    }.items():
        theirs = getattr(metrics, name)(good, favorable, sensitive_features=codes, sample_weight=weight)
        assert getattr(ours, name) == pytest.approx(theirs)


def test_amounts_agree_with_welch_and_cohen():
    random = np.random.default_rng(2)
    own, base = random.normal(1e9, 3, 25), random.normal(1e9 + 1, 1, 90)
    found = compare_amounts(groups_of([1] * 26 + [0] * 90), np.concatenate([[np.nan], own, base]))["B"]
    welch = stats.ttest_ind(own, base, equal_var=False)
    hedges, _ = effectsize_smd(own.mean(), own.std(ddof=1), 25, base.mean(), base.std(ddof=1), 90)
    assert (found.n, found.p, *found.gap_interval) == pytest.approx(
        (25, welch.pvalue, *welch.confidence_interval()), rel=1e-4
    )
    assert found.smd * (1 - 3 / (4 * 115 - 9)) == pytest.approx(hedges, rel=1e-4)


def test_calibration_finds_the_group_whose_risk_is_overstated():
    codes, pd = np.repeat([0, 1, 2], [1000, 1000, 3]), np.full(2003, 0.2)
    bad = np.concatenate([np.arange(1000) < 210, np.arange(1003) < 120])
    found = calibration_by_group(groups_of(codes), pd, bad)
    assert [each.verdict for each in found.values()] == ["no gap found", "risk overstated", "too few to tell"]
    assert found["A"].p == pytest.approx(proportion.proportions_ztest(210, 1000, 0.2, prop_var=0.2)[1])
