"""`reader train` and `reader calibrate`: a file of labelled items in, a reader's folder out."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from aboveboard.errors import InputError
from aboveboard.extras import require_text
from aboveboard.progress import Progress, silent
from aboveboard.reader.card import ReaderCard
from aboveboard.reader.item_files import read_batch
from aboveboard.reader.opening import open_reader
from aboveboard.reader.options import ReaderOptions
from aboveboard.reader.pack import Pack, load_pack
from aboveboard.reader.reader import Reader
from aboveboard.reader.training import run
from aboveboard.reader.training.job import TrainingOptions
from aboveboard.reports.formats import counted

RIGHTS_UNSTATED = "not stated"
MOST_UNKNOWN_LABELS = 0.2
FAULTS_SHOWN = 5


@dataclass(frozen=True)
class Taught:
    card: ReaderCard
    folder: Path
    left_out: int
    remarks: list[str]


def train_reader(
    pack: Pack | str | Path | dict[str, Any],
    source: Any,
    output: str | Path,
    *,
    columns: Sequence[str] = (),
    sheet: str | None = None,
    rights: str = RIGHTS_UNSTATED,
    progress: Progress = silent,
    **options: Any,
) -> Taught:
    """`options` are those of the command: backend, base, method, rank, slots, epochs, learning_rate and seed."""
    require_text()
    pack, chosen = load_pack(pack), TrainingOptions.checked(options, "Training options")
    data, left_out, remarks = labelled(pack, source, columns, sheet, rights)
    card = run.train_reader(pack, data, Path(output), chosen, progress)
    return Taught(card, Path(output), left_out, remarks + uncalibrated(card))


def calibrate_reader(
    pack: Pack | str | Path | dict[str, Any],
    source: Any,
    output: str | Path,
    *,
    reader: Reader | str | Path | None = None,
    options: ReaderOptions | None = None,
    columns: Sequence[str] = (),
    sheet: str | None = None,
    rights: str = RIGHTS_UNSTATED,
    progress: Progress = silent,
) -> Taught:
    pack = load_pack(pack)
    data, left_out, remarks = labelled(pack, source, columns, sheet, rights)
    progress("Loading the reader")
    card = run.calibrate_reader(open_reader(reader, options), pack, data, Path(output), progress)
    return Taught(card, Path(output), left_out, remarks + uncalibrated(card))


def labelled(
    pack: Pack, source: Any, columns: Sequence[str], sheet: str | None, rights: str
) -> tuple[run.Labelled, int, list[str]]:
    batch = read_batch(source, pack, columns=columns, sheet=sheet)
    unknown = [item for item in batch.items if item.label_fault]
    if len(unknown) > MOST_UNKNOWN_LABELS * len(batch.items):
        raise InputError(
            f"{unknown[0].place}: {unknown[0].label_fault} {len(unknown):,} of {len(batch.items):,} items have such a "
            "label. Correct them, or add the options to the pack."
        )
    if not any(item.labels for item in batch.items):
        name = pack.questions[0].id
        raise InputError(f'{batch.origin} has no labels. Add a column {name!r}, or "labels": {{"{name}": OPTION}}.')
    usable = [item for item in batch.items if item.labels and not item.fault]
    faults = [f"{item.place}: {fault}" for item in batch.items if (fault := item.fault or item.label_fault)]
    remarks = [f"Left out {fault.rstrip('.')}.".replace("?.", "?") for fault in faults[:FAULTS_SHOWN]]
    if left_out := len(batch.items) - len(usable):
        remarks.append(f"In all, {counted(left_out, 'item')} had no text or no known label, and took no part.")
    return run.Labelled(usable, batch.origin, batch.sha256, rights), left_out, batch.remarks + remarks


def uncalibrated(card: ReaderCard) -> list[str]:
    asked = card.pack.by_id if card.pack else {}
    names = [name for name in asked if name not in card.calibration or not card.calibration[name].on_own_labels]
    if not names:
        return []
    return [
        f"Too few labels from people to calibrate {', '.join(names)}. "
        "Items will not be closed on such answers until `reader calibrate` is given more."
    ]
