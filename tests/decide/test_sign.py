import contextlib
import sqlite3
from decimal import Decimal

import lenders
import polars as pl
import pytest

WHY = ("--reason", "Read the statements")
TELL = ("--tell", "Deposits are irregular")


@pytest.fixture
def decided(lender):
    return lender.decide(lenders.applications(400)).frame


def first(decided, outcome, stage=None):
    return decided.filter(outcome=outcome, **{"stage": stage} if stage else {})["entry"][0]


def sources(standing):
    return [reason.source for reason in standing.reasons]


def test_a_decision_is_a_draft_until_it_is_signed(lender, decided):
    entry = first(decided, "decline")
    assert not lender.standing(entry).final
    assert lender.run("sign", entry, "--key", lender.hire("Ada")).code == 0
    standing = lender.standing(entry)
    assert (standing.final, standing.signer, standing.reasons) == (True, "Ada", standing.record.reasons)
    assert lender.run("sign", entry).code == 2


def test_signing_in_bulk_leaves_referrals_and_what_is_above_the_limit(lender, decided):
    key = lender.hire("Ada", limit=Decimal(100_000))
    above = decided.filter(pl.col("offered_amount") > 100_000)["entry"]
    referred = (decided["outcome"] == "refer").sum()
    done = lender.run("sign", "--all", "--key", key, "--json").json
    assert done["left"] == {"referred": referred, "appealed": 0, "above_limit": len(above), "retired_release": 0}
    assert lender.run("queue", "--json").json["waiting"] == 400 - done["signed"] == referred + len(above)
    refused = lender.run("sign", above[0], "--key", key)
    assert (refused.code, "signing limit" in refused.err) == (2, True)
    assert lender.run("sign", "--all", "--only", "decline", "--json").json["signed"] == 0


def test_signing_in_bulk_leaves_the_drafts_of_a_release_that_was_rolled_back(lender):
    lender.approve(lenders.policy_with(("age < 18", "age < 19")))
    entry = first(lender.decide(lenders.applications(20)).frame, "decline")
    assert (
        lender.run("inventory", "rollback", "--reason", "Wrong age", "--key", lender.hire("Bo", "approver")).code == 0
    )
    assert lender.run("sign", "--all", "--json").json["signed"] == 0
    assert lender.run("sign", entry).code == 0


def test_approving_a_counteroffer_counts_the_amount_asked_against_the_limit(lender, decided):
    entry = first(decided, "counteroffer")
    before = lender.standing(entry)
    override = ("sign", entry, "--outcome", "approve", *WHY)
    assert lender.run(*override, "--key", lender.hire("Ada", limit=before.offered.amount)).code == 2
    assert lender.run(*override).code == 0
    after = lender.standing(entry)
    assert (after.offered.amount, after.reasons) == (before.record.amount, ())
    assert after.offered.payment > before.offered.payment


def test_an_override_needs_a_reason_and_keeps_both_outcomes(lender, decided):
    entry = first(decided, "decline", "score")
    assert "--reason" in lender.run("sign", entry, "--outcome", "approve").err
    assert "--rate" in lender.run("sign", entry, "--outcome", "approve", *WHY).err
    assert lender.run("sign", entry, "--outcome", "approve", *WHY, "--rate", "0.14", "--code", "collateral").code == 0
    standing = lender.standing(entry)
    assert (standing.record.outcome, standing.outcome, standing.offered.rate) == ("decline", "approve", Decimal("0.14"))
    with lender.ledger() as ledger:
        assert ledger.cases.get(entry).override == "collateral"


def test_a_denial_after_a_passed_score_gives_the_reviewers_reasons_alone(lender, decided):
    entry = first(decided, "approve")
    lender.run("sign", entry, "--outcome", "decline", *WHY, *TELL)
    standing = lender.standing(entry)
    assert (standing.stage, [reason.text for reason in standing.reasons]) == ("reviewer", [TELL[1]])
    assert standing.offered is None


def test_a_denial_in_the_gray_band_gives_reasons_from_both_stages(lender, decided):
    entry = decided.filter(outcome="refer", stage="score").drop_nulls("reason_4")["entry"][0]
    lender.run("sign", entry, "--outcome", "decline", *WHY, *TELL)
    assert sources(lender.standing(entry)) == ["score", "score", "score", "reviewer"]


def test_a_reviewer_may_cite_the_rule_that_referred_the_case(lender, decided):
    entry = first(decided, "refer", "rule")
    lender.run("sign", entry, "--outcome", "decline", *WHY, "--tell", "enquiries")
    assert lender.standing(entry).reasons[-1].text == "Many recent requests for credit"


def test_a_reviewer_may_counteroffer_or_ask_for_more(lender, decided):
    one, other = decided.filter(outcome="refer")["entry"][:2]
    lender.run("sign", one, "--outcome", "counteroffer", *WHY, *TELL, "--amount", "1000", "--term-months", "6")
    lender.run("sign", other, "--outcome", "incomplete", *WHY, "--ask", "A bank statement")
    assert lender.standing(one).offered[:2] == (1000, 6)
    assert lender.standing(other).missing == ("A bank statement",)


def test_a_ruling_that_would_leave_a_notice_wrong_is_refused(lender, decided):
    entry = first(decided, "refer")
    for options, message in [
        ((), "is a referral"),
        (("--outcome", "decline", *WHY), "--tell"),
        (("--outcome", "decline", *WHY, "--tell", "Internal policy"), "not a specific reason"),
        (("--outcome", "approve", *WHY, *TELL), "Leave out --tell"),
        (("--outcome", "approve", *WHY, "--amount", "1"), "counteroffer"),
        (("--outcome", "approve", *WHY, "--rate", "12"), "rate"),
        (("--outcome", "counteroffer", *WHY, *TELL), "--amount"),
        (("--outcome", "counteroffer", *WHY, *TELL, "--amount", "nan"), "amount"),
        (("--outcome", "incomplete", *WHY), "--ask"),
        (("--all",), "takes only --only"),
        (("--outcome", "approve", *WHY, "--key", lender.hire("Batch", "system")), "lacks the role"),
    ]:
        ran = lender.run("sign", entry, *options)
        assert (ran.code, message in ran.err) == (2, True), options
    assert not lender.standing(entry).final


def test_an_appeal_is_reviewed_by_someone_else(lender, decided):
    row = decided.filter(outcome="decline").row(0, named=True)
    entry, appeal = row["entry"], ("appeal", "--application", row["id"], "--grounds", "The debt was paid")
    assert lender.run(*appeal).code == 2
    lender.run("sign", entry)
    assert lender.run(*appeal).code == 0
    assert "The debt was paid" in lender.run("queue", entry).out
    assert lender.run("sign", "--all", "--json").json["left"]["appealed"] == 1
    assert "someone else" in lender.run("sign", entry, *WHY).err
    assert lender.run("sign", entry, *WHY, "--key", lender.hire("Ada")).code == 0
    standing = lender.standing(entry)
    assert (standing.final, standing.reasons) == (True, standing.record.reasons)
    assert lender.run("ledger", "verify").code == 0


def test_the_queue_shows_the_most_urgent_first(lender, decided):
    cases = lender.run("queue", "--most", 400, "--json").json["cases"]
    assert [case["due"] for case in cases] == sorted(case["due"] for case in cases)
    assert "score: gray" in lender.run("queue", "--only", "refer").out


def test_a_request_within_its_bands_limit_passed_the_score_and_is_denied_for_the_reviewers_reasons_alone(lender):
    lender.approve(lenders.policy_with(('599\noutcome = "refer"', '599\noutcome = "counteroffer"\nmax_amount = 5e6')))
    decided = lender.decide(lenders.applications(400)).frame
    entry = first(decided.filter(pl.col("score") < 600), "approve")
    assert lender.run("sign", entry, "--outcome", "decline", *WHY, *TELL).code == 0
    assert sources(lender.standing(entry)) == ["reviewer"]


@pytest.mark.parametrize(
    ("ruling", "complaint"),
    [
        (("decline", "--tell", "size"), "did not refer this case"),
        (("decline", "--tell", "enquires"), "Did you mean 'enquiries'"),
        (("counteroffer", *TELL, "--amount", "90000000"), "asked for less"),
    ],
)
def test_a_slip_that_the_letter_would_print_is_refused(lender, decided, ruling, complaint):
    entry = first(decided.filter(pl.col("fired").fill_null("") == ""), "refer", "score")
    assert complaint in lender.run("sign", entry, *WHY, "--outcome", *ruling).err
    assert not lender.standing(entry).final


@pytest.mark.parametrize(
    "change",
    [
        "UPDATE cases SET outcome = 'approve' WHERE entry = ?",
        "UPDATE cases SET proposed = 'approve', outcome = 'approve' WHERE entry = ?",
        "DELETE FROM entries WHERE number = ?",
    ],
)
def test_nobody_signs_or_is_told_what_the_log_does_not_say(lender, decided, change):
    entry = first(decided, "decline")
    with contextlib.closing(sqlite3.connect(lender.home / "ledger.db")) as database, database:
        database.execute(change, [entry])
    extract = "ledger", "extract", "-o", lender.folder / "extract.csv"
    for command in (("sign", entry), ("sign", "--all"), ("notice", entry), ("queue", entry), extract):
        ran = lender.run(*command)
        assert (ran.code, "ledger verify" in ran.err) == (2, True), command


def test_approving_a_referral_over_a_limit_must_be_confirmed(lender):
    both = lenders.applications(1).with_columns(age=40, bankruptcies=0, bureau=850, enquiries=6, revenue=9e5, loan=1e6)
    decided = lender.decide(both).frame
    approve = ("sign", first(decided, "refer"), "--outcome", "approve", *WHY)
    refused = lender.run(*approve)
    assert (refused.code, "more than 'size' allows" in refused.err) == (2, True)
    assert lender.run(*approve, "--amount", "1000000").code == 0
