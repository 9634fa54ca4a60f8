"""From a certified card to a file that gives the same scores somewhere else."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from aboveboard.errors import InputError
from aboveboard.files import refuse_overwriting, write_files
from aboveboard.scorecard.export.pmml import to_pmml
from aboveboard.scorecard.export.sql import to_sql
from aboveboard.scorecard.export.workbook import to_workbook
from aboveboard.scorecard.scorer import Scorecard, load
from aboveboard.scorecard.storage import FILE_NAME

Target = Literal["sql", "pmml", "xlsx"]


@dataclass(frozen=True)
class Exported:
    output: Path
    to: Target
    hash: str
    columns: list[str]
    remarks: list[str]


def export_model(model: Path, to: Target, output: Path, **sql_options: Any) -> Exported:
    """`sql_options` are those of `to_sql`; one that is None takes its default."""
    given = {name: value for name, value in sql_options.items() if value is not None}
    if given and to != "sql":
        raise InputError(f"--{next(iter(given)).removesuffix('_column')} applies only to --to sql. Leave it out.")
    if to == "xlsx" and output.suffix.lower() != ".xlsx":
        raise InputError(f"A spreadsheet program would not open {output}. End its name with .xlsx.")
    refuse_overwriting(output, [model, model / FILE_NAME])
    scorecard = load(model)
    plain = scorecard.on_answers
    content = to_sql(plain, **given) if to == "sql" else (to_pmml if to == "pmml" else to_workbook)(plain)
    write_files({output: content})
    remarks = _remarks(scorecard)
    if to == "sql" and not (scorecard.card.id_column or given.get("id_column")):
        remarks.append("The card has no id column, so `id` numbers the rows as the database reads them. See --id.")
    return Exported(output, to, scorecard.hash, list(scorecard.tables.columns), remarks)


def _remarks(scorecard: Scorecard) -> list[str]:
    remarks = [
        f"Column {number.name!r} must hold 13.5 for 13.5%, not 0.135."
        for number in scorecard.tables.inputs
        if number.style and number.style.percent == "written"
    ]
    if answers := ", ".join(map(repr, scorecard.tables.questions)):
        remarks.append(f"No export reads text. It takes the answers as {answers}, which `score --answers` writes.")
    return remarks + scorecard.card.calibration.cautions
