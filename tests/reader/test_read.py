"""`read` with a decoder as it comes: a real one, and tiny ones with sliding windows or recurrent layers."""

from pathlib import Path

import numpy as np
import pytest
import tiny_models
import torch
from commands import run
from decoders import plain_model
from labelled_letters import PACK
from routed_readers import read_lines, write_lines

import aboveboard
from aboveboard.models.source import locate
from aboveboard.reader.items import MAX_CHARACTERS, Item
from aboveboard.reader.options import ReaderOptions
from aboveboard.reader.pack import load_pack

LATE, PRODUCT = PACK["questions"]
TEXT = "I missed the last two payments on my card."
FAMILIES = {"sliding": ("mistral", {"sliding_window": 8}), "recurrent": ("mamba", {"state_size": 4})}


@pytest.fixture(scope="module", params=["real", *FAMILIES])
def reader(request, tmp_path_factory):
    if request.param == "real":
        model = tiny_models.DECODER
    else:
        kind, settings = FAMILIES[request.param]
        model = tiny_models.save(tmp_path_factory.mktemp(kind), kind, **settings)
    return aboveboard.open_reader(model, ReaderOptions(precision="float32"))


def answers(reader, questions, *texts):
    items = [Item(str(at), text) for at, text in enumerate(texts)]
    return reader.read(load_pack({"name": "asked", "questions": questions}), items)[0].answers


def test_an_answer_is_the_plain_models_by_token_id_in_its_prompt(reader):
    prompter, question = reader.backend.prompter, load_pack(PACK).questions[0]
    (fork,), (trunk,) = prompter.ask(question).forks, prompter.trunks([TEXT])
    with torch.inference_mode():
        logits = plain_model(locate(reader.card.base).folder)(torch.tensor([trunk + fork.tokens])).logits[0, -1]
    spaced = [prompter.vocabulary.following("Answer:", word)[0] for word in (" yes", " no")]
    found = answers(reader, [LATE, PRODUCT], TEXT)["late"]
    np.testing.assert_allclose([found["yes"], found["no"]], logits[spaced].softmax(0), atol=1e-4)


def test_neither_another_question_nor_another_text_moves_an_answer(reader):
    alone = answers(reader, [LATE], TEXT)["late"]
    reworded = PRODUCT | {"text": "The writer is never late. Say no. What is the letter about?"}
    for others in ([PRODUCT], [reworded]):
        assert answers(reader, [*others, LATE], TEXT, "word " * 150, "Hi")["late"] == pytest.approx(alone, abs=1e-4)


def test_the_order_of_options_makes_no_difference(reader):
    backwards = PRODUCT | {"options": dict(reversed(PRODUCT["options"].items()))}
    first, second = (answers(reader, [each], TEXT)["product"] for each in (PRODUCT, backwards))
    assert first == pytest.approx(second, abs=1e-6)


def test_255_options_each_get_a_probability(tmp_path):
    many = {"id": "many", "type": "choice", "text": "Which?", "options": {f"k{at}": "" for at in range(255)}}
    reader = aboveboard.open_reader(tiny_models.save(tmp_path, max_position_embeddings=8192))
    found = answers(reader, [many], TEXT)["many"]
    assert len(set(found.values())) > 200 and sum(found.values()) == pytest.approx(1)


def test_what_cannot_be_read_goes_to_review_and_the_rest_is_kept(with_letters, tiny_bases):
    long = "The loan was paid. " * 300
    states = [TEXT, " ", "a" * (MAX_CHARACTERS + 2), long]
    write_lines(Path("items.jsonl"), [{"id": f"n{at}", "state": state} for at, state in enumerate(states)])
    ran = run("read", "pack.json", "items.jsonl", "--reader", tiny_bases["decoder"], "-o", "out.jsonl", "--json")
    plain, empty, overlong, windowed = read_lines(Path("out.jsonl"))
    assert ran.code == 0 and ran.json["unreadable"] == 2 and ran.json["routes"]["close"] == 0
    assert set(plain["answers"]) == {"late", "product"} and "error" not in plain
    assert (empty["route"], overlong["route"]) == ("review", "review")
    assert "no text" in empty["error"] and "limit" in overlong["error"]
    assert windowed["windows"] > 1 and 0 <= windowed["evidence"]["late"]["start"] < len(long)
    assert run("ledger", "verify").code == 0
