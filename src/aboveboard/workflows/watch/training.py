"""The adverse-media reader, trained on the shipped cases and a user's labels."""

import hashlib
from pathlib import Path
from typing import Any

from aboveboard.extras import require_text
from aboveboard.models.encoder.defaults import LARGER_ENCODER
from aboveboard.models.source import file_digest
from aboveboard.progress import Progress, silent
from aboveboard.reader import cases
from aboveboard.reader.pack import load_pack
from aboveboard.reader.training import run
from aboveboard.reader.training.job import TrainingOptions
from aboveboard.workflows.reading.train import RIGHTS_UNSTATED, Taught, labelled, uncalibrated

RECIPE: dict[str, Any] = {"base": LARGER_ENCODER, "method": "lora", "rank": 8, "epochs": 3}
SHIPPED, SHIPPED_RIGHTS = "the shipped cases", "invented for Aboveboard, Apache-2.0"


def train_watch_reader(
    output: str | Path,
    labels: Any = None,
    *,
    sheet: str | None = None,
    rights: str = RIGHTS_UNSTATED,
    progress: Progress = silent,
    **options: Any,
) -> Taught:
    """`labels` are the user's, as `reader export-labels` writes them. `options` are those of `reader train`."""
    require_text()
    pack, given = load_pack(cases.PACK), {name: value for name, value in options.items() if value is not None}
    chosen = TrainingOptions.checked(RECIPE | given, "Training options")
    data, left_out, remarks = (
        run.Labelled(cases.hard_cases(), SHIPPED, digest_of_cases(), SHIPPED_RIGHTS),
        0,
        list[str](),
    )
    if labels is not None:
        own, left_out, remarks = labelled(pack, labels, (), sheet, rights)
        origin, rights = f"{own.origin} and {SHIPPED}", f"{rights.rstrip('.')}; {SHIPPED}: {SHIPPED_RIGHTS}"
        data = run.Labelled(own.items + data.items, origin, own.sha256, rights)
    card = run.train_reader(pack, data, Path(output), chosen, progress)
    return Taught(card, Path(output), left_out, remarks + uncalibrated(card))


def digest_of_cases() -> str:
    return hashlib.sha256("".join(map(file_digest, cases.FILES)).encode()).hexdigest()
