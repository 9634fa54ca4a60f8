"""Every question's head, side by side, and their file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from aboveboard.errors import InputError
from aboveboard.reader.encoder.ngrams import Vocabulary, count_ngrams

HEADS_FILE = "heads.safetensors"

Matrix = NDArray[np.float32]


@dataclass(frozen=True)
class Heads:
    """There is a column for each option of each trained question, in the order of the reader's pack."""

    on_embedding: Matrix
    on_ngrams: Matrix
    bias: Matrix
    vocabulary: Vocabulary

    def logits(self, texts: list[str], embeddings: Matrix) -> Matrix:
        weights = self.vocabulary.weigh(count_ngrams(texts))
        return np.asarray(embeddings @ self.on_embedding + weights @ self.on_ngrams + self.bias)

    def save(self, folder: Path) -> None:
        tensors = {name: each for name, each in vars(self).items() if name != "vocabulary"} | vars(self.vocabulary)
        save_file({name: np.ascontiguousarray(each) for name, each in tensors.items()}, folder / HEADS_FILE)

    @classmethod
    def load(cls, folder: Path, dimensions: int, options: int) -> Self:
        path, remedy = folder / HEADS_FILE, "Restore the reader's folder, or train it again."
        try:
            stored = load_file(path)
        except OSError, SafetensorError:
            raise InputError(f"{path} is missing or damaged. {remedy}") from None
        ngrams = len(stored.get("hashes", ()))
        shapes = {"hashes": (ngrams,), "idf": (ngrams,), "bias": (options,)}
        shapes_of_weights = {"on_embedding": (dimensions, options), "on_ngrams": (ngrams, options)}
        for name, shape in (shapes | shapes_of_weights).items():
            if name not in stored or stored[name].shape != shape:
                raise InputError(f"{path} lacks the weight {name} for this pack and encoder. {remedy}")
        vocabulary = Vocabulary(stored["hashes"], stored["idf"])
        return cls(stored["on_embedding"], stored["on_ngrams"], stored["bias"], vocabulary)
