"""One applicant from a file: their points, their reasons, and what would reach a score."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from aboveboard import tables
from aboveboard.errors import InputError
from aboveboard.scorecard.asked import text_columns
from aboveboard.scorecard.breakdown import Breakdown
from aboveboard.scorecard.card import Method
from aboveboard.scorecard.recourse import Recourse, as_input
from aboveboard.scorecard.scorer import Scorecard
from aboveboard.tables import Table
from aboveboard.workflows.loading import load


@dataclass(frozen=True)
class Explanation:
    """`row` counts from 1. There is no `recourse` when there is no score to reach."""

    id: str
    row: int
    cutoff: int | None
    breakdown: Breakdown
    recourse: Recourse | None
    remarks: list[str]


def explain_applicant(
    model: Path,
    file: Path,
    *,
    id: str | None = None,
    row: int | None = None,
    target: int | None = None,
    changeable: Collection[str] | None = None,
    method: Method | None = None,
    **reading: Any,
) -> Explanation:
    scorecard = load(model)
    table = tables.read(file, columns=scorecard.columns, **reading)
    table.require(scorecard.tables.given_columns)
    cutoff, (at, name) = scorecard.card.cutoff, chosen_row(table, scorecard.card.id_column, id, row)
    applicant = _applicant(scorecard, table, at)
    has_target = target is not None or cutoff is not None or changeable is not None
    recourse = scorecard.recourse(applicant, target, changeable=changeable) if has_target else None
    return Explanation(name, at + 1, cutoff, scorecard.breakdown(applicant, method=method), recourse, table.notes)


def chosen_row(table: Table, id_column: str | None, id: str | None, row: int | None) -> tuple[int, str]:
    """Its place and its id."""
    has_ids = id_column is not None and table.has(id_column)
    ids = table.text(str(id_column)).to_list() if has_ids else [str(at + 1) for at in range(table.height)]
    at = _position(table, ids, id, row)
    return at, ids[at] or ""


def _position(table: Table, ids: list[str | None], id: str | None, row: int | None) -> int:
    if id is not None and row is not None:
        raise InputError("Give --id or --row, not both.")
    if id is not None:
        found = [at for at, each in enumerate(ids) if each == id.strip()]
        if len(found) > 1:
            raise InputError(f"{table.origin}: rows {found[0] + 1} and {found[1] + 1} both have that id. Use --row.")
        if not found:
            raise InputError(
                f"{table.origin} has no applicant with that id. Give it as `score` writes it, or use --row."
            )
        return found[0]
    if row is None and table.height == 1:
        return 0
    if row is None or not 1 <= row <= table.height:
        raise InputError(
            f"{table.origin} has {table.height:,} applicants. Choose one with --id, or --row counted from 1."
        )
    return row - 1


def _applicant(scorecard: Scorecard, table: Table, at: int) -> dict[str, object]:
    """Each cell as `score` reads it, with the whole file as evidence for its decimal mark."""
    one, applicant = table.take([at]), dict[str, object]()
    for column in scorecard.tables.given_columns:
        if column in text_columns(scorecard.tables.questions):
            applicant[column] = one.text(column)[0]
        elif number := next((each for each in scorecard.tables.inputs if each.name == column), None):
            applicant[column] = as_input(number, float(one.numbers(column, number.style)[0]))
        else:
            levels = one.levels(column)
            key, label = [*zip(levels.keys, levels.labels, strict=True), (None, None)][levels.codes[0]]
            applicant[column] = label if tables.level_key(label) == key else key
    return applicant
