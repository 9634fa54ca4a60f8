"""Whoever holds the database changes it, and `verify` says where."""

import contextlib
import shutil
import sqlite3

import pytest
import sqlalchemy as sa
from commands import run
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from ledgers import decision

from aboveboard.ledger import Checkpoint, Event, Ledger, Notice, StorageError, merkle, schema
from aboveboard.ledger.commit import committing

FIELDS = ", ".join(schema.entries.c.keys()[1:])


@pytest.fixture
def busy(either):
    """Entries 5, 7 and 8 are decisions, 6 holds attributes, and 9 to 11 sign case 5 and mail its notice."""
    either.decide(decision(1, protected=b"group"), decision(2), decision(3, "approve", automatic=True))
    either.ledger.cases.sign(either.me, [5], reason="checked")
    either.ledger.cases.record(either.me, [Event(5, "mailed")], [Notice(5, b"letter", {})])
    assert either.ledger.verify().ok
    return either


def execute(office, *statements):
    with office.ledger.store.log.writing() as connection:
        for statement in statements:
            connection.execute(sa.text(statement) if isinstance(statement, str) else statement)


def faults(office, *checkpoints):
    with Ledger(office.ledger.home) as ledger:
        return ledger.verify(checkpoints).faults


def places(office):
    return {(fault.part, fault.entry) for fault in faults(office)}


def changed(value):
    if isinstance(value, bytes):
        return value[:-1] + bytes([value[-1] ^ 1]) if value else b"x"
    if isinstance(value, str):
        middle = len(value) // 2
        return value[:middle] + ("1" if value[middle : middle + 1] == "0" else "0") + value[middle + 1 :]
    return 1 if value is None else value + 1000


def each_change(database, table):
    """Change each field of each row in turn, yield the row's key and the column, and put the field back."""
    key = next(iter(table.primary_key))
    with database.reading() as connection:
        rows = connection.execute(sa.select(table)).all()
    for row in rows:
        for column, value in zip(table.c, row, strict=True):
            new = "x" if value is None and isinstance(column.type, sa.Text) else changed(value)
            with database.writing() as connection:
                connection.execute(table.update().where(key == row[0]).values({column: new}))
            yield row[0], column.name
            with database.writing() as connection:
                connection.execute(
                    table.update().where(key == (new if column is key else row[0])).values({column: value})
                )


@pytest.mark.parametrize(
    ("table", "part"), [(schema.entries, "entries"), (schema.cases, "cases"), (schema.keys, "keys")]
)
def test_a_change_to_any_field_of_any_row_is_located(busy, table, part):
    store = busy.ledger.store
    for number, column in each_change(store.key_store if part == "keys" else store.log, table):
        assert (part, number) in {(fault.part, fault.entry) for fault in busy.ledger.verify().faults}, column
    assert busy.ledger.verify().ok


def test_a_change_to_any_field_of_a_checkpoint_or_a_kept_file_is_caught(busy):
    busy.decide(*map(decision, range(10, 300)))
    for table, part in ((schema.checkpoints, "checkpoints"), (schema.artifacts, "artifacts")):
        for _, column in each_change(busy.ledger.store.log, table):
            assert part in {fault.part for fault in busy.ledger.verify().faults}, column
    execute(busy, "DELETE FROM checkpoints WHERE size = 256")
    assert [fault.message for fault in faults(busy)] == ["The checkpoint at size 256 is missing or cannot be used."]


@pytest.mark.parametrize(
    ("statements", "expected"),
    [
        (["DELETE FROM entries WHERE number = 7"], {("entries", 7)}),
        (["DELETE FROM entries WHERE number = 11"], {("entries", 11), ("cases", 5)}),
        (["DELETE FROM cases WHERE entry = 7"], {("cases", 7)}),
        (["DELETE FROM application_keys WHERE entry = 7"], {("keys", 7)}),
        (["DELETE FROM artifacts"], {("artifacts", 2)}),
        (["INSERT INTO artifacts SELECT 'sha256:0', content FROM artifacts"], {("artifacts", None)}),
        (["INSERT INTO application_keys SELECT 9, key, parties FROM application_keys WHERE entry = 5"], {("keys", 9)}),
        (
            [f"UPDATE entries SET number = {new} WHERE number = {old}" for old, new in ((7, 99), (8, 7), (99, 8))],
            {("entries", 7), ("entries", 8)},
        ),
        *(
            (
                [f"INSERT INTO entries SELECT {at}, {FIELDS} FROM entries WHERE number = 7"],
                {("entries", at)},
            )
            for at in (-1, 12)
        ),
    ],
)
def test_removed_inserted_and_reordered_rows_are_located(busy, statements, expected):
    if "application_keys" in statements[0]:
        with busy.ledger.store.key_store.writing() as connection:
            connection.execute(sa.text(statements[0]))
    else:
        execute(busy, *statements)
    assert places(busy) == expected


def rewrite(office, number, **changes):
    """Change an entry, and its hash to match."""
    entry = office.ledger.entry(number)._replace(**changes)
    values = {"time": entry.time, "leaf": merkle.leaf_hash(entry.hashed())}
    execute(office, schema.entries.update().filter_by(number=number).values(values))


def sign_again(office, key):
    tree = merkle.Frontier()
    tree.extend(entry.leaf for entry in office.ledger.entries())
    signed = Checkpoint.signed(key, tree.size, tree.root(), "2027")
    row = signed.size, signed.root, signed.time, signed.signature, tree.packed()
    execute(office, "DELETE FROM checkpoints", schema.checkpoints.insert().values(row))
    (office.ledger.home / "checkpoint.json").write_text(signed.to_json())


def test_an_entry_forged_with_its_hash_is_placed_between_two_checkpoints(office):
    office.decide(*map(decision, range(900)))
    (office.ledger.home / "checkpoint.json").unlink()
    rewrite(office, 300, time=office.ledger.entry(300).day)
    assert [(fault.entry, fault.last) for fault in faults(office) if fault.part == "entries"] == [(256, 511)]


def test_a_rewrite_by_the_keys_holder_is_caught_by_a_checkpoint_kept_elsewhere(busy):
    kept = busy.ledger.checkpoint()
    rewrite(busy, 11, time="2020-01-01")
    sign_again(busy, busy.ledger.store.vault.signing_key)
    assert not faults(busy)
    assert [(fault.entry, fault.last) for fault in faults(busy, kept)] == [(0, 11)]


def test_nothing_is_written_on_a_forged_checkpoint(busy):
    rewrite(busy, 11, time="2020-01-01")
    sign_again(busy, Ed25519PrivateKey.generate())
    assert ("checkpoints", None) in places(busy)
    with pytest.raises(StorageError, match="not genuine"):
        busy.decide(decision(4))


def test_a_log_put_back_to_an_earlier_day_is_caught_and_takes_no_more(office, tmp_path):
    home = office.ledger.home
    office.ledger.close()
    shutil.copy(home / "ledger.db", tmp_path / "earlier.db")
    office.decide(decision(1), decision(2))
    kept = office.ledger.checkpoint()
    office.ledger.close()
    shutil.copy(tmp_path / "earlier.db", home / "ledger.db")
    assert [(fault.entry, fault.last) for fault in faults(office)] == [(5, 6)]
    with Ledger(home) as ledger, pytest.raises(StorageError, match="once had 7"):
        ledger.note(office.me, {})
    (home / "checkpoint.json").unlink()
    assert "cut off" in faults(office, kept)[0].message


def test_a_signed_entry_that_breaks_the_rules_is_caught(office):
    auditor = office.hire("reader", "auditor")
    (case,) = office.decide(decision(1))
    with committing(office.ledger.store, auditor) as commit:
        commit._actors["signed"] = commit.actor_for("note")
        facts = {"outcome": "decline", "code": None, "due": None}
        number = commit.follow(commit.cases([case])[0], "signed", facts)
    (fault,) = faults(office)
    assert fault.entry == number and "lacks the role officer" in fault.message


@pytest.mark.parametrize("value", ["CAST(x'ff' AS TEXT)", "x'ff'", "'text'", "1.5"])
@pytest.mark.parametrize("column", ["time", "kind", "about", "facts", "sealed", "leaf"])
def test_a_value_of_the_wrong_type_is_located(office, column, value):
    office.decide(decision(1), decision(2))
    execute(office, f"UPDATE entries SET {column} = {value} WHERE number = 5")
    assert ("entries", 5) in places(office)


@pytest.mark.parametrize(
    "name", ["signing.key", "applications.key", "protected.key", "checkpoint.json", "erasures.json"]
)
def test_a_changed_file_of_the_home_is_caught(office, name):
    content = bytearray((office.ledger.home / name).read_bytes())
    content[-10] ^= 1
    (office.ledger.home / name).write_bytes(content)
    assert name in faults(office)[0].message


def test_readers_refuse_what_was_changed(busy):
    execute(
        busy, schema.artifacts.update().values(content=b"cutoff = 0"), "UPDATE entries SET time = '' WHERE number = 7"
    )
    with pytest.raises(StorageError, match="was changed"):
        busy.ledger.inventory.files(busy.release)
    with pytest.raises(StorageError, match="Entry 7 does not match"):
        busy.ledger.cases.open(7)


@pytest.mark.parametrize("damage", ["truncated", "deleted", "dropped"])
def test_a_ruined_database_fails_the_check(office, damage):
    office.ledger.close()
    file = office.ledger.home / "ledger.db"
    if damage == "truncated":
        file.write_bytes(file.read_bytes()[:9000])
    elif damage == "deleted":
        file.unlink()
    else:
        sqlite3.connect(file).execute("DROP TABLE cases").connection.close()
    ran = run("ledger", "verify", "--home", office.ledger.home, "--json")
    assert (ran.code, ran.json["ok"]) == (1, False)
    assert file.exists() == (damage != "deleted")


def test_a_changed_index_fails_the_check(office):
    (number,) = office.decide(decision(1))
    subject = office.ledger.cases.get(number).subject
    office.ledger.close()
    file = office.ledger.home / "ledger.db"
    with contextlib.closing(sqlite3.connect(file)) as connection:
        query = "SELECT (rootpage - 1) * page_size FROM sqlite_master, pragma_page_size WHERE name = ?"
        (start,) = connection.execute(query, ["cases_by_application"]).fetchone()
    content = file.read_bytes()
    file.write_bytes(content[:start] + content[start:].replace(subject.encode(), changed(subject).encode(), 1))
    assert "cases_by_application" in faults(office)[0].message
