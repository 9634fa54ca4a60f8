"""llama.cpp's completion route, which gives the log-probabilities of the likeliest tokens only."""

from collections.abc import Sequence
from pathlib import PureWindowsPath
from typing import Annotated

from pydantic import Field, RootModel

from aboveboard.models.engines.server import NoAnswerError, Reply, Server
from aboveboard.models.engines.tokens import LogProbability, of_labels

WIDTHS = (512, 16_384)
"""How many tokens to ask for, before the whole vocabulary. A label that is not among them is unknown, not zero."""


class _Sizes(Reply):
    n_vocab: int
    n_ctx: int


class _Model(Reply):
    id: str
    meta: _Sizes


class _Models(Reply):
    data: Annotated[list[_Model], Field(min_length=1, max_length=1)]


class _Adapter(Reply):
    id: int
    path: str

    @property
    def name(self) -> str:
        """A Windows path may have either kind of slash."""
        return PureWindowsPath(self.path).stem


class _Spelled(Reply):
    content: str


class _Token(Reply):
    id: int
    logprob: LogProbability


class _Position(Reply):
    top_logprobs: list[_Token]


class _Completion(Reply):
    model: str
    truncated: bool
    tokens_evaluated: int
    completion_probabilities: Annotated[list[_Position], Field(min_length=1, max_length=1)]


class LlamaCpp:
    """An adapter's name is that of its file, without the suffix."""

    def __init__(self, server: Server, name: str | None) -> None:
        (base,) = server.ask("/v1/models", _Models).data
        self._server, self._base, self.model, self.context = server, base.id, name or base.id, base.meta.n_ctx
        self._widths = [*(width for width in WIDTHS if width < base.meta.n_vocab), base.meta.n_vocab]
        self._scales()

    def spell(self, tokens: Sequence[int]) -> str:
        return self._server.ask("/detokenize", _Spelled, {"tokens": tokens}).content

    def log_probabilities(self, prompts: Sequence[Sequence[int]], labels: Sequence[Sequence[int]]) -> list[list[float]]:
        scales = self._scales()
        return [self._complete(prompt, tokens, scales) for prompt, tokens in zip(prompts, labels, strict=True)]

    def _scales(self) -> list[dict[str, int]]:
        """Every adapter, since a request that lists none gets them all. Asked anew, as a restart may renumber them."""
        loaded = self._server.ask("/lora-adapters", RootModel[list[_Adapter]]).root
        self._server.require_offered(self.model, [self._base, *(each.name for each in loaded)])
        return [{"id": each.id, "scale": int(each.name == self.model)} for each in loaded]

    def _complete(self, prompt: Sequence[int], labels: Sequence[int], scales: list[dict[str, int]]) -> list[float]:
        request = {
            "prompt": prompt,
            "n_predict": 1,
            "temperature": -1,
            "post_sampling_probs": False,
            # The probabilities are from before this bias. None come back if half of a character is sampled.
            "logit_bias": [[labels[0], 1000]],
            "lora": scales,
            # The cache can serve the state of one adapter to another, or to the base model.
            "cache_prompt": not scales,
        }
        for width in self._widths:
            reply = self._server.ask("/completion", _Completion, request | {"n_probs": width})
            self._server.require_model(self._base, reply.model)
            if reply.truncated or reply.tokens_evaluated != len(prompt):
                raise NoAnswerError("did not read the whole prompt")
            found = {token.id: token.logprob for token in reply.completion_probabilities[0].top_logprobs}
            if found.keys() >= set(labels):
                break
        return of_labels(found, labels)
