from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mock_engines import LlamaCppMock, VllmMock

from aboveboard.errors import InputError
from aboveboard.models.engines.llama_cpp import LlamaCpp
from aboveboard.models.engines.server import NoAnswerError, Server
from aboveboard.models.engines.settings import Engine
from aboveboard.models.engines.vllm import Vllm

both = pytest.mark.parametrize("make", [VllmMock, LlamaCppMock])
TOKENS = st.integers(0, 599)


def connect(mock, name=None):
    engine = Vllm if mock.kind == "vllm" else LlamaCpp
    return engine(Server(Engine(kind=mock.kind, url=mock.url)), name)


def ask(engine, labels=(7, 3)):
    return engine.log_probabilities([[1, 2, 3]], [labels])[0]


@both
@settings(max_examples=12)
@given(st.lists(st.tuples(st.lists(TOKENS, min_size=1), st.lists(TOKENS, min_size=1, unique=True)), max_size=4))
def test_each_label_gets_its_own_log_probability(make, asked):
    with make() as mock:
        found = connect(mock).log_probabilities([prompt for prompt, _ in asked], [labels for _, labels in asked])
    assert found == [mock.next_token(prompt, None)[labels].tolist() for prompt, labels in asked]


def test_vllm_is_asked_in_as_few_requests_as_its_limit_on_labels_allows():
    labels = [range(255), [1, 2], [3, 255], [300, 301]]
    with VllmMock() as mock:
        found = connect(mock).log_probabilities([[1]] * 4, labels)
    assert found == [mock.next_token([1], None)[list(each)].tolist() for each in labels]
    assert [len(body["prompt"]) for body in mock.bodies(mock.route)] == [3, 1]


@both
def test_tokens_of_one_spelling_stay_apart_however_far_down_they_rank(make):
    yes, spaced_yes, rare = 0, 1, 2
    probabilities = np.array([0.6, 0.01, 1e-30, *[0.39 / 19_997] * 19_997])
    with make(lambda *_: np.log(probabilities), lambda _: "yes", len(probabilities)) as mock:
        assert np.exp(ask(connect(mock), [yes, spaced_yes])) == pytest.approx([0.6, 0.01])
        assert np.exp(ask(connect(mock), [rare, yes])) == pytest.approx([1e-30, 0.6], abs=0, rel=1e-6)
    if make is LlamaCppMock:
        assert [body["n_probs"] for body in mock.bodies(mock.route)] == [512, 512, 16_384, 20_000]


@both
def test_concurrent_requests_keep_to_their_own_adapters(make):
    names = ["strict", "lenient", None]
    with make(adapters=names[:2], vocabulary=10) as mock, ThreadPoolExecutor(2) as pool:
        engines = [connect(mock, name) for name in names]
        found = list(pool.map(ask, engines * 67))
        with pytest.raises(InputError, match=r"or adapter 'strickt'\. Did you mean 'strict'"):
            ask(connect(mock, "strickt"))
    assert found == [mock.next_token([1, 2, 3], name)[[7, 3]].tolist() for name in names] * 67


@both
def test_new_weights_under_an_old_name_never_meet_the_old_cache(make):
    with make(adapters=["strict", "lenient"]) as mock:
        engine = connect(mock, "strict")
        ask(engine)
        mock.adapters = {"lenient": "lenient", "strict": "retrained"}
        assert ask(engine) == mock.next_token([1, 2, 3], "retrained")[[7, 3]].tolist()
        del mock.adapters["strict"]
        with pytest.raises(InputError):
            ask(engine)


def test_two_adapter_files_of_one_name_cannot_be_chosen():
    with LlamaCppMock(adapters=["old/strict", "new/strict"]) as mock, pytest.raises(InputError, match="several"):
        ask(connect(mock, "strict"))


@both
def test_another_model_than_the_one_asked_for_is_an_error(make):
    with make(adapters=["strict"]) as mock:
        with pytest.raises(InputError, match=r"no model or adapter 'large'\. It has 'base'"):
            connect(mock, "large")
        engine = connect(mock, "strict")
        other = "base" if make is VllmMock else "small"
        mock.tamper = lambda request, body: request.path == mock.route and body.update(model=other)
        with pytest.raises(InputError, match=f"answered with the model '{other}'"):
            ask(engine)


def vllm_top(body):
    return body["choices"][0]["logprobs"]["top_logprobs"][0]


def llama_top(body):
    return body["completion_probabilities"][0]["top_logprobs"]


def llama_gives(*values):
    return lambda body: llama_top(body).extend({"id": id, "logprob": v} for id, v in zip((7, 3), values, strict=False))


@pytest.mark.parametrize(
    ("make", "spoil", "problem"),
    [
        (VllmMock, lambda body: body["choices"].clear(), "each question once"),
        (VllmMock, lambda body: body["choices"].extend(body["choices"][:]), "each question once"),
        (VllmMock, lambda body: body["choices"][0].update(logprobs=None), "malformed"),
        (VllmMock, lambda body: body["usage"].update(prompt_tokens=2), "whole prompt"),
        (VllmMock, lambda body: vllm_top(body).pop("token_id:3"), "left an option out"),
        (VllmMock, lambda body: vllm_top(body).update({"token_id:3": 0.5}), "malformed"),
        (VllmMock, lambda body: vllm_top(body).update({"token_id:3": float("nan")}), "malformed"),
        (VllmMock, lambda body: vllm_top(body).update({"token_id:3": -9999, "token_id:7": -9999}), "no probability"),
        (LlamaCppMock, lambda body: body.pop("completion_probabilities"), "malformed"),
        (LlamaCppMock, lambda body: body.update(truncated=True), "whole prompt"),
        (LlamaCppMock, lambda body: body.update(tokens_evaluated=2), "whole prompt"),
        (LlamaCppMock, lambda body: llama_top(body).clear(), "left an option out"),
        (LlamaCppMock, llama_gives(None), "malformed"),
        (LlamaCppMock, llama_gives(-0.1, -0.1), "more than 1"),
        (LlamaCppMock, llama_gives(-3.4e38, -3.4e38), "no probability"),
    ],
)
def test_an_answer_that_cannot_be_right_is_not_believed(make, spoil, problem):
    with make(vocabulary=10) as mock:
        mock.tamper = lambda request, body: request.path == mock.route and spoil(body)
        with pytest.raises(NoAnswerError, match=problem):
            ask(connect(mock))
