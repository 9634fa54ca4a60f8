"""Named expressions, laid out as a chain of steps in which each is worked out once."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from aboveboard.errors import InputError
from aboveboard.scorecard.export.sql.dialects import Dialect

MAX_COLUMNS = 1600  # PostgreSQL's limit, and under SQLite's
SOURCE = "applicant"
_TERMS_IN_A_ROW = 16
_NAME = re.compile(r"\b[a-z]+_[0-9]+\b")


class _Column(NamedTuple):
    expression: str
    remark: str
    step: int
    uses: frozenset[str]


class Query:
    """A column goes in the first step after those that it uses, and is carried only as far as it is needed."""

    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect
        self._columns: dict[str, _Column] = {}
        self._counts: Counter[str] = Counter()

    def read(self, stem: str, expression: str, remark: str = "") -> str:
        """Name an expression over the applicants' table. It uses no other name, whatever it looks like."""
        return self._add(stem, _Column(expression, remark, 0, frozenset()))

    def let(self, stem: str, expression: str, remark: str = "") -> str:
        """Name an expression over earlier names."""
        uses = self._used_in(expression)
        step = 1 + max((self._columns[name].step for name in uses), default=0)
        return self._add(stem, _Column(expression, remark, step, uses))

    def select(self, outputs: Mapping[str, str], table: str) -> str:
        needed = self._used_in(" ".join(outputs.values()))
        count = 1 + max(self._columns[name].step for name in needed)
        steps = []
        for step in reversed(range(count)):
            if max(len(needed), len(outputs)) > MAX_COLUMNS:
                raise InputError(
                    f"The query would need over {MAX_COLUMNS:,} columns at once, which is more than databases allow. "
                    "Ask for fewer reasons (--reasons 0 needs the least), or use a card with fewer features."
                )
            made = {name: column for name, column in self._columns.items() if name in needed and column.step == step}
            carried = [name for name in self._columns if name in needed and name not in made]
            items = [", ".join(carried[at : at + 8]) for at in range(0, len(carried), 8)]
            items += [f"{comment(each.remark, '    ')}{each.expression} AS {name}" for name, each in made.items()]
            source = f"card_step_{step}" if step else f"{table} AS {SOURCE}"
            body = _select(items, f"{source} {self.dialect.fence}".rstrip())
            steps.append(f"card_step_{step + 1} AS (\n{body}\n)")
            needed = frozenset(carried).union(*(column.uses for column in made.values()))
        last = _select([f"{expression} AS {name}" for name, expression in outputs.items()], f"card_step_{count}")
        return "WITH " + ",\n".join(reversed(steps)) + f"\n{last}\n"

    def _add(self, stem: str, column: _Column) -> str:
        self._counts[stem] += 1
        self._columns[name := f"{stem}_{self._counts[stem]}"] = column
        return name

    def _used_in(self, expression: str) -> frozenset[str]:
        # A look-alike inside a string only keeps a column for longer than it is needed.
        return frozenset(name for name in _NAME.findall(expression) if name in self._columns)


def comment(text: str, indent: str = "") -> str:
    """One line, with nothing in it that an engine, or a tool that splits scripts, could act on."""
    return "-- " + re.sub(r"[^\w .,:<>=()/+&-]", " ", text).rstrip() + f"\n{indent}" if text else ""


def case(branches: Iterable[tuple[object, object]], otherwise: object, subject: str = "") -> str:
    """`CASE`, with a line for each branch if there are many."""
    parts = [f"WHEN {test} THEN {result}" for test, result in branches]
    if not parts:
        return str(otherwise)
    return ("\n      " if len(parts) > 2 else " ").join(
        [f"CASE {subject}".rstrip(), *parts, "END" if otherwise == "NULL" else f"ELSE {otherwise} END"]
    )


def chain(operator: str, terms: Sequence[str]) -> str:
    """Terms joined in bracketed runs, since engines limit how deep an expression may be."""
    if len(terms) <= _TERMS_IN_A_ROW:
        return "(" + f" {operator} ".join(terms) + ")"
    runs = [chain(operator, terms[at : at + _TERMS_IN_A_ROW]) for at in range(0, len(terms), _TERMS_IN_A_ROW)]
    return chain(f"\n      {operator}", runs)


def entry(table: Sequence[Sequence[int]], row: str, column: str, kind: str = "BIGINT") -> str:
    """A cell of a table, counting from 0. Each row is one string, which reads as a table and spares the planner."""
    width = 1 + max(len(str(value)) for line in table for value in line)
    lines = ["'" + "".join(str(value).rjust(width) for value in line) + "'" for line in table]
    text = case(((f"{at:2}", line) for at, line in enumerate(lines)), "NULL", row) if len(lines) > 1 else lines[0]
    return f"CAST(SUBSTR({text}, {width} * {column} + 1, {width}) AS {kind})"


def _select(items: Sequence[str], source: str) -> str:
    return "  SELECT\n    " + ",\n    ".join(items) + f"\n  FROM {source}"
