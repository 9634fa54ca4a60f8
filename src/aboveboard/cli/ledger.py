"""`aboveboard ledger`: set up, check and look into the log."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from aboveboard.cli import ledger_custody, options, replay
from aboveboard.cli.output import note, print_json, print_table, report, showing_progress
from aboveboard.errors import InputError

if TYPE_CHECKING:
    from aboveboard.ledger.checkpoints import Document

app = typer.Typer(no_args_is_help=True, help="Check, prove, export, erase and back up the record of decisions.")

MOST_FAULTS_PRINTED = 50
LISTED = 20
Output = Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write here, not to the screen.")]


@app.command()
def init(
    database: ledger_custody.DatabaseUrl = None,
    key_store: ledger_custody.KeyStoreUrl = None,
    home: options.Home = None,
    as_json: options.Json = False,
) -> None:
    """Make a ledger, with your account as its administrator."""
    from aboveboard.ledger import Ledger, opening
    from aboveboard.workflows.home import find_home

    if opening.exists(home := find_home(home)):
        raise InputError(f"{home} has a ledger already. Name another folder with --home.")
    with Ledger.create(home, database, key_store) as ledger:
        made = {"home": home, "administrator": ledger.people.authenticate().name}
        made["public_key"] = ledger.checkpoint().public_key
    report(made, "Made a ledger in {home}, run by {administrator}. Public key: {public_key}".format(**made), as_json)


@app.command()
def verify(
    checkpoint: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="A checkpoint kept elsewhere. May be repeated.")
    ] = None,
    home: options.Home = None,
    as_json: options.Json = False,
) -> None:
    """Check every entry, view, kept file and key. Exits 1 and says where, if anything was changed."""
    from aboveboard.ledger import Checkpoint
    from aboveboard.workflows.home import verify_home

    with showing_progress() as progress:
        result = verify_home(home, [Checkpoint.read(path) for path in checkpoint or ()], progress)
    for remark in result.notes:
        note(remark)
    if result.ok:
        counts = f"Entries: {result.entries:,}. Cases: {result.cases:,}, of which erased: {result.erased:,}."
        lines = [f"The ledger verifies. {counts} Kept files: {result.files:,}.", f"Root {result.root}"]
    else:
        lines = [fault.message for fault in result.faults[:MOST_FAULTS_PRINTED]]
        lines.append(f"The ledger does not verify. Faults: {result.fault_count:,}.")
    report(result, "\n".join(lines), as_json)
    raise typer.Exit(0 if result.ok else 1)


@app.command()
def show(
    entry: Annotated[int | None, typer.Argument(metavar="[ENTRY]", help="An entry's number.")] = None,
    application: Annotated[str | None, typer.Option(metavar="ID", help="Its newest revision, by id.")] = None,
    decrypt: Annotated[bool, typer.Option("--open", help="Show the applicant's data too. This is logged.")] = False,
    home: options.Home = None,
    key: options.Key = None,
    as_json: options.Json = False,
) -> None:
    """Show an entry and the history of its case, or list the newest entries."""
    from aboveboard.workflows.home import open_ledger, read_key
    from aboveboard.workflows.ledger_records import chosen_cases, shown

    with open_ledger(home) as ledger:
        if application is not None:
            entry = max(chosen_cases(ledger, [application], [], []), key=lambda case: case.revision).entry
        if entry is None:
            entries = [one.described() for one in ledger.entries(start=ledger.checkpoint().size - LISTED)]
            return print_json(entries) if as_json else _print_entries(entries)
        document = shown(ledger, entry, ledger.people.authenticate(read_key(key)) if decrypt else None)
    if as_json:
        return print_json(document)
    _print_entries(document.get("history", [document]))
    print()
    for name, value in document.get("standing", document["facts"]).items():
        if value is not None:
            print(f"{name}: {value}")
    if under := document.get("read_under"):
        print(f"reader: {under['reader']}, {under['reader_hash']}")
        print(f"back end: {document['history'][0]['facts']['backend']}")
        for name, rule in under["thresholds"].items():
            print(f"{name}: " + ", ".join(f"{key} {value}" for key, value in rule.items() if key != "keys"))
    return print_json(document["contents"]) if "contents" in document else None


def _print_entries(entries: list[dict[str, Any]]) -> None:
    rows = []
    for entry in entries:
        actor, facts = entry["actor"], entry["facts"]
        how = f"key from {actor['issued_by']}" if actor["method"] == "key" else "account"
        gist = next((str(facts[name]) for name in ("outcome", "route", "event", "name", "matter") if name in facts), "")
        case = "" if entry["case"] is None else str(entry["case"])
        who = f"{actor['name']} ({actor['role']}, {how})"
        rows.append([str(entry["entry"]), entry["time"][:19], entry["kind"], case, gist, who])
    print_table(["Entry", "Time (UTC)", "Kind", "Case", "What", "Who"], rows, text_columns=6)


@app.command()
def checkpoint(output: Output = None, home: options.Home = None, as_json: options.Json = False) -> None:
    """Give the newest signed checkpoint, to keep where the ledger's operators cannot change it."""
    from aboveboard.workflows.home import open_ledger

    with open_ledger(home) as ledger:
        newest = ledger.checkpoint()
    _deliver(newest, output, [*ledger.home.iterdir()], f"the checkpoint of {newest.size:,} entries", as_json)


@app.command()
def prove(
    entry: Annotated[int | None, typer.Argument(metavar="[ENTRY]", help="Prove that this entry is in the log.")] = None,
    since: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Prove that the log extends this checkpoint.")
    ] = None,
    checkpoint: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Prove it up to this checkpoint, not the newest.")
    ] = None,
    output: Output = None,
    home: options.Home = None,
    as_json: options.Json = False,
) -> None:
    """Prove that an entry is in the log, or that the log has only grown. Exits 1 if it is not so."""
    from aboveboard.ledger import Checkpoint, ConflictError, proofs
    from aboveboard.workflows.home import open_ledger

    head = Checkpoint.read(checkpoint) if checkpoint else None
    with open_ledger(home) as ledger:
        try:
            if entry is not None and since is None:
                proof = proofs.inclusion(ledger, entry, head)
            elif entry is None and since is not None:
                proof = proofs.consistency(ledger, Checkpoint.read(since), head)
            else:
                raise InputError("Give either an entry's number or --since CHECKPOINT.")
        except ConflictError as error:
            note(str(error))
            raise typer.Exit(1) from None
    _deliver(proof, output, [*ledger.home.iterdir(), *filter(None, (since, checkpoint))], "the proof", as_json)


@app.command()
def check_proof(
    file: Annotated[Path, typer.Argument(metavar="PROOF", help="As `prove` wrote it.")],
    checkpoint: Annotated[
        Path, typer.Option(metavar="FILE", help="Any checkpoint that you trust, for its public key.")
    ],
    as_json: options.Json = False,
) -> None:
    """Check a proof without the ledger. Exits 1 if it does not hold."""
    from aboveboard.ledger import Checkpoint
    from aboveboard.ledger.proofs import Proof

    holds = Proof.read(file).holds(Checkpoint.read(checkpoint).public_key)
    report({"ok": holds}, "The proof holds." if holds else "The proof does not hold.", as_json)
    raise typer.Exit(0 if holds else 1)


@app.command()
def export(output: options.OutputFolder, home: options.Home = None, as_json: options.Json = False) -> None:
    """Write the log and a small verifier for an auditor. Applicants' data stays encrypted."""
    from aboveboard.ledger.export import export as export_to
    from aboveboard.workflows.home import open_ledger

    with open_ledger(home) as ledger:
        signed = export_to(ledger, output)
    report(signed, f"Exported {signed.size:,} entries. Check them with: python {output / 'verify.py'}", as_json)


def _deliver(document: Document, output: Path | None, inputs: list[Path], what: str, as_json: bool) -> None:
    from aboveboard.files import refuse_overwriting, write_files

    if output:
        refuse_overwriting(output, inputs)
        write_files({output: document.to_json()})
    report(document, f"Wrote {what} to {output}", as_json or not output)


for command in (replay.replay, replay.extract, *ledger_custody.COMMANDS):
    app.command()(command)
