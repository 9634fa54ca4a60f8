import functools
import json

import pytest
from commands import run
from engine_cases import PACK
from mock_engines import Response, SystemOneMock


@pytest.fixture
def mock(tmp_path, monkeypatch):
    """With a pack, and labelled items, in the working folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ABOVEBOARD_ENGINE_KEY", "secret-key")
    (tmp_path / "pack.json").write_text(PACK.only(["late"]).model_dump_json())
    lines = ({"id": n, "state": f"Letter {n}", "labels": {"late": ("yes", "no")[n % 2]}} for n in range(40))
    (tmp_path / "items.jsonl").write_text("\n".join(map(json.dumps, lines)))
    with SystemOneMock() as mock:
        mock.run = lambda *command: run(*command, "pack.json", "items.jsonl", "--engine", mock.kind, "--url", mock.url)
        yield mock


def test_read_sends_a_failed_item_to_review_and_stores_no_key(mock, tmp_path):
    mock.tamper = lambda request, body: request.body["state"] == "Letter 7" and Response(413)
    ran = mock.run("read", "-o", "out.jsonl")
    lines = list(map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines()))
    assert (ran.code, lines[7]["route"], sum(bool(line["answers"]) for line in lines)) == (0, "review", 39)
    assert mock.requests[-1].headers["Authorization"] == "Bearer secret-key"
    written = [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
    assert not any(b"secret-key" in content for content in [*written, ran.out.encode(), ran.err.encode()])


def test_a_stopped_server_is_one_error_and_no_output(mock, tmp_path):
    mock.__exit__()
    ran = mock.run("read", "-o", "out.jsonl")
    assert ran.code == 2 and ran.err.count(f"{mock.url} cannot be reached") == 1
    assert not (tmp_path / "out.jsonl").exists()


def test_a_calibration_holds_for_one_named_model(mock):
    read = functools.partial(mock.run, "read", "-o", "out.jsonl", "--reader")
    assert mock.run("reader", "calibrate", "-o", "named", "--engine-model", "jev-1.13").code == 0
    assert read("named").code == 0 and mock.requests[-1].body["model"] == "jev-1.13"
    assert "and --engine-model jev-1.13" in read("named", "--engine-model", "jev-2").err
    assert (
        "Give --engine systemone" in run("read", "pack.json", "items.jsonl", "-o", "x.jsonl", "--reader", "named").err
    )
    assert mock.run("reader", "calibrate", "-o", "aliased").code == 0
    assert "again with --engine-model jev-1.13" in read("aliased").err
