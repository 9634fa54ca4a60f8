"""Many adapters on one base: each request gets its own, and nothing of another's."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tiny_models
from decoders import flat, one_by_one, plain_model, random_tree, save_random_adapter
from safetensors.torch import load_file, save_file

from aboveboard.errors import InputError
from aboveboard.models.decoder.adapters import LORA_FILE
from aboveboard.models.decoder.decoder import Decoder, load_decoder
from aboveboard.models.decoder.loading import import_bitsandbytes, load_network
from aboveboard.models.source import locate

FAMILIES = {
    "llama": {},
    "gpt2": {},
    "mistral": {"sliding_window": 8},
    "lfm2": {"layer_types": ["conv", "full_attention"]},
}


@pytest.fixture(scope="module", params=FAMILIES)
def base(request, tmp_path_factory):
    return locate(tiny_models.save(tmp_path_factory.mktemp("base"), request.param, **FAMILIES[request.param]))


@pytest.fixture(scope="module")
def decoder(base):
    return load_decoder(base, "float32")


@pytest.mark.filterwarnings("ignore:fan_in_fan_out")
def test_peft_loads_an_adapter_and_gives_the_same_logits(base, decoder, tmp_path):
    import_bitsandbytes()  # before peft does
    from peft import PeftModel

    name, trees = decoder.add_adapter(save_random_adapter(decoder, tmp_path, 1)), [random_tree(20)]
    expected = np.concatenate(one_by_one(PeftModel.from_pretrained(plain_model(base.folder), tmp_path), trees))
    np.testing.assert_allclose(flat(decoder.logits(trees, name)), expected, atol=2e-4)
    assert np.abs(flat(decoder.logits(trees)) - expected).max() > 0.05


def test_interleaved_threads_each_get_their_own_adapter(decoder, tmp_path):
    names = [None, *(decoder.add_adapter(save_random_adapter(decoder, tmp_path, seed)) for seed in (1, 2))]
    trees = [random_tree(12, (1, 2))]
    serial = {name: flat(decoder.logits(trees, name)).tolist() for name in names}
    assert len(set(map(tuple, serial.values()))) == 3
    asked = [names[call % 3] for call in range(200)]
    with ThreadPoolExecutor(2) as threads:
        answers = threads.map(lambda name: flat(decoder.logits(trees, name)).tolist(), asked)
        mistyped = threads.submit(decoder.logits, trees, "nosuch")
    assert list(answers) == [serial[name] for name in asked]
    with pytest.raises(InputError, match="No adapter is named 'nosuch'"):
        mistyped.result()


def test_new_weights_in_an_old_place_equal_a_cold_start(base, decoder, tmp_path):
    trees, names = [random_tree(200)], []
    for place, seed in [("a", 1), ("b", 2), ("a", 3)]:
        folder = save_random_adapter(decoder, tmp_path / place, seed)
        names.append(decoder.add_adapter(folder))
        cold = Decoder(load_network(base, "float32"), decoder.methods, "float32")
        np.testing.assert_array_equal(
            flat(decoder.logits(trees, names[-1])), flat(cold.logits(trees, cold.add_adapter(folder)))
        )
    assert len(set(names)) == 3


def test_the_same_weights_are_loaded_once_wherever_they_lie(base, decoder, tmp_path):
    assert load_decoder(locate(shutil.copytree(base.folder, tmp_path / "copy")), "float32") is decoder


def test_a_missing_or_foreign_weight_is_an_error(decoder, tmp_path):
    path = save_random_adapter(decoder, tmp_path, 1) / LORA_FILE
    weights = {name: each.clone() for name, each in load_file(path).items()}
    first = min(weights)
    for changed, message in [
        ({name: each for name, each in weights.items() if name != first}, "lacks the weight"),
        (weights | {"other": weights[first].clone()}, "has no use in this base"),
        (weights | {first: weights[first][:, :3].contiguous()}, "another base"),
    ]:
        save_file(changed, path)
        with pytest.raises(InputError, match=message):
            decoder.add_adapter(tmp_path)
    with pytest.raises(InputError, match=r"slots\.safetensors is missing"):
        decoder.add_adapter(tmp_path, lora=False, tokens=True)
