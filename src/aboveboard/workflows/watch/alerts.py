"""From readings to the officer's list: one line for each story and borrower, most urgent first."""

import datetime as dt
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from aboveboard.news.portfolio import Company, Portfolio, Stake
from aboveboard.policy import urgency
from aboveboard.policy.routing.judging import CLOSE, ESCALATE, REVIEW
from aboveboard.policy.routing.rules import Rules
from aboveboard.policy.urgency import Gravity, Tier
from aboveboard.workflows.reading.record import question_of
from aboveboard.workflows.watch.readings import ADDRESSES_THE_MODEL, Found

How = Literal["copy", "reworded", "same article"]
_LIMITS = {"close_below", "escalate_from", "margin", "mean_close_below", "mean_escalate_from"}


@dataclass(frozen=True)
class Merged:
    """Another article that tells the same story, or the same article for another of the borrower's companies."""

    article: str
    title: str
    subject: str
    entry: int
    how: How


@dataclass(frozen=True)
class Alert:
    """`subject` is the company that the article names: the borrower, or one that is linked to it with `weight`."""

    borrower: str
    article: str
    route: str
    cause: str
    tier: str
    urgency: float
    harm: float
    exposure: float
    weight: float
    subject: str
    date: dt.date | None
    title: str
    passage: str
    evidence: str | None
    """Of a passage that was read in parts, the part behind the cause."""
    set_aside: str | None
    answers: dict[str, dict[str, float]]
    threshold: dict[str, object]
    """That of the question which the cause names."""
    thresholds: dict[str, dict[str, object]]
    entry: int
    new: bool
    disposition: str | None
    decided_by: str | None
    merged: list[Merged] = field(default_factory=list)


class _Line(NamedTuple):
    alert: Alert
    found: Found
    gravity: Gravity


def ranked(portfolio: Portfolio, rules: Rules, readings: Sequence[Found]) -> list[Alert]:
    by_borrower: dict[Company, list[_Line]] = defaultdict(list)
    for found, gravity in zip(readings, urgency.gravities(rules, [one.kept.answers for one in readings]), strict=True):
        gravity = gravity._replace(tier=_tier(found, gravity.tier))
        for stake in portfolio.stakes[found.source.clipping.company]:
            by_borrower[stake.borrower].append(_Line(_alert(found, gravity, stake, rules), found, gravity))
    lines = [line for own in by_borrower.values() for line in _merged(sorted(own, key=_order))]
    return [line.alert for line in sorted(lines, key=_order)]


def _order(line: _Line) -> tuple[object, ...]:
    alert = line.alert
    rank = line.gravity.tier, bool(alert.disposition), -alert.urgency, -alert.harm
    return *rank, line.found.is_copy, alert.date or dt.date.max, alert.article, alert.borrower, alert.subject


def _tier(found: Found, by_reader: Tier) -> Tier:
    """A person's word goes before the reader's."""
    if found.decided:
        return Tier.ESCALATED if found.decided.outcome == ESCALATE else Tier.CLOSED
    return min(by_reader, Tier.IN_DOUBT) if found.set_aside else by_reader


def _merged(lines: Sequence[_Line]) -> Iterator[_Line]:
    """The most urgent telling leads, so nothing is ever put under a line that ranks below it."""
    leads: list[_Line] = []
    for line in lines:
        lead, how = next(((lead, how) for lead in leads if (how := _relation(line, lead))), (None, None))
        if lead and how:
            alert = line.alert
            lead.alert.merged.append(Merged(alert.article, alert.title, alert.subject, alert.entry, how))
        else:
            leads.append(line)
            yield line


def _relation(line: _Line, lead: _Line) -> How | None:
    own, other = line.found.source, lead.found.source
    if own.set_aside:
        return None
    if line.alert.entry == lead.alert.entry:
        return "copy"
    # What is new, or still waits, is not put under what the officer has already seen.
    if (line.alert.new, line.alert.disposition) != (
        lead.alert.new,
        lead.alert.disposition,
    ) and not line.alert.disposition:
        return None
    if own.clipping.company != other.clipping.company:
        return "same article" if own.clipping.article == other.clipping.article else None
    return "reworded" if urgency.are_alike(line.gravity, lead.gravity) and own.telling.rewords(other.telling) else None


def _alert(found: Found, gravity: Gravity, stake: Stake, rules: Rules) -> Alert:
    clipping, kept, case = found.source.clipping, found.kept, found.kept.file.case
    thresholds = {
        name: rule.model_dump(include=_LIMITS, exclude_none=True) | {"may_close": rule.calibrated}
        for name, rule in rules.questions.items()
        if rule.role != "detail"
    }
    question = question_of(kept.cause)
    alert = Alert(
        borrower=stake.borrower.name,
        article=clipping.article.id,
        route=case.proposed,
        cause=kept.cause,
        tier=gravity.tier.name.lower(),
        urgency=urgency.urgency(gravity.harm, stake.exposure, stake.weight),
        harm=gravity.harm,
        exposure=stake.exposure,
        weight=stake.weight,
        subject=clipping.company.name,
        date=clipping.article.date,
        title=clipping.article.title,
        passage=kept.state["text"],
        evidence=kept.passage,
        set_aside=found.set_aside.state["text"] if found.set_aside else None,
        answers=kept.answers,
        threshold={"question": question} | thresholds[question] if question in thresholds else {},
        thresholds=thresholds,
        entry=case.entry,
        new=found.is_new,
        disposition=found.decided.outcome if found.decided else None,
        decided_by=found.decided.person if found.decided else None,
    )
    if found.set_aside and case.proposed == CLOSE:
        return replace(alert, route=REVIEW, cause=ADDRESSES_THE_MODEL, entry=found.set_aside.file.case.entry)
    return alert
