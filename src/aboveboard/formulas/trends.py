"""Prove which way a formula moves as one column rises.

Each node gets bounds and a direction from those of its arguments. An operation moves one way if every argument
pushes it that way, wherever the others lie within their bounds: move the arguments one at a time, and no step goes
back. The argument is about the rounded operations, since rounding and clipping never swap two values, and it uses
no algebra, which rounding would break.
"""

import math
from collections.abc import Collection, Sequence
from functools import reduce
from typing import Literal, NamedTuple

import numpy as np

from aboveboard.formulas.operations import OPERATIONS
from aboveboard.formulas.tree import UNBOUNDED, Call, Column, Node, Number, Operator

type Trend = Literal["rises", "falls", "constant"]
# 1 never falls, -1 never rises, 0 does not move. Each also means that being missing does not change. None is unproved.
type Direction = int | None

_TRENDS: dict[Direction, Trend] = {1: "rises", -1: "falls", 0: "constant"}
_TINY = math.ulp(0.0)


class _Facts(NamedTuple):
    """What is known of a node. The bounds hold whenever it is not missing."""

    low: float
    high: float
    may_be_missing: bool
    direction: Direction

    @property
    def sign(self) -> Direction:
        return 1 if self.low >= 0 else -1 if self.high <= 0 else None


def prove_trend(tree: Node, column: str, nonnegative: Collection[str]) -> Trend | None:
    def facts(node: Node) -> _Facts:
        match node:
            case Number(value):
                return _Facts(value, value, False, 0)
            case Column(name):
                low = 0.0 if name in nonnegative else -UNBOUNDED
                return _Facts(low, UNBOUNDED, name != column, 1 if name == column else 0)
            case Call(operator, arguments):
                return _call(operator, [facts(argument) for argument in arguments])

    with np.errstate(all="ignore"):
        return _TRENDS.get(facts(tree).direction)


def _call(operator: Operator, arguments: Sequence[_Facts]) -> _Facts:
    match operator:
        case "if":
            return _if(*arguments)
        case "coalesce":
            return reduce(_coalesce, arguments)
        case "is_missing":
            (value,) = arguments
            return _Facts(0.0, float(value.may_be_missing), False, None if value.direction is None else 0)
        case "min" | "max":
            return reduce(lambda left, right: _strict(operator, (left, right)), arguments)
        case _:
            return _strict(operator, arguments)


def _strict(operator: Operator, arguments: Sequence[_Facts]) -> _Facts:
    """An operation that is missing whenever one of its arguments is."""
    results = OPERATIONS[operator](*np.meshgrid(*map(_turning_points, arguments)))
    present = results[~np.isnan(results)]
    # Any bounds are true of a result that is always missing.
    low, high = (float(present.min()), float(present.max())) if present.size else (0.0, 0.0)
    if operator in ("==", "!="):  # two ranges can meet away from their turning points
        low, high = 0.0, 1.0
    may_be_missing = present.size < results.size or any(argument.may_be_missing for argument in arguments)
    pushes = map(_chain, (argument.direction for argument in arguments), _slopes(operator, arguments), strict=False)
    return _Facts(low, high, may_be_missing, _agreed(*pushes))


def _turning_points(value: _Facts) -> list[float]:
    """Between these, an operation is monotone in this argument, so its extremes are among them."""
    return [value.low, *(point for point in (-_TINY, 0.0, _TINY) if value.low < point < value.high), value.high]


def _slopes(operator: Operator, arguments: Sequence[_Facts]) -> tuple[Direction, ...]:
    """How the result moves as each argument alone rises, anywhere within the bounds of all of them."""
    first, last = arguments[0], arguments[-1]
    match operator:
        case "+" | "min" | "max":
            return 1, 1
        case "-" | ">" | ">=":
            return 1, -1
        case "<" | "<=":
            return -1, 1
        case "neg":
            return (-1,)
        case "*":
            return last.sign, first.sign
        case "/" if last.low >= 0 or last.high < 0:  # a zero denominator counts as positive
            return last.sign, _chain(first.sign, -1)
        case "==" | "!=" if first.low >= last.high or first.high <= last.low:
            apart = 1 if first.low >= last.high else -1
            return (apart, -apart) if operator == "!=" else (-apart, apart)
        case "and" | "or" | "abs":
            return tuple(argument.sign for argument in arguments)
        case "not":
            return (_chain(first.sign, -1),)
        case "sqrt" if first.low >= 0:
            return (1,)
        case "log" if first.low > 0:
            return (1,)
        case _:
            return (None,) * len(arguments)


def _if(test: _Facts, then: _Facts, otherwise: _Facts) -> _Facts:
    # A test that moves may switch branches, which is a step one way only if one lies wholly above the other.
    step = 1 if then.low >= otherwise.high else -1 if then.high <= otherwise.low else None
    branch_may_be_missing = then.may_be_missing or otherwise.may_be_missing
    switch = _chain(_chain(test.direction, test.sign), None if branch_may_be_missing else step)
    return _either(then, otherwise, test.may_be_missing or branch_may_be_missing, switch)


def _coalesce(first: _Facts, second: _Facts) -> _Facts:
    # If `first` has a direction, then it is missing at every value of the column or at none, so there is no switch.
    return _either(first, second, second.may_be_missing, switch=0) if first.may_be_missing else first


def _either(one: _Facts, other: _Facts, may_be_missing: bool, switch: Direction) -> _Facts:
    """A choice between two nodes, where `switch` is the direction of the step from one to the other."""
    direction = _agreed(one.direction, other.direction, switch)
    return _Facts(min(one.low, other.low), max(one.high, other.high), may_be_missing, direction)


def _chain(inner: Direction, outer: Direction) -> Direction:
    """The direction of one function applied to another."""
    if inner == 0:
        return 0
    return None if inner is None or outer is None else inner * outer


def _agreed(*directions: Direction) -> Direction:
    moving = set(directions) - {0}
    if not moving:
        return 0
    return moving.pop() if len(moving) == 1 else None
