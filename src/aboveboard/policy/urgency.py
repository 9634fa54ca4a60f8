"""Which news an officer should see first."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from aboveboard.policy.routing import judging
from aboveboard.policy.routing.judging import CLOSE, ESCALATE, Answers, Floats
from aboveboard.policy.routing.rules import Rule, Rules, levels_of

HARM_IF_UNREAD = 0.5
SAME_HARM = 0.2
"""Tellings whose harm differs by more are not one story, however alike their words."""


class Tier(IntEnum):
    """Every item of one tier goes before any of the next, whatever the exposures."""

    ESCALATED = 0
    IN_DOUBT = 1
    QUIET = 2
    """In review only because the reader may not close it."""
    CLOSED = 3


class Gravity(NamedTuple):
    tier: Tier
    harm: float


def gravities(rules: Rules, answers: Sequence[Answers]) -> list[Gravity]:
    """Harm runs from 0 to 1: the chance of each condition, times that of the likeliest finding, times the severity."""
    probabilities = judging.stacked(rules, answers)
    harm, finding = np.ones(len(answers)), []
    answered = {name: rule for name, rule in rules.questions.items() if rule.answered and rule.costly}
    for name, rule in answered.items():
        table = probabilities.of[name]
        if rule.role == "condition":
            harm *= judging.mass(rule, table, [*rule.costly, rule.unsure])
        elif rule.role == "finding":
            finding.append(judging.mass(rule, table, rule.costly))
            harm *= 1 if rule.mean_escalate_from is None else _severity(rule, table)
    harm = np.where(probabilities.unread, HARM_IF_UNREAD, harm * (np.max(finding, axis=0) if finding else 1))
    trusted = Rules(questions={name: rule.replace(calibrated=True) for name, rule in rules.questions.items()})
    routes, if_trusted = (judging.route(each, probabilities).routes for each in (rules, trusted))
    tiers = np.select(
        [routes == ESCALATE, routes == CLOSE, if_trusted == CLOSE],
        [Tier.ESCALATED, Tier.CLOSED, Tier.QUIET],
        Tier.IN_DOUBT,
    )
    return [Gravity(Tier(tier), one) for tier, one in zip(tiers.tolist(), harm.tolist(), strict=True)]


def urgency(harm: float, exposure: float, weight: float) -> float:
    """The square root keeps a faint doubt about a large loan from going before a likely default on a small one."""
    return float(harm * np.sqrt(exposure * weight))


def are_alike(first: Gravity, second: Gravity) -> bool:
    return first.tier == second.tier and abs(first.harm - second.harm) <= SAME_HARM


def _severity(rule: Rule, probabilities: Floats) -> Floats:
    levels = levels_of(rule.keys, rule.unsure).values()
    return (judging.expected_level(rule, probabilities) - min(levels)) / (max(levels) - min(levels))
