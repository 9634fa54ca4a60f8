import json

import pytest
from commands import run


@pytest.mark.slow
def test_the_second_demo(tmp_path):
    ran = run("demo", tmp_path, "--text", "--json")
    assert ran.code == 0, ran.err
    assert ran.json["verified"] and ran.json["set_aside"] >= 4 and ran.json["advised"] > 0
    assert ran.json["alerts"][0]["route"] == "escalate"
    text = json.loads((tmp_path / "model" / "report.json").read_text())["text"]
    assert text["lifts"]["questions"]["low"] > 0 and text["swaps"]["outcomes"] == 0
    assert text["advisory"]["candidates"][0]["name"] in ("urgency", "need")
    assert run("ledger", "replay", "--home", tmp_path / ".aboveboard").code == 0
