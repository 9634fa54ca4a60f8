"""Notices as private files: one case's letters, or a batch in a print vendor's form."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import polars as pl

from aboveboard import tables
from aboveboard.errors import InputError
from aboveboard.files import replacing, write_files
from aboveboard.ledger import Case, CaseFile, ErasedError, Ledger, folder
from aboveboard.ledger.entry import today
from aboveboard.notices import formats, pdf
from aboveboard.notices.letter import Letter
from aboveboard.notices.library import shipped_templates
from aboveboard.notices.required import MOST_ADDRESS_LINES
from aboveboard.progress import Progress, silent
from aboveboard.workflows.notice import AS_USUAL, Choices, Issue, Issuer, kept_letters

NOTICES = "notices"
MOST_IN_BATCH = 5_000
RENDERERS: dict[str, Callable[[Letter], bytes]] = {
    "pdf": pdf.to_pdf,
    "html": lambda letter: formats.to_html(letter).encode(),
    "txt": lambda letter: formats.to_text(letter).encode(),
}


class Written(NamedTuple):
    entry: int
    letters: list[str]
    """The kind of each."""
    draft: bool
    reprint: bool
    files: list[Path]


class Batch(NamedTuple):
    folder: Path | None
    """None if there was nothing to print."""
    cases: int
    letters: int
    refused: dict[int, str]
    more: bool
    """True if the batch was full, and further cases wait."""


def write_notice(
    issuer: Issuer, case: int, output: Path | None = None, suffixes: Sequence[str] = (), choices: Choices = AS_USUAL
) -> Written:
    """`output` is a folder, or a file whose suffix names the format. Each further person's file gets `-2`, `-3`."""
    output = _allowed(issuer.ledger, output or issuer.ledger.home / NOTICES)
    issue = issuer.prepare(issuer.ledger.cases.open(case), choices)
    place, stem = output, f"{case}-draft" if issue.draft else str(case)
    if output.suffix and not output.is_dir():
        place, stem, suffix = output.parent, output.stem, output.suffix[1:].lower()
        if suffix not in RENDERERS or set(suffixes) - {suffix}:
            raise InputError(f"{output} must end in .pdf, .html or .txt, as the format is, or else be a folder.")
        suffixes = [suffix]
    contents = {
        place / f"{stem}{f'-{number}' * (number > 1)}.{suffix}": RENDERERS[suffix](letter)
        for number, letter in enumerate(issue.letters, 1)
        for suffix in suffixes or RENDERERS
    }
    issuer.keep([issue])
    with folder.naming_failures(place):
        place.mkdir(mode=0o700, parents=True, exist_ok=True)
    for path, content in contents.items():
        with replacing(path) as draft:
            folder.write_private(draft, content, durable=False)
    _withdraw_if_erased(issuer.ledger, [issue], list(contents))
    return Written(case, [letter.kind for letter in issue.letters], issue.draft, not issue.new, list(contents))


def write_batch(
    issuer: Issuer,
    cases: Sequence[int] = (),
    output: Path | None = None,
    choices: Choices = AS_USUAL,
    *,
    again: bool = False,
    progress: Progress = silent,
) -> Batch:
    """The given cases, or all that are final, owe a notice and have none issued. `again` adds those that have."""
    ledger, refused = issuer.ledger, {}
    output = _allowed(ledger, output or _next_batch(ledger))
    if len(cases) > MOST_IN_BATCH:
        raise InputError(f"A batch takes {MOST_IN_BATCH:,} cases at most. Name fewer.")

    def printable(file: CaseFile) -> Iterator[Issue]:
        try:
            if not file.case.final:
                raise InputError("It is not signed, and a draft is never mailed.")
            issue = issuer.prepare(file, choices)
            for letter in issue.letters:
                pdf.check_printable(letter)
            yield issue
        except InputError as error:
            refused[file.case.entry] = str(error).removeprefix(f"Case {file.case.entry}: ")

    progress("Writing the letters")
    chosen = ledger.cases.get_many(cases) if cases else _owed(ledger)
    refused |= {case.entry: "It was erased." for case in chosen if case.erased}
    files = (file for file in ledger.cases.decisions(chosen, history=True) if cases or again or not kept_letters(file))
    issues = list(itertools.islice(itertools.chain.from_iterable(map(printable, files)), MOST_IN_BATCH))
    if not issues:
        return Batch(None, 0, 0, refused, more=False)
    letters = [(issue.file, letter) for issue in issues for letter in issue.letters]
    with folder.building(output) as draft:
        progress(f"Setting {len(letters):,} letters")
        printed = pdf.to_print_file([letter for _, letter in letters])
        folder.write_private(draft / "letters.pdf", printed.pdf)
        tables.write(_manifest(letters, printed.pages), draft / "manifest.csv")
        (draft / "manifest.csv").chmod(0o600)
        issuer.keep(issues)
    _withdraw_if_erased(ledger, issues, list(output.iterdir()))
    return Batch(output, len(issues), len(letters), refused, more=next(files, None) is not None)


def copy_templates(output: Path) -> list[Path]:
    if output.exists() and (not output.is_dir() or any(output.iterdir())):
        raise InputError(f"{output} is in use. Name a new or empty folder for the templates.")
    contents = {output / name: text for name, text in shipped_templates().items()}
    write_files(contents)
    return list(contents)


def _owed(ledger: Ledger) -> list[Case]:
    return [case for case in ledger.cases.notices_due() if case.final]  # the most urgent first


def _next_batch(ledger: Ledger) -> Path:
    names = (ledger.home / NOTICES / f"batch-{today()}-{number}" for number in itertools.count(1))
    return next(name for name in names if not name.exists())


def _allowed(ledger: Ledger, output: Path) -> Path:
    home, place = ledger.home.resolve(), output.resolve()
    if place.is_relative_to(home) and not place.is_relative_to(home / NOTICES):
        raise InputError(f"Erasure would not find letters in {output}. Use {ledger.home / NOTICES}, or leave the home.")
    if place.is_relative_to(home):
        with folder.naming_failures(home):
            (home / NOTICES).mkdir(mode=0o700, exist_ok=True)
    return output


def _withdraw_if_erased(ledger: Ledger, issues: Sequence[Issue], paths: Sequence[Path]) -> None:
    """An erasure may have emptied the folder just before these files reached it."""
    for case in ledger.cases.get_many(issue.file.case.entry for issue in issues):
        if case.erased:
            for path in paths:
                path.unlink(missing_ok=True)
            raise ErasedError(f"Case {case.entry} was erased meanwhile, so the files were removed.")


def _manifest(letters: Sequence[tuple[CaseFile, Letter]], pages: Sequence[tuple[int, int]]) -> pl.DataFrame:
    rows = []
    for (file, letter), (first, last) in zip(letters, pages, strict=True):
        name, *address = letter.recipient
        lines = itertools.zip_longest(range(1, MOST_ADDRESS_LINES + 1), address, fillvalue="")
        rows.append(
            {"entry": file.case.entry, "id": file.id, "name": name}
            | {f"address_{number}": line or None for number, line in lines}
            | {"first_page": first, "last_page": last, "sheets": (last - first) // 2 + 1, "mail_by": file.case.due}
        )
    return pl.DataFrame(rows, infer_schema_length=None)
