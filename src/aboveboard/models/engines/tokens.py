"""What vLLM and llama.cpp have in common: token ids go in, and the log-probabilities of chosen ids come out."""

import math
from collections.abc import Mapping, Sequence
from typing import Annotated, Protocol

from pydantic import Field

from aboveboard.models.engines.server import NoAnswerError

FLOOR = -9999.0
"""vLLM's stand-in for the logarithm of zero."""
_ROUNDING = 1e-2

LogProbability = Annotated[float, Field(le=_ROUNDING)]


class TokenEngine(Protocol):
    model: str
    """The name of the model or adapter that answers."""
    context: int
    """The most tokens in a prompt and its answer together."""

    def spell(self, tokens: Sequence[int]) -> str:
        """The text of these ids in the server's own vocabulary."""

    def log_probabilities(self, prompts: Sequence[Sequence[int]], labels: Sequence[Sequence[int]]) -> list[list[float]]:
        """For each prompt, that each of its labels comes next. The prompts are expected to start alike."""


def of_labels(found: Mapping[int, float], labels: Sequence[int]) -> list[float]:
    if not found.keys() >= set(labels):
        raise NoAnswerError("left an option out of its answer")
    values = [max(found[label], FLOOR) for label in labels]
    if sum(map(math.exp, values)) > 1 + _ROUNDING:
        raise NoAnswerError("gave probabilities that add up to more than 1")
    if max(values) == FLOOR:
        raise NoAnswerError("gave no probability to any option")
    return values
