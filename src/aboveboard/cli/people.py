"""`aboveboard people`: who may act in the ledger."""

from pathlib import Path
from typing import Annotated

import typer

from aboveboard.cli import options
from aboveboard.cli.output import print_json, print_table, report

app = typer.Typer(no_args_is_help=True, help="Let people in, with roles, signing limits and personal keys.")

Name = Annotated[str, typer.Argument(metavar="NAME", help="The person's name, as the log will show it.")]
ROLE_HELP = (
    "administrator, officer, system, modeller, validator, approver, fairness, privacy or auditor. May be repeated."
)


@app.command()
def add(
    name: Name,
    role: Annotated[list[str] | None, typer.Option("--role", metavar="ROLE", help=ROLE_HELP)] = None,
    limit: Annotated[
        str | None, typer.Option(metavar="AMOUNT", help="The most that they may sign for, or `none`.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Issue a personal key, into this new file.")
    ] = None,
    account: Annotated[str | None, typer.Option(metavar="USER", help="Let this account act as them.")] = None,
    home: options.Home = None,
    key: options.Key = None,
    as_json: options.Json = False,
) -> None:
    """Add a person, or change one. Roles and a limit that you leave out stay as they were."""
    from aboveboard.workflows.home import acting
    from aboveboard.workflows.staffing import add_person

    with acting(home, key, create=True) as (ledger, actor):
        person = add_person(ledger, actor, name, role or [], limit, output, account)
    text = (
        f"{person.name}: {', '.join(person.roles)}; signing limit {'none' if person.limit is None else person.limit}."
    )
    handover = f"\nGive {output} to them alone. They act with: --key {output}" if output else ""
    report(person._asdict() | {"key_file": output}, text + handover, as_json)


@app.command()
def revoke(
    name: Name,
    credential: Annotated[str | None, typer.Option(metavar="ID", help="Only this one, as `list` shows it.")] = None,
    home: options.Home = None,
    key: options.Key = None,
    as_json: options.Json = False,
) -> None:
    """End a person's keys and accounts. What they did before stands."""
    from aboveboard.workflows.home import acting

    with acting(home, key) as (ledger, actor):
        entry = ledger.people.revoke(actor, name, credential)
    report({"entry": entry}, f"Revoked, in entry {entry}.", as_json)


@app.command("list")
def list_people(home: options.Home = None, as_json: options.Json = False) -> None:
    """List each key and account: whose it is, and who issued it."""
    from aboveboard.workflows.home import open_ledger

    with open_ledger(home) as ledger:
        credentials, people = ledger.people.credentials(), ledger.people.all()
    held = [(credential, its, people[its.person]) for credential, its in credentials.items()]
    if as_json:
        return print_json([person._asdict() | {"credential": one} | its._asdict() for one, its, person in held])
    rows = [
        [
            person.name,
            f"{its.method} {credential}" + (" (revoked)" if its.revoked else ""),
            its.issued_by,
            "none" if person.limit is None else f"{person.limit:,}",
            ", ".join(person.roles),
        ]
        for credential, its, person in held
    ]
    return print_table(["Name", "Acts by", "Issued by", "Limit", "Roles"], rows, text_columns=5)
