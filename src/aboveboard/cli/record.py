"""`aboveboard record`: what happened after a decision."""

import datetime as dt
from pathlib import Path
from typing import Annotated, Literal

import typer

from aboveboard.cli import options
from aboveboard.cli.output import note, report
from aboveboard.errors import InputError

EVENTS = "consent, mailed, withdrawn, accepted, expired, booked, repaid or defaulted."


def record(
    event: Annotated[str, typer.Argument(metavar="[EVENT]", help=EVENTS, show_default=False)] = "",
    entries: Annotated[list[int] | None, typer.Argument(metavar="[ENTRY]...", help="Cases, by their entry.")] = None,
    application: Annotated[list[str] | None, typer.Option(metavar="ID", help="A case, by its application.")] = None,
    file: Annotated[
        Path | None, typer.Option("--file", metavar="FILE", help="A table of entry or id, event, date, details, sent.")
    ] = None,
    on: Annotated[
        dt.datetime | None, typer.Option(metavar="DATE", formats=["%Y-%m-%d"], help="When. Default for one: today.")
    ] = None,
    details: Annotated[str, typer.Option(metavar="TEXT", help="A consent's purpose, a loan's number.")] = "",
    sent: Annotated[
        Literal["post", "electronic", "own", "offer"] | None,
        typer.Option(help="With mailed: our letter by post or electronically, your own notice, or an offer alone."),
    ] = None,
    day_first: options.DayFirst = None,
    decimal: options.Decimal = None,
    sheet: options.Sheet = None,
    home: options.Home = None,
    key: options.Key = None,
    as_json: options.Json = False,
) -> None:
    """Record what happened next, for some cases or from a file. All of it is recorded, or none."""
    if bool(file) == bool(entries or application) or not (file or event):
        raise InputError("Give an event and its cases, as in `record mailed 12`, or else --file FILE.")
    from aboveboard import tables
    from aboveboard.workflows.home import acting
    from aboveboard.workflows.record import COLUMNS, Happening, read_events, record_events

    given = Happening(0, event.casefold(), on and on.date(), details, sent or "")
    with acting(home, key) as (ledger, actor):
        if file:
            table = tables.read(file, columns=COLUMNS, decimal=decimal, sheet=sheet, day_first=day_first)
            for remark in table.notes:
                note(remark)
            happenings = read_events(ledger, table, given)
        else:
            cases = [*(entries or ()), *map(ledger.cases.entry_of, application or ())]
            happenings = [given._replace(case=case) for case in cases]
        done = record_events(ledger, actor, happenings)
    text = f"Events recorded: {len(done.entries):,}."
    text += f" Recorded already: {done.repeats:,}." * bool(done.repeats)
    text += f" Cases mailed after their last day: {len(done.late):,}." * bool(done.late)
    report(done._asdict(), text, as_json)
