"""A model's folder: the scorecard, and the report that belongs to it."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from aboveboard.errors import InputError
from aboveboard.files import refuse_overwriting, replacing, write_files
from aboveboard.progress import Progress, silent
from aboveboard.scorecard import storage
from aboveboard.scorecard.scorer import Scorecard
from aboveboard.workflows.report.lineage import input_paths

if TYPE_CHECKING:
    from aboveboard.reports.model.facts import Facts
    from aboveboard.workflows.train import Training

REPORT_FILES = ("report.html", "report.pdf", "report.json")

_CARD_NAMED = rb'(?:"card_hash": "|Aboveboard [\w.+]+, scorecard )(sha256:[0-9a-f]{64})'


@dataclass(frozen=True)
class Written:
    """`removed` is the report of the card that was in the folder before."""

    files: list[Path]
    removed: list[Path]
    facts: Facts | None


def write_model(training: Training, folder: Path, report: bool, progress: Progress = silent) -> Written:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder for the model.")
    advisory = training.advice.files if training.advice else {}
    for name in (storage.FILE_NAME, *advisory, *REPORT_FILES * report):
        refuse_overwriting(folder / name, input_paths(training))
    card_file, card_text = folder / storage.FILE_NAME, storage.to_json(training.scorecard.card)
    beside = {folder / name: content for name, content in advisory.items()}
    if not report:
        with replacing(card_file) as draft:
            draft.write_bytes(card_text.encode())
            removed = remove_stale_report(folder, training.scorecard)
            write_files(beside)
            return Written([card_file, *beside], removed, None)
    from aboveboard.reports.model.contents import model_report
    from aboveboard.reports.rendering import to_html, to_pdf
    from aboveboard.workflows.report.gathering import gather

    facts = gather(training, progress)
    progress("Writing the report")
    document = model_report(facts)
    forms: list[str | bytes] = [card_text, to_html(document), to_pdf(document), facts.as_json()]
    contents = dict(zip([card_file, *(folder / name for name in REPORT_FILES)], forms, strict=True)) | beside
    write_files(contents)
    return Written(list(contents), [], facts)


def remove_stale_report(folder: Path, scorecard: Scorecard) -> list[Path]:
    """Remove the report of any other card. Files of these names that we did not write are left alone."""
    stale = [folder / name for name in REPORT_FILES if _card_reported(folder / name) not in (None, scorecard.hash)]
    try:
        for path in stale:
            path.unlink()
    except OSError as error:
        raise InputError(
            f"{path} is another card's report, and cannot be removed: {error.strerror}. Remove it."
        ) from None
    return stale


def _card_reported(path: Path) -> str | None:
    """From the JSON's `card_hash`, the page's footer, or the PDF's metadata."""
    found = re.search(_CARD_NAMED, path.read_bytes()) if path.is_file() else None
    return found[1].decode() if found else None
