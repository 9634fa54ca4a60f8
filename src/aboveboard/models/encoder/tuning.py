"""An encoder made ready to learn: all of its layers, or a LoRA adapter on them."""

from collections.abc import Sequence
from pathlib import Path

import peft
import torch
from safetensors.torch import save_file

from aboveboard.models.encoder.module import PooledEncoder
from aboveboard.models.encoder.tokens import Window
from aboveboard.models.encoder.weights import PEFT_PREFIX
from aboveboard.models.hardware import machine
from aboveboard.models.source import Pin

LORA_RATE = 1.5e-3
TOKENS_IN_A_STEP = {"cpu": 4096, "cuda": 16_384}


class Learner:
    """With a `rank` only an adapter learns. Word vectors never do: most would be seen once or not at all."""

    def __init__(self, base: Pin, rank: int | None, seed: int) -> None:
        self._machine = here = machine()
        self.module = PooledEncoder.load(base)
        transformer = self.module.transformer
        transformer.pooler = None
        if here.device == "cpu":  # There, the fused attention's way back takes a third of a step.
            transformer.set_attn_implementation("eager")
        self._lora = None
        if rank:
            linears = {name: each for name, each in transformer.named_modules() if isinstance(each, torch.nn.Linear)}
            kinds = sorted({name.rpartition(".")[2] for name in linears})
            self._lora = peft.LoraConfig(r=rank, lora_alpha=rank, target_modules=kinds)
            torch.manual_seed(seed)
            peft.inject_adapter_in_model(self._lora, transformer)
            for layer in linears.values() if here.has_bfloat16 else ():
                layer.bfloat16()  # once, and not at every step
        transformer.get_input_embeddings().requires_grad_(False)
        # Dropout stays off: on a CPU it costs a sixth of the time, and a few epochs do as well without it.
        self.module.to(here.device).eval()
        self.parameters = {name: each for name, each in self.module.named_parameters() if each.requires_grad}

    def embed(self, windows: Sequence[Window]) -> torch.Tensor:
        with torch.autocast(self._machine.device, torch.bfloat16, enabled=self._machine.has_bfloat16):
            vectors: torch.Tensor = self.module(*self.module.pad(windows))
        return vectors.float()

    def save_adapter(self, file: Path) -> None:
        """In PEFT's format, with its settings beside it."""
        assert self._lora
        tensors = peft.get_peft_model_state_dict(self.module.transformer, save_embedding_layers=False)
        save_file({PEFT_PREFIX + name: each.half().cpu().contiguous() for name, each in tensors.items()}, file)
        self._lora.target_modules = sorted(self._lora.target_modules or ())  # a set would be written in any order
        self._lora.base_model_name_or_path = self.module.pin.name
        self._lora.save_pretrained(str(file.parent))
