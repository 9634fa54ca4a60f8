from pathlib import Path

import polars as pl
import pytest
import routed_readers
from commands import run
from routed_readers import PACK, read_lines, write_lines

from aboveboard import tables
from aboveboard.reader.item_files import read_items


def queued(*options):
    return [item["id"] for item in run("reader", "queue", "--json", *options).json["items"]]


def review(*arguments):
    return run("reader", "review", *arguments)


def exported():
    ran = run("reader", "export-labels", "pack.json", "-o", "labels.jsonl")
    assert ran.code == 0, ran.err
    return {item.id: item.labels for item in read_items("labels.jsonl", PACK)}


def test_escalations_come_first_and_a_review_takes_an_item_out(either, read):
    lines = read()
    assert queued() == ["grave", "doubt", "blank"] and queued("--only", "close") == ["quiet", "other"]
    assert "hit = yes 0.95, no 0.05" in run("reader", "queue", "--item", "grave").out
    done = review(lines["doubt"]["entry"], "--label", "hit=No", "--key", "second.key", "--json").json
    assert (done["by"], done["closed"], queued()) == ("second", 1, ["grave", "blank"])
    assert review("--item", "doubt", "--label", "hit=no", "--json").json["entries"] == done["entries"]
    assert either.ledger.entry(done["entries"][0]).actor.name == "second" and either.ledger.verify().ok
    assert next(either.ledger.entries("opened")).facts["purpose"] == "reader queue"


def test_an_item_waits_once_however_often_it_is_read(read):
    routed_readers.save(Path("raw"), calibrated=False)
    read(by="raw")
    assert review("--item", "blank", "--outcome", "close").code == 0 and len(queued()) == 4
    Path("lax.toml").write_text("close_below = 0.96\nescalate_from = 0.99")
    lines = read({"quiet": "Zebra Mills opened a plant. hit=0.02", "blank": " "})
    assert queued() == ["grave", "doubt", "other"] and lines["blank"]["route"] == "review"
    state = {"text": "She was charged with fraud. hit=0.95", "subject": "Yolanda Quill"}
    assert read({"grave": state}, "--routing", "lax.toml")["grave"]["route"] == "close"
    assert queued()[0] == "grave"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--item", "grave", "--outcome", "close"], "needs a reason"),
        (["--item", "doubt", "--label", "kind=fraud"], "give the outcome"),
        (["--item", "doubt", "--label", "hits=no"], "Did you mean 'hit'"),
        (["--item", "doubt", "--label", "hit=maybe"], "Use one of: yes, no"),
        (["--item", "doubt", "--label", "hit"], "QUESTION=OPTION"),
        (["--item", "nobody", "--outcome", "close"], "No item"),
        ([0, "--outcome", "close"], "not a reading"),
        ([], "Give entries"),
    ],
)
def test_a_faulty_review_records_nothing(read, arguments, message):
    read()
    ran = review(*arguments)
    assert ran.code == 2 and message in ran.err and len(queued()) == 3


@pytest.mark.parametrize("name", ["sheet.csv", "sheet.xlsx"])
def test_a_sheet_goes_out_blank_and_comes_back_partly_filled(read, name):
    read({"grave": "=1+1 hit=0.9", "doubt": "hit=0.5", "later": "hit=0.6"})
    assert run("reader", "queue", "-o", name).code == 0 and Path(name).stat().st_mode & 0o077 == 0
    table = tables.read(name)
    sheet = pl.DataFrame([table.text(column) for column in table.names])
    filled = sheet.with_columns(label_hit=pl.Series(["no", "YES", None]))
    tables.write(filled, Path(name))
    ran = review("--file", name)
    assert ran.code == 2 and name in ran.err and "needs a reason" in ran.err and len(queued()) == 3
    tables.write(filled.with_columns(reason=pl.Series(["A namesake", None, None])), Path(name))
    assert "closed 1 and escalated 1. Overrides: 1." in review("--file", name).out
    assert queued() == ["later"] and exported() == {"grave": {"hit": "no"}, "doubt": {"same": "yes", "hit": "yes"}}


def test_labels_are_the_newest_word_on_items_that_were_not_erased(office, read):
    read()
    assert run("reader", "export-labels", "pack.json", "-o", "labels.jsonl").code == 2
    said = [{"id": name, "labels": {"hit": "yes", "kind": "fraud"}} for name in ("quiet", "doubt", "grave", "blank")]
    assert review("--file", write_lines(Path("said.jsonl"), said)).code == 0
    assert review("--item", "doubt", "--label", "same=no", "--reason", "Second thoughts").code == 0
    office.ledger.privacy.set_retention(office.me, {"reading": 0}, "No duty to keep")
    for person in (office.me, office.second):
        office.ledger.privacy.erase(person, [case.entry for case in office.ledger.readings.of_item("quiet")])
    assert exported() == {"grave": {"same": "yes", "hit": "yes", "kind": "fraud"}, "doubt": {"same": "no"}}
    assert read_lines(Path("labels.jsonl"))[0]["state"]["subject"] == "Yolanda Quill"


def test_with_one_question_the_outcome_is_the_label_and_row_numbers_stay_apart(read):
    entries = [read({"1": text}, "--question", "hit")["1"]["entry"] for text in ("One hit=0.5", "Two hit=0.5")]
    assert "Name one by entry" in review("--item", "1", "--outcome", "close").err
    for entry, outcome in zip(entries, ("close", "escalate"), strict=True):
        assert review(entry, "--outcome", outcome).code == 0
    assert exported() == {f"1@{entries[0]}": {"hit": "no"}, f"1@{entries[1]}": {"hit": "yes"}}


def test_text_cannot_move_the_cursor(read):
    entry = read({"a\x1b[2J": "\x1b[2J hit=0.5"})["a\x1b[2J"]["entry"]
    assert "\x1b" not in run("reader", "queue").out + run("reader", "queue", entry).out
