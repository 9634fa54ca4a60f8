from typing import Annotated

import typer

from aboveboard.cli import options
from aboveboard.cli.output import note, print_json, showing_progress
from aboveboard.errors import InputError

MOST_CAUSES_SHOWN = 10


def decide(
    policy: options.PolicyFile,
    file: options.TableFile,
    output: options.OutputFile,
    accept_unusual: Annotated[
        str | None, typer.Option(metavar="REASON", help="Go on with a batch that was halted. The reason is logged.")
    ] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Exit with 1 if any row is set aside.")] = False,
    home: options.Home = None,
    key: options.Key = None,
    decimal: options.Decimal = None,
    day_first: options.DayFirst = None,
    sheet: options.Sheet = None,
    as_json: options.Json = False,
) -> None:
    """Decide a file of applications under an approved policy, and record each decision.

    The output has the columns of `score`, then `outcome`, `entry` and the terms, in the order of the input.
    Running a file again decides nobody twice.
    """
    from aboveboard.workflows.decide.batch import decide_file, open_desk
    from aboveboard.workflows.home import read_key

    with open_desk(policy, home, read_key(key)) as desk, showing_progress() as progress:
        batch = decide_file(
            desk, file, output, accept_unusual, progress, decimal=decimal, day_first=day_first, sheet=sheet
        )
    for remark in (*batch.notes, *(f"Set aside: {cause}" for cause in batch.set_aside[:MOST_CAUSES_SHOWN])):
        note(remark)
    if len(batch.set_aside) > MOST_CAUSES_SHOWN:
        note(f"The column `problem` of {output} has all {len(batch.set_aside):,} causes.")
    counts = batch.summary()
    if as_json:
        print_json(counts | {"problems": batch.set_aside, "notes": batch.notes, "output": output})
    else:
        print(
            "{rows:,} rows: {decided:,} decided, {repeated:,} decided before, {set_aside:,} set aside.".format(**counts)
        )
        print(", ".join(f"{count:,} {outcome}" for outcome, count in batch.outcomes.items()) + f". Wrote {output}")
        if counts["unsigned"]:
            print(f"{counts['unsigned']:,} wait for a signature. See `aboveboard queue` and `aboveboard sign`.")
    if batch.conflicts:
        raise InputError(
            f"An id and revision came with other content than before in {batch.conflicts:,} of the rows. "
            "Those were set aside, and the rest stand. Give a changed application a higher revision."
        )
    if strict and batch.set_aside:
        raise typer.Exit(1)
