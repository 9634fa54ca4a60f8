"""The one safe expression language: parse a formula, evaluate it, prove which way it moves."""

from aboveboard.formulas.exact import ExactFormula, decimal_of
from aboveboard.formulas.formula import Formula, parse
from aboveboard.formulas.tree import UNBOUNDED, Call, Column, Node, Number, Operator, walk
from aboveboard.formulas.trends import Trend

__all__ = [
    "UNBOUNDED",
    "Call",
    "Column",
    "ExactFormula",
    "Formula",
    "Node",
    "Number",
    "Operator",
    "Trend",
    "decimal_of",
    "parse",
    "walk",
]
