"""A text feature as a card holds it: what is asked, of which columns, and by which reader.

To the tables an answer is a column like any other. Whoever can run a reader fills it in, through `Answering`.
"""

from collections.abc import Mapping, Sequence
from typing import Annotated, Literal, Protocol

from pydantic import Field

from aboveboard.records import Record

TEXT_FLAGS = "text_flags"
"""The column, beside the answers, that holds what is amiss with each row's text, joined by semicolons."""

ADVISORY_POINTS = "advisory_points"

QuestionType = Literal["yes_no", "choice", "score"]
Texts = Mapping[str, Sequence[str | None]]
Answers = dict[str, list[float | str | None]]


class ReaderPin(Record):
    """`name` is on the hub, or that of a folder. Only `hash` says which reader this is."""

    name: str
    hash: Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
    revision: str | None = None


class Asked(Record):
    """The answer is the probability of the options in `counted`; without any, a score's expected level from 1, or
    a choice's likeliest option. A probability of `threshold` or more is a yes.
    """

    columns: Annotated[tuple[str, ...], Field(min_length=1)]
    id: str
    type: QuestionType
    question: str
    options: tuple[tuple[str, str], ...]  # key and meaning; not a mapping, since their order counts
    rubric: str = ""
    costly: tuple[str, ...] = ()
    counted: tuple[str, ...] = ()
    threshold: float | None = None
    reader: ReaderPin
    preparation: int

    def allows_edge(self, edge: float, risk: str) -> bool:
        """Only the side that a reason speaks of is divided, so nobody loses points for a yes that was read as no."""
        if self.threshold is None or edge == self.threshold:
            return True
        return risk == ("rises" if edge > self.threshold else "falls")


class Answering(Protocol):
    def __call__(self, questions: Mapping[str, Asked], texts: Texts) -> Answers:
        """For each row of `texts`, the answer to each question under its column's name, and `TEXT_FLAGS`."""


def answer_column(feature: str) -> str:
    return f"{feature}_answer"


def text_columns(questions: Mapping[str, Asked]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(column for asked in questions.values() for column in asked.columns))
