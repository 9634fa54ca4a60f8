"""A loaded decoder, shared by everything that reads with the same weights, and its adapters."""

import hashlib
import threading
import weakref
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from aboveboard.errors import InputError
from aboveboard.models.decoder.adapters import Adapter
from aboveboard.models.decoder.checks import METHODS, MethodName, findings
from aboveboard.models.decoder.forks import Tree
from aboveboard.models.decoder.loading import load_network
from aboveboard.models.decoder.network import Network
from aboveboard.models.decoder.packing import size
from aboveboard.models.hardware import Precision
from aboveboard.models.source import Located


class Decoder:
    """It may be shared between threads, each with an adapter of its own."""

    def __init__(self, network: Network, methods: Sequence[MethodName], precision: str) -> None:
        self.network, self.methods, self.precision = network, methods, precision
        self._adapters: dict[str, Adapter] = {}

    @property
    def description(self) -> dict[str, str]:
        method, sight = self._method(0), self.network.sight
        beyond = f", {self._method(sight + 1)} past {sight} tokens" if sight and method == "packed tree" else ""
        return {"device": self.network.device.type, "precision": self.precision, "method": method + beyond}

    def add_adapter(self, folder: Path, *, lora: bool = True, tokens: bool = False) -> str:
        """Load the stated parts of an adapter. Its name is the hash of its weights, so new weights get a new name."""
        adapter = Adapter.load(folder, self.network.shapes, lora=lora, tokens=tokens)
        digest = hashlib.sha256()
        for name, weights in adapter.tensors().items():
            digest.update(name.encode() + weights.float().numpy().tobytes())
        self._adapters.setdefault(digest.hexdigest(), adapter.placed(self.network.device, self.network.dtype))
        return digest.hexdigest()

    def adapter(self, name: str | None) -> Adapter | None:
        if name is not None and name not in self._adapters:
            raise InputError(f"No adapter is named {name!r}. Use the name that `add_adapter` returned.")
        return self._adapters.get(name or "")

    @torch.inference_mode()
    def logits(self, trees: Sequence[Tree], adapter: str | None = None) -> list[list[NDArray[np.float32]]]:
        """For each tree and each of its forks, the candidates' logits."""
        try:
            found = self.tensors(trees, self.adapter(adapter))
        except torch.OutOfMemoryError:
            raise InputError("Reading ran out of the GPU's memory. Free some, or choose a smaller model.") from None
        flat = torch.cat([fork for tree in found for fork in tree]).cpu().numpy() if found else np.zeros(0, np.float32)
        parts = iter(np.split(flat, np.cumsum([len(fork.candidates) for tree in trees for fork in tree.forks])))
        return [[next(parts) for _ in tree.forks] for tree in trees]

    def tensors(self, trees: Sequence[Tree], adapter: Adapter | None = None) -> list[list[torch.Tensor]]:
        """The same on the device, with gradients where the adapter or the weights want them."""
        chosen = [self._method(tree.depth) for tree in trees]
        found = {
            name: iter(
                METHODS[name](self.network, [t for t, own in zip(trees, chosen, strict=True) if own == name], adapter)
            )
            for name in dict.fromkeys(chosen)
        }
        return [[next(found[name]) for _ in tree.forks] for tree, name in zip(trees, chosen, strict=True)]

    def size(self, tree: Tree) -> int:
        """The most tokens that reading the tree takes."""
        is_packed = self._method(tree.depth) == "packed tree"
        return size(tree) if is_packed else tree.depth * len(tree.forks)

    def _method(self, depth: int) -> MethodName:
        """A probe cannot reach a long sliding window, so the tree is trusted only within the stated one."""
        sight = self.network.sight
        usable = (name for name in self.methods if name != "packed tree" or not sight or depth <= sight)
        return next(usable, "whole prompts")


_loaded: weakref.WeakValueDictionary[tuple[str, str], Decoder] = weakref.WeakValueDictionary()
_loading = threading.Lock()


def load_decoder(base: Located, precision: Precision = "auto", *, nf4: bool = False) -> Decoder:
    """The one decoder with these weights at this precision, for as long as anything holds it."""
    if nf4 and precision == "int8":
        raise InputError("This reader's base is kept in NF4, and cannot be read in int8. Leave out --precision.")
    with _loading:
        found = findings(base, nf4=nf4)
        arithmetic = found.fastest(integers=not nf4) if precision == "auto" else precision
        label = f"{arithmetic} on nf4 weights" if nf4 else arithmetic
        if (decoder := _loaded.get((base.pin.sha256, label))) is None:
            decoder = Decoder(load_network(base, arithmetic, nf4=nf4), found.methods, label)
            _loaded[base.pin.sha256, label] = decoder
        return decoder
