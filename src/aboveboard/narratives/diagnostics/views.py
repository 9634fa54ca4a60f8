"""One text, token by token: what moved a model's output, and where its last layer looked."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from aboveboard.models.decoder.decoder import Decoder
from aboveboard.models.decoder.forks import Tree
from aboveboard.models.decoder.packing import last_attention
from aboveboard.models.encoder.module import PooledEncoder
from aboveboard.models.encoder.weights import Weights
from aboveboard.models.source import Pin, locate
from aboveboard.narratives.diagnostics.gradients import integrated_gradients
from aboveboard.reader.decoder.backend import DecoderBackend
from aboveboard.reader.encoder.backend import EncoderBackend
from aboveboard.reader.encoder.tuned_files import weights_of
from aboveboard.reader.pack import Question
from aboveboard.reader.reader import Reader

MOST_TOKENS = 256


class Tokens(NamedTuple):
    """Of the text's start. `gradients` should add up to `change`, and `attention` adds up to 1."""

    tokens: list[str]
    gradients: list[float]
    change: float
    attention: list[float]


def of_encoder(model: Pin | Path, adapter: Path | None, direction: np.ndarray, text: str) -> Tokens:
    """For the output `embedding @ direction`."""
    module = PooledEncoder(Weights.of(locate(model), adapter)).eval().requires_grad_(False)
    module.transformer.set_attn_implementation("eager")
    window, span = module.tokens.opening_of(text, MOST_TOKENS)
    ids, mask = module.pad([window])
    slope = torch.tensor(direction, dtype=torch.float32)
    found = integrated_gradients(module.transformer.get_input_embeddings(), lambda: module(ids, mask)[0] @ slope, span)
    looked = module.transformer(input_ids=ids, output_attentions=True).attentions[-1][0].mean(dim=(0, 1))
    return Tokens(module.tokens.names(window[span]), *found, _shares(looked[span]))


def of_answer(reader: Reader, question: Question, option: str, text: str) -> Tokens:
    """For one option's logit, less the mean of the others'."""
    contrast = np.where(np.equal(question.keys, option), 1, -1 / (len(question.keys) - 1))
    backend = reader.backend
    if isinstance(backend, EncoderBackend):
        assert reader.card.base and reader.folder
        columns = [backend.columns[question.id][key] for key in question.keys]
        model, adapter = weights_of(reader.card.base, reader.card.method, reader.folder)
        return of_encoder(model, adapter, backend.heads.on_embedding[:, columns] @ contrast, text)
    assert isinstance(backend, DecoderBackend)
    return _of_decoder(backend, question, contrast, text)


def _of_decoder(backend: DecoderBackend, question: Question, contrast: np.ndarray, text: str) -> Tokens:
    network, asking, adapter = backend.decoder.network, backend.ask(question), backend.adapter
    trunk = backend.prompter.trunks([text])[0][: backend.opening + min(MOST_TOKENS, backend.window)]
    span, plain = slice(backend.opening, len(trunk)), Decoder(network, ["whole prompts"], backend.decoder.precision)
    weights = torch.tensor(asking.weights @ contrast, dtype=torch.float32, device=network.device)

    def output() -> Tensor:
        (forks,) = plain.tensors([Tree(trunk, asking.forks)], adapter)
        return torch.cat([fork.log_softmax(0) for fork in forks]) @ weights

    found = integrated_gradients(network.model.get_input_embeddings(), output, span)
    looked = last_attention(network, trunk + asking.forks[0].tokens, adapter)
    names = backend.prompter.vocabulary.names(trunk[span])
    return Tokens(names, *found, [] if looked is None else _shares(looked[span]))


def _shares(weights: Tensor) -> list[float]:
    return (weights / weights.sum()).tolist()
