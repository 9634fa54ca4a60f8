"""A card with a text feature and its advisory score, as first written, still read alike. Never write `stored` again."""

import json
from pathlib import Path

import pytest

import aboveboard
from aboveboard.narratives.advisory.adviser import Adviser
from aboveboard.narratives.advisory.files import advisory_files
from aboveboard.narratives.preparation import prepare

STORED = Path(__file__).with_name("stored")
READERS = STORED.parents[1] / "reader" / "stored"


@pytest.mark.parametrize("kept", json.loads((STORED / "expected.json").read_text("utf-8")))
def test_a_stored_model_gives_its_stored_results(kept, monkeypatch):
    monkeypatch.chdir(READERS)
    card, note = aboveboard.load(STORED, reader="encoder"), kept["applicant"]["note"]
    result = card.score_one(kept["applicant"])
    assert (prepare([note])[0].text, result.score, list(result.flags)) == (kept["read"], kept["score"], kept["flags"])
    (points,) = Adviser(advisory_files(STORED), STORED, card.hash)({"note": [note]})["advisory_points"]
    assert points == pytest.approx(kept["advisory_points"], abs=2)  # int8 differs between processors
