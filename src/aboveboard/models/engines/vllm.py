"""vLLM's completions route, which gives the log-probability of any token that it is asked about."""

import secrets
from collections.abc import Iterator, Sequence
from typing import Annotated

from pydantic import Field

from aboveboard.models.engines.server import NoAnswerError, Reply, Server
from aboveboard.models.engines.tokens import LogProbability, of_labels

MAX_TOKEN_IDS = 256


class _Model(Reply):
    id: str
    parent: str | None = None
    max_model_len: int | None = None


class _Models(Reply):
    data: Annotated[list[_Model], Field(min_length=1)]


class _Spelled(Reply):
    prompt: str


class _Logprobs(Reply):
    top_logprobs: Annotated[list[dict[str, LogProbability]], Field(min_length=1, max_length=1)]


class _Choice(Reply):
    index: int
    logprobs: _Logprobs


class _Usage(Reply):
    prompt_tokens: int


class _Completion(Reply):
    model: str
    choices: list[_Choice]
    usage: _Usage


class Vllm:
    def __init__(self, server: Server, name: str | None) -> None:
        served = server.ask("/v1/models", _Models).data
        base = served[0]  # A model may have several names. It answers under the first, and adapters follow them.
        self._server, self.model = server, name or base.id
        server.require_offered(self.model, [each.id for each in served])
        if base.max_model_len is None:
            raise NoAnswerError("does not say how long a prompt may be")
        self.context = base.max_model_len
        is_adapter = any(each.parent for each in served if each.id == self.model)
        self._answers_as = self.model if is_adapter else base.id

    def spell(self, tokens: Sequence[int]) -> str:
        return self._server.ask("/detokenize", _Spelled, {"model": self.model, "tokens": tokens}).prompt

    def log_probabilities(self, prompts: Sequence[Sequence[int]], labels: Sequence[Sequence[int]]) -> list[list[float]]:
        # vLLM's cache knows an adapter by its name, not its weights. With a fresh salt these prompts share their
        # prefix with each other, and never with what was cached before.
        salt = secrets.token_urlsafe(32)
        found = []
        for run, wanted in _runs(labels):
            found += self._complete(prompts[run], sorted(wanted), salt)
        return list(map(of_labels, found, labels, strict=True))

    def _complete(self, prompts: Sequence[Sequence[int]], wanted: list[int], salt: str) -> list[dict[int, float]]:
        request = {
            "model": self.model,
            "prompt": prompts,
            "max_tokens": 1,
            "temperature": 0,
            "logprobs": 1,
            "logprob_token_ids": wanted,
            "return_tokens_as_token_ids": True,
            "cache_salt": salt,
        }
        reply = self._server.ask("/v1/completions", _Completion, request)
        if reply.model != self._answers_as:
            self._server.require_model(self.model, reply.model)
        choices = sorted(reply.choices, key=lambda choice: choice.index)
        if [choice.index for choice in choices] != list(range(len(prompts))):
            raise NoAnswerError("did not answer each question once")
        if reply.usage.prompt_tokens != sum(map(len, prompts)):
            raise NoAnswerError("did not read the whole prompt")
        keys = {f"token_id:{token}": token for token in wanted}
        tops = (choice.logprobs.top_logprobs[0] for choice in choices)
        return [{keys[key]: value for key, value in top.items() if key in keys} for top in tops]


def _runs(labels: Sequence[Sequence[int]]) -> Iterator[tuple[slice, set[int]]]:
    """Neighbouring prompts whose labels one request can ask about."""
    start, wanted = 0, set[int]()
    for place, tokens in enumerate(labels):
        if len(wanted.union(tokens)) > MAX_TOKEN_IDS:
            yield slice(start, place), wanted
            start, wanted = place, set()
        wanted.update(tokens)
    if wanted:
        yield slice(start, None), wanted
