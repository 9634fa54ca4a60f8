"""`aboveboard reader queue`, `review` and `export-labels`."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from aboveboard.cli import options, past
from aboveboard.cli.output import page_text, print_json, print_table, printable, report
from aboveboard.cli.reader import options as text
from aboveboard.errors import InputError

LISTED = 50
LONGEST_GLIMPSE = 60
Entries = Annotated[list[int] | None, typer.Argument(metavar="[ENTRY]...", help="Readings, by their `entry`.")]
Items = Annotated[list[str] | None, typer.Option("--item", metavar="ID", help="A reading by its item's id.")]


def queue(
    entries: Entries = None,
    item: Items = None,
    pack: Annotated[str | None, typer.Option(metavar="NAME", help="Only the items read with this pack.")] = None,
    only: Annotated[
        list[str] | None, typer.Option(metavar="ROUTE", help="Only this route. `close` is for spot checks.")
    ] = None,
    most: Annotated[int | None, typer.Option(metavar="N", min=1, help="How many: 50, or all in a sheet.")] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write a sheet for `review --file`.")
    ] = None,
    home: options.Home = None,
    key: options.Key = None,
    as_json: options.Json = False,
) -> None:
    """List the items that wait for a person, escalations first, or show some in full. This is logged."""
    from aboveboard.workflows.home import acting
    from aboveboard.workflows.reading.review import entry_of, pages, waiting

    with acting(home, key) as (ledger, actor):
        named = [*(entries or ()), *(entry_of(ledger, one) for one in item or ())]
        cases = [ledger.readings.open(entry).case for entry in named] or waiting(ledger, pack, only or ())
        if output:
            from aboveboard.workflows.reading.review_files import sheet_of

            past.check_output(output, ledger, [key])
            past.write_private(sheet := sheet_of(ledger, actor, cases[:most]), output)
            advice = (
                f"Wrote {sheet.height:,} of {len(cases):,} to {output}. Fill it in, then run `reader review --file`."
            )
            return report({"waiting": len(cases), "rows": sheet.height, "output": output}, advice, as_json)
        shown = list(pages(ledger, actor, cases[: most or max(LISTED, len(named))]))
    if as_json:
        return print_json({"waiting": len(cases), "items": shown})
    return print("\n\n".join(map(_in_full, shown))) if named else _print_list(shown, len(cases))


def review(
    entries: Entries = None,
    item: Items = None,
    outcome: Annotated[Literal["close", "escalate"] | None, typer.Option(help="What becomes of the item.")] = None,
    label: Annotated[
        list[str] | None, typer.Option(metavar="QUESTION=OPTION", help="Your own answer. May be repeated.")
    ] = None,
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why. Closing an escalated item needs one.")] = "",
    file: Annotated[
        Path | None, typer.Option("--file", metavar="FILE", help="Many at once, as `queue -o` writes.")
    ] = None,
    sheet: options.Sheet = None,
    home: options.Home = None,
    key: options.Key = None,
    as_json: options.Json = False,
) -> None:
    """Record what a person decided of items, and their own answers to the questions."""
    from aboveboard import tables
    from aboveboard.workflows.home import acting
    from aboveboard.workflows.reading import review as reviewing
    from aboveboard.workflows.reading.review_files import read_rulings

    if bool(file) == bool(entries or item) or (file and (outcome or label or reason)):
        raise InputError("Give entries or --item ID, with --outcome or --label; or give --file alone.")
    pairs = [[part.strip() for part in one.partition("=")] for one in label or ()]
    if not all(map(all, pairs)):
        raise InputError("Write each --label as QUESTION=OPTION, such as --label adverse_finding=yes.")
    with acting(home, key) as (ledger, actor):
        named = [*(entries or ()), *(reviewing.entry_of(ledger, one) for one in item or ())]
        rulings = [reviewing.Ruling(entry, outcome, {name: to for name, _, to in pairs}, reason) for entry in named]
        done = reviewing.review(
            ledger, actor, read_rulings(ledger, tables.read(file, sheet=sheet)) if file else rulings
        )
    said = f"{actor.name} closed {done.closed:,} and escalated {done.escalated:,}. Overrides: {done.overrides:,}."
    report(done._asdict() | {"by": actor.name}, said, as_json)


def export_labels(
    pack: text.Pack,
    output: options.OutputFile,
    home: options.Home = None,
    key: options.Key = None,
    as_json: options.Json = False,
) -> None:
    """Write reviewers' answers as labelled lines, for the next `reader train`. This is logged."""
    from aboveboard.reader.pack import load_pack
    from aboveboard.workflows.home import acting
    from aboveboard.workflows.reading.review_files import export_labels as export

    if output.suffix.lower() not in (".jsonl", ".ndjson"):
        raise InputError(f"{output} would hold lines of JSON. End its name with .jsonl.")
    with acting(home, key) as (ledger, actor):
        past.check_output(output, ledger, [key, Path(pack)])
        count = export(ledger, actor, load_pack(pack), output)
    advice = "An erasure does not reach this file: delete it when it has served."
    report({"items": count, "output": output}, f"Labelled items written to {output}: {count:,}. {advice}", as_json)


def _print_list(shown: list[dict[str, Any]], count: int) -> None:
    header = "entry", "id", "pack", "route", "cause", "text"
    rows = [[printable(page[name], LONGEST_GLIMPSE) for name in header] for page in shown]
    if rows:
        print_table(header, rows, text_columns=len(header))
    print(f"{count:,} waiting" + (f", of which {len(rows):,} are shown." if len(rows) < count else "."))


def _in_full(page: dict[str, Any]) -> str:
    answers = {
        name: ", ".join(f"{key} {p:.2f}" for key, p in sorted(options.items(), key=lambda pair: -pair[1])[:3])
        for name, options in page["answers"].items()
    }
    return page_text(page | {"answers": answers, "text": page["text"].splitlines()})
