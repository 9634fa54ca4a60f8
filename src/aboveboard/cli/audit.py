import os
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer.core import TyperCommand

from aboveboard.cli import options
from aboveboard.cli.output import note, print_json, showing_progress

_LISTS = ("--favorable", "--unfavorable", "--unknown", "--cut", "--control", "--category", "--bad", "--good")


class ListingCommand(TyperCommand):
    """Reads `--favorable 1 2` as `--favorable 1 --favorable 2`. A file's name ends the list."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        spelled: list[str] = []
        for word in args:
            is_value = not word.startswith("--") and word != "-h"
            if is_value and len(spelled) > 1 and spelled[-2] in _LISTS and not os.path.isfile(word):  # noqa: PTH113
                spelled.append(spelled[-2])
            spelled.append(word)
        return super().parse_args(ctx, spelled)


def _option(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help, show_default=False)


def audit(
    context: typer.Context,
    file: options.TableFile,
    outcome: Annotated[str | None, _option("COL", "The column of decisions.")] = None,
    favorable: Annotated[list[str] | None, _option("VALUE...", "The values that mean approval.")] = None,
    unfavorable: Annotated[list[str] | None, _option("VALUE...", "The values that mean denial.")] = None,
    preset: Annotated[Literal["hmda"] | None, typer.Option(help="Read a public HMDA file as it is.")] = None,
    group: Annotated[list[str] | None, _option("COL", "A protected attribute. May be repeated.")] = None,
    reference: Annotated[list[str] | None, _option("VALUE", "The group to compare with, for each --group.")] = None,
    cut: Annotated[list[float] | None, _option("NUMBER...", "Where to divide a number into groups.")] = None,
    unknown: Annotated[list[str] | None, _option("VALUE...", "Values that mean the group is not known.")] = None,
    intersect: Annotated[bool, typer.Option("--intersect", help="Compare combinations of the groups too.")] = False,
    spec: Annotated[Path | None, _option("FILE", "Take the protected attributes from a model's spec.")] = None,
    surname: Annotated[str | None, _option("COL", "Surnames, to estimate race by BISG.")] = None,
    area: Annotated[str | None, _option("COL", "ZIP codes, tracts or block groups, for BISG.")] = None,
    surname_table: Annotated[Path | None, _option("FILE", "The Census table of race by surname.")] = None,
    area_table: Annotated[Path | None, _option("FILE", "The Census table of race by area.")] = None,
    control: Annotated[list[str] | None, _option("COL...", "Credit factors to adjust the gap for.")] = None,
    category: Annotated[list[str] | None, _option("COL...", "Controls whose numbers are codes.")] = None,
    weight: Annotated[str | None, _option("COL", "Sampling weights.")] = None,
    score: Annotated[str | None, _option("COL", "Scores to compare. Higher is safer.")] = None,
    price: Annotated[str | None, _option("COL", "Rates or fees to compare.")] = None,
    pd: Annotated[str | None, _option("COL", "Probabilities of default, for calibration by group.")] = None,
    actual: Annotated[str | None, _option("COL", "How each loan turned out.")] = None,
    bad: Annotated[list[str] | None, _option("VALUE...", "The values of --actual that mean default.")] = None,
    good: Annotated[list[str] | None, _option("VALUE...", "The values of --actual that mean repaid.")] = None,
    model: Annotated[Path | None, _option("MODEL", "A scorecard, to explain its gap by input.")] = None,
    cutoff: Annotated[float | None, _option("SCORE", "The lowest approved score. By default, the model's.")] = None,
    join: Annotated[Path | None, _option("FILE", "A second file, for the columns that FILE lacks.")] = None,
    id: Annotated[str | None, _option("COL", "The column that joins the two files. By default, id.")] = None,
    join_id: Annotated[str | None, _option("COL", "Its name in the second file, if that differs.")] = None,
    flag_below: Annotated[float | None, _option("RATIO", "Flag significant ratios under this, by default 0.8.")] = None,
    fail_below: Annotated[float | None, _option("RATIO", "Exit with 1 if a group's ratio is under this.")] = None,
    decimal: options.Decimal = None,
    sheet: options.Sheet = None,
    as_json: options.Json = False,
) -> None:
    """Measure disparities between groups in any file of decisions.

    An outcome that is neither favorable nor unfavorable is left out and counted.
    """
    from aboveboard.cli.audit_text import print_audit
    from aboveboard.workflows.audit import audit as run_audit

    given = {name: value for name, value in context.params.items() if value not in (None, (), [])}
    del given["file"], given["as_json"]
    with showing_progress() as progress:
        result = run_audit(file, progress=progress, **given)
    for remark in result.notes:
        note(remark)
    (print_json if as_json else print_audit)(result)
    if result.check and result.check.failed:
        raise typer.Exit(1)
