"""The kinds of node that a formula is made of. docs/formulas.md defines what each operator means."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

# Column values, products and quotients are clipped to this size. Sums need no clipping: a formula has too few
# terms for them to come near overflow.
UNBOUNDED = 1e30

type Operator = Literal[
    "+", "-", "*", "/", "neg",
    "<", "<=", ">", ">=", "==", "!=",
    "and", "or", "not",
    "min", "max", "abs", "sqrt", "log", "if", "coalesce", "is_missing",
]  # fmt: skip


@dataclass(frozen=True, slots=True)
class Number:
    """A literal from 0 to UNBOUNDED. A minus sign before it is a `neg` call."""

    value: float


@dataclass(frozen=True, slots=True)
class Column:
    """An input's value, clipped to plus or minus UNBOUNDED."""

    name: str


@dataclass(frozen=True, slots=True)
class Among(Column):
    """1 if an input's text is one of these, else 0. Only a policy's formulas have it, and the lending functions."""

    texts: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Call:
    """An operator or a function. Only `min`, `max` and `coalesce` vary in their number of arguments."""

    operator: Operator
    arguments: tuple[Node, ...]


type Node = Number | Column | Call


def walk(node: Node) -> Iterator[Node]:
    """Every node from left to right, each call after its arguments."""
    if isinstance(node, Call):
        for argument in node.arguments:
            yield from walk(argument)
    yield node
