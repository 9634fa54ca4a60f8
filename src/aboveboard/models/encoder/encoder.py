"""The encoder that users and the rest of the product call."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Self, get_args

import numpy as np
from numpy.typing import NDArray

from aboveboard.errors import InputError
from aboveboard.extras import require_text
from aboveboard.models.encoder.defaults import DEFAULT_ENCODER
from aboveboard.models.hardware import Precision
from aboveboard.models.source import Located, Pin, locate

MOST_CHARACTERS = 2_000_000
CHARACTERS_AT_ONCE = 2_000_000
"""Bounds the memory that tokens take in a large call."""


class Encoder:
    """Turns texts into vectors. One encoder may be called from several threads."""

    def __init__(self, model: Located, precision: Precision, cache: bool | str | Path, adapter: Path | None) -> None:
        # These need the extra, and `aboveboard.Encoder` must import without it.
        from aboveboard.models.encoder.cache import Cache
        from aboveboard.models.encoder.layout import read_layout
        from aboveboard.models.encoder.runners import REVISION, open_runner
        from aboveboard.models.encoder.tokens import Tokens
        from aboveboard.models.encoder.weights import Weights

        self.pin, weights = model.pin, Weights.of(model, adapter)
        self._layout = read_layout(model.folder)
        self._tokens = Tokens(model.folder, self._layout)
        self._cache = Cache(None if cache is True else Path(cache)) if cache else None
        self._pool, self.description = open_runner(weights, self._layout, self._tokens, precision)
        self._identity = f"{REVISION} {weights.sha256} {self._layout.pooling} {self.description}"
        self.window = self._tokens.window
        """The most tokens of a text that are read in one pass, special tokens apart."""
        self.dimensions: int = self._pool(self._tokens.windows(["a"])[0]).shape[1]

    @classmethod
    def load(
        cls,
        model: str | Path | Pin = DEFAULT_ENCODER,
        precision: Precision = "auto",
        cache: bool | str | Path = True,
        *,
        adapter: Path | None = None,
    ) -> Self:
        """Open a model from the hub or a folder. `cache` is in memory, or also in the file that it names, or off.

        `adapter` is a file of LoRA weights, as `reader train` writes it.
        """
        require_text()
        if precision not in get_args(Precision):
            raise InputError(f"There is no precision {precision!r}. Choose from {', '.join(get_args(Precision))}.")
        return cls(locate(model), precision, cache, adapter)

    def count_tokens(self, texts: Iterable[str]) -> list[int]:
        """Without special tokens, so that a text fits one pass if its count is at most `window`."""
        return [count for share in _shares(_checked(texts)) for count in self._tokens.count(share)]

    def embed(self, texts: Iterable[str], truncate: bool = False) -> NDArray[np.float32]:
        """One row for each text.

        A text longer than `window` is split into the fewest equal windows that hold it, and gets the mean of their
        vectors. With `truncate`, only its first `window` tokens are read.
        """
        listed = _checked(texts)
        rows = {text: row for row, text in enumerate(dict.fromkeys(listed))}
        shares = [self._through_cache(share, truncate) for share in _shares(list(rows))]
        distinct = np.concatenate([np.empty((0, self.dimensions), np.float32), *shares])
        return distinct[[rows[text] for text in listed]]

    def _through_cache(self, texts: Sequence[str], truncate: bool) -> NDArray[np.float32]:
        if self._cache is None:
            return self._work_out(texts, truncate)
        keys = [hashlib.sha256(f"{self._identity} {truncate}\n{text}".encode()).digest() for text in texts]
        known = self._cache.find(keys)
        if new := {key: text for key, text in zip(keys, texts, strict=True) if key not in known}:
            vectors = self._work_out(list(new.values()), truncate)
            fresh = {key: vector.tobytes() for key, vector in zip(new, vectors, strict=True)}
            self._cache.keep(fresh)
            known |= fresh
        return np.frombuffer(b"".join(known[key] for key in keys), np.float32).reshape(len(texts), -1)

    def _work_out(self, texts: Sequence[str], truncate: bool) -> NDArray[np.float32]:
        windows = self._tokens.windows(texts, truncate)
        vectors = self._pool([window for text in windows for window in text])
        if len(vectors) > len(texts):
            counts = np.array([len(text) for text in windows])
            vectors = np.add.reduceat(vectors, counts.cumsum() - counts)
            vectors /= counts[:, None].astype(np.float32)
        if self._layout.normalise:
            vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
        return vectors


def _checked(texts: Iterable[str]) -> list[str]:
    if isinstance(texts, str):
        raise InputError("Texts come in a list. Put a single one in brackets: [text].")
    listed = list(texts)
    for number, text in enumerate(listed, 1):
        if not isinstance(text, str):
            raise InputError(f"Text {number} is of the type {type(text).__name__}. Give a string, or leave it out.")
        if len(text) > MOST_CHARACTERS:
            raise InputError(f"Text {number} has more than {MOST_CHARACTERS:,} characters. Split it.")
        try:
            text.encode()
        except UnicodeEncodeError:
            raise InputError(f"Text {number} is not valid Unicode. Decode its source as UTF-8.") from None
    return listed


def _shares(texts: Sequence[str]) -> Iterator[Sequence[str]]:
    start = size = 0
    for end, text in enumerate(texts, 1):
        size += len(text)
        if size >= CHARACTERS_AT_ONCE or end == len(texts):
            yield texts[start:end]
            start, size = end, 0
