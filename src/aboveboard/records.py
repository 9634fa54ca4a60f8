"""The base of every specification and stored record, and its errors in a user's words."""

import typing
from collections.abc import Iterator, Sequence
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from aboveboard.errors import InputError, suggestion

MOST_FAULTS_SHOWN = 8


class Record(BaseModel):
    """Immutable, with no unknown keys and no infinities."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @classmethod
    def checked(cls, content: object, origin: str) -> Self:
        """Validate plain data, naming `origin` and the key of each fault."""
        try:
            return cls.model_validate(content)
        except ValidationError as error:
            faults = [_explain(cls, fault["loc"], fault["type"], fault["msg"]) for fault in error.errors()]
            raise InputError("\n".join(f"{origin}: {fault}" for fault in faults[:MOST_FAULTS_SHOWN])) from None

    def replace(self, **changes: Any) -> Self:
        """A validated copy with some fields changed."""
        return type(self)(**{name: getattr(self, name) for name in type(self).model_fields} | changes)


def _explain(root: type[Record], path: Sequence[str | int], kind: str, message: str) -> str:
    key = ".".join(map(str, path))
    if kind == "extra_forbidden":
        known = list(_record_at(root, path[:-1]).model_fields)
        return f"unknown key {key!r}." + (suggestion(str(path[-1]), known) or f" Known keys: {', '.join(known)}.")
    if kind == "missing":
        return f"the key {key!r} is required. Add it."
    message = message.removeprefix("Value error, ").rstrip(".")
    return f"{key}: {message}." if key else f"{message}."


def _record_at(record: type[Record], path: Sequence[str | int]) -> type[Record]:
    steps = iter(path)
    for step in steps:
        if field := record.model_fields.get(str(step)):
            record = next(_records_in(field.annotation), record)
            if typing.get_origin(field.annotation) is dict:
                next(steps, None)
    return record


def _records_in(annotation: object) -> Iterator[type[Record]]:
    if isinstance(annotation, type) and issubclass(annotation, Record):
        yield annotation
    for argument in typing.get_args(annotation):
        yield from _records_in(argument)
