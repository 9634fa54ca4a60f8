import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tiny_models
from hypothesis import given, settings
from hypothesis import strategies as st

from aboveboard import Encoder, InputError
from aboveboard.models.encoder import encoder as encoding
from aboveboard.models.encoder import probes, sessions
from aboveboard.models.encoder.cache import Cache
from aboveboard.models.source import cache_folder

TEXTS = ["late", "paid", "the loan was paid late", "", "fraud " * 90, "card"]


@pytest.fixture(scope="module", params=["float32", "int8"])
def encoder(request, tiny):
    return Encoder.load(tiny, request.param, cache=False)


def count_passes(encoder):
    """A list that grows by each window that the model is run on."""
    seen, pool = [], encoder._pool
    encoder._pool = lambda windows: seen.extend(windows) or pool(windows)
    return seen


@settings(max_examples=25)
@given(st.lists(st.text(max_size=80), min_size=1, max_size=8))
def test_a_text_has_one_embedding_whatever_is_beside_it(encoder, texts):
    np.testing.assert_allclose(encoder.embed(texts), [encoder.embed([text])[0] for text in texts], atol=1e-5)


@pytest.mark.slow
def test_a_real_model_in_int8_is_the_same_but_for_rounding_in_any_company():
    encoder = Encoder.load(precision="int8", cache=False)
    texts = ["My card is lost", "The loan is late", "Yes", "He missed a payment. " * 80]
    np.testing.assert_allclose(encoder.embed(texts), [encoder.embed([text])[0] for text in texts], atol=1e-6)


def test_threads_and_cores_change_nothing(tiny, encoder, monkeypatch):
    expected = encoder.embed(TEXTS)
    monkeypatch.setattr(sessions, "cores", lambda: 3)
    shared = Encoder.load(tiny, encoder.description["precision"])
    orders = [np.random.default_rng(seed).permutation(len(TEXTS))[: seed % 6 + 1] for seed in range(24)]
    with ThreadPoolExecutor(6) as pool:
        found = pool.map(lambda order: shared.embed([TEXTS[at] for at in order]), orders)
    np.testing.assert_allclose(np.concatenate(list(found)), expected[np.concatenate(orders)], atol=1e-5)


def test_a_long_text_is_the_mean_of_equal_windows_unless_truncated(encoder):
    first, second = "1" * 50, "2" * 50
    assert encoder.count_tokens([first + second]) == [100] and encoder.window == 64
    np.testing.assert_allclose(encoder.embed([first + second])[0], encoder.embed([first, second]).mean(0), atol=1e-5)
    np.testing.assert_array_equal(encoder.embed([first + second], truncate=True), encoder.embed([first + "2" * 14]))


def test_a_large_call_is_worked_through_in_shares(encoder, monkeypatch):
    expected = encoder.embed(TEXTS)
    monkeypatch.setattr(encoding, "CHARACTERS_AT_ONCE", 6)
    np.testing.assert_allclose(encoder.embed(iter(TEXTS)), expected, atol=1e-5)
    assert encoder.embed([]).shape == (0, encoder.dimensions)


def test_a_special_token_in_a_text_is_only_text(encoder):
    assert encoder.count_tokens(["<end>"]) == [5]


def test_each_text_is_worked_out_once(tiny):
    encoder = Encoder.load(tiny)
    passes = count_passes(encoder)
    first = encoder.embed(["late", "paid", "late"])
    expected, first[:] = first.copy(), 0
    np.testing.assert_array_equal(encoder.embed(["paid", "card", "late"])[[2, 0, 2]], expected)
    assert len(passes) == 3


def test_a_cache_file_is_private_holds_no_text_and_keeps_models_apart(tiny, tmp_path):
    file, text = tmp_path / "new" / "cache.db", "a private matter " * 9
    expected = Encoder.load(tiny, "float32", file).embed([text])
    assert b"private" not in file.read_bytes() and file.stat().st_mode & 0o077 == 0
    again = Encoder.load(tiny, "float32", file)
    passes = count_passes(again)
    np.testing.assert_array_equal(again.embed([text]), expected)
    assert not passes
    other_model = Encoder.load(tiny_models.save(tmp_path / "other", "bert", seed=1), "float32", file)
    others = other_model.embed([text]), Encoder.load(tiny, "int8", file).embed([text]), again.embed([text], True)
    assert not any(np.array_equal(other, expected) for other in others)


def test_memory_keeps_only_the_recently_used():
    cache = Cache(memory_bytes=8)
    cache.keep({b"a": b"1234", b"b": b"5678"})
    cache.find([b"a"])
    cache.keep({b"c": b"9012"})
    assert cache.find([b"a", b"b", b"c"]).keys() == {b"a", b"c"}


@pytest.mark.parametrize(("most_error", "chosen"), [(0, "float32"), (9, "int8")])
def test_int8_is_chosen_only_if_it_passes_its_check(tiny, monkeypatch, most_error, chosen):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    monkeypatch.setattr(probes, "MOST_ERROR", most_error)
    assert Encoder.load(tiny).description["precision"] == chosen


def test_the_narrower_weights_for_older_processors_stay_near_float32(tiny, monkeypatch):
    monkeypatch.setattr(sessions, "weight_bits", lambda: 7)
    narrow = Encoder.load(tiny, "int8")
    assert narrow.description["weight_bits"] == "7"
    assert 0 < probes.error(narrow.embed(TEXTS), Encoder.load(tiny, "float32").embed(TEXTS)) < 0.1


def test_embedding_on_a_cpu_never_imports_torch(tiny):
    script = f"import sys, aboveboard as a; a.Encoder.load({str(tiny)!r}).embed(['a']); print('torch' in sys.modules)"
    on_cpu = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    assert subprocess.check_output([sys.executable, "-c", script], env=on_cpu, text=True) == "False\n"


@pytest.mark.parametrize(
    ("texts", "problem"),
    [
        ("late", "in a list"),
        (["late", None], "Text 2 is of the type NoneType"),
        (["\ud800"], "Text 1 is not valid Unicode"),
        (["a" * 2_000_001], "more than 2,000,000"),
    ],
)
def test_bad_texts_are_named(encoder, texts, problem):
    with pytest.raises(InputError, match=problem):
        encoder.embed(texts)


@pytest.mark.parametrize(
    ("name", "content", "problem"),
    [
        ("model.safetensors", "cut short", "damaged"),
        ("tokenizer.json", "{}", "no tokenizer"),
        ("config.json", "{", "not valid JSON"),
        ("config.json", "[1]", "not valid JSON"),
        ("config.json", '{"architectures": ["LlamaForCausalLM"]}', "does not hold an encoder"),
        ("modules.json", json.dumps([{"type": "models.Dense", "path": "2_Dense"}]), "has a Dense step"),
        ("modules.json", json.dumps([{"type": "models.Pooling", "path": "1_Pooling"}]), "is missing"),
    ],
)
def test_a_damaged_or_unsuitable_folder_is_explained(tiny, tmp_path, name, content, problem):
    folder = shutil.copytree(tiny, tmp_path / "model")
    (folder / name).write_text(content)
    with pytest.raises(InputError, match=problem):
        Encoder.load(folder)


def test_bad_settings_and_damaged_graphs_are_explained(tiny, tmp_path, monkeypatch):
    with pytest.raises(InputError, match="no precision 'int4'"):
        Encoder.load(tiny, "int4")
    (tmp_path / "notes.txt").write_text("not a database, though long enough to be taken for one")
    with pytest.raises(InputError, match="cannot serve as a cache"):
        Encoder.load(tiny, cache=tmp_path / "notes.txt")
    monkeypatch.setenv("ABOVEBOARD_CACHE", str(tmp_path))
    Encoder.load(tiny, "int8")
    next(cache_folder().rglob("int8.onnx")).write_text("cut short")
    with pytest.raises(InputError, match="it will be made again"):
        Encoder.load(tiny, "int8")
