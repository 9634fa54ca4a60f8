"""What the ledger says of decisions and the people who sign them. No application is decrypted for it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from aboveboard.fairness.disparity import Comparison, compare_groups
from aboveboard.fairness.groups import Attribute
from aboveboard.ledger import OUTCOMES, Case, Ledger
from aboveboard.ledger.lifecycle import OFFERS
from aboveboard.scorecard.card import Thresholds
from aboveboard.validation.monitoring.alerts import Signal, tested
from aboveboard.validation.monitoring.results import Alert
from aboveboard.workflows.past import Grouping, Scope
from aboveboard.workflows.release import load_release

BOOKED = ("booked", "repaid", "defaulted")
FAVOR = {"decline": 0, "incomplete": 1, "counteroffer": 2, "approve": 3}
QUESTIONS = {
    "all decisions": OUTCOMES,
    "declines by the policy": ("decline",),
    "offers by the policy": OFFERS,
    "referrals": ("refer",),
}
"""Among which of the policy's outcomes groups are compared, on the share that ended in an offer."""


@dataclass(frozen=True)
class Performance:
    """`booked` counts the repaid and the defaulted too. `bad_rate` is of the booked, so far."""

    booked: int
    repaid: int
    defaulted: int
    bad_rate: float | None


@dataclass(frozen=True)
class Overrides:
    """Of `decisions` that a person could have changed, how many they did: `up` for the applicant, or `down`."""

    decisions: int
    overrides: int
    rate: float | None
    up: int
    down: int
    later: Performance
    """Of the loans that these overrides led to."""


@dataclass(frozen=True)
class Reviewer:
    overrides: Overrides
    referrals: int
    referrals_offered: int
    referrals_later: Performance


@dataclass(frozen=True)
class GroupOverrides:
    """`offers` has a comparison for each of `QUESTIONS`. `overrides` is empty for an estimated attribute."""

    attribute: str
    overrides: dict[str, Overrides]
    offers: dict[str, Comparison]


@dataclass(frozen=True)
class LedgerMonitoring:
    """`proposed` are the policy's outcomes, and `outcomes` those that stand, drafts among them."""

    applications: int
    waiting: int
    proposed: dict[str, int]
    outcomes: dict[str, int]
    months: dict[str, dict[str, int]]
    overrides: Overrides
    not_overridden: Performance
    by_reviewer: dict[str, Reviewer]
    by_reason: dict[str, Overrides]
    by_group: list[GroupOverrides]
    alerts: list[Alert]
    cautions: list[Alert]


def monitor_ledger(
    ledger: Ledger, scope: Scope | None = None, grouping: Grouping | None = None, key: str | None = None
) -> LedgerMonitoring:
    """Each application counts once, by its newest revision. `key` matters only for the ledger's attributes."""
    cases = (scope or Scope()).newest_revisions(ledger)
    settled = _open_to_override(cases)
    attributes = (grouping or Grouping()).attributes(ledger, key, cases, "monitor")
    limits = load_release(ledger, cases[-1].release).scorecard.card.thresholds if attributes else Thresholds()
    by_group = [_of_groups(attribute, cases, limits) for attribute in attributes]
    signals = [signal for found in by_group for signal in _signals(found, limits)]
    months, reasons = defaultdict(list), defaultdict(list)
    for case in cases:
        months[case.decided[:7]].append(case.outcome)
    for case in filter(lambda case: case.override, settled):
        reasons[str(case.override)].append(case)
    return LedgerMonitoring(
        applications=len(cases),
        waiting=sum(not case.final and case.stage == "open" and not case.erased for case in cases),
        proposed=_mix(case.proposed for case in cases),
        outcomes=_mix(case.outcome for case in cases),
        months={month: _mix(outcomes) for month, outcomes in months.items()},
        overrides=_overrides(settled),
        not_overridden=_performance(case for case in settled if not case.override),
        by_reviewer=_by_reviewer(ledger, cases),
        by_reason={code: _overrides(changed, len(settled)) for code, changed in sorted(reasons.items())},
        by_group=by_group,
        alerts=[alert for alert, is_alert in signals if is_alert],
        cautions=[alert for alert, is_alert in signals if not is_alert],
    )


def _mix(outcomes: Iterable[str]) -> dict[str, int]:
    counts = Counter(outcomes)
    return {outcome: counts[outcome] for outcome in OUTCOMES}


def _open_to_override(cases: Iterable[Case]) -> list[Case]:
    """A draft has not been looked at yet, and a referral has no outcome to override."""
    return [case for case in cases if case.state != "draft" and case.proposed != "refer"]


def _performance(cases: Iterable[Case]) -> Performance:
    stages = Counter(case.stage for case in cases)
    booked = sum(stages[stage] for stage in BOOKED)
    return Performance(booked, stages["repaid"], stages["defaulted"], stages["defaulted"] / booked if booked else None)


def _overrides(cases: Sequence[Case], decisions: int | None = None) -> Overrides:
    changed, decisions = [case for case in cases if case.override], decisions or len(cases)
    up = sum(FAVOR[case.outcome] > FAVOR[case.proposed] for case in changed)
    rate = len(changed) / decisions if decisions else None
    return Overrides(decisions, len(changed), rate, up, len(changed) - up, _performance(changed))


def _by_reviewer(ledger: Ledger, cases: Sequence[Case]) -> dict[str, Reviewer]:
    """From the signatures, so that an override stays with whoever made it, whatever an appeal then found."""
    by_entry = {case.entry: case for case in cases}
    signed: dict[str, list[Case]] = defaultdict(list)
    for entry in ledger.entries("signed"):
        if entry.about is not None and (case := by_entry.get(entry.about)):
            outcome, was = entry.facts["outcome"], entry.facts["was"]
            override = None if outcome in (was, case.proposed) else entry.facts["code"]
            stage = case.stage if outcome == case.outcome else "open"
            signed[entry.actor.name].append(case._replace(outcome=outcome, override=override, stage=stage))
    found = {}
    for name, own in sorted(signed.items()):
        referrals = [case for case in own if case.proposed == "refer"]
        offered = sum(case.outcome in OFFERS for case in referrals)
        found[name] = Reviewer(_overrides(_open_to_override(own)), len(referrals), offered, _performance(referrals))
    return found


def _of_groups(attribute: Attribute, cases: Sequence[Case], limits: Thresholds) -> GroupOverrides:
    offered, proposed = np.array([case.outcome in OFFERS for case in cases]), [case.proposed for case in cases]
    decided = np.array([case.state != "draft" and case.outcome != "incomplete" for case in cases])
    offers = {
        among: compare_groups(attribute.take(rows), offered[rows], flag_below=limits.air)
        for among, outcomes in QUESTIONS.items()
        if (rows := decided & np.isin(proposed, outcomes)).any()
    }
    overrides = {
        group: _overrides(_open_to_override(cases[row] for row in np.flatnonzero(attribute.membership(group)).tolist()))
        for group in (() if attribute.estimated else (attribute.reference, *attribute.others))
    }
    return GroupOverrides(attribute.name, overrides, offers)


def _signals(found: GroupOverrides, limits: Thresholds) -> Iterator[Signal]:
    for among, comparison in found.offers.items():
        for group in comparison.flagged:
            subject = f"{found.attribute}: {group.group}"
            text = (
                f"{subject} gets an offer at {group.air:.2f} times the rate of {comparison.reference} among {among}, "
                f"against a threshold of {limits.air:g}."
            )
            yield tested(Alert("disparity", text, subject), group.p, limits.significance)
