import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression

from aboveboard.reader.backend import Scored
from aboveboard.reader.calibration import Calibration, calibrate
from aboveboard.reader.pack import Question
from aboveboard.reader.passages import whole
from aboveboard.reader.training.sampling import deal_folds, epoch_order, lift_weights, prior_shift

YES_NO = Question(id="late", type="yes_no", text="Late?")
CHOICE = Question(id="kind", type="choice", text="Which?", options=dict.fromkeys("abcd", ""))


def scored(logits, windows=1):
    return Scored([[whole("text")] * windows] * (len(logits) // windows), [logits], [None] * (len(logits) // windows))


def fitted(question, logits, labels, prior, by_model=False, windows=1):
    found = scored(logits, windows)
    calibration = calibrate(question, logits, found, labels, np.broadcast_to(by_model, len(labels)), prior)
    return calibration, calibration.probabilities(question, logits, found)


def of_yes(log_odds):
    return np.column_stack([log_odds, np.zeros(len(log_odds))])


def test_the_temperature_is_recovered():
    rng = np.random.default_rng(0)
    logits = rng.normal(size=(8000, 4)) * 2
    labels = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    calibration, probabilities = fitted(CHOICE, 3 * logits, labels, np.zeros(4))
    assert calibration.temperature == pytest.approx(3, rel=0.05)
    assert np.abs(probabilities - softmax(logits, axis=1)).max() < 0.03


def test_an_untrained_models_leaning_is_fitted_as_logistic_regression_does():
    rng = np.random.default_rng(1)
    log_odds = rng.normal(size=5000)
    labels = (rng.random(5000) > expit(2 * log_odds - 2)).astype(int)
    referee = LogisticRegression(alpha=1e-6).fit(log_odds[:, None], labels).predict_proba(log_odds[:, None])
    assert np.abs(fitted(YES_NO, of_yes(log_odds), labels, None)[1] - referee).max() < 0.005


def test_lifting_reaches_a_tenth_and_calibration_puts_the_prior_back():
    rng = np.random.default_rng(2)
    labels = (rng.random(40_000) > 0.01).astype(int)
    signal = rng.normal(size=(40_000, 1)) + 2 * (labels[:, None] == 0)
    weights = lift_weights(labels[:, None])
    seen = epoch_order(weights, rng)
    assert (labels[seen] == 0).mean() == pytest.approx(0.1, abs=0.005)
    lifted = LogisticRegression().fit(signal[seen], labels[seen]).predict_log_proba(signal)
    assert np.exp(lifted[:, 0]).mean() > 0.04
    probabilities = fitted(YES_NO, lifted, labels, prior_shift(labels, weights, 2))[1]
    assert probabilities[:, 0].mean() == pytest.approx((labels == 0).mean(), rel=0.1)


def test_a_few_labels_that_are_all_answered_rightly_do_not_make_it_certain():
    labels = np.arange(20) % 2
    assert 0.9 < fitted(YES_NO, of_yes(8.0 - 16 * labels), labels, np.zeros(2))[1].max() < 0.97


@pytest.mark.parametrize(
    ("labels", "by_model", "expected"),
    [
        ([0, 1] * 10, False, True),
        ([0, 1] * 9, False, False),
        ([0, 1] * 50, True, False),
        ([0, 0] + [1] * 50, False, False),
    ],
)
def test_only_enough_labels_from_people_count_as_the_users_own(labels, by_model, expected):
    labels = np.array(labels)
    assert fitted(YES_NO, of_yes(1.0 - labels), labels, None, by_model)[0].on_own_labels is expected


def test_one_window_with_a_finding_is_not_diluted_by_the_rest():
    logits = of_yes(np.array([-5.0, -5, 4, -5]))
    probabilities = Calibration.neutral(YES_NO).probabilities(YES_NO, logits, scored(logits, 4))
    assert probabilities[0, 0] == pytest.approx(expit(4))


@pytest.mark.parametrize(("pooling", "truth"), [("strongest", np.max), ("mean", np.mean)])
def test_the_labels_choose_how_windows_are_pooled(pooling, truth):
    log_odds = np.random.default_rng(3).normal(size=(400, 4)) * 3
    labels = (truth(log_odds, axis=1) < np.median(truth(log_odds, axis=1))).astype(int)
    assert fitted(YES_NO, of_yes(log_odds.ravel()), labels, None, windows=4)[0].pooling == pooling


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 40)), min_size=1, max_size=200), st.integers(0, 9))
def test_folds_keep_groups_whole_and_share_out_each_option(rows, seed):
    labels, groups = np.array(rows).T
    folds = deal_folds(labels[:, None], groups, 5, seed)
    assert all(len(set(folds[groups == group])) == 1 for group in groups)
    apart = deal_folds(labels[:, None], np.arange(len(labels)), 5, seed)
    assert all(np.ptp(np.bincount(apart[labels == option], minlength=5)) <= 1 for option in set(labels))
