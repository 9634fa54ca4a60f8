import labelled_letters
import pytest
import tiny_models


@pytest.fixture(scope="session")
def tiny_bases(tmp_path_factory):
    kinds = {"decoder": "llama", "encoder": "bert"}
    return {name: tiny_models.save(tmp_path_factory.mktemp(name), kind) for name, kind in kinds.items()}


@pytest.fixture
def with_letters(tmp_path, monkeypatch):
    """In a folder of pack.json, train.jsonl and test.jsonl, with a cache of its own."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ABOVEBOARD_CACHE", str(tmp_path / "cache"))
    labelled_letters.write(tmp_path)
