from pathlib import Path

import ledgers
import postgres
import pytest
import routed_readers
from commands import run
from routed_readers import PACK, read_lines, write_lines

TEXTS = {
    "quiet": "Zebra Mills opened a plant. hit=0.02",
    "doubt": "Zebra Mills was named in a filing. hit=0.5",
    "grave": {"subject": "Yolanda Quill", "text": "She was charged with fraud. hit=0.95"},
    "other": "Another Zebra was charged. hit=0.95 same=0.05",
    "blank": " ",
}


@pytest.fixture
def reader(tmp_path, monkeypatch):
    """In an empty working folder, with `pack.json` and the reader `trained`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("aboveboard.reader.opening.open_backend", lambda *_: routed_readers.Backend())
    Path("pack.json").write_text(PACK.model_dump_json())
    return routed_readers.save(tmp_path / "trained")


@pytest.fixture
def read(reader):
    """Runs `read`, and gives its lines by id."""

    def reading(texts=TEXTS, *options, by="trained"):
        write_lines(Path("items.jsonl"), [{"id": name, "state": state} for name, state in texts.items()])
        ran = run("read", "pack.json", "items.jsonl", "--reader", by, "-o", "out.jsonl", *options)
        assert ran.code == 0, ran.err
        return {line["id"]: line for line in read_lines(Path("out.jsonl"))}

    return reading


def _office(database):
    staffed = ledgers.office(Path(".aboveboard"), database, database)
    Path("second.key").write_text(staffed.second_key)
    with staffed.ledger:
        yield staffed


@pytest.fixture
def office(reader):
    yield from _office(None)


@pytest.fixture(params=["sqlite", "postgres"])
def either(reader, request):
    yield from _office(postgres.fresh_database() if request.param == "postgres" else None)
