"""An encoder as a torch module: for training, for the GPU, and for models that have no ONNX graph."""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
import transformers
from numpy.typing import NDArray
from safetensors import SafetensorError

from aboveboard.errors import InputError
from aboveboard.files import replacing
from aboveboard.models.encoder.layout import read_layout, write_layout
from aboveboard.models.encoder.tokens import Tokens, Window
from aboveboard.models.encoder.weights import Weights
from aboveboard.models.source import Pin, locate

BATCH_TOKENS = {"cpu": 2048, "cuda": 65536}


class PooledEncoder(torch.nn.Module):
    """`module(*module.batch(texts))` gives what `Encoder.embed(texts)` does, with gradients."""

    def __init__(self, weights: Weights) -> None:
        super().__init__()
        model = weights.base
        self.pin = model.pin
        self.layout = read_layout(model.folder)
        self.tokens = Tokens(model.folder, self.layout)
        self.transformer = _load_transformer(model.folder)
        for name, update in weights.updates():
            self.transformer.get_parameter(name).data += torch.from_numpy(update)
        self.dimensions: int = self.transformer.config.hidden_size

    @classmethod
    def load(cls, model: str | Path | Pin) -> Self:
        """In float32 on the CPU, with dropout off until `train()` is called."""
        return cls(Weights.of(locate(model))).eval()

    def batch(self, texts: Sequence[str]) -> tuple[torch.Tensor, torch.Tensor]:
        """Padded token ids and their mask, on the module's device. Each text must fit the window."""
        windows = self.tokens.windows(texts)
        if any(len(text) > 1 for text in windows):
            raise InputError(f"A text is longer than the encoder's {self.tokens.window} tokens. Split it first.")
        return self.pad([text[0] for text in windows])

    def pad(self, windows: Sequence[Window]) -> tuple[torch.Tensor, torch.Tensor]:
        lengths = np.fromiter(map(len, windows), np.int64)
        mask = np.arange(lengths.max()) < lengths[:, None]
        ids = np.full(mask.shape, getattr(self.transformer.config, "pad_token_id", None) or 0)
        ids[mask] = np.fromiter(itertools.chain.from_iterable(windows), np.int64)
        return torch.from_numpy(ids).to(self.transformer.device), torch.from_numpy(mask).to(self.transformer.device)

    def forward(self, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        pooled = self._pool(ids, mask)
        return torch.nn.functional.normalize(pooled, dim=1) if self.layout.normalise else pooled

    @torch.inference_mode()
    def pool_windows(self, windows: Sequence[Window]) -> NDArray[np.float32]:
        """One vector for each window, not normalised."""
        batches = list(_of_like_length(windows, BATCH_TOKENS[self.transformer.device.type]))
        pooled = torch.cat([self._pool(*self.pad([windows[at] for at in batch])) for batch in batches])
        return pooled.cpu().numpy()[np.argsort(np.concatenate(batches))]

    def export(self, folder: Path) -> None:
        """Write a new folder of safetensors and JSON that `Encoder.load` and sentence-transformers open."""
        with replacing(folder) as draft:
            self.transformer.save_pretrained(draft)
            self.tokens.save(draft)
            write_layout(self.layout, self.dimensions, draft)

    def _pool(self, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        states: torch.Tensor = self.transformer(input_ids=ids, attention_mask=mask.long()).last_hidden_state
        if self.layout.pooling == "cls":
            return states[:, 0].float()
        if self.layout.pooling == "max":
            return states.masked_fill(~mask[..., None], -torch.inf).amax(dim=1).float()
        return states.masked_fill(~mask[..., None], 0).sum(dim=1, dtype=torch.float32) / mask.sum(dim=1, keepdim=True)


def _load_transformer(folder: Path) -> Any:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        transformer, report = transformers.AutoModel.from_pretrained(
            folder, dtype=torch.float32, use_safetensors=True, trust_remote_code=False, output_loading_info=True
        )
    except (OSError, RuntimeError, SafetensorError, ValueError) as error:
        raise InputError(f"{folder} is damaged, or needs code of its own. Choose another encoder.") from error
    if missing := sorted(name for name in report["missing_keys"] if not name.startswith("pooler.")):
        raise InputError(f"{folder} lacks {missing[0]}. Fetch or copy the model again.")
    if report["missing_keys"]:
        transformer.pooler = None  # Unused, and its random weights would give each export another hash.
    return transformer


def _of_like_length(windows: Sequence[Window], most_tokens: int) -> Iterator[list[int]]:
    waiting = sorted(range(len(windows)), key=lambda at: -len(windows[at]))
    start = 0
    while start < len(waiting):
        size = max(1, most_tokens // len(windows[waiting[start]]))
        yield waiting[start : start + size]
        start += size
