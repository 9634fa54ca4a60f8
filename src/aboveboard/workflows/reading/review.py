"""A person's part in reading: the queue, and what they decide of each item."""

import functools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from pydantic_core import to_json

from aboveboard.errors import InputError, suggestion
from aboveboard.ledger import Actor, Case, Disposition, Ledger, NotFoundError
from aboveboard.ledger.lifecycle import DISPOSED
from aboveboard.policy.routing.judging import CLOSE, ESCALATE, ROUTES, fails_a_condition, is_hit
from aboveboard.policy.routing.rules import Rules
from aboveboard.reader.passages import whole
from aboveboard.workflows.reading.record import kept_readings
from aboveboard.workflows.reading.record_inventory import load_setup, routings

LONGEST_REASON = 10_000


class Ruling(NamedTuple):
    """What a reviewer says of one reading. Labels that settle the item can stand in for the outcome."""

    entry: int
    outcome: str | None = None
    labels: Mapping[str, str] = {}
    reason: str = ""
    place: str = ""
    """Where a file says so."""


class Reviewed(NamedTuple):
    entries: list[int]
    closed: int
    escalated: int
    overrides: int
    """Of items that had been closed or escalated by their probabilities alone."""


def waiting(ledger: Ledger, pack: str | None = None, routes: Sequence[str] = ()) -> list[Case]:
    """`pack` is a pack's name. Asking for the route `close` gives closed items that nobody has checked."""
    if unknown := next((route for route in routes if route not in ROUTES), None):
        raise InputError(f"There is no route {unknown!r}. Use one of {', '.join(ROUTES)}.")
    chosen = [item.hash for item in routings(ledger) if pack in (None, item.name)]
    if pack and not chosen:
        hint = suggestion(pack, {item.name for item in routings(ledger)}) or " See `aboveboard inventory list`."
        raise NotFoundError(f"Nothing was read here with a pack named {pack!r}.{hint}")
    return ledger.readings.waiting(routes or ROUTES[1:], release=chosen)


def entry_of(ledger: Ledger, item_id: str) -> int:
    """The reading that stands for an item. Where several items have the id, it does not guess which is meant."""
    cases = ledger.readings.standing({case.subject for case in ledger.readings.of_item(item_id)})
    if not cases:
        raise NotFoundError("No item that was read has this id. Ids must match exactly, zeros and all.")
    if len(cases) > 1:
        entries = ", ".join(str(case.entry) for case in cases[:10])
        raise InputError(f"This id was read with other texts or packs, as the entries {entries}. Name one by entry.")
    return cases[0].entry


def pages(ledger: Ledger, actor: Actor, cases: Sequence[Case]) -> Iterator[dict[str, Any]]:
    """What a reviewer needs of each reading, as plain data. Showing them is logged."""
    if cases:
        ledger.privacy.log_reading(actor, "reader queue", [case.entry for case in cases])
    packs = {item.hash: item.name for item in routings(ledger)}
    for kept in kept_readings(ledger, cases):
        case = kept.file.case
        yield {
            "entry": case.entry,
            "id": kept.file.id,
            "pack": packs[case.release],
            "day": case.received,
            "route": case.proposed,
            "cause": kept.cause,
            "fault": kept.fault,
            "answers": kept.answers,
            "passage": kept.passage,
            "text": whole(kept.state).text,
            "decided": f"{case.outcome}, by {case.person}" if case.state == DISPOSED else None,
            "labels": kept.labels,
        }


def review(ledger: Ledger, actor: Actor, rulings: Sequence[Ruling]) -> Reviewed:
    """Either all are recorded or none is."""
    ledger.people.require(actor, DISPOSED)
    rules_of = functools.cache(lambda routing: load_setup(ledger, routing).rules)
    cases = {case.entry: case for case in ledger.readings.get_many(ruling.entry for ruling in rulings)}
    said: dict[int, Disposition] = {}
    for ruling in rulings:
        case = cases[ruling.entry]
        try:
            disposition = _disposition(ruling, case, rules_of(case.release))
            if said.setdefault(case.entry, disposition) != disposition:
                raise InputError("it is decided twice, in different ways. Keep one.")
        except InputError as error:
            raise InputError(f"{ruling.place or f'Entry {case.entry}'}: {error}") from None
    entries = ledger.readings.dispose(actor, list(said.values()))
    outcomes = [disposition.outcome for disposition in said.values()]
    overrides = sum(bool(case.override) for case in ledger.readings.get_many(said))
    return Reviewed(entries, outcomes.count(CLOSE), outcomes.count(ESCALATE), overrides)


def _disposition(ruling: Ruling, case: Case, rules: Rules) -> Disposition:
    labels = {name: _option(rules, name, given) for name, given in sorted(ruling.labels.items())}
    outcome, reason = ruling.outcome or _settled_by(rules, labels), ruling.reason.strip()
    if case.erased:
        raise InputError("it was erased.")
    if outcome not in (CLOSE, ESCALATE):
        raise InputError("give the outcome close or escalate, or labels that settle the item.")
    if len(reason) > LONGEST_REASON:
        raise InputError(f"a reason has {LONGEST_REASON:,} characters at most. Shorten it.")
    if (case.outcome, outcome) == (ESCALATE, CLOSE) and not reason:
        raise InputError("closing an item that is escalated needs a reason. Give one.")
    return Disposition(case.entry, outcome, to_json(labels) if labels else b"", reason)


def _option(rules: Rules, name: str, given: str) -> str:
    if name not in rules.questions:
        hint = suggestion(name, rules.questions) or f" It was asked {', '.join(rules.questions)}."
        raise InputError(f"the item was not asked a question {name!r}.{hint}")
    keys = rules.questions[name].keys
    if key := given if given in keys else {key.casefold(): key for key in keys}.get(given.casefold()):
        return key
    hint = suggestion(given[:200], keys) or f" Use one of: {', '.join(keys[:20])}."
    raise InputError(f"the label of {name!r} is not among its options.{hint}")


def _settled_by(rules: Rules, labels: Mapping[str, str]) -> str | None:
    if is_hit(rules, labels):
        return ESCALATE
    answered = [labels.get(name) not in (None, rule.unsure) for name, rule in rules.having("finding").items()]
    return CLOSE if fails_a_condition(rules, labels) or (labels and all(answered)) else None
