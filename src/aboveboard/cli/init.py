import shlex
from typing import Annotated

import typer

from aboveboard.cli import options
from aboveboard.cli.output import note, print_json, showing_progress


def init(
    file: options.TableFile,
    target: Annotated[str, typer.Option(metavar="COL", help="The column that holds each loan's outcome.")],
    bad: Annotated[list[str], typer.Option(metavar="VALUE", help="A bad outcome. Repeat the option for each.")],
    output: options.OutputFile,
    good: Annotated[
        list[str] | None, typer.Option(metavar="VALUE", help="A good outcome. Without any, all but the bad are good.")
    ] = None,
    protected: Annotated[
        list[str] | None, typer.Option(metavar="COL", help="An attribute to test fairness with, never to score.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace the spec if it exists.")] = False,
    decimal: options.Decimal = None,
    sheet: options.Sheet = None,
    day_first: options.DayFirst = None,
    as_json: options.Json = False,
) -> None:
    """Propose a commented spec for a table of loans.

    Directions and special codes are proposed. Ids, dates, free text, prohibited bases and columns that give away the
    outcome are left out, each with its reason.
    """
    with showing_progress() as progress:
        from aboveboard.workflows.init import init_spec

        result = init_spec(
            file,
            output,
            target=target,
            bad=bad,
            good=good or (),
            protected=protected or (),
            force=force,
            progress=progress,
            decimal=decimal,
            sheet=sheet,
            day_first=day_first,
        )
    for remark in result.notes:
        note(remark)
    if as_json:
        print_json(result)
        return
    draft = result.draft
    directed = sum(entry.risk in ("rises", "falls") for entry in draft.features)
    print(f"Features: {len(draft.features)}, {directed} with a direction. Columns left out: {len(draft.left_out)}.")
    if leaks := [entry.name for entry in draft.left_out if entry.cause == "leak"]:
        print(f"Left out for giving away the outcome: {', '.join(leaks)}.")
    checks: dict[str, list[str]] = {check: [draft.target.column] for check in draft.target.checks}
    for entry in draft.entries:
        for check in entry.checks:
            checks.setdefault(check, []).append(entry.name)
    for check, names in checks.items():
        print(f"Check {', '.join(names)}: {check}")
    print(f"Wrote {output}. Review it, then run: aboveboard train {shlex.quote(str(output))} -o model")
