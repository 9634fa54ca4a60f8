"""Applicants' prepared text, and the numbers that each part of an advisory score makes of it."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, Self

import numpy as np

from aboveboard.models.encoder.encoder import Encoder
from aboveboard.narratives.advisory.style import style_matrix
from aboveboard.narratives.advisory.words import term_matrix
from aboveboard.narratives.ridge import Matrix
from aboveboard.narratives.states import Cells, states_of
from aboveboard.scorecard.spec import AdvisoryPart


class Narratives(NamedTuple):
    """`columns` is by column and applicant. `whole` joins each applicant's."""

    columns: list[list[str]]
    whole: list[str]

    @classmethod
    def of(cls, cells: Cells) -> Self:
        return cls([[cell.text for cell in column] for column in cells.values()], states_of(cells, list(cells)))

    def take(self, rows: Iterable[int]) -> Self:
        rows = list(rows)
        return type(self)([[column[row] for row in rows] for column in self.columns], [self.whole[row] for row in rows])

    def matrix(self, part: AdvisoryPart, encoder: Callable[[], Encoder], terms: Sequence[str]) -> Matrix:
        if part == "embedding":
            return encoder().embed(self.whole)
        if part == "words":
            return term_matrix(self.whole, terms)
        return np.hstack([style_matrix(column) for column in self.columns])
