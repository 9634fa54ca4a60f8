"""`advisory.json`: a fitted advisory score as plain data. Reading it needs no language model."""

import json
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from aboveboard.errors import InputError
from aboveboard.models.source import Pin
from aboveboard.records import Record
from aboveboard.scorecard.spec import AdvisoryPart
from aboveboard.scorecard.storage import hash_of

Points = Annotated[float, Field(ge=-1e6, le=1e6)]


class Part(Record):
    """Its points are `base`, plus each weight times its dimension of the embedding, its term or its measure."""

    base: Points
    weights: tuple[Points, ...]
    terms: tuple[str, ...] = ()


class AdvisoryScore(Record):
    """Whole points on the scale of the card whose hash is `card`. Below zero, the text is riskier than the card thinks.

    `adapter` is the SHA-256 of the LoRA weights, if the encoder was tuned.
    `barred` says why the score may not refer a case, if it may not.
    """

    format: Literal["aboveboard.advisory"] = "aboveboard.advisory"
    format_version: Literal[1] = 1
    card: str
    columns: Annotated[tuple[str, ...], Field(min_length=1)]
    preparation: int
    encoder: Pin
    adapter: str | None
    barred: str | None
    parts: dict[AdvisoryPart, Part]

    @model_validator(mode="after")
    def _terms_have_weights(self) -> Self:
        if (words := self.parts.get("words")) and not len(words.weights) == len(words.terms) == len(set(words.terms)):
            raise ValueError("each term needs one weight")
        return self

    @property
    def hash(self) -> str:
        """The same weights are the same encoder, wherever they lie."""
        return hash_of(self.model_dump(mode="json") | {"encoder": self.encoder.sha256})

    def to_json(self) -> str:
        return json.dumps({"hash": self.hash} | self.model_dump(mode="json"), indent=1, ensure_ascii=False) + "\n"


@dataclass(frozen=True)
class Topic:
    """`points` is how far the advisory score of those who mention it is from the others'."""

    name: str
    question: str
    share: float
    points: float
    evidence: float


def parse_advisory(text: bytes, origin: str) -> AdvisoryScore:
    try:
        content: dict[str, Any] = json.loads(text)
        stated = content.pop("hash")
    except ValueError, KeyError, TypeError, AttributeError, RecursionError:
        raise InputError(f"{origin} is not an advisory score. Restore it from a copy, or train again.") from None
    score = AdvisoryScore.checked(content, origin)
    if score.hash != stated:
        raise InputError(f"{origin} was changed after it was written. Restore it from a copy, or train again.")
    return score
