import hashlib
import shutil

import pytest
import tiny_models

from aboveboard import InputError
from aboveboard.models.source import locate


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "model").mkdir()
    for name, content in {"config.json": "{}", "model.safetensors": "weights", "modeling.py": "raise"}.items():
        (tmp_path / "model" / name).write_text(content)
    return tmp_path / "model"


def test_the_hash_is_that_of_a_checksum_listing_wherever_the_folder_lies(folder):
    names = ["config.json", "model.safetensors"]
    listing = "".join(f"{hashlib.sha256((folder / name).read_bytes()).hexdigest()}  {name}\n" for name in names)
    copy = shutil.copytree(folder, folder.with_name("copy"))
    assert locate(folder).pin.sha256 == locate(copy).pin.sha256 == hashlib.sha256(listing.encode()).hexdigest()


def test_changed_weights_are_refused(folder):
    pin = locate(folder).pin
    (folder / "model.safetensors").write_text("other weights")
    with pytest.raises(InputError, match=f"{pin.sha256[:12]} is pinned"):
        locate(pin)


def test_pickled_weights_and_missing_folders_are_refused(folder):
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    with pytest.raises(InputError, match="safetensors"):
        locate(folder)
    with pytest.raises(InputError, match="There is no folder"):
        locate(folder / "absent")


def test_a_hub_model_is_pinned_to_a_revision_and_then_needs_no_network(monkeypatch):
    pin = locate(tiny_models.ENCODER).pin
    assert len(pin.revision) == 40 and pin.licence == "apache-2.0"
    monkeypatch.setattr("huggingface_hub.snapshot_download", None)
    assert locate(pin).pin == locate(tiny_models.ENCODER).pin == pin
