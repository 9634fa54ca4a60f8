import contextlib
import json
import shutil
import sqlite3
from decimal import Decimal

import lenders
import polars as pl
import pytest
from commands import run

from aboveboard.formulas import lending
from aboveboard.ledger import Decision, Ledger
from aboveboard.workflows import past


def test_every_release_replays_from_the_home_alone_and_erasures_are_counted(desk, decided, monkeypatch):
    monkeypatch.setattr(past, "BATCH", 64)
    desk.approve(newer := desk.variant(("0.08", "0.09")))
    desk.decided(lenders.applications(50, first=200), newer)
    desk.second("rollback", "--reason", "Wrong rate.")
    desk.erase("APP-000003")
    shutil.rmtree(desk.folder)
    size, found = desk.size(), desk.run("ledger", "replay")
    counts = [found.json[name] for name in ("decisions", "same", "different", "erased")]
    assert (found.code, counts, list(found.json["releases"].values())) == (0, [250, 249, 0, 1], [199, 50])
    assert desk.size() == size
    assert desk.run("ledger", "replay", "--release", "term-loans@2").json["same"] == 50
    assert desk.run("ledger", "replay", *decided["entry"][:2]).json["same"] == 2
    assert desk.run("ledger", "replay", "--until", "2020-01-01").json["decisions"] == 0
    assert "Did you mean 'term-loan'" in desk.run("ledger", "replay", "--product", "term-loam").err


def test_numbers_replay_however_they_were_written(desk):
    desk.approve(desk.policy)
    written = lenders.applications(40).with_columns(
        loan=pl.format("{}.{}", pl.int_range(40) + 20, pl.lit("500")), revenue=pl.col("revenue") + 0.25
    )
    assert desk.decide(written, None, "--decimal", ",", separator=";", decimal_comma=True).json["decided"] == 40
    narrow = lenders.applications(40, first=40).with_columns((pl.col("revenue") / 7).cast(pl.Float32))
    narrow.write_parquet(desk.root / "in.parquet")
    desk.run("decide", desk.policy, desk.root / "in.parquet", "-o", desk.root / "out.csv", "--accept-unusual", "Small.")
    found = desk.run("ledger", "replay").json
    assert (found["differences"], found["same"]) == ([], 80)


def test_a_change_in_the_arithmetic_is_caught(desk, decided, monkeypatch):
    monkeypatch.setattr(lending, "payment", lambda *_: Decimal(1))
    found = run("ledger", "replay", "--home", desk.home)
    assert (found.code, "differs in terms" in found.out) == (1, True)


@pytest.mark.parametrize(
    ("part", "change", "fields"),
    [
        ("result", lambda kept: kept | {"score": kept["score"] + 1}, ["score"]),
        ("result", lambda kept: kept | {"pd": kept["pd"] * 1.000001}, ["pd"]),
        ("result", lambda kept: kept | {"pd": kept["pd"] * (1 + 1e-15)}, None),
        ("result", lambda kept: kept | {"reasons": kept["score_reasons"][::-1]}, ["reasons"]),
        ("result", lambda kept: kept | {"raw": kept["raw"] | {"loan": "1"}}, ["inputs.loan"]),
        ("result", lambda kept: kept | {"raw": kept["raw"] | {"sector": "Mining"}}, ["inputs.sector"]),
        ("result", lambda kept: kept | {"score": "Applicant"}, []),
        ("outcome", lambda kept: "approve", ["outcome"]),
    ],
)
def test_a_decision_that_its_release_would_not_make_is_named(desk, decided, part, change, fields):
    entry = decided.filter(outcome="decline", stage="score").drop_nulls("reason_2")["entry"][0]
    with Ledger(desk.home) as ledger:
        file = ledger.cases.open(entry)
        parts = {"result": json.loads(file.result), "outcome": "decline"}
        parts[part] = change(parts[part])
        wrong = Decision("WRONG", 1, file.application, json.dumps(parts["result"]).encode(), parts["outcome"])
        case = ledger.cases.decide_one(ledger.people.authenticate(), file.case.release, wrong)
    found = desk.run("ledger", "replay")
    named = [(difference["entry"], difference["fields"]) for difference in found.json["differences"]]
    assert (found.code, named) == ((0, []) if fields is None else (1, [(case.entry, fields)]))
    assert "Applicant" not in found.out + found.err


@pytest.mark.parametrize(
    ("damage", "different"),
    [
        ("UPDATE entries SET sealed = zeroblob(80) WHERE number = {entry}", 1),
        ("UPDATE artifacts SET content = x'7b7d' WHERE CAST(content AS TEXT) LIKE '%aboveboard.scorecard%'", 200),
    ],
)
def test_damage_fails_the_replay_and_the_rest_goes_on(desk, decided, damage, different):
    with contextlib.closing(sqlite3.connect(desk.home / "ledger.db")) as database, database:
        for (trigger,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'trigger'").fetchall():
            database.execute(f"DROP TRIGGER {trigger}")
        database.execute(damage.format(entry=decided["entry"][7]))
    found = desk.run("ledger", "replay")
    assert (found.code, found.json["different"], found.json["same"]) == (1, different, 200 - different)
    assert "ledger verify" in found.json["differences"][0]["problem"]
