import functools
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tiny_models
from engine_cases import PACK, QUESTIONS, TEXTS, answers, items, on_engine
from mock_engines import LlamaCppMock, Response, SystemOneMock, VllmMock
from tokenizers import Tokenizer

from aboveboard.errors import InputError
from aboveboard.reader.opening import open_reader
from aboveboard.reader.options import ReaderOptions
from aboveboard.reader.pack import load_pack

TOKEN_MOCKS = [VllmMock, LlamaCppMock]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return tiny_models.save(tmp_path_factory.mktemp("model"))


@pytest.fixture(params=[*TOKEN_MOCKS, SystemOneMock])
def mock(request, model):
    tokenizer = Tokenizer.from_file(str(model / "tokenizer.json"))
    settings = {"spell": tokenizer.decode, "vocabulary": tokenizer.get_vocab_size()}
    with request.param(**settings if request.param in TOKEN_MOCKS else {}) as mock:
        mock.reader = functools.partial(on_engine, mock.kind, mock.url, model if request.param in TOKEN_MOCKS else None)
        mock.text_of = lambda body: body.get("state") or tokenizer.decode(np.hstack(body["prompt"]).tolist())
        yield mock


def only(*mocks):
    return pytest.mark.parametrize("mock", mocks, indirect=True)


@only(*TOKEN_MOCKS)
def test_an_engine_gives_the_local_decoders_probabilities(mock, model):
    import torch
    from transformers import AutoModelForCausalLM

    network = AutoModelForCausalLM.from_pretrained(model)
    mock.logits = lambda prompt, weights: network(torch.tensor([prompt])).logits[0, -1].detach().numpy()
    local = open_reader(model, ReaderOptions(precision="float32"))
    assert answers(mock.reader()) == pytest.approx(answers(local), abs=1e-4)


@only(SystemOneMock)
def test_typed_questions_come_back_under_the_packs_own_keys(mock):
    reader = mock.reader()
    (reading,) = reader.read(PACK, items(TEXTS[:1]))
    given = functools.partial(mock.probabilities, TEXTS[0])
    assert list(reading.answers["late"].values()) == pytest.approx(given("Was it paid late?\nA day counts.", 2))
    assert list(reading.answers["harm"].values()) == pytest.approx(given("How bad?", 2))
    # This server's probabilities go by an option's place alone, which the reverse order cancels for the two ends.
    first, middle, last = given("What is it about?", 3)
    topic = reading.answers["topic"]
    assert topic["card fee"] == pytest.approx(topic["loan"])
    assert topic["loan"] / topic["card fraud"] == pytest.approx(np.sqrt(first * last) / middle)
    assert reader.backend.description["model"] == "jev-1.13"


@only(SystemOneMock)
def test_a_large_pack_keeps_to_the_apis_limits(mock):
    scale = {"id": "scale", "type": "score", "text": "How much?", "options": dict.fromkeys("abcdefghijk", "")}
    pack = load_pack({"name": "large", "questions": [scale, *(QUESTIONS[0] | {"id": str(n)} for n in range(99))]})
    (reading,) = mock.reader().read(pack, items(TEXTS[:1]))
    _, first, second = (body["questions"] for body in mock.bodies(mock.route))
    assert (len(first), len(second), first["q0"]["type"], len(reading.answers)) == (64, 36, "choice", 100)


def test_a_long_text_is_read_in_windows_and_the_weights_are_said_to_be_unpinned(mock):
    reader = mock.reader()
    (reading,) = reader.read(PACK.only(["late"]), items([" ".join(f"Sentence {n}." for n in range(400))]))
    sent = "".join(map(mock.text_of, mock.bodies(mock.route)))
    assert reading.windows > 1 and all(f"Sentence {n}." in sent for n in range(400))
    assert "not pinned" in reader.backend.description["weights"]


@pytest.mark.parametrize("failure", [Response(400, {"error": "confidential"}), Response(500), Response(200, b"{")])
def test_a_failure_for_one_item_keeps_the_rest(mock, failure, caplog):
    reader = mock.reader()
    expected = reader.read(PACK, items())
    mock.tamper = lambda request, body: (
        request.path == mock.route and "confid" in mock.text_of(request.body) and failure
    )
    *others, failed = reader.read(PACK, items([*TEXTS, "This is confidential."]))
    assert others == expected
    assert (failed.answers, failed.fault) == ({}, "the model gave no usable answer")
    assert "for 1 of 3 passages" in caplog.text and "confid" not in caplog.text


@pytest.mark.parametrize("failure", [Response(None), Response(422)])
def test_a_server_that_answers_nothing_is_one_error_and_is_soon_left_alone(mock, failure):
    reader = mock.reader()
    mock.tamper = lambda request, body: failure
    with pytest.raises(InputError, match=f"server at {mock.url} .* even for a short trial text"):
        reader.read(PACK, items(TEXTS * 200))
    assert len(mock.requests) < 150


def test_requests_at_once_are_bounded_over_all_callers(mock, monkeypatch):
    monkeypatch.setenv("ABOVEBOARD_ENGINE_CONCURRENCY", "3")
    reader, together, room = mock.reader(), threading.Barrier(3), threading.Semaphore(3)

    def hold(request, body):
        assert room.acquire(blocking=False), "A fourth request came in"
        together.wait(60)
        room.release()

    mock.tamper = hold
    read = functools.partial(reader.read, PACK.only(["late"]))
    with ThreadPoolExecutor(2) as callers:
        readings = [reading for own in callers.map(read, [items(TEXTS * 3)] * 2) for reading in own]
    assert [reading.fault for reading in readings] == [None] * 12
    assert len(mock.bodies(mock.route)) == 12 + (mock.kind == "systemone")


@only(*TOKEN_MOCKS)
def test_mistakes_are_named_before_any_text_is_sent(mock, model):
    with pytest.raises(InputError, match="tokenizer is needed"):
        on_engine(mock.kind, mock.url)
    with pytest.raises(InputError, match="no model or adapter 'nosuch'"):
        mock.reader(model="nosuch")
    with pytest.raises(InputError, match="is of that kind"):
        on_engine("vllm" if mock.kind == "llama.cpp" else "llama.cpp", mock.url, model)
    mock.context = 120
    with pytest.raises(InputError, match=r"question '\w+' can take .* context is 120"):
        mock.reader().read(PACK, items())
    mock.spell = lambda tokens: "other words"
    with pytest.raises(InputError, match="another vocabulary"):
        mock.reader()
    assert not mock.bodies(mock.route)
