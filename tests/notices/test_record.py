import datetime as dt

import pytest


def overdue(branch, *options):
    ran = branch.run("notice", "--overdue", "--json", *options)
    assert ran.code == (1 if ran.json["overdue"] else 0)
    return {case["entry"]: case["days_late"] for case in ran.json["cases"]}


@pytest.mark.parametrize("outcome", ["approve", "counteroffer", "decline", "incomplete"])
def test_thirty_days_run_to_the_mailing_and_not_to_the_writing(branch, days_later, outcome):
    day = days_later(0)
    entry = branch.decide(outcome, received=day, completed=day)
    branch.letters(entry)
    days_later(30)
    assert overdue(branch) == {}
    assert overdue(branch, "--within", 0) == {entry: 0}
    days_later(31)
    assert overdue(branch) == {entry: 1}
    assert branch.run("record", "mailed", entry, "--json").json["late"] == [entry]
    days_later(200)
    assert overdue(branch) == {}


def test_the_clock_starts_at_completion_or_for_an_incomplete_application_at_receipt(branch, days_later):
    dates = {"received": days_later(-10), "completed": days_later(0)}
    complete, incomplete = branch.decide("decline", **dates), branch.decide("incomplete", **dates)
    days_later(31)
    assert overdue(branch) == {complete: 1, incomplete: 11}


def test_an_unsigned_case_is_overdue_too(branch, days_later):
    entry = branch.decide("refer", sign=False)
    days_later(40)
    ran = branch.run("notice", "--overdue")
    assert ran.code == 1
    assert ran.out.splitlines()[1].split()[:3] == [str(entry), "refer", "signature"]


def test_an_offer_told_with_no_notice_needs_one_within_ninety_days(branch, days_later):
    silent, taken = branch.decide("counteroffer"), branch.decide("counteroffer")
    assert branch.run("record", "mailed", silent, taken, "--sent", "offer").code == 0
    days_later(20)
    assert branch.run("record", "mailed", silent, "--sent", "offer").code == 0
    assert branch.run("record", "accepted", taken).code == 0
    days_later(90)
    assert overdue(branch) == {}
    assert branch.run("record", "expired", silent).code == 0
    days_later(91)
    assert overdue(branch) == {silent: 1}
    (text,) = branch.letters(silent)
    assert "cannot approve your application" in text
    assert "The amount is too high for your revenue" in text
    assert branch.run("record", "mailed", silent).code == 0
    assert overdue(branch) == {}


def test_a_combined_counteroffer_needs_no_second_notice(branch, days_later):
    branch.letters(entry := branch.decide("counteroffer"))
    branch.run("record", "mailed", entry)
    days_later(100)
    assert branch.run("record", "expired", entry).code == 0
    assert overdue(branch) == {}


def test_withdrawal_ends_the_duty_unless_the_refusal_came_first(branch, days_later):
    waiting, refused = branch.decide("decline", sign=False), branch.decide("decline")
    assert branch.run("record", "withdrawn", waiting, refused).code == 0
    days_later(60)
    assert list(overdue(branch)) == [refused]
    assert "no notice is owed" in branch.run("notice", waiting).err


def test_a_mailing_needs_a_notice_that_existed(branch, days_later):
    yesterday = days_later(0) - dt.timedelta(days=2)
    entry = branch.decide("decline")
    assert "no notice to mail" in branch.run("record", "mailed", entry).err
    assert "no counteroffer" in branch.run("record", "mailed", entry, "--sent", "offer").err
    branch.letters(entry)
    assert "cannot have been mailed" in branch.run("record", "mailed", entry, "--on", yesterday).err
    assert branch.run("record", "mailed", entry, "--on", yesterday, "--sent", "own").code == 0


def test_electronic_delivery_needs_consent_to_that(branch):
    branch.letters(entry := branch.decide("decline"))
    assert "one purpose" in branch.run("record", "consent", entry).err
    branch.run("record", "consent", entry, "--details", "scoring")
    assert "no consent" in branch.run("record", "mailed", entry, "--sent", "electronic").err
    branch.run("record", "consent", entry, "--details", "E-Sign")
    assert branch.run("record", "mailed", entry, "--sent", "electronic").code == 0


def test_a_file_is_recorded_in_order_of_date_and_only_once(branch, days_later, tmp_path):
    entry, days = branch.decide("counteroffer"), [days_later(n) for n in (1, 2, 300)]
    file = tmp_path / "events.csv"
    rows = [f"Repaid,{days[2]},", f"booked,{days[1]},LOAN-77", f"accepted,{days[1]},"]
    file.write_text("\n".join(["id,event,date,details", *(f"A-1,{row}" for row in rows)]))
    first, second = (branch.run("record", "--file", file, "--json").json for _ in range(2))
    assert (len(first["entries"]), second["entries"], second["repeats"]) == (3, [], 3)
    assert branch.case(entry).stage == "repaid"
    assert b"LOAN-77" in branch.steps(entry, "event")[1].content
    assert b"LOAN-77" not in b"".join(path.read_bytes() for path in branch.home.glob("ledger.db*"))


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("{entry},bookd,{day}", "Did you mean 'booked'"),
        ("{other},booked,{day}", "cannot be booked"),
        ("{entry},repaid,", "blank"),
        ("{entry},repaid,2999-01-01", "yet to come"),
        ("{entry},repaid,soon", "date"),
        ("A-1,repaid,{day}", "not a number"),
        ("7.5,repaid,{day}", "whole number"),
        ("99999,repaid,{day}", "99999"),
    ],
)
def test_one_bad_row_is_named_and_nothing_is_recorded(branch, days_later, tmp_path, row, message):
    values = {"entry": branch.decide("approve"), "other": branch.decide("decline"), "day": days_later(0)}
    (file := tmp_path / "events.csv").write_text(
        f"entry,event,date\n{{entry}},booked,{{day}}\n{row}\n".format(**values)
    )
    ran = branch.run("record", "--file", file)
    assert ran.code == 2
    assert message in ran.err
    assert "line 3" in ran.err
    assert branch.steps(values["entry"], "event") == []


def test_a_file_needs_dates_so_that_a_second_run_changes_nothing(branch, tmp_path):
    (file := tmp_path / "events.csv").write_text(f"entry,event\n{branch.decide('approve')},booked\n")
    assert "date" in branch.run("record", "--file", file).err


def test_an_appeal_gives_no_more_time_for_a_notice_that_is_owed(branch, days_later):
    days_later(0)
    entry = branch.decide("counteroffer")
    assert branch.run("record", "mailed", entry, "--sent", "offer").code == 0
    days_later(85)
    assert branch.run("appeal", entry, "--grounds", "Sales have risen").code == 0
    assert branch.run("sign", entry, "--reason", "No change", "--key", branch.lender.hire("Ada")).code == 0
    days_later(91)
    assert overdue(branch) == {entry: 1}
