"""Each answer's band, and from the bands each item's route."""

from collections.abc import Mapping, Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aboveboard.policy.routing.rules import Rule, Rules, levels_of

CLOSE, REVIEW, ESCALATE = ROUTES = ("close", "review", "escalate")
DECIMALS = 9
"""Sums are rounded, so that a route does not depend on the order in which a processor adds."""

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Answers = Mapping[str, Mapping[str, float]]


class Band(IntEnum):
    """Where one answer stands. The first that is true applies."""

    UNANSWERED = 0
    UNSURE = 1
    HIGH = 2
    BETWEEN = 3
    NARROW = 4
    UNCALIBRATED = 5
    LOW = 6


_WORDS = [
    "not trained",
    "cannot tell",
    "high",
    "in the review band",
    "narrow margin",
    "not calibrated",
    "does not hold",
]
_IN_DOUBT = Band.BETWEEN, Band.NARROW, Band.UNCALIBRATED, Band.UNANSWERED


class Probabilities:
    """For each question, a row for each item and a column for each of the rule's keys. NaN marks an unread item."""

    def __init__(self, of: Mapping[str, Floats]) -> None:
        self.of = of
        self.unread: Flags = np.logical_or.reduce([~np.isfinite(table).all(axis=1) for table in of.values()])

    def take(self, items: Sequence[int]) -> Probabilities:
        return Probabilities({name: table[items] for name, table in self.of.items()})


class Routes(NamedTuple):
    routes: NDArray[np.str_]
    causes: NDArray[np.object_]


def stacked(rules: Rules, answers: Sequence[Answers]) -> Probabilities:
    """An item that lacks an answer is unread."""
    of = {}
    for name, rule in rules.questions.items():
        rows = [one[name][key] if name in one else np.nan for one in answers for key in rule.keys]
        of[name] = np.array(rows, np.float64).reshape(len(answers), len(rule.keys))
    return Probabilities(of)


def mass(rule: Rule, probabilities: Floats, keys: Sequence[str | None]) -> Floats:
    return np.asarray(probabilities[:, [key in keys for key in rule.keys]].sum(axis=1).round(DECIMALS))


def bands(rule: Rule, probabilities: Floats) -> NDArray[np.int64]:
    high, between, narrow, unsure = np.zeros((4, len(probabilities)), bool)
    if rule.close_below is not None and rule.escalate_from is not None:
        high |= mass(rule, probabilities, rule.costly) >= rule.escalate_from
        between |= mass(rule, probabilities, [*rule.costly, rule.unsure]) >= rule.close_below
    if rule.mean_close_below is not None and rule.mean_escalate_from is not None:
        mean = expected_level(rule, probabilities)
        high |= mean >= rule.mean_escalate_from
        between |= mean >= rule.mean_close_below
    if rule.margin is not None:
        second, best = np.partition(probabilities, -2, axis=1)[:, -2:].T
        narrow |= (best - second).round(DECIMALS) < rule.margin
    if rule.unsure is not None:
        unsure |= probabilities[:, rule.keys.index(rule.unsure)] >= probabilities.max(axis=1)
    last = Band.LOW if rule.calibrated else Band.UNCALIBRATED
    return np.select([np.full_like(high, not rule.answered), unsure, high, between, narrow], list(Band)[:5], last)


def route(rules: Rules, probabilities: Probabilities) -> Routes:
    """The first line of `ladder` that is true of an item gives its route and its cause."""
    findings, conditions = (_Panel(rules.having(role), probabilities) for role in ("finding", "condition"))
    raised, anything = findings.any(Band.HIGH), np.ones_like(probabilities.unread)
    ladder = [
        (probabilities.unread, REVIEW, "could not be read"),
        (raised & conditions.all(Band.HIGH), ESCALATE, findings.first(Band.HIGH)),
        (findings.any(Band.UNSURE), REVIEW, findings.first(Band.UNSURE)),
        (conditions.any(Band.UNSURE), REVIEW, conditions.first(Band.UNSURE)),
        (conditions.any(Band.LOW), CLOSE, conditions.first(Band.LOW)),
        (anything & (not findings.names), REVIEW, "no question is a finding"),
        (findings.all(Band.LOW), CLOSE, "nothing found"),
        (raised, REVIEW, conditions.first(*_IN_DOUBT)),
        (anything, REVIEW, findings.first(*_IN_DOUBT)),
    ]
    line = np.argmax([holds for holds, _, _ in ladder], axis=0)
    causes = np.choose(line, [np.asarray(cause, object) for _, _, cause in ladder])
    return Routes(np.array([route for _, route, _ in ladder])[line], causes)


def is_hit(rules: Rules, labels: Mapping[str, str]) -> bool:
    """By a person's labels: a finding is costly, and no condition is known to fail."""
    found = any(labels.get(name) in rule.costly for name, rule in rules.having("finding").items())
    return found and not fails_a_condition(rules, labels)


def fails_a_condition(rules: Rules, labels: Mapping[str, str]) -> bool:
    conditions = rules.having("condition").items()
    return any(labels.get(name) not in (*rule.costly, rule.unsure, None) for name, rule in conditions)


class _Panel:
    """The bands of the questions that have one role: a row for each question, and a column for each item."""

    def __init__(self, rules: dict[str, Rule], probabilities: Probabilities) -> None:
        self.names = list(rules)
        rows = [bands(rule, probabilities.of[name]) for name, rule in rules.items()]
        self._bands = np.array(rows, np.int64).reshape(len(rules), len(probabilities.unread))

    def any(self, band: Band) -> Flags:
        return np.asarray((self._bands == band).any(axis=0))

    def all(self, band: Band) -> Flags:
        return np.asarray((self._bands == band).all(axis=0))

    def first(self, *wanted: Band) -> NDArray[np.object_] | str:
        """For each item, the first question in the first of these bands that it has, in words."""
        if not self.names:
            return ""
        words = np.array([f"{name}: {_WORDS[band]}" for band in wanted for name in self.names], object)
        return np.asarray(words[np.concatenate([self._bands == band for band in wanted]).argmax(axis=0)])


def expected_level(rule: Rule, probabilities: Floats) -> Floats:
    """'Cannot tell' has no level, so the other answers share its weight."""
    levels = levels_of(rule.keys, rule.unsure)
    weights = probabilities[:, [key in levels for key in rule.keys]]
    total = np.maximum(weights.sum(axis=1), np.finfo(float).tiny)
    return np.asarray(((weights * list(levels.values())).sum(axis=1) / total).round(DECIMALS))
