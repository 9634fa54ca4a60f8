"""What each operator computes, on arrays in which NaN is missing.

Nothing here writes to an argument. Callers silence numpy's floating-point warnings, once for a whole formula.
"""

from collections.abc import Callable
from functools import partial, reduce

import numpy as np
from numpy.typing import NDArray

from aboveboard.formulas.tree import UNBOUNDED, Operator

type Values = NDArray[np.float64]
type Operation = Callable[..., Values]

# Arrays, because converting a Python float costs numpy more than the arithmetic on one applicant does.
ZERO: Values = np.array(0.0)
_MISSING: Values = np.array(np.nan)
_LOWEST: Values = np.array(-UNBOUNDED)
_HIGHEST: Values = np.array(UNBOUNDED)


def clip(values: Values) -> Values:
    return np.minimum(np.maximum(values, _LOWEST), _HIGHEST)


def _multiply(left: Values, right: Values) -> Values:
    return clip(left * right)


def _divide(numerator: Values, denominator: Values) -> Values:
    # Adding zero turns -0.0 into 0.0, so that x/0 takes its sign from x alone.
    quotient = numerator / (denominator + ZERO)
    # logical_or counts NaN as true, so it is false for 0/0 and nothing else.
    return clip(np.where(np.logical_or(numerator, denominator), quotient, ZERO))


def _test(holds: np.ufunc, left: Values, right: Values) -> Values:
    return np.where(np.isnan(left + right), _MISSING, holds(left, right))


def _not(values: Values) -> Values:
    return _test(np.equal, values, ZERO)


def _log(values: Values) -> Values:
    return np.log(np.where(values > ZERO, values, _MISSING))


def _if(test: Values, then: Values, otherwise: Values) -> Values:
    return np.where(np.isnan(test), _MISSING, np.where(test, then, otherwise))


def _first_present(first: Values, second: Values) -> Values:
    return np.where(np.isnan(first), second, first)


def _is_missing(values: Values) -> Values:
    return np.isnan(values).astype(np.float64)


def _fold(pairwise: Operation, *arguments: Values) -> Values:
    return reduce(pairwise, arguments)


OPERATIONS: dict[Operator, Operation] = {
    "+": np.add,
    "-": np.subtract,
    "*": _multiply,
    "/": _divide,
    "neg": np.negative,
    "<": partial(_test, np.less),
    "<=": partial(_test, np.less_equal),
    ">": partial(_test, np.greater),
    ">=": partial(_test, np.greater_equal),
    "==": partial(_test, np.equal),
    "!=": partial(_test, np.not_equal),
    "and": partial(_test, np.logical_and),
    "or": partial(_test, np.logical_or),
    "not": _not,
    "min": partial(_fold, np.minimum),
    "max": partial(_fold, np.maximum),
    "abs": np.abs,
    "sqrt": np.sqrt,
    "log": _log,
    "if": _if,
    "coalesce": partial(_fold, _first_present),
    "is_missing": _is_missing,
}
