"""The columns that a card and a policy read between them, and what each may hold."""

from collections.abc import Sequence

from aboveboard.errors import InputError
from aboveboard.policy.cells import Cells
from aboveboard.policy.compiled import RESULTS, formula_of, formula_texts
from aboveboard.policy.document import Input, Policy
from aboveboard.scorecard.asked import ADVISORY_POINTS, TEXT_FLAGS, text_columns
from aboveboard.scorecard.card import Tables
from aboveboard.tables import level_key, number_of
from aboveboard.tables.cells import quoted

type Value = float | str | None
type Columns = dict[str, list[Value]]
"""Parsed inputs: numbers, and texts in the form that `level_key` gives."""

MAX_AMOUNT = 1e13
MAX_TERM_MONTHS = 1200


class InputPlan:
    """`required` columns must be in the file. The others of `names`, such as an amount that no rule reads, need not.

    `filled` are never read from a file: they are worked out from the text of the columns in `narratives`.
    """

    def __init__(self, tables: Tables, policy: Policy, narratives: Sequence[str] = ()) -> None:
        self._policy = policy
        found = [(key, formula_of(text)) for _, key, text in formula_texts(policy)]
        asked = {"max_amount": policy.application.amount, "max_term_months": policy.application.term_months}
        read = [name for key, formula in found for name in (*formula.columns, asked.get(key)) if name not in RESULTS]
        demanded = [name for name, rules in policy.inputs.items() if rules.required or rules.request]
        self.narratives = _distinct(*text_columns(tables.questions), *narratives)
        self.filled = _distinct(
            *tables.questions, TEXT_FLAGS if self.narratives else None, ADVISORY_POINTS if narratives else None
        )
        wanted = _distinct(*tables.columns, *self.narratives, *read, *demanded)
        self.required = tuple(name for name in wanted if name not in self.filled)
        self.names = _distinct(*self.required, *asked.values(), *policy.inputs)
        self._styles = {number.name: number.style for number in tables.inputs}
        self.numeric = {
            *self._styles,
            *_distinct(
                *asked.values(), *(name for _, formula in found for name in formula.numbers if name not in RESULTS)
            ),
            *(name for name, rules in policy.inputs.items() if rules.is_number),
        }
        categories = {str(feature.column) for feature in tables.features if feature.reads_text}
        # A category that a rule reads as a number, such as a term in months, is kept as the card needs it.
        self.texts = {name for name in self.names if name not in self.numeric} | categories
        self.special = {name: set(rules.special) for name, rules in policy.inputs.items()}
        for number in tables.inputs:
            self.special.setdefault(number.name, set()).update(number.special)

    def read(self, cells: Cells) -> Columns:
        """Parse and check the columns that are there. A row that fails is set aside in `cells`."""
        cells.require(self.required)
        columns: Columns = {}
        for name in filter(cells.has, self.names):
            style = self._styles.get(name)
            values: list[Value] = [*(cells.levels(name) if name in self.texts else cells.numbers(name, style))]
            numbers = self._as_numbers(cells, name, values) if name in self.texts & self.numeric else values
            checked = numbers if name in self.numeric else values
            if name in self._policy.inputs or name in self._asked:
                causes = {value: cause for value in set(checked) if (cause := self._fault(name, value))}
                for row, value in enumerate(checked if causes else ()):
                    if value in causes:
                        cells.set_aside(row, name, causes[value])
            columns[name] = values
        return columns

    @property
    def _asked(self) -> tuple[str | None, str | None]:
        return self._policy.application.amount, self._policy.application.term_months

    def _as_numbers(self, cells: Cells, name: str, levels: list[Value]) -> list[Value]:
        numbers: list[Value] = []
        for row, level in enumerate(levels):
            try:
                numbers.append(None if level is None else number_of(level, None, name))
            except InputError as error:
                cells.set_aside(row, name, str(error).removeprefix(f"{name!r}: "))
                numbers.append(None)
        return numbers

    def _fault(self, name: str, value: Value) -> str | None:
        rules = self._policy.inputs.get(name) or _ANYTHING
        if value is None:
            return "the policy requires a value here. Fill it in." if rules.required else None
        if rules.values is not None:
            known = {level_key(one) for one in rules.values}
            if level_key(value) not in known:
                return f"{quoted(str(value))} is not one of the policy's `values` for this column. Correct it."
        if isinstance(value, str) or value in self.special.get(name, ()):
            return None
        if rules.min is not None and value < rules.min:
            return f"{value:.15g} is below the least valid value, {rules.min:.15g}. Correct it."
        if rules.max is not None and value > rules.max:
            return f"{value:.15g} is above the greatest valid value, {rules.max:.15g}. Correct it."
        amount, term = self._asked
        if name == amount and not 0 < value < MAX_AMOUNT:
            return f"{value:.15g} is not an amount that can be lent. Correct it."
        if name == term and not (1 <= value <= MAX_TERM_MONTHS and value.is_integer()):
            return f"{value:.15g} is not a term in whole months, from 1 to {MAX_TERM_MONTHS:,}. Correct it."
        return None


_ANYTHING = Input()


def _distinct(*names: str | None) -> tuple[str, ...]:
    return tuple(name for name in dict.fromkeys(names) if name)
