"""`aboveboard notice`: the letters for one case or a batch, and the check for late ones."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from aboveboard.cli import options
from aboveboard.cli.output import note, print_json, print_table, report, showing_progress
from aboveboard.errors import InputError

if TYPE_CHECKING:
    from aboveboard.notices.settings import Language
    from aboveboard.workflows.notice_files import Batch

MOST_LISTED = 50


class Format(StrEnum):
    pdf = "pdf"
    html = "html"
    text = "text"


def notice(
    entries: Annotated[list[int] | None, typer.Argument(metavar="[ENTRY]...", help="Cases, by their entry.")] = None,
    application: Annotated[list[str] | None, typer.Option(metavar="ID", help="A case, by its application.")] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="PATH", help="A folder, or one case's file. Default: HOME/notices."),
    ] = None,
    formats: Annotated[list[Format] | None, typer.Option("--format", help="May be repeated. Default: all.")] = None,
    language: Annotated[Literal["en", "es", "vi"] | None, typer.Option(help="In place of the applicant's.")] = None,
    reissue: Annotated[bool, typer.Option("--reissue", help="Write anew, dated today, instead of reprinting.")] = False,
    with_reasons: Annotated[bool, typer.Option("--with-reasons", help="Answer a business's request for them.")] = False,
    batch: Annotated[
        bool, typer.Option("--batch", help="One PDF and a manifest: for the cases named, or all that are owed.")
    ] = False,
    again: Annotated[bool, typer.Option("--again", help="With --batch: also those issued but not mailed.")] = False,
    overdue: Annotated[bool, typer.Option("--overdue", help="List late notices. Exits 1 if there are any.")] = False,
    within: Annotated[
        int | None, typer.Option(metavar="DAYS", min=0, max=365, help="With --overdue: also list those due soon.")
    ] = None,
    templates: Annotated[bool, typer.Option("--templates", help="Copy the shipped templates to -o, to edit.")] = False,
    preview: Annotated[
        Path | None,
        typer.Option(metavar="POLICY", help="Sample letters for a policy. Exits 1 if any would be refused."),
    ] = None,
    home: options.Home = None,
    key: options.Key = None,
    as_json: options.Json = False,
) -> None:
    """Write the letters for decisions. An unsigned one gives a letter marked DRAFT."""
    named = bool(entries or application)
    if overdue + templates + bool(preview) + (batch or named) != 1:
        raise InputError("Give a case's ENTRY or --application, or one of --batch, --overdue, --templates, --preview.")
    if (again and not batch) or (within is not None and not overdue) or (batch and formats not in (None, ["pdf"])):
        raise InputError("--again goes with --batch, and --within with --overdue. A batch is always a PDF.")
    if overdue:
        return _check_overdue(home, within, as_json)
    if preview:
        return _preview(preview, output or Path("samples.pdf"), language, as_json)
    from aboveboard.workflows import notice_files
    from aboveboard.workflows.home import acting
    from aboveboard.workflows.notice import Choices, Issuer

    if templates:
        copied = notice_files.copy_templates(output := output or Path("templates"))
        return report({"files": copied}, f"Copied {len(copied)} files to {output}. Keep those that you edit.", as_json)
    with acting(home, key) as (ledger, actor):
        issuer, choices = Issuer(ledger, actor), Choices(language, reissue, with_reasons)
        cases = list(dict.fromkeys([*(entries or ()), *map(ledger.cases.entry_of, application or ())]))
        if batch:
            with showing_progress() as progress:
                done = notice_files.write_batch(issuer, cases, output, choices, again=again, progress=progress)
            return _report_batch(done, as_json)
        if len(cases) > 1:
            raise InputError("Name one case, or add --batch.")
        suffixes = ["txt" if one == "text" else str(one) for one in formats or ()]
        written = notice_files.write_notice(issuer, cases[0], output, suffixes, choices)
    state = "a DRAFT until it is signed" if written.draft else "as issued" if written.reprint else "kept in the ledger"
    lines = [f"Case {written.entry}: {', '.join(written.letters)}, {state}.", *map(str, written.files)]
    if not (written.draft or written.reprint):
        lines.append(f"Once it is in the mail: aboveboard record mailed {written.entry}")
    return report(written._asdict(), "\n".join(lines), as_json)


def _report_batch(done: Batch, as_json: bool) -> None:
    for case, why in list(done.refused.items())[:MOST_LISTED]:
        note(f"Case {case} has no letter. {why}")
    lines = ["No letters to print. `--again` includes those that were issued but not recorded as mailed."]
    if done.folder:
        lines = [
            f"Letters: {done.letters:,}, for {done.cases:,} cases, in {done.folder / 'letters.pdf'}.",
            f"Once they are in the mail: aboveboard record mailed --file {done.folder / 'manifest.csv'} --on DATE",
        ]
    lines += [f"Cases with no letter: {len(done.refused):,}."] * bool(done.refused)
    lines += ["The batch is full. Run this again for the rest."] * done.more
    report(done._asdict(), "\n".join(lines), as_json)
    raise typer.Exit(1 if done.refused else 0)


def _preview(policy: Path, output: Path, language: Language | None, as_json: bool) -> None:
    import json

    from aboveboard.workflows.notice_preview import write_preview

    seen = write_preview(policy, output, language)
    lines = [f"Wrote a sample of each letter to {output}.", *seen.faults]
    if seen.untranslated:
        lines.append(f"These need a translation in {seen.language}/phrases.toml:")
        lines += [f'{json.dumps(phrase, ensure_ascii=False)} = ""' for phrase in seen.untranslated]
    report(seen._asdict(), "\n".join(lines), as_json)
    raise typer.Exit(0 if seen.ready else 1)


def _check_overdue(home: Path | None, within: int | None, as_json: bool) -> None:
    from aboveboard.workflows.home import open_ledger
    from aboveboard.workflows.notice_overdue import notices_owed

    with open_ledger(home) as ledger:
        owed = notices_owed(ledger, within)
    late = sum(one.days_late > 0 for one in owed)
    if as_json:
        print_json({"overdue": late, "cases": [one._asdict() for one in owed]})
    else:
        rows = [(str(o.entry), o.outcome, o.waits_for, str(o.due), str(max(o.days_late, 0))) for o in owed]
        if rows:
            print_table(("Entry", "Outcome", "Waits for", "Mail by", "Days late"), rows[:MOST_LISTED], text_columns=4)
        rest = " --json lists them all." * (len(owed) > MOST_LISTED)
        soon = "" if within is None else f" Due within {within} days: {len(owed) - late:,}."
        print(f"Overdue notices: {late:,}.{soon}{rest}")
    raise typer.Exit(1 if late else 0)
