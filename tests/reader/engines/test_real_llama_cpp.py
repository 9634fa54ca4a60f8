"""A real server and a real model, against the local decoder."""

import llama_server
import needs
import pytest
import tiny_models
from engine_cases import PACK, TEXTS, answers, items, on_engine

from aboveboard.errors import InputError
from aboveboard.models.source import locate
from aboveboard.reader.opening import open_reader
from aboveboard.reader.options import ReaderOptions

pytestmark = pytest.mark.slow

TOLERANCE = 1e-4
EXACT = "--ctx-size", 1024, "--cache-type-k", "f32", "--cache-type-v", "f32", "--flash-attn", "off"


@pytest.fixture(scope="module")
def base():
    needs.program("llama-server")
    return locate(tiny_models.DECODER).folder


@pytest.fixture(scope="module")
def gguf(base, tmp_path_factory):
    llama_server.write_model(base, path := tmp_path_factory.mktemp("gguf") / "smol.gguf")
    yield path
    path.unlink()


def test_it_gives_the_local_decoders_probabilities(base, gguf, monkeypatch):
    expected = answers(open_reader(base, ReaderOptions(precision="float32")))
    with llama_server.serving(gguf, *EXACT, "--api-key", "secret") as url:
        with pytest.raises(InputError, match="401 Unauthorized"):
            on_engine("llama.cpp", url, base)
        monkeypatch.setenv("ABOVEBOARD_ENGINE_KEY", "secret")
        reader = on_engine("llama.cpp", url, base)
        found = answers(reader)
        assert found == pytest.approx(expected, abs=TOLERANCE)
    with pytest.raises(InputError, match="cannot be reached"):
        reader.read(PACK, items())


def test_each_adapter_gives_what_peft_does_in_any_order(base, gguf, tmp_path):
    import peft
    import torch
    from transformers import AutoModelForCausalLM

    from aboveboard.reader.prompts import Prompter

    torch.manual_seed(0)
    settings = peft.LoraConfig(r=2, lora_alpha=4, target_modules=["q_proj", "v_proj"], init_lora_weights=False)
    network = peft.get_peft_model(AutoModelForCausalLM.from_pretrained(base, dtype=torch.float32), settings, "strict")
    network.add_adapter("lenient", settings)
    network.save_pretrained(tmp_path)
    pack, prompter = PACK.only(["late"]), Prompter(base)
    (trunk,), (fork,) = prompter.trunks(TEXTS[:1]), (asking := prompter.ask(pack.questions[0])).forks
    expected = {}
    for name, adapter in ("strict", "strict"), ("lenient", "lenient"), (None, "__base__"):
        with torch.no_grad():
            logits = network.eval()(torch.tensor([trunk + fork.tokens]), adapter_names=[adapter]).logits[0, -1]
        expected[name] = torch.tensor(asking.scores([logits[list(fork.candidates)].numpy()])).exp()[0].item()
        if name:
            llama_server.write_adapter(tmp_path / name, base, tmp_path / f"{name}.gguf")
    low, middle, high = sorted(expected.values())
    assert min(middle - low, high - middle) > 100 * TOLERANCE

    with llama_server.serving(gguf, *EXACT, "--lora", f"{tmp_path}/strict.gguf,{tmp_path}/lenient.gguf") as url:
        for name in "strict", "lenient", None, "strict":
            (reading,) = on_engine("llama.cpp", url, base, model=name).read(pack, items(TEXTS[:1]))
            assert reading.answers["late"]["yes"] == pytest.approx(expected[name], abs=TOLERANCE)
        with pytest.raises(InputError, match="no model or adapter 'nosuch'"):
            on_engine("llama.cpp", url, base, model="nosuch")
