import json
import shutil
from pathlib import Path

import lenders
import polars as pl
import pytest
from commands import run
from polars.testing import assert_frame_equal

from aboveboard.workflows.release import assemble_release

STORED = Path(__file__).with_name("stored")
EXPECTED = json.loads((STORED / "expected.json").read_text(encoding="utf-8"))
KEY = ("--key", STORED / "officer.key")


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch):
    shutil.copytree(STORED / "home", tmp_path / ".aboveboard")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("command", [["verify", "--checkpoint", STORED / "checkpoint.json"], ["replay"]])
def test_it_verifies_and_replays(command):
    found, wanted = run("ledger", *command, "--json").json, EXPECTED[command[0]]
    assert {name: found[name] for name in wanted} == wanted


def test_every_case_reads_as_it_did():
    assert run("ledger", "extract", "-o", "now.csv", "--all-revisions", "--names", "--protected", *KEY).code == 0
    then, now = (pl.read_csv(path, infer_schema=False) for path in (STORED / "extract.csv", "now.csv"))
    assert_frame_equal(now[then.columns], then)


def test_mailed_letters_print_again_word_for_word():
    for entry, text in EXPECTED["letters"].items():
        assert run("notice", entry, "-o", "letter.txt", *KEY).code == 0
        assert Path("letter.txt").read_text(encoding="utf-8").split() == text.split()


def test_the_release_in_force_keeps_its_hash_and_goes_on_deciding():
    items = run("inventory", "list", "--json").json
    assert {item["hash"]: item["status"] for item in items} == EXPECTED["inventory"]
    (in_force,) = (item["hash"] for item in items if item["in_force"])
    assert run("inventory", "export", in_force, "-o", "release").code == 0
    assert assemble_release("release/policy.toml").hash == in_force
    lenders.applications(5, first=2000).write_csv("new.csv")
    assert run("decide", "release/policy.toml", "new.csv", "-o", "out.csv", "--json", *KEY).json["decided"] == 5
    assert run("ledger", "verify", "--checkpoint", STORED / "checkpoint.json").code == 0
