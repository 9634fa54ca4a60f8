"""From the logits of an item's windows to its probabilities, and fitting that step to held-out labels."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from aboveboard.reader.backend import Scored
from aboveboard.reader.items import Floats, Indices
from aboveboard.reader.pack import Question
from aboveboard.records import Record

FEWEST_LABELS = 20
FEWEST_OF_A_KIND = 3
LOWEST_LOG_PROBABILITY = -60.0
TEMPERATURES = (0.02, 100.0)
SHIFT_VARIANCE = 9.0

Pooling = Literal["strongest", "mean"]


class Calibration(Record):
    """Probabilities are softmax(pooled log-probabilities / temperature + shift)."""

    pooling: Pooling
    temperature: Annotated[float, Field(gt=0)] = 1.0
    shift: dict[str, float] = Field(default_factory=dict)
    labels: int = 0
    on_own_labels: bool = False  # enough of them, and none from a model

    @classmethod
    def neutral(cls, question: Question) -> Calibration:
        return cls(pooling="strongest" if question.costly else "mean")

    def probabilities(self, question: Question, logits: Floats, scored: Scored) -> Floats:
        """[item, option]; NaN for an item with a fault."""
        shift = np.array([self.shift.get(key, 0.0) for key in question.options])
        return np.exp(log_softmax(_pooled(question, logits, scored, self.pooling) / self.temperature + shift))


def log_softmax(logits: Floats) -> Floats:
    centred = np.maximum(logits - logits.max(axis=1, keepdims=True), LOWEST_LOG_PROBABILITY)
    return np.asarray(centred - np.log(np.exp(centred).sum(axis=1, keepdims=True)))


def best_windows(values: Floats, starts: Indices) -> Indices:
    """For each item that has windows, the first one with its highest value."""
    sizes = np.diff(starts)
    order = np.lexsort((-values, np.repeat(np.arange(len(sizes)), sizes)))
    return order[starts[:-1][sizes > 0]]


def calibrate(
    question: Question, logits: Floats, scored: Scored, labels: Indices, by_model: np.ndarray, prior: Floats | None
) -> Calibration:
    """Fit the temperature, and choose the pooling, by log loss. People's labels alone are used if there are enough.

    `prior` is the shift that undoes the lifting of rare options. Without one, as for a model that was not trained on
    the question and has its own leanings, the shift is fitted too.
    """
    known = (labels >= 0) & (np.diff(scored.starts) > 0)
    on_own_labels = _are_enough(question, labels[known & ~by_model])
    used = known & ~by_model if on_own_labels else known
    if not used.any():
        return Calibration.neutral(question)
    poolings: list[Pooling] = ["strongest", "mean"] if question.costly else ["mean"]
    fits = {each: _fit(_pooled(question, logits, scored, each)[used], labels[used], prior) for each in poolings}
    # A tie, as when no labelled item was long, keeps the rule that cannot dilute a finding.
    pooling = min(poolings, key=lambda each: round(fits[each][0], 6))
    _, temperature, shift = fits[pooling]
    return Calibration(
        pooling=pooling,
        temperature=round(temperature, 6),
        shift={key: round(float(value), 6) for key, value in zip(question.options, shift, strict=True) if value},
        labels=int(used.sum()),
        on_own_labels=on_own_labels,
    )


def _are_enough(question: Question, labels: Indices) -> bool:
    if len(labels) < FEWEST_LABELS:
        return False
    of_one_kind = np.isin(labels, question.costly_positions or [np.bincount(labels).argmax()]).sum()
    return bool(FEWEST_OF_A_KIND <= of_one_kind <= len(labels) - FEWEST_OF_A_KIND)


def _pooled(question: Question, logits: Floats, scored: Scored, pooling: Pooling) -> Floats:
    starts, logs = scored.starts, log_softmax(logits)
    has_windows = np.diff(starts) > 0
    pooled = np.full((len(has_windows), logs.shape[1]), np.nan)
    if len(logs) == has_windows.sum():
        pooled[has_windows] = logs
    elif pooling == "strongest" and (costly := question.costly_positions):
        odds = np.logaddexp.reduce(logs[:, costly], axis=1) - np.logaddexp.reduce(np.delete(logs, costly, 1), axis=1)
        pooled[has_windows] = logs[best_windows(odds, starts)]
    else:
        lengths = np.array([[len(passage.body) + 1] for own in scored.passages for passage in own])
        firsts = starts[:-1][has_windows]
        pooled[has_windows] = np.add.reduceat(logs * lengths, firsts) / np.add.reduceat(lengths, firsts)
    return pooled


def _fit(logs: Floats, labels: Indices, prior: Floats | None) -> tuple[float, float, Floats]:
    """The loss, temperature and shift."""
    from scipy.optimize import minimize

    count, options = logs.shape
    # As in Platt (1999), softened targets keep a few labels that are all answered rightly from claiming certainty.
    doubt = 1 / (count + 2)
    targets = np.full(logs.shape, doubt / (options - 1))
    targets[np.arange(count), labels] = 1 - doubt

    def loss(point: Floats) -> tuple[float, Floats]:
        sharpness, free = point[0], point[1:]
        fitted = log_softmax(sharpness * logs + (free if prior is None else prior))
        error = np.exp(fitted) - targets
        of_shift = error.sum(axis=0) + free / SHIFT_VARIANCE if prior is None else []
        value = -(targets * fitted).sum() + free @ free / SHIFT_VARIANCE / 2
        return float(value), np.array([(error * logs).sum(), *of_shift])

    free = options if prior is None else 0
    bounds = [(1 / TEMPERATURES[1], 1 / TEMPERATURES[0]), *[(None, None)] * free]
    best = minimize(loss, np.array([1.0, *[0.0] * free]), jac=True, method="L-BFGS-B", bounds=bounds)
    return float(best.fun), float(1 / best.x[0]), best.x[1:] if prior is None else prior
