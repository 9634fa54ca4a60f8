"""The options of commands that look back over the ledger's decisions."""

import datetime as dt
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from aboveboard.cli import options
from aboveboard.cli.output import note
from aboveboard.errors import InputError

if TYPE_CHECKING:
    import polars as pl

    from aboveboard.ledger import Ledger
    from aboveboard.workflows.past import Grouping, Scope

Since = Annotated[dt.datetime | None, options.day("Only decisions made on or after this day, in UTC.")]
Until = Annotated[dt.datetime | None, options.day("Only decisions made on or before this day.")]
Product = Annotated[str | None, typer.Option(metavar="NAME", help="Only this product's decisions.")]
Release = Annotated[str | None, typer.Option(metavar="ITEM", help="Only this release's decisions.")]
Groups = Annotated[list[str] | None, typer.Option(metavar="COL", help="A protected attribute. Repeatable.")]
References = Annotated[list[str] | None, typer.Option(metavar="VALUE", help="The reference group of each --group.")]
Spec = Annotated[Path | None, typer.Option("--spec", metavar="SPEC", help="Compare the groups that this spec names.")]
Join = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Columns that the ledger lacks, with a row for each application.")
]
JoinId = Annotated[str, typer.Option("--id", metavar="COL", help="The application's id in the --join file.")]


def scope(since: dt.datetime | None, until: dt.datetime | None, product: str | None, release: str | None) -> Scope:
    from aboveboard.workflows.past import Scope

    return Scope(since.date() if since else None, until.date() if until else None, product, release)


def references(group: list[str] | None, reference: list[str] | None) -> dict[str, str]:
    group, reference = group or [], reference or []
    if not len(set(group)) == len(group) == len(reference):
        raise InputError("Give each --group once, with one --reference, such as --group race --reference White.")
    return dict(zip(group, reference, strict=True))


def grouping(
    ledger: Ledger, groups: dict[str, str], spec: Path | None, join: Path | None, join_id: str, **reading: Any
) -> Grouping:
    from aboveboard.scorecard.spec import load_spec
    from aboveboard.workflows.past import Grouping, Joined

    joined = Joined(ledger, join, join_id, columns=[join_id, *groups], **reading) if join else None
    for remark in joined.table.notes if joined else ():
        note(remark)
    return Grouping(groups, load_spec(spec) if spec else None, joined)


def check_output(output: Path, ledger: Ledger, inputs: list[Path | None]) -> None:
    from aboveboard import tables
    from aboveboard.files import refuse_overwriting

    if output.resolve().is_relative_to(ledger.home.resolve()):
        raise InputError(f"{output} is inside the home, where an erasure would leave it. Choose another place.")
    refuse_overwriting(output, filter(None, inputs))
    tables.check_writable(output)


def write_private(frame: pl.DataFrame, output: Path) -> None:
    """For a table of applicants' data, which only its owner may read."""
    from aboveboard import tables
    from aboveboard.files import replacing

    with replacing(output) as draft:
        tables.write(frame, draft)
        draft.chmod(0o600)


def number(value: float | None, form: str) -> str:
    return "-" if value is None else format(value, form)
