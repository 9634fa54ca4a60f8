"""Several labellers' labels of the same items, lined up by id."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from aboveboard.reader.items import Indices, Item, label_matrix
from aboveboard.reader.pack import Pack


@dataclass(frozen=True)
class Panel:
    ids: list[str]
    groups: list[str]
    labels: Indices
    """[question, item, labeller]: the option's position, or -1."""
    by_model: NDArray[np.bool_]
    """[item, labeller]"""

    @classmethod
    def of(cls, pack: Pack, labellers: Sequence[Sequence[Item]]) -> Self:
        groups: dict[str, str | None] = {}
        for item in (item for items in labellers for item in items):
            groups[item.id] = groups.get(item.id) or item.group
        row_of = {name: row for row, name in enumerate(groups)}
        labels = np.full((len(pack.questions), len(groups), len(labellers)), -1)
        by_model = np.zeros(labels.shape[1:], dtype=bool)
        for column, items in enumerate(labellers):
            rows = [row_of[item.id] for item in items]
            labels[:, rows, column] = label_matrix(pack.questions, items).T
            by_model[rows, column] = [item.model_labelled for item in items]
        named = [f"group {group}" if group else f"item {name}" for name, group in groups.items()]
        return cls(list(groups), named, labels, by_model)


def majority(labels: Indices) -> Indices:
    """For each row of [item, labeller], the label that more than half of those who gave one gave, or -1."""
    votes = ((labels[:, :, None] == labels[:, None, :]) & (labels >= 0)[:, None, :]).sum(axis=2)
    return np.asarray(np.where(2 * votes > (labels >= 0).sum(axis=1, keepdims=True), labels, -1).max(axis=1))


def disputed(labels: Indices) -> Indices:
    """The rows that hold two different labels."""
    return np.flatnonzero(((labels >= 0) & (labels != labels.max(axis=1, keepdims=True))).any(axis=1))
