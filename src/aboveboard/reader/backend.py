"""What every back end offers, and the one way that items are put to it."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from aboveboard.reader.items import Floats, Indices, Item, fault_of
from aboveboard.reader.pack import Question
from aboveboard.reader.passages import Passage, windows


class Backend(Protocol):
    @property
    def window(self) -> int | None:
        """The most tokens of a passage, prompt and special tokens apart; None if states are taken whole."""

    @property
    def description(self) -> Mapping[str, str]:
        """How the answers are worked out on this machine, such as device, precision and method."""

    def count_tokens(self, texts: Sequence[str]) -> Sequence[int]: ...

    def scores(self, passages: Sequence[Passage], questions: Sequence[Question]) -> Sequence[NDArray[Any]]:
        """For each question, logits by [passage, option], in the question's order; NaN where a passage failed.

        Safe to call from several threads.
        """


@dataclass(frozen=True)
class Scored:
    passages: list[list[Passage]]  # by item; none where it has a fault
    logits: list[Floats]  # by question: [passage, option], the items' passages end to end
    faults: list[str | None]

    @property
    def starts(self) -> Indices:
        """Where each item's passages begin, and where the last ones end."""
        return np.cumsum([0, *map(len, self.passages)])


def passages_of(backend: Backend, items: Sequence[Item], window: int | None = None) -> list[list[Passage]]:
    """`window` narrows the back end's own."""
    readable = [at for at, item in enumerate(items) if not (item.fault or fault_of(item.state))]
    size = backend.window and min(backend.window, window or backend.window)
    cut = dict(zip(readable, windows([items[at].state for at in readable], size, backend.count_tokens), strict=True))
    return [cut.get(at, []) for at in range(len(items))]


def score(backend: Backend, questions: Sequence[Question], items: Sequence[Item], window: int | None = None) -> Scored:
    passages = passages_of(backend, items, window)
    flat = list(itertools.chain.from_iterable(passages))
    raw = backend.scores(flat, questions) if flat else [np.zeros((0, len(each.options))) for each in questions]
    logits = [np.asarray(each, np.float64) for each in raw]
    failed = np.zeros(len(flat), bool)
    for each in logits:
        failed |= ~np.isfinite(each.max(axis=1))
    owners = np.repeat(np.arange(len(items)), list(map(len, passages)))
    unanswered = set(owners[failed].tolist())
    faults = [_fault(item, own, at in unanswered) for at, (item, own) in enumerate(zip(items, passages, strict=True))]
    kept = ~np.isin(owners, owners[failed])
    passages = [[] if fault else own for own, fault in zip(passages, faults, strict=True)]
    return Scored(passages, [each[kept] for each in logits], faults)


def _fault(item: Item, passages: Sequence[Passage], unanswered: bool) -> str | None:
    if passages:
        return "the model gave no usable answer" if unanswered else None
    return item.fault or fault_of(item.state) or "the short fields leave no room for the text. Give fewer"
