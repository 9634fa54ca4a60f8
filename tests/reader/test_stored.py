"""Readers of format 1, as they were written, still open and give the same answers. Never write `stored` again."""

import json
from pathlib import Path

import pytest

import aboveboard
from aboveboard.reader.items import Item
from aboveboard.reader.options import ReaderOptions

STORED = Path(__file__).parent / "stored"
EXPECTED = json.loads((STORED / "answers.json").read_text("utf-8"))


@pytest.mark.parametrize("name", EXPECTED)
def test_a_stored_reader_gives_its_stored_answers(name):
    kept = EXPECTED[name]
    base = kept["base"] and str(STORED / kept["base"])
    reader = aboveboard.open_reader(STORED / name, ReaderOptions(precision="float32", base=base))
    (reading,) = reader.read(reader.card.pack, [Item("1", kept["state"])])
    assert reader.hash == kept["hash"]
    assert reading.answers == {key: pytest.approx(answer, abs=1e-3) for key, answer in kept["answers"].items()}
