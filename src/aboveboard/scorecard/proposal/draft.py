"""A proposed spec as plain values, with the reason for each choice."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from aboveboard.scorecard.card import Risk, TargetKind
from aboveboard.scorecard.spec import Value

Cause = Literal["leak", "prohibited", "protected", "geography", "id", "date", "personal", "text", "unusable"]


class LeftOut(NamedTuple):
    cause: Cause
    why: str


@dataclass
class Entry:
    """One column: a feature, or if `cause` is set, a commented-out one. `checks` are for the modeller to settle."""

    name: str
    risk: Risk
    why: str = ""
    cause: Cause | None = None
    special: list[float] = field(default_factory=list)
    order: list[str] | None = None
    age: bool = False
    checks: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Group:
    """A protected attribute. One that the user did not ask for is only `offered`, as a comment."""

    name: str
    reference: Value
    cuts: list[float]
    unknown: list[str]
    offered: bool


@dataclass(frozen=True)
class Outcomes:
    """The counts are of the loans that `train` will fit on. `finished` is a `good` list that is worth considering."""

    column: str
    bad: list[str]
    good: list[str]
    kind: TargetKind | None
    loans: int
    bads: int
    finished: list[str]
    checks: list[str]


@dataclass(frozen=True)
class Draft:
    """`date` and `weight` are suggestions only, as each changes which loans count."""

    target: Outcomes
    entries: list[Entry]
    groups: list[Group]
    id: str | None
    date: str | None
    weight: str | None

    @property
    def features(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.cause is None]

    @property
    def left_out(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.cause is not None]
