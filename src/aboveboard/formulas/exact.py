"""A policy's formulas: the same language in decimal arithmetic, with text and the lending functions."""

import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from decimal import Decimal, localcontext
from typing import Any, cast

from aboveboard.formulas import lending
from aboveboard.formulas.parser import parse_tree
from aboveboard.formulas.tree import Among, Call, Column, Node, Number, walk

type Decimals = Sequence[Decimal | None]

_TRUTH = Decimal(0), Decimal(1)
_TESTS: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "and": lambda left, right: bool(left and right),
    "or": lambda left, right: bool(left or right),
}
# Each of these is missing whenever an argument is.
_STRICT: dict[str, Callable[..., Decimal | None]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lending.divide,
    "neg": operator.neg,
    "not": lambda value: _TRUTH[not value],
    "min": min,
    "max": max,
    "abs": abs,
    "sqrt": lambda value: value.sqrt() if value >= 0 else None,
    "log": lambda value: value.ln() if value > 0 else None,
    "dti": lending.dti,
    "dscr": lending.dscr,
    "ltv": lending.ltv,
    "payment": lending.payment,
}


def _if(test: Decimal | None, then: Decimal | None, otherwise: Decimal | None) -> Decimal | None:
    return None if test is None else then if test else otherwise


def _is_missing(value: Decimal | None) -> Decimal:
    return _TRUTH[value is None]


_LENIENT: dict[str, Callable[..., Decimal | None]] = {
    "if": _if,
    "coalesce": lambda *values: next((value for value in values if value is not None), None),
    "is_missing": _is_missing,
}


def decimal_of(number: float) -> Decimal:
    """The decimal that was written, for any of up to 15 significant digits."""
    return Decimal(repr(number).removesuffix(".0"))


class ExactFormula:
    """`key` gives the form in which texts are matched. A column of text must be handed over in that form."""

    def __init__(self, text: str, key: Callable[[str], str | None] = str) -> None:
        self.text, self.tree, self._key = text, parse_tree(text, for_policy=True), key
        self.nodes = tuple(dict.fromkeys(walk(self.tree)))
        self.memberships = tuple(node for node in self.nodes if isinstance(node, Among))
        self.numbers = tuple(dict.fromkeys(_numbers_in(self.tree)))
        self.columns = tuple(dict.fromkeys(node.name for node in self.nodes if isinstance(node, Column)))

    @property
    def is_test(self) -> bool:
        """Whether the result can only be 1, 0 or missing."""
        return _is_test(self.tree)

    def evaluate(self, rows: int, numbers: Mapping[str, Decimals], texts: Mapping[str, Sequence[Any]]) -> Decimals:
        """Each row's result, or None for missing."""

        def values(node: Node) -> Decimals:
            if isinstance(node, Number):
                return [decimal_of(node.value)] * rows
            if isinstance(node, Among):
                wanted = set(map(self._key, node.texts))
                return [None if text is None else _TRUTH[text in wanted] for text in texts[node.name]]
            if isinstance(node, Column):
                return numbers[node.name]
            if _asks_if_blank(node) and (name := cast(Column, node.arguments[0]).name) not in numbers:
                return list(map(_is_missing, texts[name]))
            return _apply(node.operator, [values(argument) for argument in node.arguments])

        with localcontext(lending.DIGITS):
            return values(self.tree)


def _asks_if_blank(call: Call) -> bool:
    return call.operator == "is_missing" and type(call.arguments[0]) is Column


def _numbers_in(node: Node) -> Iterator[str]:
    """The columns that must be numbers. Whether one is missing can be asked of text too."""
    if type(node) is Column:
        yield node.name
    elif isinstance(node, Call) and not _asks_if_blank(node):
        for argument in node.arguments:
            yield from _numbers_in(argument)


def _apply(name: str, arguments: list[Decimals]) -> Decimals:
    if name in _LENIENT:
        return list(map(_LENIENT[name], *arguments, strict=True))
    rows = zip(*arguments, strict=True)
    if test := _TESTS.get(name):
        return [None if left is None or right is None else _TRUTH[test(left, right)] for left, right in rows]
    function = _STRICT[name]
    if len(arguments) == 2:  # the usual case, and several times as fast
        return [None if left is None or right is None else function(left, right) for left, right in rows]
    return [None if any(value is None for value in row) else function(*row) for row in rows]


def _is_test(node: Node) -> bool:
    if not isinstance(node, Call):
        return isinstance(node, Among) or (isinstance(node, Number) and node.value in (0, 1))
    if node.operator in ("if", "coalesce"):
        return all(map(_is_test, node.arguments[node.operator == "if" :]))
    return node.operator in (*_TESTS, "not", "is_missing")
