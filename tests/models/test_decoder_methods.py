"""Every way of sharing work gives the logits of asking one by one."""

import functools

import numpy as np
import pytest
import tiny_models
import torch
from decoders import flat, one_by_one, plain_model, random_tree
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors.torch import load_file, save_file

from aboveboard.errors import InputError
from aboveboard.models.decoder import checks, packing
from aboveboard.models.decoder.decoder import Decoder, load_decoder
from aboveboard.models.decoder.forks import Fork, Tree
from aboveboard.models.source import locate

TOLERANCE = 2e-4
FAMILIES = {
    "full": ("llama", {}, "packed tree"),
    "learned positions": ("gpt2", {}, "packed tree"),
    "scaled logits": ("granite", {"logits_scaling": 3.0}, "packed tree"),
    "biased head": ("phi", {}, "packed tree"),
    "short window": ("mistral", {"sliding_window": 8}, "copied state"),
    "long window": ("mistral", {"sliding_window": 36}, "packed tree, copied state past 36 tokens"),
    "soft caps": (
        "gemma2",
        {"head_dim": 8, "sliding_window": 36, "final_logit_softcapping": 1.0, "attn_logit_softcapping": 0.5},
        "packed tree, copied state past 36 tokens",
    ),
    "convolution and attention": ("lfm2", {"layer_types": ["conv", "full_attention"]}, "copied state"),
    "recurrent": ("mamba", {"state_size": 4}, "stepped state"),
    "distance penalties": ("bloom", {}, "copied state"),
}


@pytest.fixture(scope="module")
def family(tmp_path_factory):
    @functools.cache
    def load(name):
        model_type, own, _ = FAMILIES[name]
        folder = tiny_models.save(tmp_path_factory.mktemp("decoder"), model_type, **own)
        return load_decoder(locate(folder), "float32"), plain_model(folder)

    return load


def assert_as_one_by_one(decoder, referee, trees):
    np.testing.assert_allclose(flat(decoder.logits(trees)), np.concatenate(one_by_one(referee, trees)), atol=TOLERANCE)


@pytest.mark.parametrize("name", FAMILIES)
def test_each_family_gets_a_method_that_holds_on_both_sides_of_its_window(family, name):
    decoder, referee = family(name)
    assert decoder.description["method"] == FAMILIES[name][2]
    trees = [random_tree(length - 3, (1, 3), seed=length) for length in (7, 8, 9, 36, 37, 40, 150)]
    assert_as_one_by_one(decoder, referee, trees)
    assert_as_one_by_one(Decoder(decoder.network, ["whole prompts"], "float32"), referee, trees)


def test_a_window_longer_than_the_probe_would_break_the_tree(family):
    decoder, referee = family("long window")
    trees = [random_tree(60)]
    unguarded = torch.cat(packing.packed(decoder.network, trees, None)).numpy()
    assert np.abs(unguarded - np.concatenate(one_by_one(referee, trees))).max() > 100 * TOLERANCE


few_tokens = st.lists(st.integers(2, 4), min_size=1, max_size=5).map(tuple)
few_forks = st.lists(st.builds(Fork, few_tokens, few_tokens), min_size=1, max_size=5).map(tuple)
forests = st.lists(
    st.builds(Tree, few_tokens, few_forks, st.integers(0, 1)),
    min_size=1,
    max_size=3,
)


@pytest.mark.parametrize("name", ["full", "convolution and attention"])
@settings(max_examples=25)
@given(trees=forests)
def test_forks_may_repeat_and_contain_each_other(family, name, trees):
    assert_as_one_by_one(*family(name), trees)


@pytest.mark.parametrize("name", ["full", "short window", "convolution and attention", "recurrent"])
def test_long_shared_stems_and_several_passes(family, name):
    (stem,), tails = random_tree(1, [300]).forks, random_tree(1, (1, 2, 4), seed=1).forks
    forks = (stem, *(Fork(stem.tokens + tail.tokens, tail.candidates) for tail in tails), *tails)
    assert_as_one_by_one(*family(name), [Tree(random_tree(200, seed=seed).trunk, forks) for seed in range(3)])


def test_the_tree_holds_each_shared_prefix_once():
    forks = tuple(Fork(tokens, (1,)) for tokens in [(1, 2, 3), (5,), (1, 2, 4), (1, 2)])
    assert packing.size(Tree((7, 8), forks)) == 2 + 5


def test_findings_are_remembered_by_the_weights_and_a_damaged_note_is_made_again(tmp_path, monkeypatch):
    monkeypatch.setenv("ABOVEBOARD_CACHE", str(tmp_path / "cache"))
    examined, examine = [], checks._examine
    monkeypatch.setattr(checks, "_examine", lambda base, nf4: examined.append(base.pin.sha256) or examine(base, nf4))
    base = locate(tiny_models.save(tmp_path / "model"))
    first = checks.findings(base)
    assert (checks.findings(base), len(examined)) == (first, 1)
    next((tmp_path / "cache" / "decoders").iterdir()).write_text("{")
    assert (checks.findings(base), len(examined)) == (first, 2)
    checks.findings(locate(tiny_models.save(tmp_path / "model", seed=1)))
    assert len(set(examined)) == 2


@pytest.mark.parametrize(("allowed", "expected"), [(1.0, "int8"), (1e-9, "float32")])
def test_a_faster_precision_is_used_only_where_the_answers_hold(tmp_path, monkeypatch, allowed, expected):
    monkeypatch.setenv("ABOVEBOARD_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(checks, "_faster_arithmetics", lambda: ["int8", "bfloat16"])
    monkeypatch.setattr(checks, "MOST_DRIFT", allowed)
    assert load_decoder(locate(tiny_models.save(tmp_path / "model"))).description["precision"] == expected


@pytest.mark.parametrize("precision", ["bfloat16", "int8"])
@pytest.mark.parametrize("model_type", ["llama", "gpt2"])
def test_narrow_precisions_are_near_float32_and_not_it(tmp_path, model_type, precision):
    base, trees = locate(tiny_models.save(tmp_path, model_type)), [random_tree(20)]
    error = flat(load_decoder(base, precision).logits(trees)) - np.concatenate(one_by_one(plain_model(tmp_path), trees))
    assert TOLERANCE < np.abs(error).max() < 0.25


def test_an_encoder_is_refused(tmp_path):
    with pytest.raises(InputError, match="an encoder answers only after"):
        load_decoder(locate(tiny_models.save(tmp_path, "bert")))


def test_a_missing_weight_is_refused(tmp_path):
    weights = load_file(tiny_models.save(tmp_path) / "model.safetensors")
    save_file(
        {name: each.clone() for name, each in weights.items() if name != "model.norm.weight"},
        tmp_path / "model.safetensors",
    )
    with pytest.raises(InputError, match=r"lacks the decoder's weight model\.norm\.weight"):
        load_decoder(locate(tmp_path))


def test_a_model_that_needs_its_own_code_is_refused_without_running_it(tmp_path):
    config = tiny_models.save(tmp_path) / "config.json"
    config.write_text(
        '{"model_type": "own", "auto_map": {"AutoConfig": "own.Config", "AutoModelForCausalLM": "own.Model"}}'
    )
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(InputError, match="without remote code"):
        load_decoder(locate(tmp_path))
    assert not (tmp_path / "ran").exists()
