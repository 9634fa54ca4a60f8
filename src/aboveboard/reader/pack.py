"""Packs: the questions that are asked of every item."""

import hashlib
import json
from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from aboveboard.errors import InputError, suggestion
from aboveboard.records import Record

MAX_OPTIONS = 255
MAX_QUESTIONS = 300
MAX_PACK_BYTES = 4 << 20
_BUILT_IN = Path(__file__).parent / "packs"

Name = Annotated[str, Field(min_length=1, max_length=200)]
Wording = Annotated[str, Field(max_length=4000)]


class Question(Record):
    id: Name
    type: Literal["yes_no", "choice", "score"]
    text: Annotated[Wording, Field(min_length=1)]
    options: dict[Name, Wording] = Field(default_factory=dict)  # key to meaning; a score's levels run from low to high
    rubric: Wording = ""
    costly: tuple[str, ...] = ()  # the options that it is costly to miss
    unsure: str | None = None  # the option that means "cannot tell"
    role: Literal["finding", "condition", "detail"] = "finding"
    if_closed: str | None = Field(default=None, exclude=True)
    """The label of an item that a reviewer closes without giving any. No reading depends on it, so no digest does."""

    @model_validator(mode="before")
    @classmethod
    def _with_defaults(cls, content: Any) -> Any:
        if not isinstance(content, dict) or not isinstance(options := content.get("options") or {}, dict):
            return content
        options = {key: meaning or "" for key, meaning in options.items()}
        if content.get("type") == "yes_no":
            return {**content, "costly": content.get("costly") or ("yes",), "options": {"yes": "", "no": ""} | options}
        return {**content, "options": options}

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.type == "yes_no" and len(self.options) > 2:
            raise ValueError("a yes_no question has only the options 'yes' and 'no'. Make it a choice")
        if not 2 <= len(self.options) <= MAX_OPTIONS:
            raise ValueError(f"give from 2 to {MAX_OPTIONS} options, not {len(self.options)}")
        for key in [*self.costly, *filter(None, [self.unsure, self.if_closed])]:
            if key not in self.options:
                raise ValueError(f"{key!r} is not among the options.{suggestion(key, self.options)}")
        if len(set(self.costly)) == len(self.options):
            raise ValueError("at least one option must not be costly")
        if self.role == "condition" and not self.costly:
            raise ValueError("a condition needs `costly`: the options under which it holds")
        return self

    @property
    def keys(self) -> list[str]:
        return list(self.options)

    @property
    def costly_positions(self) -> list[int]:
        return [at for at, key in enumerate(self.options) if key in self.costly]

    def asks_the_same(self, other: Question) -> bool:
        """Whatever the order of the options, and however the answer is routed."""
        return (self.id, self.type, self.text, self.options) == (other.id, other.type, other.text, other.options)


class Pack(Record):
    name: Name
    description: Wording = ""
    fields: dict[Name, Wording] = Field(default_factory=dict)  # what an item's state should hold
    questions: Annotated[tuple[Question, ...], Field(min_length=1, max_length=MAX_QUESTIONS)]

    @model_validator(mode="after")
    def _check(self) -> Self:
        ids = [question.id for question in self.questions]
        if repeated := [each for each in ids if ids.count(each) > 1]:
            raise ValueError(f"two questions have the id {repeated[0]!r}. Rename one")
        return self

    @property
    def by_id(self) -> dict[str, Question]:
        return {question.id: question for question in self.questions}

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.model_dump_json(exclude_defaults=True).encode()).hexdigest()

    def only(self, ids: Collection[str]) -> Self:
        for name in ids:
            if name not in self.by_id:
                hint = suggestion(name, self.by_id) or f" It has {', '.join(self.by_id)}."
                raise InputError(f"The pack {self.name} has no question {name!r}.{hint}")
        return self.replace(questions=[question for question in self.questions if question.id in ids])


def built_in_names() -> list[str]:
    return sorted(path.stem for path in _BUILT_IN.glob("*.json"))


def load_pack(pack: Pack | str | Path | dict[str, Any]) -> Pack:
    """A built-in pack by name, a JSON file, or the same content as a dictionary."""
    if isinstance(pack, Pack):
        return pack
    if isinstance(pack, dict):
        return Pack.checked(pack, "The pack")
    name = str(pack).lower().replace("-", "_")
    path = _BUILT_IN / f"{name}.json" if name in built_in_names() and not Path(pack).is_file() else Path(pack)
    if not path.is_file():
        hint = suggestion(name, built_in_names()) or " `aboveboard reader packs` lists them."
        raise InputError(f"{pack} is neither a file nor a built-in pack.{hint}")
    if path.stat().st_size > MAX_PACK_BYTES:
        raise InputError(f"{path} is larger than a pack's limit of {MAX_PACK_BYTES >> 20} MiB. Is it the pack?")
    try:
        return Pack.checked(json.loads(path.read_bytes()), path.name)
    except (json.JSONDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not a pack in JSON: {error}. Correct it.") from None
