"""From a policy's file to an erasure and a restore, through the command line, on each database."""

import shutil

import lenders
import polars as pl
import postgres
import pytest
from commands import run

from aboveboard.ledger.entry import today


@pytest.fixture(params=["sqlite", "postgres"])
def home(request, tmp_path):
    url = postgres.fresh_database() if request.param == "postgres" else None
    assert run("ledger", "init", "--home", tmp_path / "home", *(("--database", url) if url else ())).code == 0


def test_the_whole_job(home, desk, tmp_path):
    def did(*arguments):
        ran = desk.run(*arguments)
        assert ran.code == 0, ran.err
        return ran.json

    applications = lenders.applications(120)
    desk.approve(desk.policy)
    decided = desk.decided(applications)
    assert desk.decided(applications.reverse()).reverse()["entry"].equals(decided["entry"])
    first = dict(decided.unique("outcome", keep="first").select("outcome", "entry").rows())
    declined = decided.row(by_predicate=pl.col("entry") == first["decline"], named=True)

    did("sign", first["approve"], "--outcome", "decline", "--reason", "Read the file", "--tell", "Deposits are few")
    did("sign", "--all")
    assert did("queue")["waiting"] == (decided["outcome"] == "refer").sum()
    did("appeal", first["approve"], "--grounds", "The business is seasonal")
    review = "sign", first["approve"], "--outcome", "approve", "--reason", "It is seasonal"
    assert desk.run(*review).code == 2
    did(*review, "--key", desk.key)

    (letter,) = did("notice", declined["entry"], "--format", "text")["files"]
    assert declined["reason_1_text"] in desk.home.joinpath(letter).read_text(encoding="utf-8")
    did("record", "mailed", "--application", declined["id"])
    did("notice", "--batch", first["approve"], "-o", tmp_path / "outbox")
    did("record", "mailed", "--file", tmp_path / "outbox" / "manifest.csv", "--on", today())
    did("record", "booked", first["approve"])
    assert did("notice", "--overdue", "--within", 30)["overdue"] == 0

    stricter = desk.variant(("age < 18", "age < 21"), ("bankruptcies > 0", "bankruptcies >= 0"))
    assert did("what-if", stricter, "--group", "sex", "--reference", "Male")["new"]["applications"] == 0
    assert desk.run("monitor", "--ledger", "--group", "sex", "--reference", "Male").json
    desk.approve(stricter)
    did("inventory", "rollback", "--reason", "Too strict", "--key", desk.key)
    assert desk.decided(lenders.applications(20, first=500))["entry"].n_unique() == 20

    did("ledger", "backup", "-o", tmp_path / "backup")
    did("ledger", "access", "--application", declined["id"], "-o", tmp_path / "access.json")
    assert declined["reason_1_text"] in (tmp_path / "access.json").read_text(encoding="utf-8")
    desk.erase(declined["id"])
    assert not [path for path in desk.home.rglob("*.*") if declined["id"].encode() in path.read_bytes()]
    assert desk.decided(applications)["entry"].null_count() == 1
    did("ledger", "extract", "-o", tmp_path / "extract.csv")
    extract = pl.read_csv(tmp_path / "extract.csv")
    assert (extract.height, extract["erased"].sum()) == (140, 1)
    assert extract.filter(entry=first["approve"])["status"].item() == "booked"
    did("ledger", "verify")
    did("ledger", "replay")

    shutil.move(desk.home / "erasures.json", tmp_path)
    desk.home = tmp_path / "restored"
    did("ledger", "restore", tmp_path / "backup", "--erasures", tmp_path / "erasures.json")
    assert "erased" in desk.run("notice", declined["entry"]).err
    did("ledger", "verify")


def test_every_command_takes_an_application_id_to_mean_the_same_case(desk, decided):
    case = decided.filter(outcome="decline").row(0, named=True)
    revised = lenders.applications().filter(id=case["id"])
    second = desk.decided(revised.with_columns(revision=2))["entry"].item()
    assert desk.run("sign", "--application", case["id"]).json["entries"] == [second]
    assert desk.run("notice", "--application", case["id"], "--format", "text").json["entry"] == second
    third = desk.decided(revised.with_columns(revision=3))["entry"].item()
    for command in (["sign"], ["queue"], ["appeal", "--grounds", "Unfair"], ["notice"], ["record", "withdrawn"]):
        assert f"{second} (revision 2, decline), {third} (rev" in desk.run(*command, "--application", case["id"]).err
