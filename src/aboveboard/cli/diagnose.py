from pathlib import Path
from typing import Annotated

import typer

from aboveboard.cli import options
from aboveboard.cli.output import print_json, printable

MOST_TOKENS_SHOWN = 5


def diagnose(
    model: options.Model,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A table with the applicant's text.")],
    id: Annotated[str | None, typer.Option("--id", metavar="ID", help="The applicant's id.")] = None,
    row: Annotated[int | None, typer.Option(metavar="N", help="The applicant's row, from 1.")] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", metavar="PAGE.html", help="A page to write.")] = None,
    sheet: options.Sheet = None,
    as_json: options.Json = False,
) -> None:
    """Show a validator which words of one text moved a model's readers. These are never reasons."""
    from aboveboard.workflows.narratives.diagnose import diagnose as run
    from aboveboard.workflows.narratives.diagnose import write_diagnosis

    found = run(model, file, id=id, row=row, sheet=sheet)
    if output:
        write_diagnosis(found, output, [model, file])
    if as_json:
        print_json(found)
        return
    print(found.note)
    for view in found.views:
        strongest = sorted(zip(view.gradients, view.tokens, strict=True), key=lambda pair: -abs(pair[0]))
        said = ", ".join(f"{token.strip()} {value:+.2f}" for value, token in strongest[:MOST_TOKENS_SHOWN])
        print(f"\n{printable(view.title)}\n  For {view.output}: {printable(said)}")
    if output:
        print(f"\nWrote {output}")
