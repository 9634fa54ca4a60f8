"""An encoder's weights: those of a base, and perhaps a LoRA adapter that is added to them as they are loaded."""

import hashlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from aboveboard.models.source import Located, file_digest

PEFT_PREFIX = "base_model.model."
_DOWN, _UP = ".lora_A.weight", ".lora_B.weight"


class Weights(NamedTuple):
    base: Located
    adapter: Path | None
    sha256: str

    @classmethod
    def of(cls, base: Located, adapter: Path | None = None) -> Self:
        if adapter is None:
            return cls(base, None, base.pin.sha256)
        return cls(base, adapter, hashlib.sha256((base.pin.sha256 + file_digest(adapter)).encode()).hexdigest())

    def updates(self) -> Iterator[tuple[str, NDArray[np.float32]]]:
        """Each weight that the adapter changes, by name, and what it gains."""
        stored = load_file(self.adapter) if self.adapter else {}
        for layer in (name.removesuffix(_DOWN) for name in stored if name.endswith(_DOWN)):
            up, down = (stored[layer + half].astype(np.float32) for half in (_UP, _DOWN))
            yield f"{layer.removeprefix(PEFT_PREFIX)}.weight", up @ down
