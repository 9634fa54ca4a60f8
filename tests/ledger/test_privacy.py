import datetime as dt

import postgres
import pytest
import sqlalchemy as sa
from ledgers import decision

from aboveboard.errors import InputError
from aboveboard.ledger import (
    ConflictError,
    ErasedError,
    Event,
    Ledger,
    NotAllowedError,
    Notice,
    StorageError,
    proofs,
    schema,
)
from aboveboard.ledger.backup import back_up, restore
from aboveboard.ledger.erasure import Erasures
from aboveboard.ledger.folder import Settings


def everything_in(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())


def erase(office, *cases):
    office.ledger.privacy.set_retention(office.me, {"consumer": 0}, "No duty to keep")
    assert office.ledger.privacy.erase(office.me, cases).requested == list(cases)
    return office.ledger.privacy.erase(office.second, cases)


def key_rows(ledger):
    with ledger.store.key_store.reading() as connection:
        return {row.entry: row for row in connection.execute(sa.select(schema.keys))}


def test_nothing_personal_is_in_the_clear(office):
    cases, (number,) = office.ledger.cases, office.decide(decision(1, amount="73219.55", protected=b"Martian"))
    cases.sign(office.me, [number], "approve", reason="Uncle guarantees", details=b"Special terms")
    cases.record(office.me, [Event(number, "consent", details=b"For scoring")], [Notice(number, b"Dear reader", {})])
    cases.appeal(office.me, number, "Wrong record")
    office.ledger.privacy.hold(office.me, "matter", [number])
    stored = everything_in(office.ledger.home)
    words = "APP-1 PARTY-1 Applicant 73219.55 Martian Uncle Special scoring Dear Wrong"
    assert [word for word in (*words.split(), office.second_key) if word.encode() in stored] == []


def test_protected_attributes_need_their_own_role_and_secret(office):
    ledger, (number,) = office.ledger, office.decide(decision(1, protected=b"reported group"))
    ledger.attributes.attach(office.me, {number: b"estimated group"}, "estimated")
    assert ledger.cases.open(number).steps == ()
    with pytest.raises(NotAllowedError, match="fairness"):
        ledger.attributes.read(office.second, ledger.cases.select(), "Curiosity")
    ((_, held),) = ledger.attributes.read(office.me, ledger.cases.select(), "Yearly audit")
    assert held == {"reported": b"reported group", "estimated": b"estimated group"}
    assert [entry.facts for entry in ledger.entries("attributes-read")] == [{"purpose": "Yearly audit"}]
    (ledger.home / "protected.key").unlink()
    with Ledger(ledger.home) as without:
        assert without.cases.open(number).id == "APP-1"
        assert without.verify().ok and without.verify().notes
        with pytest.raises(StorageError, match=r"protected\.key"):
            list(without.attributes.read(office.me, without.cases.select(), "Yearly audit"))


def test_erasure_takes_two_people_and_leaves_proofs_whole(either):
    ledger, (gone, kept) = either.ledger, either.decide(decision(1), decision(2))
    before = ledger.checkpoint()
    ledger.privacy.set_retention(either.me, {"consumer": 0}, "No duty to keep")
    for _ in range(2):
        assert ledger.privacy.erase(either.me, [gone]) == ([], [gone], {})
    assert ledger.cases.open(gone).id == "APP-1"
    assert ledger.privacy.erase(either.second, [gone]) == ([gone], [], {})
    for attempt in (lambda: ledger.cases.open(gone), lambda: ledger.cases.sign(either.me, [gone])):
        with pytest.raises(ErasedError):
            attempt()
    assert ledger.cases.of_party("PARTY-1") == []
    assert [file.case for file in ledger.cases.decisions()] == list(ledger.cases.queue()) == [ledger.cases.get(kept)]
    assert "erased" in ledger.cases.decide(either.me, either.release, [decision(1)])[0].problem
    assert (ledger.verify([before]).ok, ledger.verify().erased) == (True, 1)
    assert proofs.inclusion(ledger, gone, before).holds(before.public_key)


def test_erasure_leaves_no_copy_under_the_home(office):
    home = office.ledger.home
    numbers = [
        number for start in range(0, 600, 50) for number in office.decide(*map(decision, range(start, start + 50)))
    ]
    rows, gone = key_rows(office.ledger), numbers[::7]
    traces = [trace for number in gone for trace in (rows[number].key, rows[number].parties.encode())] + [
        b"Dear",
        b"Cached",
    ]
    for name, content in (("notices", b"Dear Applicant"), ("cache", b"Cached")):
        (home / name).mkdir()
        (home / name / "file").write_bytes(content)
    with Ledger(home) as other_process:
        other_process.cases.open(gone[0])
        stored = everything_in(home)
        assert all(trace in stored for trace in traces)
        erase(office, *gone)
        stored = everything_in(home)
        assert not any(trace in stored for trace in traces)
        with pytest.raises(ErasedError):
            other_process.cases.open(gone[0])


def test_an_erasure_cut_short_is_finished_on_opening(office, monkeypatch):
    (number,) = office.decide(decision(1))
    with monkeypatch.context() as patch:
        patch.setattr("aboveboard.ledger.erasure.finish", lambda store: None)
        erase(office, number)
    assert office.ledger.verify().ok and number in key_rows(office.ledger)
    with Ledger(office.ledger.home) as reopened:
        assert reopened.verify().ok and not key_rows(reopened)


def test_a_key_put_back_after_erasure_is_a_fault(office):
    (number,) = office.decide(decision(1))
    row = key_rows(office.ledger)[number]
    erase(office, number)
    with office.ledger.store.key_store.writing() as connection:
        connection.execute(schema.keys.insert().values(tuple(row)))
    assert [fault.message for fault in office.ledger.verify().faults] == [
        "Case 5 was erased, but its key is still there."
    ]


@pytest.mark.parametrize(
    ("retention", "event", "last_day"),
    [
        ("consumer", "mailed", "2032-02-29"),
        ("business", "mailed", "2031-01-31"),
        ("consumer", "withdrawn", "2032-02-10"),
    ],
)
def test_retention_runs_from_notification_or_from_receipt(office, travel, retention, event, last_day):
    travel("2030-01-20")
    (number,) = office.decide(decision(1, automatic=True, retention=retention, received=dt.date(2030, 1, 10)))
    travel("2030-01-31")
    office.ledger.cases.record(office.me, [Event(number, event)])
    travel(last_day)
    assert f"until {last_day}" in office.ledger.privacy.erase(office.me, [number]).refused[number]
    assert list(office.ledger.privacy.expired()) == []
    travel(dt.date.fromisoformat(last_day) + dt.timedelta(days=1))
    assert [case.entry for case in office.ledger.privacy.expired()] == [number]


@pytest.mark.parametrize("held", [None, [5]])
def test_a_hold_placed_after_the_request_still_blocks(office, travel, held):
    privacy, cases = office.ledger.privacy, office.decide(decision(1))
    travel("2050-01-01")
    privacy.erase(office.me, cases)
    privacy.hold(office.me, "Examination 12", held)
    assert "Examination 12" in privacy.erase(office.second, cases).refused[5]
    privacy.release(office.me, "Examination 12")
    assert privacy.erase(office.second, cases).erased == cases


@pytest.mark.parametrize("onto_postgres", [False, True])
def test_a_restore_applies_past_erasures_again(either, tmp_path, onto_postgres):
    gone, *kept = either.decide(*map(decision, range(30)))
    key, before = key_rows(either.ledger)[gone].key, back_up(either.ledger, tmp_path / "backup")
    erase(either, gone)
    lists = [Erasures.read(either.ledger.home / "erasures.json")]
    settings = Settings(database=postgres.fresh_database() if onto_postgres else None)
    with Ledger(tmp_path / "backup") as backup:
        with pytest.raises(InputError, match="--erasures"):
            restore(backup, either.me, tmp_path / "new", None, settings)
        with pytest.raises(ConflictError, match="not signed"):
            restore(backup, either.me, tmp_path / "new", [lists[0].replace(applications=[])], settings)
        assert restore(backup, either.me, tmp_path / "new", lists, settings).erased_again == [gone]
    assert key not in everything_in(tmp_path / "new")
    with Ledger(tmp_path / "new") as restored:
        assert [file.case.entry for file in restored.cases.decisions()] == kept
        restored.cases.sign(either.me, kept)
        assert restored.verify([before]).ok


def test_a_damaged_ledger_is_not_backed_up(office, tmp_path):
    office.decide(decision(1))
    with office.ledger.store.key_store.writing() as connection:
        connection.execute(schema.keys.delete())
    with pytest.raises(StorageError, match="key of case 5 is missing"):
        back_up(office.ledger, tmp_path / "backup")
    assert [path.name for path in tmp_path.iterdir()] == ["home"]
