import datetime as dt
import random
import tempfile
from decimal import Decimal

import ledgers
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ledgers import decision

from aboveboard.errors import InputError
from aboveboard.ledger import EVENTS, OUTCOMES, ConflictError, Event, NotAllowedError, NotFoundError, Notice


def test_what_was_recorded_reads_back(either):
    made = decision(1, id="00501-Nguyễn", received=dt.date(2026, 1, 31))
    (number,) = either.decide(made)
    file = either.ledger.cases.open(number)
    assert (file.id, file.amount, file.application, file.result) == (made.id, 5000, made.application, made.result)
    assert (file.case.state, file.case.release, file.case.due) == ("draft", either.release, "2026-03-02")
    assert (file.entry.actor.role, file.entry.actor.method) == ("officer", "account")
    assert either.ledger.cases.of_application(made.id) == either.ledger.cases.of_party("PARTY-1") == [file.case]
    assert either.ledger.cases.of_application("501-Nguyễn") == either.ledger.cases.of_party(made.id) == []


def test_a_repeat_in_any_order_decides_nobody_twice(either):
    batch = [decision(number) for number in range(1200)]
    first, size = dict(zip(range(1200), either.decide(*batch), strict=True)), either.ledger.checkpoint().size
    order = random.Random(1).sample(range(1200), 1200)
    assert either.decide(*(batch[at]._replace(result=b"new") for at in order)) == [first[at] for at in order]
    assert either.ledger.checkpoint().size == size
    assert [file.id for file in either.ledger.cases.decisions()] == [made.id for made in batch]


def test_other_content_is_refused_and_the_rest_go_on(office):
    office.decide(decision(1))
    batch = [decision(1, application=b"x"), decision(2), decision(2), decision(2, application=b"x")]
    receipts = office.ledger.cases.decide(office.me, office.release, batch)
    assert [(bool(r.case), r.new) for r in receipts] == [(False, False), (True, True), (True, False), (False, False)]
    with pytest.raises(ConflictError, match="entry 5 with other content"):
        office.ledger.cases.decide_one(office.me, office.release, batch[0])


@pytest.mark.parametrize(
    "changes",
    [{"outcome": "maybe"}, {"outcome": "refer", "automatic": True}, {"revision": -1}, {"id": ""}, {"retention": "x"}],
)
def test_a_malformed_decision_writes_nothing(office, changes):
    with pytest.raises(InputError):
        office.decide(decision(1), decision(2, **changes))
    assert office.ledger.checkpoint().size == 5


@pytest.mark.parametrize("order", [(1, 2), (2, 1)])
def test_a_higher_revision_takes_a_draft_out_of_the_queue(office, order):
    for revision in order:
        office.decide(decision(1, revision=revision))
    assert [case.revision for case in office.ledger.cases.queue()] == [2]
    assert [case.revision for case in office.ledger.cases.notices_due()] == [2]
    assert office.ledger.verify().ok


def test_bulk_signing_is_all_or_nothing_and_a_case_is_signed_once(either):
    cases, numbers = either.ledger.cases, either.decide(decision(1), decision(2), decision(3))
    cases.sign(either.me, numbers[2:])
    with pytest.raises(ConflictError, match=r"Case 7 was signed by .* already"):
        cases.sign(either.second, numbers)
    assert [case.entry for case in cases.queue()] == numbers[:2]
    assert [case.person for case in cases.sign(either.second, numbers[:2])] == ["second", "second"]
    with pytest.raises(NotFoundError, match="Entry 1 is not a decision"):
        cases.sign(either.me, [1])


def test_an_override_needs_a_reason_and_keeps_both_outcomes(office):
    cases = office.ledger.cases
    declined, referred, automatic = office.decide(
        decision(1), decision(2, "refer"), decision(3, "approve", automatic=True)
    )
    for number, outcome in ((declined, "approve"), (referred, None), (referred, "decline"), (automatic, None)):
        with pytest.raises(ConflictError, match="needs"):
            cases.sign(office.me, [number], outcome, reason=" ")
    (case,) = cases.sign(office.me, [declined], "approve", reason="Has a guarantor", code="guarantor", details=b"terms")
    assert (case.proposed, case.outcome, case.override) == ("decline", "approve", "guarantor")
    assert cases.open(declined).steps[0][1:3] == ("Has a guarantor", b"terms")
    cases.sign(office.second, [referred, automatic], "decline", reason="Unverified income")
    assert cases.count_by("override", person="second") == {(None,): 1, ("other",): 1}


def test_signing_limits(office):
    junior, cases = office.hire("junior", "officer", limit=Decimal(5000)), office.ledger.cases
    at_limit, over, unknown, refusal = office.decide(
        decision(1, "approve"),
        decision(2, "approve", amount="5000.01"),
        decision(3, "counteroffer", amount=None),
        decision(4, amount="9000"),
    )
    for number, outcome in ((over, None), (unknown, None), (refusal, "approve")):
        with pytest.raises(NotAllowedError, match=f"Case {number} .* limit of 5,000"):
            cases.sign(junior, [number], outcome, reason="why")
    assert len(cases.sign(junior, [at_limit, refusal])) == 2
    cases.sign(junior, [over], "counteroffer", reason="Less", amount=Decimal(4000))
    assert cases.open(over).amount == 4000


def test_an_appeal_is_reviewed_by_someone_else_and_owed_a_new_notice(office):
    cases, (number,) = office.ledger.cases, office.decide(decision(1))
    with pytest.raises(ConflictError, match="nothing to appeal"):
        cases.appeal(office.me, number, "Unfair")
    cases.sign(office.me, [number])
    first = cases.record(office.me, [Event(number, "mailed")])
    assert [cases.appeal(office.me, number, "The bureau was wrong")] == list(cases.queue())
    with pytest.raises(NotAllowedError, match="someone else"):
        cases.sign(office.me, [number], reason="Stands")
    assert list(cases.notices_due()) == []
    assert cases.sign(office.second, [number], reason="Stands") == list(cases.notices_due())
    assert cases.record(office.me, [Event(number, "mailed")]) != first
    assert list(cases.notices_due()) == []


@pytest.mark.parametrize(
    ("outcome", "allowed", "refused"),
    [
        ("approve", "consent mailed booked repaid", "defaulted"),
        ("approve", "", "accepted"),
        ("approve", "", "repaid"),
        ("approve", "withdrawn", "booked"),
        ("approve", "booked defaulted", "withdrawn"),
        ("counteroffer", "mailed", "booked"),
        ("counteroffer", "accepted booked", "expired"),
        ("counteroffer", "expired", "accepted"),
        ("decline", "mailed", "booked"),
        ("decline", "", "lost"),
    ],
)
def test_events_follow_in_a_lawful_order(office, outcome, allowed, refused):
    cases, (number,) = office.ledger.cases, office.decide(decision(1, outcome, automatic=True))
    events = [Event(number, name) for name in allowed.split()]
    assert cases.record(office.me, events) == cases.record(office.me, events)
    with pytest.raises(ConflictError, match=f"Case {number} "):
        cases.record(office.me, [Event(number, refused)])


def test_a_notice_is_due_until_it_is_mailed(either, travel):
    travel("2030-03-01")
    cases, day = either.ledger.cases, dt.date(2030, 1, 15)
    late, offer = either.decide(decision(1, received=day), decision(2, "counteroffer", automatic=True))
    assert [case.entry for case in cases.notices_due(dt.date(2030, 2, 14))] == [late]
    with pytest.raises(ConflictError, match="Sign it first"):
        cases.keep_notices(either.me, [Notice(late, b"letter", {})])
    cases.sign(either.me, [late])
    cases.keep_notices(either.me, [Notice(late, b"letter", {"format": "text"})])
    assert [case.entry for case in cases.notices_due()] == [late, offer]
    for wrong in (dt.date(2030, 1, 14), dt.date(2030, 3, 3)):
        with pytest.raises(InputError, match="cannot have been mailed"):
            cases.record(either.me, [Event(late, "mailed", wrong)])
    cases.record(either.me, [Event(late, "mailed"), Event(offer, "mailed", next_due=dt.date(2030, 5, 30))])
    cases.record(either.me, [Event(offer, "expired")])
    assert [(case.entry, case.due) for case in cases.notices_due()] == [(offer, "2030-05-30")]
    assert cases.open(late).steps[1].content == b"letter"
    assert [case.entry for case in cases.select(since=dt.date(2030, 3, 1), until=dt.date(2030, 3, 1), after=late)] == [
        offer
    ]
    assert list(cases.select(until=dt.date(2030, 2, 28))) == []


@settings(max_examples=15)
@given(
    st.sampled_from(OUTCOMES),
    st.lists(st.tuples(st.booleans(), st.sampled_from([*EVENTS, *OUTCOMES, "appeal"])), min_size=8, max_size=20),
)
def test_whatever_is_tried_the_view_stays_that_of_the_log(outcome, steps):
    with tempfile.TemporaryDirectory() as home:
        office = ledgers.office(home)
        cases, (number,) = office.ledger.cases, office.decide(decision(1, outcome))
        for mine, step in steps:
            actor, before = office.me if mine else office.second, cases.history(number)
            try:
                if step in EVENTS:
                    cases.record(actor, [Event(number, step)])
                elif step in OUTCOMES:
                    cases.sign(actor, [number], step, reason="why")
                else:
                    cases.appeal(actor, number, "why")
            except ConflictError, NotAllowedError:
                assert cases.history(number) == before
        with office.ledger:
            assert cases.get(number).proposed == outcome
            assert office.ledger.verify().ok
