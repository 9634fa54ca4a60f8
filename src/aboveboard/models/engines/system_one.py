"""The System One API, whose server builds the prompts and answers typed questions with probabilities."""

import math
from collections.abc import Sequence
from typing import Annotated, Literal, NamedTuple

from pydantic import Field

from aboveboard.models.engines.server import NoAnswerError, Reply, Server

MAX_LEVELS = 10
DEFAULT_MODEL = "jev-latest"
ALIAS_ENDING = "latest"

Probability = Annotated[float, Field(ge=0, le=1)]


class TypedQuestion(NamedTuple):
    """`criteria` describes each label, in order: "true" and "false" for a noul, "0", "1" and so on for a score."""

    type: Literal["noul", "choice", "score"]
    instructions: str
    criteria: dict[str, str | None]

    def on_the_wire(self) -> dict[str, object]:
        return self._asdict() | {"criteria": list(self.criteria.values()) if self.type == "score" else self.criteria}


class _Answer(Reply):
    type: str
    noul: Probability | None = None
    probabilities: dict[str, Probability] = Field(default_factory=dict)


class _Answers(Reply):
    model: str
    answers: dict[str, _Answer]


class SystemOne:
    """An alias such as "jev-latest" is held to the version that answers first, which `model` then names."""

    def __init__(self, server: Server, name: str | None) -> None:
        self._server = server
        self._name = self.model = name or DEFAULT_MODEL

    def probabilities(self, state: str, questions: Sequence[TypedQuestion]) -> list[list[float]]:
        """For each question, the probability of each of its criteria."""
        asked = {f"q{place}": question.on_the_wire() for place, question in enumerate(questions)}
        reply = self._server.ask("/v1/systemone", _Answers, {"model": self._name, "state": state, "questions": asked})
        if self.model.endswith(ALIAS_ENDING) and reply.model.startswith(self.model.removesuffix(ALIAS_ENDING)):
            self.model = reply.model
        self._server.require_model(self.model, reply.model)
        if reply.answers.keys() != asked.keys():
            raise NoAnswerError("did not answer each question once")
        return [_checked(question, reply.answers[name]) for name, question in zip(asked, questions, strict=True)]


def _checked(question: TypedQuestion, answer: _Answer) -> list[float]:
    if answer.type != question.type:
        raise NoAnswerError("gave an answer of another type than its question")
    given = answer.probabilities
    if question.type == "noul":
        given = {} if answer.noul is None else {"true": answer.noul, "false": 1 - answer.noul}
    if given.keys() - question.criteria.keys():
        raise NoAnswerError("answered with an option that was not offered")
    if len(given) < len(question.criteria):
        raise NoAnswerError("left an option out of its answer")
    # Each may have been rounded to two places.
    if not math.isclose(sum(given.values()), 1, abs_tol=min(0.1, 0.01 * len(given))):
        raise NoAnswerError("gave probabilities that do not add up to 1")
    return [given[label] for label in question.criteria]
