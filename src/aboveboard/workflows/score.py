"""From a file of applicants to a file of scores and reasons."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from aboveboard import tables
from aboveboard.files import refuse_overwriting
from aboveboard.progress import Progress, silent
from aboveboard.scorecard.card import Method
from aboveboard.workflows.loading import ReaderFolders, load_for_files


@dataclass(frozen=True)
class ScoredFile:
    rows: int
    flagged: int
    output: Path
    remarks: list[str]


def score_file(
    model: Path,
    file: Path,
    output: Path,
    *,
    reasons: int,
    method: Method | None,
    answers: bool = False,
    reader: ReaderFolders = None,
    progress: Progress = silent,
    **reading: Any,
) -> ScoredFile:
    tables.check_writable(output)
    refuse_overwriting(output, [file])
    scorecard = load_for_files(model, reader, progress)
    card = scorecard.card
    table = tables.read(file, columns=scorecard.columns, **reading)
    table = scorecard.answered(table)
    scores = scorecard.score(table, reasons=reasons, method=method)
    scores = scores.with_columns(map(table.raw, scorecard.tables.questions if answers else ()))
    tables.write(scores, output)
    remarks = list(table.notes)
    if card.id_column and not table.has(card.id_column):
        remarks.append(f"{table.origin} has no column {card.id_column!r}, so `id` is the row number.")
    remarks += card.calibration.cautions
    return ScoredFile(table.height, int((scores["flags"] != "").sum()), output, remarks)
