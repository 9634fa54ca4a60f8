"""`reader train` and `reader calibrate`, for every back end and method."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tiny_models
from commands import run
from labelled_letters import PACK, letters
from routed_readers import read_lines, write_lines

import aboveboard
from aboveboard import InputError
from aboveboard.reader.encoder import plan
from aboveboard.reader.item_files import read_items
from aboveboard.reader.pack import load_pack
from aboveboard.reader.training import loop

pytestmark = pytest.mark.usefixtures("with_letters")

RECIPES = {
    "frozen encoder": ("encoder", {}),
    "encoder with LoRA": ("encoder", {"method": "lora"}),
    "whole encoder": ("encoder", {"method": "full"}),
    "decoder with LoRA": ("decoder", {"method": "lora", "epochs": 8, "learning_rate": 0.005}),
    "decoder with slots": ("decoder", {"slots": True, "epochs": 8, "learning_rate": 0.005}),
    "decoder in NF4": ("decoder", {"method": "qlora", "epochs": 8, "learning_rate": 0.005}),
    "whole decoder": ("decoder", {"method": "full", "epochs": 6, "learning_rate": 0.005}),
}
TESTS = letters(30, seed=1)


def train(tiny_bases, recipe, folder="trained", source="train.jsonl", **others):
    kind, options = RECIPES[recipe]
    return aboveboard.train_reader(PACK, source, folder, base=str(tiny_bases[kind]), **options | others)


def table(lines):
    return np.array([[p for answer in line["answers"].values() for p in answer.values()] for line in lines])


def accuracy(lines, question):
    said = [max(line["answers"][question], key=line["answers"][question].get) for line in lines]
    return np.equal(said, [line["labels"][question] for line in TESTS]).mean()


@pytest.mark.parametrize("recipe", RECIPES)
def test_each_method_learns_and_leaves_only_data(tiny_bases, recipe):
    card = train(tiny_bases, recipe, rights="Invented").card
    assert card.kind == RECIPES[recipe][0] and card.method == RECIPES[recipe][1].get("method", card.method)
    lines = aboveboard.read(PACK, TESTS, reader="trained")
    assert accuracy(lines, "late") >= 0.8
    assert {path.suffix for path in Path("trained").rglob("*.*")} <= {".json", ".safetensors", ".md"}
    assert "Rights: Invented" in Path("trained/MODEL_CARD.md").read_text()
    assert not list(Path().glob(".*unfinished"))


@pytest.mark.parametrize("recipe", ["encoder with LoRA", "decoder with slots"])
def test_what_was_learned_is_whole_in_a_new_process(tiny_bases, recipe):
    card = train(tiny_bases, recipe, epochs=1).card
    here = table(aboveboard.read(PACK, TESTS, reader="trained"))
    shutil.move("trained", "moved")
    shutil.rmtree("cache")
    reading = ["read", "pack.json", "test.jsonl", "--reader", "moved", "-o", "there.jsonl"]
    subprocess.run([sys.executable, "-m", "aboveboard", *reading], check=True, capture_output=True)
    np.testing.assert_allclose(table(read_lines(Path("there.jsonl"))), here, atol=1e-6)
    for name in card.files:
        Path("moved", name).rename("aside")
        refused = run(*reading)
        assert refused.code == 2 and name in refused.err
        Path("aside").rename(Path("moved", name))


def test_an_encoders_adapter_is_applied_as_peft_applies_it(tiny_bases):
    import peft

    from aboveboard.models.encoder.module import PooledEncoder

    train(tiny_bases, "encoder with LoRA", learning_rate=0.02)
    texts, adapter = [line["state"] for line in TESTS], Path("trained/encoder/adapter_model.safetensors")
    referee = PooledEncoder.load(tiny_bases["encoder"])
    untuned = referee(*referee.batch(texts)).detach().numpy()
    peft.PeftModel.from_pretrained(referee.transformer, adapter.parent)
    found = aboveboard.Encoder.load(tiny_bases["encoder"], "float32", adapter=adapter).embed(texts)
    np.testing.assert_allclose(found, referee(*referee.batch(texts)).detach(), atol=1e-3)
    assert np.abs(found - untuned).max() > 0.1


@pytest.mark.parametrize("recipe", ["encoder with LoRA", "decoder with LoRA"])
def test_an_interrupted_run_resumes_to_the_same_weights(tiny_bases, recipe, monkeypatch):
    whole = train(tiny_bases, recipe, "whole", epochs=1).card
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(loop, "REPORT_SECONDS", 0)

    def interrupt(stage):
        if "step 3 of" in stage:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(tiny_bases, recipe, epochs=1, progress=interrupt)
    assert not Path("trained").exists()
    stages = []
    assert train(tiny_bases, recipe, epochs=1, progress=stages.append).card.files == whole.files
    assert any(stage.startswith("Resuming at step 3") for stage in stages)


def test_with_no_flags_tuning_is_tried_only_where_it_is_promising_and_affordable(tiny_bases, monkeypatch):
    def is_tried():
        stages = []
        card = train(tiny_bases, "frozen encoder", progress=stages.append).card
        assert Path("trained/encoder").exists() == (card.method == "lora")
        return any(stage.startswith("Tuning") for stage in stages)

    assert not is_tried()
    monkeypatch.setattr(plan, "FEWEST_FOR_TUNING", 10)
    monkeypatch.setattr(plan, "FEWEST_OF_AN_OPTION", 10)
    assert is_tried()
    monkeypatch.setattr(plan, "TUNING_SECONDS", 1e-9)
    assert not is_tried()


def test_an_unknown_label_or_an_empty_text_costs_only_its_own_item(tiny_bases):
    odd = [{"id": "a", "state": "", "labels": {"late": "yes"}}, {"id": "b", "state": "x", "labels": {"late": "yess"}}]
    write_lines(Path("odd.jsonl"), letters(60) + odd)
    taught = train(tiny_bases, "frozen encoder", source="odd.jsonl")
    assert taught.left_out == 2 and taught.card.lineage[0].items == 60
    assert "line 61: there is no text" in taught.remarks[0] and "line 62" in taught.remarks[1]


def test_the_subject_decides_whose_news_it_is():
    names = ["Ashby", "Corden", "Fenwick", "Halton", "Lorvale", "Norris", "Penford", "Wexley"]
    pack = {"name": "who", "questions": [{"id": "payer", "type": "yes_no", "text": "Did the subject pay?"}]}
    lines = [
        {"state": {"subject": subject, "text": f"{one} paid, but {other} defaulted"}, "labels": {"payer": label}}
        for one in names
        for other in set(names) - {one}
        for subject, label in ((one, "yes"), (other, "no"))
    ]
    aboveboard.train_reader(pack, sorted(lines, key=json.dumps), "trained", base=tiny_models.ENCODER)
    states = [{"subject": "Zeta Ltd", "also_called": "Zeta"}, {"subject": "Quill"}]
    asked = [{"state": state | {"text": "Zeta paid, but Quill defaulted"}} for state in states]
    payer, defaulter = (line["answers"]["payer"]["yes"] for line in aboveboard.read(pack, asked, reader="trained"))
    assert payer > 0.9 and defaulter < 0.1


def test_calibration_lets_a_plain_model_close_and_refuses_what_it_has_seen(tiny_bases):
    base = tiny_bases["decoder"]
    assert {line["route"] for line in aboveboard.read(PACK, TESTS, reader=base)} <= {"review", "escalate"}
    ran = run("reader", "calibrate", "pack.json", "train.jsonl", "--reader", base, "-o", "calibrated", "--json")
    assert ran.json["calibration"]["late"]["on_own_labels"]
    with pytest.raises(InputError, match="has learned from this item"):
        aboveboard.calibrate_reader(PACK, "train.jsonl", "again", reader="calibrated")


def test_a_folder_of_the_users_is_never_replaced(tiny_bases):
    Path("mine").mkdir()
    Path("mine/notes.txt").write_text("keep")
    ran = run("reader", "train", "pack.json", "train.jsonl", "-o", "mine", "--base", tiny_bases["encoder"])
    assert ran.code == 2 and [path.name for path in Path("mine").iterdir()] == ["notes.txt"]


@pytest.mark.slow
def test_slots_on_a_real_decoder():
    aboveboard.train_reader(PACK, letters(100), "trained", base=tiny_models.DECODER, slots=True)
    pack = load_pack(PACK)
    readings = aboveboard.open_reader("trained").read(pack, read_items(TESTS, pack))
    lines = [{"answers": reading.answers} for reading in readings]
    assert accuracy(lines, "late") >= 0.9 and accuracy(lines, "product") >= 0.9
