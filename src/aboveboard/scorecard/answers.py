"""Putting a reader's answers into a table, in place of any columns of those names that came with it."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from aboveboard.scorecard.asked import TEXT_FLAGS, Answering, Answers, Asked, Texts, text_columns
from aboveboard.tables import Table


def answered(table: Table, questions: Mapping[str, Asked], answering: Answering) -> Table:
    table.require(columns := text_columns(questions))
    return with_answers(table, questions, answering(questions, texts_in(table, columns)))


def texts_in(table: Table, columns: Iterable[str]) -> Texts:
    return {name: table.text(name).to_list() for name in columns}


def no_answers(questions: Mapping[str, Asked], texts: Texts) -> Answers:
    """Stands in for a reader, so that every other fault is found before the slow reading starts."""
    height = len(next(iter(texts.values())))
    return {name: [None] * height for name in (*questions, TEXT_FLAGS)}


def with_answers(table: Table, questions: Mapping[str, Asked], answers: Answers) -> Table:
    numbers = {name for name, asked in questions.items() if asked.counted or asked.type == "score"}
    return table.with_columns(
        pl.Series(name, values, pl.Float64 if name in numbers else pl.String) for name, values in answers.items()
    )


def joined_flags(flags: Iterable[str]) -> str | None:
    """One cell of `TEXT_FLAGS`."""
    return ";".join(sorted(set(flags))) or None


def flags_in(joined: object) -> list[str]:
    """From one cell of `TEXT_FLAGS`."""
    return str(joined).split(";") if joined else []


def flag_masks(table: Table) -> dict[str, NDArray[np.bool_]]:
    masks: dict[str, NDArray[Any]] = {}
    for row, joined in enumerate(table.raw(TEXT_FLAGS)):
        for flag in flags_in(joined):
            if flag not in masks:
                masks[flag] = np.zeros(table.height, np.bool_)
            masks[flag][row] = True
    return dict(sorted(masks.items()))
