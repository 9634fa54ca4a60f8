"""The `aboveboard ledger` commands that look after applicants' data: access, holds, erasure, backup and restore."""

from pathlib import Path
from typing import Annotated

import typer

from aboveboard.cli import options
from aboveboard.cli.output import print_table, report
from aboveboard.errors import InputError

MOST_REFUSALS_PRINTED = 20
Applications = Annotated[
    list[str] | None, typer.Option("--application", metavar="ID", help="Every revision of it. May be repeated.")
]
Parties = Annotated[
    list[str] | None, typer.Option("--party", metavar="ID", help="Every case of this person. May be repeated.")
]
Items = Annotated[
    list[str] | None, typer.Option("--item", metavar="ID", help="Every reading of this item. May be repeated.")
]
DatabaseUrl = Annotated[
    str | None, typer.Option("--database", metavar="URL", help="Keep the log in PostgreSQL, not in a SQLite file.")
]
KeyStoreUrl = Annotated[
    str | None, typer.Option("--key-store", metavar="URL", help="Keep the applications' keys in PostgreSQL too.")
]


def access(
    output: options.OutputFile,
    application: Applications = None,
    party: Parties = None,
    item: Items = None,
    home: options.Home = None,
    key: options.Key = None,
    as_json: options.Json = False,
) -> None:
    """Write all that is held about a person, as JSON, to answer their access request."""
    import json

    from aboveboard.files import replacing
    from aboveboard.workflows.home import acting
    from aboveboard.workflows.ledger_records import access_report, chosen_cases

    with acting(home, key) as (ledger, actor):
        if output.resolve().is_relative_to(ledger.home.resolve()) or (key and key.resolve() == output.resolve()):
            raise InputError(f"{output} is a key or is inside the home. Choose another place.")
        with replacing(output) as draft:
            held = access_report(ledger, actor, chosen_cases(ledger, application, party, item))
            draft.touch(mode=0o600)
            draft.write_text(json.dumps(held, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")
    count = len(held["cases"])
    advice = "A joint application holds other people's data too: read it before you send it."
    report({"cases": count, "output": output}, f"Cases written to {output}: {count:,}. {advice}", as_json)


def hold(
    matter: Annotated[str | None, typer.Argument(metavar="[MATTER]", help="A name for it. Not encrypted.")] = None,
    application: Applications = None,
    party: Parties = None,
    item: Items = None,
    everything: Annotated[bool, typer.Option("--all", help="Hold every case, later ones too.")] = False,
    release: Annotated[bool, typer.Option("--release", help="End the hold.")] = False,
    home: options.Home = None,
    key: options.Key = None,
    as_json: options.Json = False,
) -> None:
    """Place a legal hold, which blocks erasure, or release one. Lists the holds that then stand."""
    from aboveboard.workflows.home import open_ledger, read_key
    from aboveboard.workflows.ledger_records import chosen_cases

    if bool(application or party or item) + everything + release != (matter is not None):
        raise InputError("Name the matter, and give one of: --application, --party or --item; --all; --release.")
    with open_ledger(home) as ledger:
        if matter is not None:
            actor = ledger.people.authenticate(read_key(key))
            if release:
                ledger.privacy.release(actor, matter)
            elif everything:
                ledger.privacy.hold(actor, matter)
            else:
                cases = chosen_cases(ledger, application, party, item)
                ledger.privacy.hold(actor, matter, [case.entry for case in cases])
        holds = ledger.privacy.holds()
    if as_json or not holds:
        return report([one._asdict() for one in holds], "There are no holds.", as_json)
    rows = [[one.matter, one.placed_by, "all" if one.cases is None else f"{len(one.cases):,}"] for one in holds]
    return print_table(["Matter", "Placed by", "Cases"], rows, text_columns=2)


def retention(
    consumer: Annotated[int | None, typer.Option(metavar="MONTHS", help="For consumer credit.")] = None,
    business: Annotated[int | None, typer.Option(metavar="MONTHS", help="For business credit.")] = None,
    reading: Annotated[int | None, typer.Option(metavar="MONTHS", help="For what a reader has read.")] = None,
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why, such as the rule that applies to you.")] = "",
    home: options.Home = None,
    key: options.Key = None,
    as_json: options.Json = False,
) -> None:
    """Show or set how long applications and readings must be kept before they can be erased."""
    from aboveboard.workflows.home import open_ledger, read_key

    given = {"consumer": consumer, "business": business, "reading": reading}
    changes = {kind: months for kind, months in given.items() if months is not None}
    with open_ledger(home) as ledger:
        if changes:
            ledger.privacy.set_retention(ledger.people.authenticate(read_key(key)), changes, reason)
        periods = ledger.privacy.retention()
    report(periods, "\n".join(f"{kind}: {months} months" for kind, months in periods.items()), as_json)


def erase(
    application: Applications = None,
    party: Parties = None,
    item: Items = None,
    expired: Annotated[bool, typer.Option("--expired", help="Every case that need no longer be kept.")] = False,
    home: options.Home = None,
    key: options.Key = None,
    as_json: options.Json = False,
) -> None:
    """Erase applicants' data for good, by destroying its keys.

    Two people run the same command: the first requests, and the second confirms. Exits 1 if a retention period or a
    legal hold keeps any of the cases.
    """
    from aboveboard.workflows.home import acting
    from aboveboard.workflows.ledger_records import chosen_cases

    if expired and (application or party or item):
        raise InputError("Give either --expired or the ids to erase.")
    with acting(home, key) as (ledger, actor):
        cases = ledger.privacy.expired() if expired else chosen_cases(ledger, application, party, item)
        result = ledger.privacy.erase(actor, [case.entry for case in cases])
    lines = [f"Case {case} is kept: {why}." for case, why in result.refused.items()][:MOST_REFUSALS_PRINTED]
    lines.append(
        f"Erased: {len(result.erased):,}. Requested: {len(result.requested):,}. Kept: {len(result.refused):,}."
    )
    if result.requested:
        lines.append("A second person with the role `privacy` must now run the same command, with their own --key.")
    if result.erased:
        lines.append(f"Copy {ledger.home / 'erasures.json'} to where your backups are: a restore needs it.")
    report(result._asdict(), "\n".join(lines), as_json)
    raise typer.Exit(1 if result.refused else 0)


def backup(output: options.OutputFolder, home: options.Home = None, as_json: options.Json = False) -> None:
    """Copy the whole ledger, keys included, to a new private folder, and verify the copy."""
    from aboveboard.ledger.backup import back_up
    from aboveboard.workflows.home import open_ledger

    with open_ledger(home) as ledger:
        signed = back_up(ledger, output)
    report(signed, f"Backed up {signed.size:,} entries to {output}. It holds the keys: guard it as the home.", as_json)


def restore(
    source: Annotated[Path, typer.Argument(metavar="BACKUP", help="The folder that `backup` wrote.")],
    erasures: Annotated[list[Path] | None, typer.Option(metavar="FILE", help="The newest erasures.json.")] = None,
    no_erasures: Annotated[bool, typer.Option("--no-erasures", help="Nobody was erased since the backup.")] = False,
    replace: Annotated[
        bool, typer.Option("--replace", help="Rename the home that is there, and take its place.")
    ] = False,
    database: DatabaseUrl = None,
    key_store: KeyStoreUrl = None,
    home: options.Home = None,
    key: options.Key = None,
    as_json: options.Json = False,
) -> None:
    """Make a home from a backup, and erase again whoever was erased since."""
    from aboveboard.ledger import backup as backups
    from aboveboard.ledger.erasure import Erasures
    from aboveboard.ledger.folder import Settings
    from aboveboard.workflows.home import acting, find_home

    lists = [Erasures.read(path) for path in erasures or ()] if erasures or no_erasures else None
    settings = Settings(database=database, key_store=key_store)
    with acting(source, key) as (copy, actor):
        result = backups.restore(copy, actor, find_home(home), lists, settings, replace)
    text = f"Restored {result.entries:,} entries. Cases erased again: {len(result.erased_again):,}."
    if result.set_aside:
        text += f"\nThe old home is now {result.set_aside}. Erasures do not reach it: delete it when you are done."
    report(result._asdict(), text, as_json)


COMMANDS = (access, hold, retention, erase, backup, restore)
