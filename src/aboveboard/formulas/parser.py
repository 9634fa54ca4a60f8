"""Turn a formula's text into its tree, by precedence climbing."""

import re
from functools import reduce
from typing import cast

from aboveboard.errors import InputError, suggestion
from aboveboard.formulas.tokens import KEYWORDS, Token, fault, tokenize
from aboveboard.formulas.tree import Among, Call, Column, Node, Number, Operator

MAX_CHARACTERS = 4000
MAX_NESTING = 20
MAX_NODES = 200

# Each function's number of arguments; None is two or more.
_FUNCTIONS = {"min": None, "max": None, "abs": 1, "sqrt": 1, "log": 1, "if": 3, "coalesce": None, "is_missing": 1}
# The exports of a scorecard have no decimal arithmetic, so features cannot use these.
_LENDING = {"dti": 2, "dscr": 2, "ltv": 2, "payment": 3}
# What spreadsheets and SQL call them, where the spelling is too far off to suggest.
_OTHER_NAMES = {
    "ln": "log",
    "least": "min",
    "greatest": "max",
    "ifnull": "coalesce",
    "nvl": "coalesce",
    "isblank": "is_missing",
    "isna": "is_missing",
    "pmt": "payment",
}

_OR, _AND, _NOT, _COMPARISON, _SUM, _PRODUCT, _SIGN = range(7)
_PRECEDENCE = {
    "or": _OR,
    "and": _AND,
    **dict.fromkeys(("<", "<=", ">", ">=", "==", "!="), _COMPARISON),
    **dict.fromkeys(("+", "-"), _SUM),
    **dict.fromkeys(("*", "/"), _PRODUCT),
}
_THOUSANDS = re.compile(r"(?<=[0-9]),[0-9]{3}(?![0-9])")


def parse_tree(text: str, *, for_policy: bool = False) -> Node:
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"The formula has {len(text):,} characters and the limit is {MAX_CHARACTERS:,}. Shorten it.")
    parser = _Parser(text, for_policy)
    tree = parser.expression(_OR, nesting=0)
    if parser.next.kind != "end":
        raise parser.unexpected("an operator or the end of the formula")
    return tree


class _Parser:
    def __init__(self, text: str, for_policy: bool) -> None:
        self.text, self.for_policy = text, for_policy
        self.functions = {**_FUNCTIONS, **(_LENDING if for_policy else {})}
        self.tokens = tokenize(text, for_policy)
        self.next = next(self.tokens)
        self.nodes = 0

    def take(self) -> Token:
        taken, self.next = self.next, next(self.tokens, self.next)
        return taken

    def expression(self, loosest: int, nesting: int) -> Node:
        """The longest expression ahead whose operators bind at least as tightly as `loosest`."""
        left = self.operand(loosest, nesting)
        while (precedence := self.precedence()) >= loosest:
            operator = self.take()
            if operator.text in ("in", "not") or (operator.text in ("==", "!=") and self.next.kind == "text"):
                left = self.membership(left, operator, nesting)
            else:
                left = self.call(operator.text, left, self.expression(precedence + 1, nesting))
            if precedence == self.precedence() == _COMPARISON:
                raise self.fault(self.next, "comparisons cannot be chained. Write a < b and b < c.")
        return left

    def precedence(self) -> int:
        if self.for_policy and self.next.text in ("in", "not"):
            return _COMPARISON
        return _PRECEDENCE.get(self.next.text, -1)

    def membership(self, left: Node, operator: Token, nesting: int) -> Node:
        """What follows `in`, `not`, or a comparison with a text."""
        if operator.text == "not":
            self.expect("in", "'in'")
        items = [self.take().name] if operator.text in ("==", "!=") else self.items(nesting + 1)
        texts = tuple(item for item in items if isinstance(item, str))
        if not texts:
            tests = [self.call("==", left, item) for item in items if not isinstance(item, str)]
            found = reduce(lambda one, other: self.call("or", one, other), tests)
        elif len(texts) < len(items):
            raise self.fault(operator, "this list mixes texts and numbers. Put every text in quotation marks.")
        elif type(left) is Column:
            found = self.counted(Among(left.name, texts))
        else:
            raise self.fault(operator, "only a column can be compared with text.")
        return self.call("not", found) if operator.text in ("not", "!=") else found

    def items(self, nesting: int) -> list[str | Node]:
        opening = self.expect("(", "a list in round brackets")
        items: list[str | Node] = []
        while True:
            items.append(self.take().name if self.next.kind == "text" else self.operand(_SIGN, nesting))
            if self.next.text != ",":
                self.close(opening, "',' or ')'")
                return items
            if not isinstance(items[-1], str):
                self.refuse_thousands(self.next)
            self.take()

    def expect(self, text: str, expected: str) -> Token:
        if self.next.text != text:
            raise self.unexpected(expected)
        return self.take()

    def refuse_thousands(self, comma: Token) -> None:
        if _THOUSANDS.match(self.text, comma.position):
            raise self.fault(comma, "write thousands without a comma, or put a space between two arguments.")

    def operand(self, loosest: int, nesting: int) -> Node:
        if nesting > MAX_NESTING:
            raise self.fault(self.next, f"this is nested more than {MAX_NESTING} deep. Simplify the formula.")
        match self.next:
            case Token(kind="number"):
                return self.counted(Number(float(self.take().text)))
            case Token(kind="word" | "quoted"):
                token = self.take()
                if token.kind == "word" and self.next.text == "(":
                    return self.function(token, nesting + 1)
                return self.counted(Column(token.name))
            case Token(text="-"):
                self.take()
                return self.call("neg", self.expression(_SIGN, nesting + 1))
            case Token(text="not") if loosest <= _NOT:
                self.take()
                return self.call("not", self.expression(_NOT, nesting + 1))
            case Token(text="("):
                opening = self.take()
                inner = self.expression(_OR, nesting + 1)
                self.close(opening, "an operator or ')'")
                return inner
        raise self.unexpected("a number, a column or '('")

    def function(self, name: Token, nesting: int) -> Node:
        if name.text in _LENDING and not self.for_policy:
            raise self.fault(name, f"{name.text} is for a policy's rules. In a feature, write out the arithmetic.")
        if name.text not in self.functions:
            nearest = suggestion(_OTHER_NAMES.get(name.text.casefold(), name.text), self.functions)
            remedy = nearest or f" The functions are {', '.join(self.functions)}."
            raise self.fault(name, f"there is no function {name.text!r}.{remedy}")
        wanted = self.functions[name.text]
        opening = self.take()
        arguments = [] if self.next.text == ")" else [self.expression(_OR, nesting)]
        while self.next.text == ",":
            comma = self.take()
            arguments.append(self.expression(_OR, nesting))
            # min(a, 1,500) would otherwise pass as three arguments, and cap at 1.
            two_numbers = all(isinstance(argument, Number) for argument in arguments[-2:])
            if wanted is None and two_numbers:
                self.refuse_thousands(comma)
        self.close(opening, "an operator, ',' or ')'")
        if len(arguments) < 2 if wanted is None else len(arguments) != wanted:
            takes = "1 argument" if wanted == 1 else f"{wanted or '2 or more'} arguments"
            raise self.fault(name, f"{name.text} takes {takes}, not {len(arguments)}.")
        return self.call(name.text, *arguments)

    def close(self, opening: Token, expected: str) -> None:
        if self.next.kind == "end":
            raise self.fault(opening, "this bracket is never closed.")
        self.expect(")", expected)

    def call(self, operator: str, *arguments: Node) -> Node:
        return self.counted(Call(cast(Operator, operator), arguments))

    def counted(self, node: Node) -> Node:
        self.nodes += 1
        if self.nodes > MAX_NODES:
            raise self.fault(self.next, f"there are more than {MAX_NODES} numbers, columns and operations. Use fewer.")
        return node

    def unexpected(self, expected: str) -> InputError:
        token = self.next
        found = "the end" if token.kind == "end" else repr(token.text)
        return self.fault(token, f"expected {expected}, but found {found}.{_hint(token)}")

    def fault(self, token: Token, problem: str) -> InputError:
        return fault(self.text, token.position, problem)


def _hint(token: Token) -> str:
    if token.text == "not":
        return " After another operator, 'not' needs brackets: a + (not b)."
    if token.kind == "text":
        return " Text goes after a column and ==, != or in."
    if token.kind != "word":
        return ""
    if token.text.casefold() in KEYWORDS:
        return f" Write {token.text.casefold()!r} in lower case."
    return " A column name with spaces goes in backticks, such as `net pay`."
