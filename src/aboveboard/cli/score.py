from typing import Annotated, Literal

import typer

from aboveboard.cli import options
from aboveboard.cli.output import note, print_json


def score(
    model: options.Model,
    file: options.TableFile,
    output: options.OutputFile,
    reasons: Annotated[int, typer.Option(help="How many reasons to give.", metavar="N")] = 4,
    method: Annotated[
        Literal["cutoff", "all"] | None,
        typer.Option(help="Measure reasons from those just above the cut-off, or from all applicants."),
    ] = None,
    answers: Annotated[bool, typer.Option("--answers", help="Add a column for each text feature's answer.")] = False,
    reader: options.ReaderFolders = None,
    decimal: options.Decimal = None,
    sheet: options.Sheet = None,
    as_json: options.Json = False,
) -> None:
    """Score a file of applicants, with reasons.

    The output is CSV, Parquet or xlsx, by its suffix, in the order of the input.
    """
    from aboveboard.reports.formats import counted
    from aboveboard.workflows.score import score_file

    result = score_file(
        model,
        file,
        output,
        reasons=reasons,
        method=method,
        answers=answers,
        reader=reader,
        progress=note,
        decimal=decimal,
        sheet=sheet,
    )
    for remark in result.remarks:
        note(remark)
    if as_json:
        print_json(result)
    else:
        print(f"Scored {counted(result.rows, 'row')}, {result.flagged:,} of them flagged. Wrote {output}")
