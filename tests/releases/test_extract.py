import lenders
import needs
import polars as pl
from polars.testing import assert_frame_equal

from aboveboard.ledger import Event, Ledger
from aboveboard.workflows import past


def extracted(desk, *options):
    assert desk.run("ledger", "extract", "-o", desk.root / "extract.parquet", *options).code == 0
    return pl.read_parquet(desk.root / "extract.parquet")


def test_it_agrees_with_what_was_decided_and_holds_no_name_or_group(desk, decided, monkeypatch):
    monkeypatch.setattr(past, "BATCH", 64)
    rows = extracted(desk)
    shared = ["id", "entry", "score", "pd", "outcome", "rate", "tier"]
    assert_frame_equal(rows[shared], decided[shared])
    declined = pl.col("outcome") == "decline"
    assert_frame_equal(*(frame.filter(declined).select("^reason_[1-4]_text$") for frame in (rows, decided)))
    assert rows["input_loan"].cast(float).equals(lenders.applications()["loan"])
    assert not any(word in rows.write_csv() for word in ("Applicant", "Main Street", "TAX-", "Female"))
    assert (desk.root / "extract.parquet").stat().st_mode & 0o077 == 0


def test_a_row_follows_its_application_to_the_end(desk, decided):
    declined = decided.filter(outcome="decline").row(0, named=True)
    with Ledger(desk.home) as ledger:
        me, second = ledger.people.authenticate(), ledger.people.authenticate(desk.key.read_text())
        ledger.cases.sign(me, [declined["entry"]])
        ledger.cases.appeal(me, declined["entry"], "My income is higher now.")
        ledger.cases.sign(second, [declined["entry"]], "approve", reason="New payslips", code="income")
        ledger.cases.record(me, [Event(declined["entry"], event) for event in ("mailed", "booked", "defaulted")])
    row = extracted(desk).filter(id=declined["id"]).row(0, named=True)
    wanted = {"policy_outcome": "decline", "outcome": "approve", "signed_by": "second", "override": "income"}
    wanted |= {"signer_reason": "New payslips", "appeals": 1, "days_to_notice": 2, "status": "defaulted"}
    assert {name: row[name] for name in [*wanted, "reason_1_text"]} == wanted | {"reason_1_text": None}


def test_an_application_has_one_row_whatever_its_revisions_and_after_erasure(desk, decided):
    desk.decided(lenders.applications().head(2).with_columns(revision=3))
    desk.decided(lenders.applications().head(1).with_columns(revision=2))
    desk.erase("APP-000005")
    rows = extracted(desk, "--names", "--protected")
    assert (rows.height, rows.filter(revision=3).height, extracted(desk, "--all-revisions").height) == (200, 2, 203)
    erased = rows.filter("erased").row(0, named=True)
    assert erased["outcome"] == decided["outcome"][5]
    assert {erased[name] for name in ("id", "score", "input_loan", "party_1_name", "protected_sex")} == {None}
    known = rows.join(lenders.applications(), on="id")
    assert (known["protected_sex"].equals(known["sex"]), known["party_1_name"].equals(known["name"])) == (True, True)


def test_it_takes_a_role_is_logged_and_stays_out_of_the_home(desk, decided):
    output, key = desk.root / "extract.csv", desk.root / "modeller.key"
    desk.run("people", "add", "modeller", "--role", "modeller", "-o", key)
    assert "lacks the role" in desk.run("ledger", "extract", "-o", output, "--key", key).err
    assert "fairness" in desk.run("ledger", "extract", "-o", output, "--protected", "--key", desk.key).err
    assert "inside the home" in desk.run("ledger", "extract", "-o", desk.home / "extract.csv").err
    assert not output.exists()
    assert desk.run("ledger", "extract", "-o", output, "--key", desk.key, "--since", "2999-01-01").json["rows"] == 0
    with Ledger(desk.home) as ledger:
        assert [(one.actor.name, one.facts["purpose"]) for one in ledger.entries("opened")] == [("second", "extract")]


def test_a_formula_stays_text(desk):
    openpyxl = needs.module("openpyxl")
    desk.approve(desk.policy)
    desk.decided(lenders.applications(1).with_columns(id=pl.lit("=1+1"), name=pl.lit("=cmd()")))
    for name in ("extract.csv", "extract.xlsx"):
        desk.run("ledger", "extract", "-o", desk.root / name, "--names")
    assert ",'=cmd()," in (desk.root / "extract.csv").read_text()
    cells = openpyxl.load_workbook(desk.root / "extract.xlsx").active[2]
    assert [cell.data_type for cell in cells if str(cell.value).startswith("=")] == ["s", "s"]
