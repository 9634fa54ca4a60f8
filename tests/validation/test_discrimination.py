import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import roc_auc_score

from aboveboard.validation.discrimination import (
    Estimate,
    auc,
    auc_interval,
    deterioration_p,
    ks,
    paired_auc_difference,
)

LOANS = st.lists(st.tuples(st.integers(-3, 8), st.integers(-3, 8), st.floats(0.1, 9)), min_size=2, max_size=15)


def wins(scores, bad):
    """[good, bad]: 1 where the good loan scores higher, and a half where they tie."""
    return (np.sign(scores[~bad][:, None] - scores[bad]) + 1) / 2


def slow_error(pairs):
    return np.sqrt(sum(means.var(ddof=1) / len(means) for means in (pairs.mean(axis=0), pairs.mean(axis=1))))


@given(LOANS, LOANS)
def test_statistics_match_their_referees(goods, bads):
    first, second, weight = (np.array(column) for column in zip(*goods, *bads, strict=True))
    bad = np.arange(len(first)) >= len(goods)
    assert auc(first, bad, weight) == pytest.approx(roc_auc_score(~bad, first, sample_weight=weight))
    assert auc(first / 7, bad) == pytest.approx(wins(first, bad).mean())
    assert ks(first, bad) == pytest.approx(stats.ks_2samp(first[bad], first[~bad], method="asymp").statistic)
    assert auc_interval(first, bad).standard_error == pytest.approx(slow_error(wins(first, bad)), abs=1e-12)
    paired, differences = paired_auc_difference(first, second, bad), wins(first, bad) - wins(second, bad)
    assert (paired.value, paired.standard_error) == pytest.approx((differences.mean(), slow_error(differences)))


def test_weights_are_not_extra_observations():
    random = np.random.default_rng(0)
    bad = random.random(300) < 0.3
    scores = random.normal(size=300) - bad
    plain = auc_interval(scores, bad)
    for weight in (np.full(300, 1000.0), np.where(bad, 1.0, 50.0)):
        assert vars(auc_interval(scores, bad, weight)) == pytest.approx(vars(plain))
    assert auc_interval(scores, bad, random.lognormal(5, 1, 300)).standard_error > plain.standard_error


@pytest.mark.parametrize("weighted", [False, True])
def test_intervals_cover_at_their_stated_rate(weighted):
    random, covered = np.random.default_rng(1), []
    truth, weaker_truth = stats.norm.cdf(1 / np.sqrt(2)), stats.norm.cdf(1 / 2)
    for _ in range(1500):
        bad = random.random(1200) < 0.25
        scores = random.normal(size=1200) - bad
        weaker, weight = scores + random.normal(size=1200), np.ones(1200)
        if weighted:
            weight = np.where(scores > 0, 4.0, 1.0)
        kept = random.random(1200) < 1 / weight
        alone = auc_interval(scores[kept], bad[kept], weight[kept])
        paired = paired_auc_difference(scores[kept], weaker[kept], bad[kept], weight[kept])
        covered.append([alone.low <= truth <= alone.high, paired.low <= truth - weaker_truth <= paired.high])
    assert np.mean(covered, axis=0) == pytest.approx([0.95, 0.95], abs=0.02)


@pytest.mark.parametrize("outcomes", [[], [True, True], [False, False, False]])
def test_without_both_outcomes_nothing_is_defined(outcomes):
    bad = np.array(outcomes, bool)
    scores = np.arange(len(bad))
    assert auc(scores, bad) is ks(scores, bad) is None
    assert auc_interval(scores, bad) == paired_auc_difference(scores, scores, bad) == Estimate()


def test_one_bad_loan_gives_a_value_but_no_interval():
    assert auc_interval(np.arange(3), np.array([True, False, False])) == Estimate(1.0)


def test_deterioration_is_one_sided():
    assert deterioration_p(0.8, Estimate(0.76, standard_error=0.02)) == pytest.approx(stats.norm.sf(2))
    assert deterioration_p(0.8, Estimate(0.76)) is None
