"""`aboveboard ledger replay` and `aboveboard ledger extract`."""

from typing import Annotated

import typer

from aboveboard.cli import options, past
from aboveboard.cli.output import report, showing_progress
from aboveboard.errors import InputError

MOST_PRINTED = 20


def replay(
    entries: Annotated[list[int] | None, typer.Argument(metavar="[ENTRY]...", help="Only these decisions.")] = None,
    since: past.Since = None,
    until: past.Until = None,
    product: past.Product = None,
    release: past.Release = None,
    home: options.Home = None,
    as_json: options.Json = False,
) -> None:
    """Recompute past decisions and routes from what the ledger keeps. Exits 1 if any differs."""
    from aboveboard.workflows.home import open_ledger
    from aboveboard.workflows.replay import replay as run

    if entries and any((since, until, product, release)):
        raise InputError("Give either entries or --since, --until, --product and --release.")
    with open_ledger(home) as ledger, showing_progress() as progress:
        found = run(ledger, past.scope(since, until, product, release), entries or (), progress)
    lines = [
        f"Entry {each.entry}: {each.problem or 'differs in ' + ', '.join(each.fields) + '.'}"
        for each in found.differences[:MOST_PRINTED]
    ]
    readings = f" Readings: {found.readings:,}." if found.readings else ""
    lines.append(
        f"Decisions: {found.decisions:,}.{readings} The same: {found.same:,}. Different: {found.different:,}. "
        f"Erased: {found.erased:,}. Releases: {len(found.releases):,}."
    )
    report(found, "\n".join(lines), as_json)
    raise typer.Exit(0 if found.ok else 1)


def extract(
    output: options.OutputFile,
    since: past.Since = None,
    until: past.Until = None,
    product: past.Product = None,
    release: past.Release = None,
    revisions: Annotated[bool, typer.Option("--all-revisions", help="A row for each revision.")] = False,
    names: Annotated[bool, typer.Option("--names", help="Add the parties' names and addresses.")] = False,
    protected: Annotated[bool, typer.Option("--protected", help="Add protected attributes.")] = False,
    home: options.Home = None,
    key: options.Key = None,
    as_json: options.Json = False,
) -> None:
    """Write a table for an examiner, with one row for each application. This is logged."""
    from aboveboard.workflows.extract import extract as run
    from aboveboard.workflows.home import acting

    scope = past.scope(since, until, product, release)
    with acting(home, key) as (ledger, actor), showing_progress() as progress:
        past.check_output(output, ledger, [key])
        frame = run(ledger, actor, scope, revisions=revisions, names=names, protected=protected, progress=progress)
        past.write_private(frame, output)
    written = {"output": output, "rows": frame.height, "erased": frame["erased"].sum()}
    report(written, "Wrote {output}. Rows: {rows:,}, of which erased: {erased:,}.".format(**written), as_json)
