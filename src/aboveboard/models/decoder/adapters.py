"""What training adds to a frozen decoder, and its files. The LoRA part is in PEFT's format, which engines load."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import torch
from safetensors import SafetensorError
from safetensors.torch import load, save_file
from torch import Tensor

from aboveboard.errors import InputError

LORA_FILE, LORA_SETTINGS, TOKENS_FILE = "adapter_model.safetensors", "adapter_config.json", "slots.safetensors"
PEFT_NAME = "base_model.model.{layer}.lora_{half}.weight"


@dataclass(frozen=True)
class Adapter:
    """Low-rank updates, and learned tokens. In a prompt or among candidates, `learned(n)` stands for row n."""

    lora: Mapping[str, tuple[Tensor, Tensor]] = field(default_factory=dict)
    """For a layer's name, A [rank, inputs] and B [outputs, rank]. The layer's weight gains B @ A."""

    inputs: Tensor | None = None
    """Embeddings of learned tokens."""

    outputs: Tensor | None = None
    """Output rows of learned candidates."""

    def tensors(self) -> dict[str, Tensor]:
        return self._lora_tensors() | self._token_tensors()

    def save(self, folder: Path, base: str) -> None:
        for name, tensors in {LORA_FILE: self._lora_tensors(), TOKENS_FILE: self._token_tensors()}.items():
            if tensors:
                save_file({key: value.detach().cpu().contiguous() for key, value in tensors.items()}, folder / name)
        if self.lora:
            rank = len(next(iter(self.lora.values()))[0])
            settings = {"peft_type": "LORA", "task_type": "CAUSAL_LM", "base_model_name_or_path": base}
            sizes = {"r": rank, "lora_alpha": rank, "target_modules": sorted({_kind(layer) for layer in self.lora})}
            (folder / LORA_SETTINGS).write_text(json.dumps(settings | sizes, indent=2) + "\n")

    @classmethod
    def load(cls, folder: Path, shapes: Mapping[str, tuple[int, int]], *, lora: bool, tokens: bool) -> Self:
        """The parts that are asked for. `shapes` gives each layer's inputs and outputs; each must have its weights."""
        pairs = {}
        if lora:
            stored = _read(
                folder / LORA_FILE, [PEFT_NAME.format(layer=name, half=half) for name in shapes for half in "AB"]
            )
            for layer, down, up in zip(shapes, stored[::2], stored[1::2], strict=True):
                if (down.shape[1], up.shape[0]) != shapes[layer]:
                    raise InputError(f"{folder / LORA_FILE} was trained on another base: {layer} differs in size.")
                pairs[layer] = down, up
        return cls(pairs, *(_read(folder / TOKENS_FILE, ["inputs", "outputs"]) if tokens else []))

    def placed(self, device: torch.device, dtype: torch.dtype) -> Self:
        """A copy for reading. Learned tokens stay in float32."""
        lora = {layer: (down.to(device, dtype), up.to(device, dtype)) for layer, (down, up) in self.lora.items()}
        return type(self)(lora, **{name: rows.to(device) for name, rows in self._token_tensors().items()})

    def _lora_tensors(self) -> dict[str, Tensor]:
        return {
            PEFT_NAME.format(layer=layer, half=half): weight
            for layer, pair in self.lora.items()
            for half, weight in zip("AB", pair, strict=True)
        }

    def _token_tensors(self) -> dict[str, Tensor]:
        return {
            name: rows for name, rows in {"inputs": self.inputs, "outputs": self.outputs}.items() if rows is not None
        }


def fresh_lora(shapes: Mapping[str, tuple[int, int]], rank: int, seed: int) -> dict[str, tuple[Tensor, Tensor]]:
    """Updates that start at zero, as in Hu et al., "LoRA" (2021)."""
    generator = torch.Generator().manual_seed(seed)
    return {
        layer: (torch.randn(rank, inputs, generator=generator) / math.sqrt(inputs), torch.zeros(outputs, rank))
        for layer, (inputs, outputs) in shapes.items()
    }


def _kind(layer: str) -> str:
    return layer.rpartition(".")[2]


def _read(path: Path, names: list[str]) -> list[Tensor]:
    try:
        stored = load(path.read_bytes())
    except OSError, SafetensorError:
        raise InputError(f"{path} is missing or damaged. Restore the reader's folder, or train it again.") from None
    if odd := sorted(set(names) ^ set(stored)):
        fault = "lacks" if odd[0] in names else "has no use in this base for"
        raise InputError(f"{path} {fault} the weight {odd[0]}. Restore the reader's folder, or train it again.")
    return [stored[name] for name in names]
