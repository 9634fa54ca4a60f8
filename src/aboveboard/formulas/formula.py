"""A parsed formula, ready to evaluate."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

import numpy as np

from aboveboard.errors import InputError, suggestion
from aboveboard.formulas.operations import OPERATIONS, ZERO, Operation, Values, clip
from aboveboard.formulas.parser import parse_tree
from aboveboard.formulas.tree import Call, Column, Node, Number, walk
from aboveboard.formulas.trends import Trend, prove_trend

_BLOCK_ROWS = 8192  # keeps intermediate results in the processor's cache


class _Program:
    """A tree laid flat: a list of values starts with the columns and the numbers, and each step appends one."""

    def __init__(self, tree: Node) -> None:
        nodes = list(dict.fromkeys(walk(tree)))
        columns = [node for node in nodes if isinstance(node, Column)]
        numbers = [node for node in nodes if isinstance(node, Number)]
        calls = [node for node in nodes if isinstance(node, Call)]
        slots = {node: slot for slot, node in enumerate([*columns, *numbers, *calls])}
        self.columns = tuple(column.name for column in columns)
        self.numbers = [np.array(number.value) for number in numbers]
        self.steps: list[tuple[Operation, list[int]]] = [
            (OPERATIONS[call.operator], [slots[argument] for argument in call.arguments]) for call in calls
        ]

    @np.errstate(all="ignore")
    def run(self, inputs: list[Values]) -> Values:
        values: list[Values] = [*map(clip, inputs), *self.numbers]
        for operation, slots in self.steps:
            values.append(operation(*map(values.__getitem__, slots)))
        return values[-1] + ZERO  # never -0.0


@dataclass(frozen=True, slots=True)
class Formula:
    """Made by `parse`."""

    text: str
    tree: Node = field(repr=False)
    _program: _Program = field(repr=False, compare=False)

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns that it reads, in order of first use."""
        return self._program.columns

    def evaluate(self, columns: Mapping[str, Values]) -> Values:
        """A new array with each row's result: a finite number, or NaN for missing."""
        try:
            inputs = [columns[name] for name in self._program.columns]
        except KeyError as error:
            name = error.args[0]
            raise InputError(
                f"The formula {self.text!r} needs a column {name!r}, and there is none.{suggestion(name, columns)}"
            ) from None
        rows = len(inputs[0])
        for values in inputs:
            if len(values) != rows:
                raise InputError(f"The columns of the formula {self.text!r} differ in length.")
        if rows <= _BLOCK_ROWS:
            return self._program.run(inputs)
        result = np.empty(rows)
        for start in range(0, rows, _BLOCK_ROWS):
            block = slice(start, start + _BLOCK_ROWS)
            result[block] = self._program.run([values[block] for values in inputs])
        return result

    def trend(self, column: str, nonnegative: Collection[str] = ()) -> Trend | None:
        """How the result moves as `column` rises, whatever the other columns hold; None if that cannot be proved.

        "rises" means never falls, and "falls" never rises. Any answer but None also proves that whether the result
        is missing does not depend on the column's value. Columns in `nonnegative` are taken to be missing or >= 0.
        """
        return prove_trend(self.tree, column, nonnegative)


def parse(text: str) -> Formula:
    """Read a formula, or raise InputError pointing at what is wrong with it."""
    tree = parse_tree(text)
    formula = Formula(text, tree, _Program(tree))
    if not formula.columns:
        raise InputError(f"The formula {text!r} is the same for everyone. Use at least one column in it.")
    return formula
