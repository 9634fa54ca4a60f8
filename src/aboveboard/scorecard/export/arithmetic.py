"""A card's formulas, with their guards, in the few operations that SQL, PMML and a spreadsheet agree on."""

from functools import reduce
from typing import Literal, Protocol

from aboveboard.formulas import UNBOUNDED, Call, Column, Node, Number
from aboveboard.scorecard.card import Feature, Tables
from aboveboard.scorecard.inputs import ZERO_DIVISOR_SIZE

Primitive = Literal["+", "-", "*", "/", "abs", "sqrt", "log", "<", "<=", ">", ">=", "==", "!=", "is_missing"]


class Notation[Term](Protocol):
    """How one engine writes arithmetic on doubles."""

    def number(self, value: float) -> Term: ...

    def missing(self) -> Term: ...

    def input(self, column: str) -> Term:
        """The number in one of the applicant's columns."""

    def apply(self, primitive: Primitive, *arguments: Term) -> Term:
        """A number or a test. It is missing if an argument is, except for `is_missing`."""

    def choose(self, test: Term, then: Term, otherwise: Term) -> Term:
        """Missing if the test is. The branch that is not taken is not worked out."""

    def keep(self, term: Term, label: str) -> Term:
        """A short name for a number, so that using it twice does not write it twice."""


class Arithmetic[Term]:
    """`results` holds each formula feature's value by name, and `flags` a test for each flag, in the scorer's order."""

    def __init__(self, tables: Tables, notation: Notation[Term]) -> None:
        self._notation = notation
        self._inputs = {number.name: number for number in tables.inputs}
        self._kept: dict[Node, Term] = {}
        self._zero, self._one = notation.number(0), notation.number(1)
        self.flags: dict[str, Term] = {}
        formulas = [(feature, feature.expression.tree) for feature in tables.features if feature.expression]
        self.results = {feature.name: self._term(tree, feature) for feature, tree in formulas}
        for feature, _ in formulas:
            if not feature.zero_divisor_seen:
                size = notation.apply("abs", self.results[feature.name])
                self.flags[f"zero_divisor:{feature.name}"] = notation.apply(
                    ">=", size, notation.number(ZERO_DIVISOR_SIZE)
                )

    def _term(self, node: Node, feature: Feature) -> Term:
        if isinstance(node, Number):
            return self._notation.number(node.value)
        if node not in self._kept:
            if isinstance(node, Column):
                term, label = self._operand(node.name), f"{node.name}, as formulas read it"
            else:
                label = f"{feature.label}: {node.operator}"
                term = self._call(node, [self._term(argument, feature) for argument in node.arguments], label)
            self._kept[node] = self._notation.keep(term, label)
        return self._kept[node]

    def _operand(self, column: str) -> Term:
        write, number = self._notation, self._inputs[column]
        value = write.input(column)
        for code in number.special:
            blanked = write.choose(write.apply("==", value, write.number(code)), write.missing(), value)
            value = write.keep(blanked, f"{column}, without code {code:g}")
        if not number.nonnegative:
            return self._clipped(value)
        self.flags[f"negative:{column}"] = negative = write.apply("<", value, self._zero)
        return write.choose(negative, self._zero, self._clipped(value))

    def _call(self, call: Call, terms: list[Term], label: str) -> Term:
        write, zero, first = self._notation, self._zero, terms[0]
        match operator := call.operator:
            case "+" | "-" | "abs":
                return write.apply(operator, *terms)
            case "neg":
                return write.apply("-", zero, first)
            case "*":
                return self._clipped(write.apply("*", *terms))
            case "/":
                return self._quotient(*terms)
            case "<" | "<=" | ">" | ">=" | "==" | "!=" | "is_missing":
                return self._counted(write.apply(operator, *terms))
            case "not":
                return self._counted(write.apply("==", first, zero))
            case "and" | "or":
                true = write.apply("+", *(self._counted(write.apply("!=", term, zero)) for term in terms))
                return self._counted(write.apply(">", true, self._one if operator == "and" else zero))
            case "sqrt" | "log":
                defined = write.apply(">=" if operator == "sqrt" else ">", first, zero)
                return write.choose(defined, write.apply(operator, first), write.missing())
            case "if":
                return write.choose(write.apply("!=", first, zero), terms[1], terms[2])
            case "min" | "max" | "coalesce":
                so_far = reduce(lambda a, b: write.keep(self._either(operator, a, b), label), terms[:-1])
                return self._either(operator, so_far, terms[-1])

    def _either(self, operator: str, first: Term, second: Term) -> Term:
        """By a comparison, since engines' own min and max pass over a missing argument."""
        write = self._notation
        if operator == "coalesce":
            return write.choose(write.apply("is_missing", first), second, first)
        return write.choose(write.apply("<" if operator == "min" else ">", second, first), second, first)

    def _quotient(self, numerator: Term, denominator: Term) -> Term:
        """Engines stop at a zero divisor or an overflow, so a quotient that is sure to be clipped is never taken."""
        write, zero = self._notation, self._zero
        ceiling = write.apply("*", write.apply("abs", denominator), write.number(10 * UNBOUNDED))
        bound = write.choose(write.apply("<", denominator, zero), write.number(-UNBOUNDED), write.number(UNBOUNDED))
        signed = write.choose(write.apply(">", numerator, zero), bound, write.apply("-", zero, bound))
        return write.choose(
            write.apply("<", write.apply("abs", numerator), ceiling),
            self._clipped(write.apply("/", numerator, denominator)),
            write.choose(write.apply("==", numerator, zero), zero, signed),
        )

    def _clipped(self, value: Term) -> Term:
        write = self._notation
        low, high = write.number(-UNBOUNDED), write.number(UNBOUNDED)
        floored = write.choose(write.apply("<", value, low), low, value)
        return write.choose(write.apply(">", value, high), high, floored)

    def _counted(self, test: Term) -> Term:
        return self._notation.choose(test, self._one, self._zero)
