"""What is read: an item's state, which is text or an object, and the labels that it may carry."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aboveboard.reader.pack import Question

MAX_CHARACTERS = 200_000
MAX_DEPTH = 16

State = str | Mapping[str, Any] | Sequence[Any]
Indices = NDArray[np.int64]
Floats = NDArray[np.float64]


@dataclass(frozen=True, slots=True)
class Item:
    id: str
    state: State
    labels: Mapping[str, str] = field(default_factory=dict)  # question to option
    group: str | None = None  # items of one group never fall on both sides of a split
    model_labelled: bool = False
    fault: str | None = None  # why it cannot be read
    label_fault: str | None = None  # why a label was left out
    place: str = ""  # where a user finds it, such as "news.jsonl, line 7"


def fault_of(state: object) -> str | None:
    """Why a state cannot be read, if it cannot."""
    size, has_content = 0, False
    for depth, text in _texts(state, 0):
        if depth > MAX_DEPTH:
            return f"the state is nested more than {MAX_DEPTH} deep. Flatten it"
        size += len(text) + 1
        has_content = has_content or any(map(str.isalnum, text))
        if size > MAX_CHARACTERS + 1:
            return f"the text is longer than the limit of {MAX_CHARACTERS:,} characters. Split it"
    if isinstance(state, Mapping) and "text" in state and set(state) <= {"subject", "text"}:
        return fault_of(state["text"])  # a subject alone is nothing to read
    return None if has_content else "there is no text to read"


def is_too_deep(state: object) -> bool:
    return not isinstance(state, str) and any(depth > MAX_DEPTH for depth, _ in _texts(state, 0))


def label_matrix(questions: Sequence[Question], items: Sequence[Item]) -> Indices:
    """[item, question]: the position of the labelled option, or -1."""
    positions = [(question.id, {key: at for at, key in enumerate(question.options)}) for question in questions]
    rows = [[known.get(item.labels.get(name, ""), -1) for name, known in positions] for item in items]
    return np.array(rows, np.int64).reshape(len(items), len(questions))


def _texts(value: object, depth: int) -> Iterator[tuple[int, str]]:
    if depth > MAX_DEPTH or isinstance(value, str):
        yield depth, value if isinstance(value, str) else ""
    elif isinstance(value, Mapping | list | tuple):
        for part in value.values() if isinstance(value, Mapping) else value:
            yield from _texts(part, depth + 1)
    elif value is not None and not (isinstance(value, float) and math.isnan(value)):
        yield depth, str(value)
