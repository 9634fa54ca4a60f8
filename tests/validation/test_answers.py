import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics
from sklearn.calibration import calibration_curve
from statsmodels.stats.inter_rater import cohens_kappa as their_kappa
from statsmodels.stats.inter_rater import to_table
from statsmodels.stats.proportion import proportion_confint

from aboveboard.validation.answers.accuracy import BINS, Marked
from aboveboard.validation.answers.agreement import cohens_kappa, krippendorffs_alpha, raw_agreement
from aboveboard.validation.answers.resampling import Resampler, estimate
from aboveboard.validation.discrimination import Estimate


def honest(items, options, seed):
    """Labels that are drawn from the probabilities, which are therefore calibrated."""
    random = np.random.default_rng(seed)
    probabilities = random.dirichlet(np.full(options, 0.4), items)
    return probabilities, (random.random((items, 1)) > probabilities.cumsum(axis=1)[:, :-1]).sum(axis=1)


def singly(items):
    return Resampler.of(np.arange(items))


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(1, 60), st.integers(2, 7), st.integers(0, 1), st.integers(0, 99))
def test_every_measure_is_scikit_learns(items, options, costly, seed):
    probabilities, labels = honest(items, options, seed)
    costly, answers, every = [0, 2][: costly * (1 + (options > 2))], probabilities.argmax(axis=1), range(options)
    found = Marked(probabilities, labels, costly, singly(items)).measures()
    if costly:
        truth, said = np.isin(labels, costly), np.isin(answers, costly)
        wanted = metrics.precision_recall_fscore_support(truth, said, average="binary", zero_division=np.nan)
    else:
        wanted = metrics.precision_recall_fscore_support(labels, answers, average="macro", zero_division=0)
    for ours, theirs in zip((found.precision, found.recall, found.f1), wanted[:3], strict=True):
        assert ours.value == (None if np.isnan(theirs) else pytest.approx(theirs))
    assert found.accuracy.value == pytest.approx(metrics.accuracy_score(labels, answers))
    assert found.brier.value == pytest.approx(metrics.brier_score_loss(labels, probabilities, labels=every))
    assert found.log_loss.value == pytest.approx(metrics.log_loss(labels, probabilities, labels=every))
    assert all(each.low <= each.value + 1e-12 <= each.high + 2e-12 for each in vars(found).values() if each.low)


@pytest.mark.parametrize("options", [2, 5])
def test_the_calibration_plot_and_error_are_scikit_learns_curve(options):
    probabilities, labels = honest(900, options, 1)
    marked = Marked(probabilities, labels, [1], singly(900))
    tested = np.ones(900, int) if options == 2 else probabilities.argmax(axis=1)
    observed, predicted = calibration_curve(
        labels == tested, probabilities[np.arange(900), tested], n_bins=BINS, strategy="uniform"
    )
    bins = marked.bins()
    assert [each.predicted for each in bins] == pytest.approx(predicted)
    assert [each.observed.value for each in bins] == pytest.approx(observed)
    error = np.average(np.abs(observed - predicted), weights=[each.items for each in bins])
    assert marked.measures().calibration_error.value == pytest.approx(error)


def test_the_calibration_error_of_honest_probabilities_can_be_zero_and_of_bold_ones_cannot():
    resampler = singly(400)
    lows = [Marked(*honest(400, 4, seed), [], resampler).measures().calibration_error.low for seed in range(40)]
    assert lows.count(0) >= 35
    probabilities, labels = honest(400, 4, 0)
    bold = probabilities**6 / (probabilities**6).sum(axis=1, keepdims=True)
    assert Marked(bold, labels, [], resampler).measures().calibration_error.low > 0.1


@pytest.mark.parametrize("groups", [150, 6000])
def test_errors_are_statsmodels_clustered_ones(groups):
    random = np.random.default_rng(2)
    group = np.repeat(np.arange(groups), 4)
    values = random.normal(size=groups)[group] + random.normal(size=len(group)) / 2
    theirs = sm.OLS(values, np.ones(len(group))).fit(cov_type="cluster", cov_kwds={"groups": group})
    ours = estimate(Resampler.of(group).mean(values))
    assert ours.standard_error == pytest.approx(theirs.bse[0], rel=0.1)
    assert [ours.low, ours.high] == pytest.approx(theirs.conf_int()[0], abs=theirs.bse[0] / 2)


def test_no_error_in_a_small_sample_is_not_certainty():
    labels = np.arange(20) % 2
    found = Marked(np.eye(2)[labels], labels, [0], singly(20)).measures()
    assert (found.accuracy.value, found.accuracy.high) == (1, 1)
    assert found.accuracy.low == pytest.approx(proportion_confint(20, 20, method="jeffreys")[0])
    assert found.recall.low == pytest.approx(proportion_confint(10, 10, method="jeffreys")[0])
    assert found.recall.low < found.f1.low < 1


def test_a_difference_is_paired():
    probabilities, labels = honest(600, 2, 3)
    worse, resampler = probabilities.copy(), singly(600)
    spoilt = np.flatnonzero(probabilities.argmax(axis=1) == labels)[:12]
    worse[spoilt] = worse[spoilt, ::-1]
    first, second = (Marked(each, labels, [0], resampler) for each in (probabilities, worse))
    gain = first.less(second).accuracy
    assert gain.value == pytest.approx(12 / 600)
    assert gain.low > 0
    assert second.measures().accuracy.high > first.measures().accuracy.low


# Four observers and twelve units, from Krippendorff's "Computing Krippendorff's alpha-reliability".
PUBLISHED = np.array(
    [[int(mark) - 1 for mark in row] for row in ("123321412000", "123322412503", "033323422510", "123324412510")]
).T


def alpha_by_definition(labels, ordinal):
    units = [row[row >= 0] for row in labels if (row >= 0).sum() > 1]
    values = np.concatenate(units)

    def distance(a, b):
        between = ((values >= min(a, b)) & (values <= max(a, b))).sum()
        return (between - ((values == a).sum() + (values == b).sum()) / 2) ** 2 if ordinal else a != b

    observed = sum(distance(a, b) / (len(unit) - 1) for unit in units for a in unit for b in unit)
    return 1 - (len(values) - 1) * observed / sum(distance(a, b) for a in values for b in values)


@pytest.mark.parametrize(("ordinal", "published"), [(False, 0.743), (True, 0.815)])
def test_alpha_is_the_published_one_and_the_definitions(ordinal, published):
    assert krippendorffs_alpha(PUBLISHED, singly(12), ordinal=ordinal).value == pytest.approx(published, abs=5e-4)
    labels = np.random.default_rng(4).integers(-1, 5, (25, 3))
    found = krippendorffs_alpha(labels, singly(25), ordinal=ordinal)
    assert found.value == pytest.approx(alpha_by_definition(labels, ordinal))
    assert found.low < 0 < found.high


def test_kappa_and_its_interval_are_statsmodels():
    random = np.random.default_rng(5)
    labels = np.repeat(random.integers(3, size=(500, 1)), 2, axis=1)
    labels = np.where(random.random(labels.shape) < 0.25, random.integers(-1, 3, labels.shape), labels)
    both = labels[(labels >= 0).all(axis=1)]
    ours, theirs = cohens_kappa(labels, singly(500)), their_kappa(to_table(both)[0])
    assert ours.value == pytest.approx(theirs.kappa)
    assert [ours.low, ours.high] == pytest.approx([theirs.kappa_low, theirs.kappa_upp], abs=0.01)
    assert raw_agreement(labels, singly(500)).value == pytest.approx((both[:, 0] == both[:, 1]).mean())


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("labels", [[[0, -1], [-1, 1]], [[1, 1], [1, 1]]], ids=["nothing shared", "one option"])
def test_agreement_beyond_chance_can_be_undefined(labels):
    labels, resampler = np.array(labels), singly(2)
    assert cohens_kappa(labels, resampler) == Estimate()
    assert all(krippendorffs_alpha(labels, resampler, ordinal=each) == Estimate() for each in (False, True))
