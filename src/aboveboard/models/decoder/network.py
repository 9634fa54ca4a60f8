"""One pass of a decoder, with an adapter chosen for that pass alone and logits for the candidates alone.

What a pass needs travels in a context variable, not on the model, so threads share the weights and need no lock.
"""

import functools
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import PreTrainedModel
from transformers.pytorch_utils import Conv1D

from aboveboard.models.decoder.adapters import Adapter
from aboveboard.models.decoder.forks import Tokens

LIMITED_SIGHT = ("sliding_window", "attention_chunk_size", "window_size", "attention_window_size", "index_topk")
LENGTH_LIMITS = ("max_position_embeddings", "original_max_position_embeddings", "max_seq_len")


class Place(NamedTuple):
    """Where in a batch logits are read, and for which tokens."""

    row: int
    column: int
    candidates: Tokens


class _Pass(NamedTuple):
    adapter: Adapter
    rows: Tensor
    columns: Tensor
    candidates: Tensor


_current: ContextVar[_Pass | None] = ContextVar("pass", default=None)


class Network:
    """Outside `run`, the model behaves as it did before it was wrapped."""

    def __init__(self, model: PreTrainedModel) -> None:
        self.model = model
        self.device, self.dtype = model.device, next(model.get_input_embeddings().parameters()).dtype
        self.budget = 1024 if self.device.type == "cpu" else 16_384
        """Tokens in a pass. A CPU gains nothing once the activations outgrow its cache."""

        self.adapter = Adapter()
        """Used when a pass names none. Training sets it, since layers run again on the way back, outside any pass."""

        self.head = model.get_output_embeddings()
        self.head.forward = functools.partial(self._candidate_logits, self.head.forward)
        self.layers = {
            name: layer
            for name, layer in model.named_modules()
            if isinstance(layer, nn.Linear | Conv1D) and layer is not self.head
        }
        for name, layer in self.layers.items():
            layer.register_forward_hook(functools.partial(self._add_lora, name))

    @property
    def shapes(self) -> dict[str, tuple[int, int]]:
        """The inputs and outputs of each layer that takes an adapter."""
        return {
            name: (layer.nx, layer.nf) if isinstance(layer, Conv1D) else (layer.in_features, layer.out_features)
            for name, layer in self.layers.items()
        }

    @functools.cached_property
    def context(self) -> int | None:
        """The longest prompt, if the model states one."""
        return self._least(LENGTH_LIMITS)

    @functools.cached_property
    def sight(self) -> int | None:
        """The longest prompt in which every layer sees every earlier token, if the model states one."""
        return self._least(LIMITED_SIGHT)

    def run(
        self, rows: Sequence[Tokens], places: Sequence[Place], adapter: Adapter | None, **inputs: Any
    ) -> tuple[list[Tensor], Any]:
        """The float32 logits at each place, and the model's cache. Padding goes last, where no token looks."""
        adapter = adapter or self.adapter
        width = max(map(len, rows))
        ids = self._tensor([row + (0,) * (width - len(row)) for row in rows])
        if adapter.inputs is None:
            inputs["input_ids"] = ids
        else:
            known = self.model.get_input_embeddings()(ids.clamp(min=0))
            inputs["inputs_embeds"] = _with_learned(known, ids, adapter.inputs)
        wanted = self._tensor([token for place in places for token in place.candidates])
        sizes = [len(place.candidates) for place in places]
        candidates, among = wanted.unique(return_inverse=True)
        at = (self._tensor([place.row for place in places]), self._tensor([place.column for place in places]))
        previous = _current.set(_Pass(adapter, *at, candidates))
        try:
            output = self.model(**inputs)
        finally:
            _current.reset(previous)
        owners = self._tensor([number for number, size in enumerate(sizes) for _ in range(size)])
        logits = output.logits[0, owners, among]
        return list(logits.float().split(sizes)), getattr(output, "cache", None)

    def _candidate_logits(self, whole_head: Callable[[Tensor], Tensor], hidden: Tensor) -> Tensor:
        """Stands in for the output layer, so whatever the model does to its logits afterwards is still done."""
        if (current := _current.get()) is None:
            return whole_head(hidden)
        known = current.candidates.clamp(min=0)
        weight = self.head.weight[known].float()
        if current.adapter.outputs is not None:
            weight = _with_learned(weight, current.candidates, current.adapter.outputs)
        bias = None if self.head.bias is None else self.head.bias[known].float()
        with torch.autocast(self.device.type, enabled=False):
            return functional.linear(hidden[current.rows, current.columns].float(), weight, bias)[None]

    def _add_lora(self, name: str, layer: nn.Module, inputs: tuple[Tensor], output: Tensor) -> Tensor | None:
        current = _current.get()
        if (pair := (current.adapter if current else self.adapter).lora.get(name)) is None:
            return None
        down, up = (half.to(output.dtype) for half in pair)
        narrow = functional.linear(inputs[0].flatten(end_dim=-2).to(output.dtype), down)
        flat = output.flatten(end_dim=-2)
        add = torch.addmm if torch.is_grad_enabled() else Tensor.addmm_
        return add(flat, narrow, up.T).view(output.shape)

    def _tensor(self, values: Sequence[Any]) -> Tensor:
        return torch.tensor(values, dtype=torch.long, device=self.device)

    def _least(self, settings: Sequence[str]) -> int | None:
        config = self.model.config.get_text_config()
        values = [getattr(config, setting, None) for setting in settings]
        return min((value for value in values if isinstance(value, int) and value > 0), default=None)


def _with_learned(known: Tensor, ids: Tensor, rows: Tensor) -> Tensor:
    return torch.where((ids < 0)[..., None], rows[(~ids).clamp(min=0)].to(known.dtype), known)
