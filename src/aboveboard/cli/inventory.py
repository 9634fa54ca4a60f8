"""`aboveboard inventory`: take a release from draft to approved, and keep the record of every model."""

import contextlib
import datetime as dt
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from aboveboard.cli import inventory_text, options
from aboveboard.cli.bundles import bundled
from aboveboard.cli.output import note, print_json, report
from aboveboard.errors import InputError

if TYPE_CHECKING:
    from aboveboard.ledger import Actor, Item, Ledger
    from aboveboard.workflows.inventory import Stewardship

app = typer.Typer(no_args_is_help=True, help="Register, validate, approve, review and retire releases and models.")

Reference = Annotated[
    str, typer.Argument(metavar="ITEM", help="A policy's file, NAME, NAME@VERSION, KIND:NAME@VERSION or a hash.")
]
Note = Annotated[str, typer.Option("--note", metavar="TEXT", help="What you checked and found.")]
Reason = Annotated[str, typer.Option(metavar="TEXT", help="Why.")]


def _said(
    owner: Annotated[str | None, typer.Option(metavar="NAME", help="Who answers for it. Default: its author.")] = None,
    purpose: Annotated[str | None, typer.Option(metavar="TEXT", help="What it is for.")] = None,
    tier: Annotated[int | None, typer.Option(metavar="1-4", help="1, the default, is the most material.")] = None,
    data_rights: Annotated[
        str | None, typer.Option(metavar="TEXT", help="The right by which its data was used.")
    ] = None,
    next_review: Annotated[dt.datetime | None, options.day("When it is next reviewed. Default: by its tier.")] = None,
    detail: Annotated[
        list[str] | None, typer.Option(metavar="KEY=TEXT", help="Such as limitations=... May be repeated.")
    ] = None,
) -> Stewardship:
    from aboveboard.workflows.inventory import Stewardship

    pairs = [one.partition("=") for one in detail or ()]
    if not all(name.strip() and sign for name, sign, _ in pairs):
        raise InputError('Write each --detail as KEY=TEXT, such as --detail "limitations=Not for start-ups".')
    said: dict[str, Any] = {"owner": owner, "purpose": purpose, "tier": tier, "data_rights": data_rights}
    said |= {"next_review": next_review and next_review.date()}
    return Stewardship.checked(said | {"details": {name.strip(): text for name, _, text in pairs}}, "The options")


@app.command()
@bundled("said", _said)
def add(
    policy: Annotated[Path, typer.Argument(metavar="POLICY", help="The policy, which names its model.")],
    said: Stewardship,
    home: options.Home = None,
    key: options.Key = None,
    as_json: options.Json = False,
) -> None:
    """Register a policy, its scorecard and its templates as a draft release. Makes a ledger if there is none."""
    from aboveboard.workflows.home import acting
    from aboveboard.workflows.inventory import add_release
    from aboveboard.workflows.release import assemble_release

    release = assemble_release(policy)
    with acting(home, key, create=True) as (ledger, actor):
        added = add_release(ledger, actor, release, said)
        for remark in added.notes:
            note(remark)
        _tell(ledger, added.item, "Added" if added.new else "Already there:", as_json, findings=True)


@app.command()
@bundled("said", _said)
def pin(
    path: Annotated[Path, typer.Argument(metavar="PATH", help="The model's file or folder.")],
    kind: Annotated[str, typer.Option("--kind", metavar="KIND", help="Such as reader, base-model or index.")],
    name: Annotated[str, typer.Option("--name", metavar="NAME", help="Its versions share this name.")],
    said: Stewardship,
    depends_on: Annotated[list[str] | None, typer.Option(metavar="ITEM", help="May be repeated.")] = None,
    home: options.Home = None,
    key: options.Key = None,
    as_json: options.Json = False,
) -> None:
    """Register any other model by the hashes of its files, which stay where they are."""
    from aboveboard.workflows import inventory
    from aboveboard.workflows.home import acting

    with acting(home, key, create=True) as (ledger, actor):
        added = inventory.pin(ledger, actor, path, kind, name, depends_on or (), said)
        _tell(ledger, added.item, "Added" if added.new else "Already there:", as_json)


@app.command("list")
def list_items(
    overdue: Annotated[bool, typer.Option("--overdue", help="Only late reviews. Exits 1 if there is one.")] = False,
    home: options.Home = None,
    as_json: options.Json = False,
) -> None:
    """List every item, retired ones too."""
    from aboveboard.workflows.home import open_ledger
    from aboveboard.workflows.inventory_records import listed

    with open_ledger(home) as ledger:
        records = [listed(ledger, item) for item in ledger.inventory.items()]
    records = [record for record in records if record["overdue"] or not overdue]
    if as_json or not records:
        report(records, "No review is overdue." if overdue else "The inventory is empty.", as_json)
    else:
        inventory_text.print_list(records)
    raise typer.Exit(1 if overdue and records else 0)


@app.command()
def show(item: Reference, home: options.Home = None, as_json: options.Json = False) -> None:
    """Show an item's record: its parts, findings, use and history."""
    from aboveboard.workflows.home import open_ledger
    from aboveboard.workflows.inventory import find_item
    from aboveboard.workflows.inventory_records import shown

    with open_ledger(home) as ledger:
        record = shown(ledger, find_item(ledger, item))
    return print_json(record) if as_json else inventory_text.print_record(record)


@app.command()
def finding(
    item: Reference,
    text: Annotated[str, typer.Argument(metavar="TEXT", help="What needs attention.")],
    topic: Annotated[str, typer.Option(metavar="WORD", help="`fairness` blocks approval until answered.")],
    home: options.Home = None,
    key: options.Key = None,
    as_json: options.Json = False,
) -> None:
    """Raise a finding of your own."""
    with _on(item, home, key) as (ledger, actor, found):
        changed = ledger.inventory.add_finding(actor, found.hash, topic, text)
        _tell(ledger, changed, f"Raised finding {changed.findings[-1].number} on", as_json)


@app.command()
def answer(
    number: Annotated[int, typer.Argument(metavar="FINDING", help="Its number, as `show` gives it.")],
    text: Annotated[str, typer.Argument(metavar="TEXT", help="What was done, or why it is accepted.")],
    home: options.Home = None,
    key: options.Key = None,
    as_json: options.Json = False,
) -> None:
    """Answer a finding."""
    from aboveboard.workflows.home import acting
    from aboveboard.workflows.inventory_records import listed

    with acting(home, key) as (ledger, actor):
        record = listed(ledger, ledger.inventory.answer(actor, number, text))
    report(
        record, f"Answered finding {number}. Still open on {record['reference']}: {record['open_findings']}.", as_json
    )


@app.command()
def validate(
    item: Reference, note: Note = "", home: options.Home = None, key: options.Key = None, as_json: options.Json = False
) -> None:
    """Record an independent validation of an item and its parts. Their author cannot."""
    with _on(item, home, key) as (ledger, actor, found):
        _tell(ledger, ledger.inventory.validate(actor, found.hash, note), "Validated", as_json)


@app.command()
def approve(
    item: Reference,
    note: Note = "",
    waiver: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Why it may be used with its fairness untested.")
    ] = None,
    starting: Annotated[dt.datetime | None, options.day("Its first day. Default: today.", "--from")] = None,
    until: Annotated[dt.datetime | None, options.day("Its last day, for a temporary approval.")] = None,
    home: options.Home = None,
    key: options.Key = None,
    as_json: options.Json = False,
) -> None:
    """Approve a validated item and its parts. Their author cannot. A release then decides its product."""
    dates = {"effective_from": starting and starting.date(), "effective_until": until and until.date()}
    with _on(item, home, key) as (ledger, actor, found):
        _tell(ledger, ledger.inventory.approve(actor, found.hash, note, waiver=waiver, **dates), "Approved", as_json)


@app.command()
@bundled("said", _said)
def review(
    item: Reference,
    note: Note,
    said: Stewardship,
    home: options.Home = None,
    key: options.Key = None,
    as_json: options.Json = False,
) -> None:
    """Record a periodic review, which sets the day of the next."""
    from aboveboard.workflows import inventory

    with _on(item, home, key) as (ledger, actor, found):
        _tell(ledger, inventory.review(ledger, actor, found, note, said), "Reviewed", as_json)


@app.command()
def retire(
    item: Reference, reason: Reason, home: options.Home = None, key: options.Key = None, as_json: options.Json = False
) -> None:
    """Take an item out of use. Its decisions can still be replayed."""
    from aboveboard.workflows import inventory

    with _on(item, home, key) as (ledger, actor, found):
        _tell(ledger, inventory.retire(ledger, actor, found, reason), "Retired", as_json)


@app.command()
def rollback(
    reason: Reason,
    product: Annotated[str | None, typer.Argument(metavar="[PRODUCT]", help="If there are several.")] = None,
    to: Annotated[str | None, typer.Option(metavar="ITEM", help="Default: the release before.")] = None,
    home: options.Home = None,
    key: options.Key = None,
    as_json: options.Json = False,
) -> None:
    """Retire the release in force, so that an earlier one decides again."""
    from aboveboard.workflows.home import acting
    from aboveboard.workflows.inventory import roll_back

    with acting(home, key) as (ledger, actor):
        _tell(ledger, roll_back(ledger, actor, product, reason, to), "Rolled back to", as_json)
    note("Decide with that release's policy. If you no longer have it, `aboveboard inventory export` writes it.")


@app.command()
def export(
    item: Reference, output: options.OutputFolder, home: options.Home = None, as_json: options.Json = False
) -> None:
    """Write a kept release to a new folder, as a policy that is ready to use or to edit."""
    from aboveboard.workflows.home import open_ledger
    from aboveboard.workflows.inventory import find_item
    from aboveboard.workflows.release import export_release

    with open_ledger(home) as ledger:
        policy = export_release(ledger, find_item(ledger, item).hash, output)
    report({"policy": policy}, f"Wrote {policy}, with its scorecard and templates.", as_json)


@contextlib.contextmanager
def _on(item: str, home: Path | None, key: Path | None) -> Iterator[tuple[Ledger, Actor, Item]]:
    from aboveboard.workflows.home import acting
    from aboveboard.workflows.inventory import find_item

    with acting(home, key) as (ledger, actor):
        yield ledger, actor, find_item(ledger, item)


def _tell(ledger: Ledger, item: Item, done: str, as_json: bool, findings: bool = False) -> None:
    from aboveboard.workflows.inventory_records import listed

    record = listed(ledger, item)
    return print_json(record) if as_json else inventory_text.print_step(record, done, findings)
