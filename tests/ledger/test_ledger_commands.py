import json
import os
import pwd
import shutil
import subprocess
import sys

import ledgers
import postgres
import pytest
from commands import run
from ledgers import decision

from aboveboard.ledger import Ledger, NotAuthenticatedError, StorageError, schema


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ABOVEBOARD_HOME", "home")


@pytest.fixture
def second_key(office, tmp_path):
    (tmp_path / "second.key").write_text(office.second_key + "\r\n")
    return "--key", "second.key"


@pytest.mark.parametrize("command", ["ledger verify", "ledger show", "ledger export -o out", "people list"])
def test_reading_never_makes_a_home(command, tmp_path):
    ran = run(*command.split())
    assert ran.code == 2 and "There is no ledger in home" in ran.err
    assert list(tmp_path.iterdir()) == []


def test_the_home_is_the_option_then_the_variable_then_the_default(tmp_path, monkeypatch):
    assert [run("ledger", "init", *option).code for option in (["--home", "chosen"], [], [])] == [0, 0, 2]
    monkeypatch.delenv("ABOVEBOARD_HOME")
    run("ledger", "init")
    assert sorted(path.name for path in tmp_path.iterdir()) == [".aboveboard", "chosen", "home"]


def test_every_file_is_private(office, tmp_path):
    office.decide(decision(1))
    run("people", "add", "Dana", "--role", "officer", "-o", "dana.key")
    run("ledger", "backup", "-o", "backup")
    run("ledger", "access", "--party", "PARTY-1", "-o", "access.json")
    paths = [path for path in tmp_path.rglob("*") if path.name != ".gitignore"]
    assert len(paths) > 20 and [path for path in paths if path.stat().st_mode & 0o077] == []


def test_a_database_serves_one_home_and_its_password_is_never_shown(tmp_path):
    url = postgres.fresh_database().replace("postgres@", "postgres:hunter2@")
    assert run("ledger", "init", "--database", url).code == run("ledger", "verify").code == 0
    assert not (tmp_path / "home" / "ledger.db").exists()
    for address, words in ((url, "another home's"), (url.replace("/test_", "/none_"), "failed"), ("x:hunter2", "URL")):
        ran = run("ledger", "init", "--database", address, "--home", "other")
        assert ran.code == 2 and words in ran.err and "hunter2" not in ran.err


def test_an_older_format_is_migrated_and_a_newer_one_refused(either, monkeypatch):
    with monkeypatch.context() as later:
        steps = [lambda connection: connection.exec_driver_sql("CREATE TABLE added (value INTEGER)")]
        later.setitem(schema.MIGRATIONS, schema.log_format, steps)
        assert run("ledger", "verify").code == run("ledger", "verify").code == 0
    with either.ledger.store.log.reading() as connection:
        assert connection.exec_driver_sql("SELECT count(*) FROM added").scalar() == 0
    ran = run("ledger", "verify")
    assert ran.code == 2 and "Upgrade Aboveboard" in ran.err


def test_the_actor_is_the_uid_whatever_the_environment_says(office, monkeypatch):
    for name in ("USER", "LOGNAME", "SUDO_USER"):
        monkeypatch.setenv(name, "second")
    assert office.ledger.people.authenticate().name == pwd.getpwuid(os.getuid()).pw_name
    monkeypatch.setattr(os, "getuid", lambda: 54321)
    with pytest.raises(NotAuthenticatedError, match="belongs to nobody"):
        office.ledger.people.authenticate()


def test_a_key_acts_in_its_role_until_it_is_revoked(office, tmp_path, monkeypatch):
    assert run("people", "add", "Dana", "--role", "privacy", "--limit", "100", "-o", "dana.key").code == 0
    actor = office.ledger.people.authenticate((tmp_path / "dana.key").read_text())
    with monkeypatch.context() as shell:
        shell.setenv("ABOVEBOARD_KEY_FILE", "dana.key")
        assert run("ledger", "hold", "Suit", "--all", "--json").json[0]["placed_by"] == "Dana"
        assert "lacks the role administrator" in run("people", "add", "Dana", "--role", "administrator").err
    assert f"Dana (privacy, key from {office.me.name})" in run("ledger", "show").out
    assert run("people", "add", "Dana", "--role", "privacy", "--role", "officer", "--json").json["limit"] == "100"
    assert run("people", "revoke", "Dana").code == 0
    with pytest.raises(NotAuthenticatedError, match="revoked"):
        office.ledger.privacy.release(actor, "Suit")
    assert [held["revoked"] for held in run("people", "list", "--json").json] == [False, False, True]
    assert "(revoked)" in run("people", "list").out
    monkeypatch.setenv("ABOVEBOARD_KEY", "")
    assert run("ledger", "hold", "Suit", "--release").code == 2


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("add Dana --role oficer -o new.key", "Did you mean 'officer'"),
        ("add Dana --role officer", "one way to act"),
        ("add Dana -o new.key", "needs a role"),
        ("add Dana --role officer --limit 50.000 -o new.key", "plain amount"),
        ("add SECOND --role officer -o new.key", "too like"),
        (f"add Dana --role officer --account {os.getuid()}", "two people's"),
        ("add Dana --role officer -o home/signing.key", "exists already"),
        (f"revoke {pwd.getpwuid(os.getuid()).pw_name}", "no administrator"),
    ],
)
def test_a_bad_change_of_people_leaves_nothing(office, tmp_path, arguments, words):
    ran = run("people", *arguments.split())
    assert ran.code == 2 and words in ran.err
    assert office.ledger.checkpoint().size == 5 and not (tmp_path / "new.key").exists()


def test_checkpoints_and_proofs(office, tmp_path):
    assert run("ledger", "checkpoint", "-o", "old.json").code == 0
    assert run("ledger", "checkpoint", "-o", "home/signing.key").code == 2
    office.decide(decision(1), decision(2))
    assert run("ledger", "verify", "--checkpoint", "old.json", "--json").json["entries"] == 7
    for what in (["5"], ["--since", "old.json"]):
        assert run("ledger", "prove", *what, "-o", "proof.json").code == 0
        assert run("ledger", "check-proof", "proof.json", "--checkpoint", "old.json").code == 0
    run("ledger", "init", "--home", "other")
    run("ledger", "checkpoint", "--home", "other", "-o", "other.json")
    for command in ("verify --checkpoint", "prove --since", "check-proof proof.json --checkpoint"):
        assert run("ledger", *command.split(), "other.json").code == 1
    for command in ("verify --checkpoint proof.json", "prove", "prove 7", f"show {10**30}"):
        assert run("ledger", *command.split()).code == 2


def test_show_decrypts_only_when_asked_and_logs_it(office):
    office.ledger.cases.sign(office.me, office.decide(decision(1, protected=b"Martian")))
    ran = run("ledger", "show", "--application", "APP-1")
    assert "state: signed" in ran.out and "Applicant" not in ran.out
    ran = run("ledger", "show", "7", "--open", "--json")
    assert ran.json["contents"]["application"]["zip"] == "00501" and "Martian" not in ran.out
    assert [entry.facts["cases"] for entry in office.ledger.entries("opened")] == [[5]]


def test_access_erase_backup_and_restore(office, second_key, tmp_path):
    office.decide(decision(1, protected=b"Martian"), decision(1, revision=2), decision(2))
    assert run("ledger", "access", "--party", "PARTY-1", "-o", "access.json").code == 0
    held = json.loads((tmp_path / "access.json").read_text())["cases"]
    assert [(case["id"], case["attributes"]) for case in held] == [("APP-1", {"reported": "Martian"}), ("APP-1", {})]
    assert [run("ledger", "backup", "-o", "backup").code for _ in range(2)] == [0, 2]
    ran = run("ledger", "erase", "--party", "PARTY-1")
    assert ran.code == 1 and "25 months" in ran.out
    run("ledger", "retention", "--consumer", "0", "--reason", "No duty to keep")
    assert "second person" in run("ledger", "erase", "--party", "PARTY-1").out
    assert run("ledger", "erase", "--party", "PARTY-1", *second_key, "--json").json["erased"] == [5, 7]
    office.ledger.close()
    assert "--replace" in run("ledger", "restore", "backup").err
    assert run("ledger", "restore", "backup", "--replace", "--json").json["erased_again"] == [5, 7]
    assert run("ledger", "verify", "--json").json["erased"] == 2
    with Ledger("home") as restored:
        assert [file.id for file in restored.cases.decisions()] == ["APP-2"]


def test_the_auditors_verifier_accepts_an_export_and_nothing_else(office, tmp_path):
    run("ledger", "checkpoint", "-o", "old.json")
    office.ledger.cases.sign(office.me, office.decide(*map(decision, range(3))))
    assert run("ledger", "export", "-o", "out").code == 0

    def check():
        command = [sys.executable, "-I", "out/verify.py", "out", "old.json"]
        return subprocess.run(command, capture_output=True, text=True)

    assert check().stdout.startswith(f"OK: 11 entries, root {office.ledger.checkpoint().root}")
    assert "import aboveboard" not in (tmp_path / "out/verify.py").read_text()
    lines = (tmp_path / "out/entries.jsonl").read_text().splitlines(keepends=True)
    forged = json.loads((tmp_path / "old.json").read_text()) | {"time": "2020"}
    for file, content, words in (
        ("out/entries.jsonl", "".join(lines).replace("decline", "approve", 1), "entry 5 was changed"),
        ("out/entries.jsonl", "".join(lines[:6] + lines[7:]), "entry 6 is missing"),
        ("out/entries.jsonl", "".join(lines[:-1]), "not those that"),
        ("old.json", json.dumps(forged), "not signed"),
        (next((tmp_path / "out/files").iterdir()), "cutoff = 0", "policy.toml of entry 2"),
    ):
        original = (tmp_path / file).read_bytes()
        (tmp_path / file).write_text(content)
        ran = check()
        assert ran.returncode == 1 and words in ran.stderr
        (tmp_path / file).write_bytes(original)


def test_homes_cannot_share_half_a_ledger(tmp_path):
    log, keys = postgres.fresh_database(), postgres.fresh_database()
    codes = [run("ledger", "init", "--key-store", keys, "--home", home).code for home in ("one", "two")]
    assert codes == [0, 2]
    office = ledgers.office(tmp_path / "home", log)
    office.ledger.close()
    shutil.copytree("home", "copy")
    with office.ledger, Ledger("copy") as copy:
        office.decide(decision(1))
        with pytest.raises(StorageError, match="If this home is a copy"):
            office._replace(ledger=copy).decide(decision(2))
