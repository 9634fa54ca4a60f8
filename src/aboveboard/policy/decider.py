"""A scorecard and a policy together: inputs in, verdicts out, and nothing recorded."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from itertools import chain, repeat
from typing import Any, NamedTuple, Protocol

import polars as pl

from aboveboard import tables
from aboveboard.errors import InputError
from aboveboard.formulas import decimal_of
from aboveboard.policy.cells import Cells, TableCells
from aboveboard.policy.checks import card_faults, refuse
from aboveboard.policy.compiled import formula_of, formula_texts
from aboveboard.policy.document import Policy
from aboveboard.policy.inputs import Columns, InputPlan, Value
from aboveboard.policy.judging import Judge, Scoring
from aboveboard.policy.verdict import Reason, Verdict
from aboveboard.scorecard.answers import flags_in, joined_flags
from aboveboard.scorecard.asked import ADVISORY_POINTS, TEXT_FLAGS, Answers, Texts, text_columns
from aboveboard.scorecard.scorer import Scorecard


class Evaluation(NamedTuple):
    verdicts: list[Verdict | None]
    """One for each row, in order; None for a row that was set aside."""
    problems: dict[int, str]
    """The cause for each of those rows."""


class Advising(Protocol):
    @property
    def columns(self) -> Sequence[str]: ...

    def __call__(self, texts: Texts) -> Answers:
        """Each row's `ADVISORY_POINTS` and `TEXT_FLAGS`."""


class Decider:
    """Refuses a policy that does not fit the card. Safe to share between threads."""

    def __init__(
        self, scorecard: Scorecard, policy: Policy, origin: str = "The policy", advising: Advising | None = None
    ) -> None:
        refuse(card_faults(policy, scorecard.card), origin)
        if policy.advisory and not advising:
            raise InputError(f"{origin} has [advisory], and was given no advisory score. Use `aboveboard.open_desk`.")
        self.policy, self.scorecard = policy, _for_parsed_values(scorecard.on_answers)
        self._reading, self._advising = scorecard, advising
        self.inputs = InputPlan(scorecard.tables, policy, advising.columns if advising else ())
        self._formulas = {text: formula_of(text) for _, _, text in formula_texts(policy)}
        self._judge = Judge(policy, scorecard.tables.given_columns)

    def evaluate(self, source: Any) -> Evaluation:
        """Judge a `Table`, a data frame or a file."""
        cells = TableCells(tables.read(source, columns=self.inputs.names))
        columns = self.inputs.read(cells)
        rows = [row for row in range(cells.height) if row not in cells.problems]
        verdicts = dict(zip(rows, self.judge(self.with_text_read(cells, columns, rows)), strict=True))
        return Evaluation([verdicts.get(row) for row in range(cells.height)], cells.problems)

    def with_text_read(self, cells: Cells, columns: Columns, rows: Sequence[int]) -> Columns:
        """Those rows of what `inputs.read` gave, with the columns that are worked out from their text."""
        chosen = take(columns, rows)
        if not self.inputs.filled or not rows:
            return chosen
        texts = take({name: cells.texts(name) for name in self.inputs.narratives}, rows)
        parts = [self._advising(texts)] if self._advising else []
        if questions := self._reading.tables.questions:
            parts.append(self._reading.answers({name: texts[name] for name in text_columns(questions)}))
        for name, values in (column for part in parts for column in part.items()):
            chosen[name] = [tables.level_key(each) for each in values] if name in self.inputs.texts else values
        raised = zip(*(map(flags_in, part[TEXT_FLAGS]) for part in parts), strict=True)
        return chosen | {TEXT_FLAGS: [joined_flags(chain(*flags)) for flags in raised]}

    def judge_rows(self, rows: Sequence[Mapping[str, Value]]) -> list[Verdict]:
        """Judge inputs that were parsed before, such as the `inputs` of stored decisions."""
        for name in (*self.inputs.required, *self.inputs.filled):
            if any(name not in row for row in rows):
                raise InputError(f"This release reads {name!r}, which was not kept with the decisions.")
        columns = {name: [row.get(name) for row in rows] for name in self.inputs.names}
        for name, values in columns.items():  # another card may have read a column as the other type
            if name in self.inputs.texts:
                columns[name] = [tables.level_key(value) if type(value) is float else value for value in values]
            elif any(type(value) is str for value in values):
                columns[name] = [None if value is None else tables.number_of(value, None, name) for value in values]
        return self.judge(columns | {name: [row[name] for row in rows] for name in self.inputs.filled})

    def judge(self, columns: Columns) -> list[Verdict]:
        """Judge what `with_text_read` gave."""
        if not (height := len(columns[self.inputs.required[0]])):
            return []
        scorings = self._score(columns, height)
        for row, raised in enumerate(columns[TEXT_FLAGS] if self.inputs.filled else ()):
            scorings[row] = scorings[row]._replace(flags=(*scorings[row].flags, *flags_in(raised)))
        application = self.policy.application
        wanted = {name for formula in self._formulas.values() for name in formula.columns}
        numbers = {
            name: self.decimals(name, columns[name])
            for name in (*wanted, application.amount, application.term_months)
            if name in columns and name in self.inputs.numeric
        }
        for at, name in enumerate(("score", "pd")):
            if name in wanted:
                numbers[name] = self.decimals(name, [scoring[at] for scoring in scorings])
        results = {text: formula.evaluate(height, numbers, columns) for text, formula in self._formulas.items()}
        tests: list[Sequence[Any]] = [results[rule.when] for rule in self.policy.rules]
        tests += [[value is None for value in columns[name]] for name in self._judge.requests]
        findings = map(self._judge.findings, *tests, strict=True) if tests else repeat(self._judge.findings())
        amounts, months = (
            numbers.get(name or "", repeat(None)) for name in (application.amount, application.term_months)
        )
        verdicts = map(self._judge.verdict, range(height), scorings, findings, amounts, months, repeat(results))
        if self.policy.advisory:
            return list(map(self._judge.advised, verdicts, columns[ADVISORY_POINTS], strict=True))
        return list(verdicts)

    def frame(self, columns: Columns) -> pl.DataFrame:
        """The columns that the card reads. Answers are blank until the text is read."""
        blank: list[Value] = [None] * len(columns[self.inputs.required[0]])
        columns = dict.fromkeys(self.inputs.filled, blank) | columns
        types = {name: pl.String if name in self.inputs.texts else pl.Float64 for name in self.scorecard.tables.columns}
        return pl.DataFrame([pl.Series(name, columns[name], dtype=dtype) for name, dtype in types.items()])

    def decimals(self, name: str, values: Sequence[Any]) -> list[Decimal | None]:
        """A special code is no amount, so to a rule it is missing."""
        special, found = self.inputs.special.get(name, ()), {}
        for value in set(values) - {None}:
            number = tables.number_of(value, None, name) if type(value) is str else value
            found[value] = None if number in special else decimal_of(number)
        return list(map(found.get, values))

    def _score(self, columns: Columns, height: int) -> list[Scoring]:
        count = self.policy.reasons
        if height == 1:
            one = self.scorecard.score_one({name: values[0] for name, values in columns.items()}, reasons=count)
            return [Scoring(one.score, one.pd, tuple(one.flags), tuple(Reason(*said, "score") for said in one.reasons))]
        scores = self.scorecard.score(self.frame(columns), reasons=count)
        ranks = []
        for rank in range(1, count + 1):
            parts = (scores[f"reason_{rank}{ending}"].to_list() for ending in ("", "_code", "_text", "_points"))
            ranks.append([said[0] and Reason._make(said) for said in zip(*parts, repeat("score"), strict=False)])
        reasons = [tuple(filter(None, row)) for row in zip(*ranks, strict=True)]
        flags = [tuple(text.split(";")) if text else () for text in scores["flags"].to_list()]
        return list(map(Scoring, scores["score"].to_list(), scores["pd"].to_list(), flags, reasons, strict=True))


def evaluate(scorecard: Scorecard, policy: Policy, table: Any) -> Evaluation:
    return Decider(scorecard, policy).evaluate(table)


def take(columns: Mapping[str, list[Any]], rows: Sequence[int]) -> dict[str, list[Any]]:
    return {name: list(map(values.__getitem__, rows)) for name, values in columns.items()}


def _for_parsed_values(scorecard: Scorecard) -> Scorecard:
    """A card trained on "1.5%" doubts a plain 1.5, which here has been read already."""
    numbers = scorecard.tables.inputs
    if not any(number.style and number.style.percent == "written" for number in numbers):
        return scorecard
    plain = scorecard.tables.replace(inputs=tuple(number.replace(style=None) for number in numbers))
    return Scorecard(scorecard.card.replace(tables=plain))
