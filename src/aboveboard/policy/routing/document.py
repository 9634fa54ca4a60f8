"""The routing file: the thresholds that a lender sets."""

from pathlib import Path
from typing import Annotated, Literal

import tomli_w
from pydantic import Field

from aboveboard.policy import toml_files
from aboveboard.records import Record

Role = Literal["finding", "condition", "detail"]
Share = Annotated[float, Field(ge=0, le=1, strict=True)]
Level = Annotated[float, Field(strict=True)]

_MEANINGS = {
    "pack": "These thresholds are for this pack's questions, and no others.",
    "reader": "They were chosen for this reader's probabilities, and no other's.",
    "basis": "How they were chosen.",
    "close_below": "An answer is low when the probability of its costly options, with 'cannot tell', is under this.",
    "escalate_from": "It is high when the probability of its costly options is this or more. Between, a person looks.",
    "margin": "A choice with no costly option is settled when its best option leads the next by this much.",
}


class QuestionRouting(Record):
    """What is different for one question."""

    role: Role | None = None
    close_below: Share | None = None
    escalate_from: Share | None = None
    margin: Share | None = None
    mean_close_below: Level | None = None
    mean_escalate_from: Level | None = None


class Routing(Record):
    pack: str | None = None
    """A hash, as `reader` is. Left out, the file suits any."""
    reader: str | None = None
    basis: str | None = None
    close_below: Share = 0.35
    escalate_from: Share = 0.80
    margin: Share = 0.30
    questions: dict[str, QuestionRouting] = Field(default_factory=dict)

    def to_toml(self) -> str:
        content = self.model_dump(exclude_none=True)
        parts = [f"# {why}\n{tomli_w.dumps({key: content[key]})}" for key, why in _MEANINGS.items() if key in content]
        return "\n".join([*parts, *([tomli_w.dumps({"questions": content["questions"]})] if self.questions else [])])


def load_routing(path: Path) -> Routing:
    text = toml_files.text_of(path, "routing file", "reader bands")
    return Routing.checked(toml_files.parsed(text, str(path)), str(path))
