import datetime as dt
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import routed_readers
import sqlalchemy as sa
from commands import run
from ledgers import decision
from routed_readers import PACK

from aboveboard.errors import InputError
from aboveboard.ledger import Description, Disposition, Event, Ledger, NewReading, NotAllowedError
from aboveboard.ledger.commit import committing
from aboveboard.ledger.entry import canonical
from aboveboard.reader.items import Item
from aboveboard.workflows.reading.read import answer
from aboveboard.workflows.reading.record import kept_readings

SECOND = ("--key", "second.key")


def erase(*whose):
    assert run("ledger", "retention", "--reading", 0, "--reason", "No duty to keep").code == 0
    assert run("ledger", "erase", *whose, "--json").json["erased"] == []
    return run("ledger", "erase", *whose, *SECOND, "--json").json["erased"]


def test_a_new_home_keeps_everything_about_an_item_and_none_of_it_in_the_clear(reader, read):
    lines = read()
    assert [line["route"] for line in lines.values()] == ["close", "review", "escalate", "close", "review"]
    shown = run("ledger", "show", lines["grave"]["entry"], "--open", "--json").json
    assert shown["contents"]["result"]["answers"] == lines["grave"]["answers"]
    assert (shown["contents"]["id"], shown["contents"]["state"]["subject"]) == ("grave", "Yolanda Quill")
    assert (shown["facts"]["route"], shown["facts"]["backend"]) == ("escalate", reader.backend.description)
    under = shown["read_under"]
    assert (under["reader_hash"], under["thresholds"]["hit"]["close_below"]) == (reader.hash, 0.35)
    assert under["pack"]["questions"][1]["text"] == "Is it accused of a crime?"
    assert "escalate_from 0.8" in run("ledger", "show", lines["grave"]["entry"]).out
    stored = b"".join(path.read_bytes() for path in Path(".aboveboard").iterdir())
    assert [word for word in ("Zebra", "Yolanda", "grave", "0.95", "charged") if word.encode() in stored] == []


def test_the_reader_its_base_and_its_routing_enter_the_inventory(reader, read):
    read()
    base, used, routing = run("inventory", "list", "--json").json
    assert (base["reference"], base["pinned"]) == ("base-model:base@1", {"base-model": "sha256:" + "ab" * 32})
    assert (used["dependencies"], routing["dependencies"]) == ([base["hash"]], [used["hash"]])
    assert (used["lineage"]["reader_hash"], used["data_rights"]) == (reader.hash, "Our own")
    shown = run("inventory", "show", "reader:trained").out
    assert all(text in shown for text in ("2 close, 1 escalate, 2 review", "accuracy 0.900", "apache-2.0", "90 items"))


def test_only_what_is_new_is_recorded_again(either, read):
    first, size = read(), either.ledger.checkpoint().size
    shutil.move("trained", "moved")
    assert read(by="moved") == first and either.ledger.checkpoint().size == size
    assert read({"quiet": "Other words. hit=0.02"}, by="moved")["quiet"]["entry"] == size
    Path("wide.toml").write_text("close_below = 0.01")
    assert read({"doubt": "Zebra Mills was named in a filing. hit=0.5"}, "--routing", "wide.toml", by="moved")
    assert [entry.kind for entry in either.ledger.entries(start=size)] == ["reading", "first-used", "reading"]
    assert either.ledger.verify().ok


def test_a_route_that_a_failure_hid_is_recorded_when_it_is_reported(office, reader):
    def entry(fault):
        return next(answer(office.ledger, office.me, reader, PACK, [Item("a", "hit=0.9", fault=fault)])).entry

    assert entry("timed out") != entry(None) == entry(None)
    assert [case.outcome for case in office.ledger.readings.waiting()] == ["escalate"]


def test_writers_at_once_record_each_item_once(either, reader):
    items = [Item(str(at), f"hit=0.{at + 1}") for at in range(40)]
    with ThreadPoolExecutor(4) as pool:
        runs = pool.map(
            lambda _: [one.entry for one in answer(either.ledger, either.me, reader, PACK, items)], range(4)
        )
        assert len({tuple(entries) for entries in runs}) == 1
    assert (either.ledger.verify().ok, either.ledger.verify().cases) == (True, 40)


def test_awkward_states_do_not_cost_the_batch_its_entries(office, reader):
    deep = []
    for _ in range(5000):
        deep = [deep]
    states = ["a " * 2_000_000, deep, {"text": "half a pair \ud800", "day": dt.date(2026, 1, 1)}, "hit=0.1"]
    found = list(
        answer(office.ledger, office.me, reader, PACK, [Item(f"{at}\ud800", s) for at, s in enumerate(states)])
    )
    assert [one.route for one in found] == ["review", "review", "escalate", "close"]
    kept = list(kept_readings(office.ledger, office.ledger.readings.select()))
    assert set(kept[0].state) == {"start", "sha256"} and kept[2].state["text"] == states[2]["text"]
    assert run("reader", "queue", "-o", "sheet.xlsx").code == run("reader", "queue", "--json").code == 0


def test_erasure_reaches_readings_by_id_and_by_subject_and_outlasts_a_restore(either, read):
    lines = read()
    assert run("ledger", "backup", "-o", "backup").code == 0
    kept = run("ledger", "erase", "--item", "quiet")
    assert kept.code == 1 and "25 months for a reading" in kept.out
    assert run("ledger", "access", "--party", "Yolanda Quill", "-o", "held.json").code == 0
    assert "charged with fraud" in Path("held.json").read_text()
    gone = erase("--item", "quiet", "--party", "Yolanda Quill")
    assert gone == [lines["quiet"]["entry"], lines["grave"]["entry"]]
    size = either.ledger.checkpoint().size
    assert read() == lines and either.ledger.checkpoint().size == size
    assert "contents" not in run("ledger", "show", gone[0], "--open", "--json").json
    restore = "ledger", "restore", "backup", "--home", "new", "--erasures", ".aboveboard/erasures.json", "--json"
    assert run(*restore).json["erased_again"] == gone
    for home in (".aboveboard", "new"):
        assert run("ledger", "verify", "--home", home).code == 0
        replayed = run("ledger", "replay", "--home", home, "--json").json
        assert (replayed["readings"], replayed["same"], replayed["erased"]) == (5, 3, 2)


def test_a_hold_keeps_a_reading(office, read):
    lines = read()
    assert run("ledger", "hold", "Matter 1", "--item", "doubt").code == 0
    assert lines["doubt"]["entry"] not in (gone := erase("--expired")) and len(gone) == 4


def test_an_export_holds_the_questions_and_thresholds(read):
    read()
    assert run("ledger", "export", "-o", "export").code == 0
    assert subprocess.run([sys.executable, "export/verify.py"], capture_output=True).returncode == 0
    (thresholds,) = (path for path in Path("export/files").iterdir() if b"close_below" in path.read_bytes())
    thresholds.write_bytes(thresholds.read_bytes().replace(b"0.35", b"0.45"))
    assert b"thresholds.json" in subprocess.run([sys.executable, "export/verify.py"], capture_output=True).stderr


@pytest.mark.parametrize(
    ("statement", "part"),
    [
        ("UPDATE cases SET outcome = 'close' WHERE entry = :entry", "cases"),
        ("UPDATE entries SET facts = replace(facts, 'escalate', 'close') WHERE number = :entry", "entries"),
        ("DELETE FROM cases WHERE entry = :entry", "cases"),
    ],
)
def test_a_hidden_escalation_fails_verify(either, read, statement, part):
    entry = read()["grave"]["entry"]
    with either.ledger.store.log.writing() as connection:
        connection.execute(sa.text(statement), {"entry": entry})
    assert (part, entry) in {(fault.part, fault.entry) for fault in either.ledger.verify().faults}


def test_replay_needs_no_reader_and_finds_a_route_that_its_probabilities_never_gave(office, read):
    ledger, entry = office.ledger, read()["grave"]["entry"]
    file = ledger.readings.open(entry)
    wrong = [NewReading("x", b'""', file.result, "close"), NewReading("y", b'""', b"{}", "close")]
    closed, damaged = ledger.readings.record(office.me, file.case.release, "", {}, wrong)
    shutil.rmtree("trained")
    ran = run("ledger", "replay")
    assert ran.code == 1 and f"Entry {closed}: differs in route." in ran.out and f"Entry {damaged}: Its" in ran.out
    assert "Readings: 7. The same: 5" in ran.out and run("ledger", "replay", entry).code == 0


def test_readings_and_decisions_are_never_taken_for_one_another(office, read):
    ledger, (decided,), reading = office.ledger, office.decide(decision(1)), read()["doubt"]["entry"]
    for found in (ledger.cases.select(), ledger.cases.queue(), ledger.cases.notices_due()):
        assert [case.entry for case in found] == [decided]
    for attempt in (
        lambda: ledger.cases.sign(office.me, [reading], "approve", reason="x"),
        lambda: ledger.cases.record(office.me, [Event(reading, "consent")]),
        lambda: ledger.cases.open(reading),
        lambda: ledger.readings.dispose(office.me, [Disposition(decided, "close")]),
    ):
        with pytest.raises(InputError, match=r"not a (decision|reading)"):
            attempt()
    assert run("ledger", "erase", "--party", "doubt").code == 2


def test_reading_lets_a_service_add_a_reader_and_nothing_else(office, reader):
    service, items = office.hire("service", "system"), [Item("a", "hit=0.5")]
    (found,) = answer(office.ledger, service, reader, PACK, items)
    for attempt in (
        lambda: office.ledger.inventory.register(service, Description(kind="policy", name="x"), {}, on_use=True),
        lambda: office.ledger.readings.dispose(service, [Disposition(found.entry, "close")]),
        lambda: list(answer(office.ledger, office.hire("visitor", "auditor"), reader, PACK, items)),
    ):
        with pytest.raises(NotAllowedError):
            attempt()
    assert office.ledger.verify().ok


def test_a_retired_reader_reads_no_more(office, read):
    routing = office.ledger.readings.get(read()["quiet"]["entry"]).release
    assert run("inventory", "retire", "reader:trained", "--reason", "Drift").code == 0
    assert "is retired" in run("read", "pack.json", "items.jsonl", "--reader", "trained", "-o", "again.jsonl").err
    assert office.ledger.verify().ok
    with committing(office.ledger.store, office.me) as commit:
        commit.open_case("reading", "x", canonical({"routing": routing, "route": "close", "revision": 1}), [b"x"], [])
    assert "is retired" in office.ledger.verify().faults[0].message


def test_a_ledger_from_before_readers_takes_readings(read):
    stored = Path(__file__).parents[1] / "releases" / "stored"
    shutil.copytree(stored / "home", ".aboveboard")
    routed_readers.save(Path("another"))
    read({"a": "hit=0.9"}, "--key", stored / "officer.key", by="another")
    assert run("ledger", "verify", "--checkpoint", stored / "checkpoint.json").code == run("ledger", "replay").code == 0
    with Ledger(".aboveboard") as ledger:
        assert len(ledger.readings.waiting()) == 1
