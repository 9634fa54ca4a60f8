import lenders
import polars as pl
from commands import run

from aboveboard.ledger import Event, Ledger

SEX = ("--group", "sex", "--reference", "Male")


def entries(decided, outcome):
    return decided.filter(outcome=outcome)["entry"].to_list()


def test_overrides_by_reviewer_and_reason_with_later_performance(desk, decided):
    declines, approvals, referrals = (entries(decided, outcome) for outcome in ("decline", "approve", "refer"))
    with Ledger(desk.home) as ledger:
        cases, me, second = ledger.cases, ledger.people.authenticate(), ledger.people.authenticate(desk.key.read_text())
        cases.sign(me, declines[:6] + approvals[:4])
        cases.sign(second, declines[6:9], "approve", reason="Pledged a van", code="collateral")
        cases.sign(second, approvals[4:5], "decline", reason="Forged payslip", code="fraud")
        cases.sign(second, referrals[:2], "approve", reason="Sound")
        # An appeal that upholds an override does not make it the second reviewer's.
        cases.appeal(me, approvals[4], "It was genuine")
        cases.sign(me, approvals[4:5], reason="It was not")
        cases.record(me, [Event(entry, "booked") for entry in (*declines[6:8], *approvals[:4], referrals[0])])
        cases.record(me, [Event(declines[6], "defaulted"), Event(approvals[0], "repaid")])
    found = desk.run("monitor").json["ledger"]
    assert found["proposed"] == dict(decided["outcome"].value_counts().iter_rows())
    assert (found["outcomes"]["approve"], found["waiting"]) == (len(approvals) + 4, 200 - 16)
    later = {"booked": 2, "repaid": 0, "defaulted": 1, "bad_rate": 0.5}
    assert found["overrides"] == {"decisions": 14, "overrides": 4, "rate": 4 / 14, "up": 3, "down": 1, "later": later}
    assert found["not_overridden"] == {"booked": 4, "repaid": 1, "defaulted": 0, "bad_rate": 0}
    mine, theirs = found["by_reviewer"][me.name], found["by_reviewer"]["second"]
    assert (mine["overrides"]["decisions"], mine["overrides"]["rate"], theirs["overrides"]["rate"]) == (11, 0, 1)
    assert (theirs["overrides"]["later"], theirs["referrals"], theirs["referrals_later"]["booked"]) == (later, 2, 1)
    assert {code: each["overrides"] for code, each in found["by_reason"].items()} == {"collateral": 3, "fraud": 1}
    assert "1 of 2 loans booked after an override" in run("monitor", "--ledger", "--home", desk.home).out


def test_overrides_that_favor_one_group_raise_an_alert(desk):
    desk.approve(desk.policy)
    applications = lenders.applications(600)
    decided = desk.decided(applications).with_columns(applications["sex"])
    favored = entries(decided.filter(sex="Male"), "decline")[::2]
    with Ledger(desk.home) as ledger:
        me = ledger.people.authenticate()
        ledger.cases.sign(me, favored, "approve", reason="Known to the branch", code="relationship")
        ledger.cases.sign(me, set(entries(decided, "decline")) - set(favored))
    found = desk.run("monitor", *SEX)
    (by_sex,) = found.json["ledger"]["by_group"]
    assert {sex: each["overrides"] for sex, each in by_sex["overrides"].items()} == {"Male": len(favored), "Female": 0}
    assert found.code == 1
    assert any("among declines by the policy" in alert["text"] for alert in found.json["alerts"])
    applications.select("id", "sex").reverse().write_csv(desk.root / "groups.csv")
    assert desk.run("monitor", *SEX, "--join", desk.root / "groups.csv", "--key", desk.key).json == found.json
    with Ledger(desk.home) as ledger:
        assert [entry.facts["purpose"] for entry in ledger.entries("attributes-read")] == ["monitor"]
    assert "ALERT" in run("monitor", *SEX, "--home", desk.home).out


def test_a_file_and_the_ledger_are_monitored_together(desk, decided):
    found = desk.run("monitor", desk.folder / "model", desk.root / "in.csv", *SEX).json
    assert (found["rows"], found["ledger"]["applications"], found["score_psi"] < 0.25) == (200, 200, True)
    assert found["ledger"]["by_group"][0]["offers"] == {}  # nothing is signed yet


def test_an_empty_ledger_and_options_that_do_not_fit(desk):
    assert "0 applications" in run("monitor", *SEX, "--home", desk.home).out
    wrong = [[], ["model"], ["model", "file.csv", "--since", "2026-01-01"], ["--home", desk.home, "--cutoff", "600"]]
    assert [run("monitor", *arguments).code for arguments in wrong] == [2] * len(wrong)


def test_a_revised_application_counts_once(desk, decided):
    desk.decided(lenders.applications().head(5).with_columns(revision=pl.lit(2)))
    assert desk.run("monitor").json["ledger"]["applications"] == 200
