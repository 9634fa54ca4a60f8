"""Training or calibrating a reader, from labelled items to its folder."""

import hashlib
import importlib
import json
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

import aboveboard
from aboveboard.errors import InputError
from aboveboard.progress import Progress
from aboveboard.reader import overlap
from aboveboard.reader.backend import Scored
from aboveboard.reader.calibration import Calibration, calibrate
from aboveboard.reader.card import SEEN_FILE, ReaderCard, Result, Step
from aboveboard.reader.items import Floats, Indices, Item, label_matrix
from aboveboard.reader.pack import Pack
from aboveboard.reader.reader import Reader
from aboveboard.reader.training.choice import choose_backend
from aboveboard.reader.training.folder import drafting, publish
from aboveboard.reader.training.job import FOLDS, Job, Trained, TrainingOptions
from aboveboard.reader.training.sampling import deal_folds, prior_shift

FEWEST_ITEMS = 10


@dataclass(frozen=True)
class Labelled:
    """Readable items, each with a label, and where they came from."""

    items: list[Item]
    origin: str
    sha256: str | None
    rights: str


def train_reader(pack: Pack, data: Labelled, output: Path, options: TrainingOptions, progress: Progress) -> ReaderCard:
    taught = _teachable(pack, data)
    items, labels = data.items, label_matrix(taught.questions, data.items)
    backend = choose_backend(items, options)
    folds = deal_folds(labels, overlap.copy_groups(items), FOLDS, options.seed)
    if len(np.unique(folds)) < FOLDS:
        raise InputError(f"{data.origin} has under {FOLDS} groups of unlike items, too few to hold any out. Add more.")
    with drafting(output, _job_digest(taught, items, options)) as (draft, checkpoints):
        job = Job(taught, items, labels, folds, options, draft, checkpoints, progress)
        trained: Trained = importlib.import_module(f"aboveboard.reader.{backend}.training").train(job)
        progress("Calibrating")
        sizes = [len(question.options) for question in taught.questions]
        priors = [prior_shift(column, trained.lift, size) for column, size in zip(labels.T, sizes, strict=True)]
        calibration, results = _calibrated(taught, [items[at] for at in trained.held_out], trained.scored, priors)
        save_file(overlap.fingerprints(items), draft / SEEN_FILE)
        card = ReaderCard(
            name=output.absolute().name,
            kind=backend,
            base=trained.base,
            method=trained.method,
            settings=trained.settings,
            pack=pack,
            trained=tuple(taught.by_id),
            calibration=calibration,
            results=results,
            lineage=(_step("train", data).replace(options=options.model_dump(exclude_defaults=True)),),
        )
        return publish(card, draft, output)


def calibrate_reader(reader: Reader, pack: Pack, data: Labelled, output: Path, progress: Progress) -> ReaderCard:
    """A new reader, with the same weights, calibrated on items that it has never seen."""
    card, taught = reader.card, _teachable(pack, data)
    if card.pack and (strange := [each.id for each in pack.questions if not card.knows(each)]):
        raise InputError(f"The reader {card.name} has no question {strange[0]!r} in these words. Use its own pack.")
    taught = taught.only([each.id for each in taught.questions if reader.can_answer(each)] or [*taught.by_id])
    seen = load_file(reader.folder / SEEN_FILE) if reader.folder and SEEN_FILE in card.files else None
    if seen and (repeats := overlap.seen_before(seen, data.items)).any():
        raise InputError(
            f"{data.items[repeats.argmax()].place}: the reader has learned from this item or a near copy "
            f"({repeats.sum():,} in all), which would make it too sure. Calibrate on other items."
        )
    with drafting(output, "calibration") as (draft, _):
        progress(f"Reading {len(data.items):,} items")
        scored = reader.score(taught, data.items)
        calibration, results = _calibrated(taught, data.items, scored, [None] * len(taught.questions))
        for name in card.files:
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(Path(reader.folder or "", name), draft / name)
        save_file(overlap.fingerprints(data.items, seen), draft / SEEN_FILE)
        card = card.replace(
            name=output.absolute().name,
            pack=card.pack or pack,
            calibration=card.calibration | calibration,
            results=card.results | results,
            lineage=(*card.lineage, _step("calibrate", data).replace(parent=reader.hash)),
        )
        return publish(card, draft, output)


def _teachable(pack: Pack, data: Labelled) -> Pack:
    """The questions whose labels show at least two options."""
    if len(data.items) < FEWEST_ITEMS:
        raise InputError(f"{data.origin} has {len(data.items)} labelled items. Give at least {FEWEST_ITEMS}.")
    varied = [name for name in pack.by_id if len({item.labels.get(name) for item in data.items} - {None}) > 1]
    if not varied:
        raise InputError(f"In {data.origin} no question has labels of two different options. Add the other kind.")
    return pack.only(varied)


def _calibrated(
    pack: Pack, items: Sequence[Item], scored: Scored, priors: Sequence[Floats | None]
) -> tuple[dict[str, Calibration], dict[str, Result]]:
    labels, by_model = label_matrix(pack.questions, items), np.array([item.model_labelled for item in items])
    calibration, results = {}, {}
    for question, logits, column, prior in zip(pack.questions, scored.logits, labels.T, priors, strict=True):
        calibration[question.id] = fitted = calibrate(question, logits, scored, column, by_model, prior)
        probabilities = fitted.probabilities(question, logits, scored)
        if (known := (column >= 0) & ~np.isnan(probabilities[:, 0])).any():
            results[question.id] = _result(probabilities[known], column[known])
    return calibration, results


def _result(probabilities: Floats, labels: Indices) -> Result:
    truth = np.eye(probabilities.shape[1])[labels]
    # With two options the usual Brier score counts only one of them.
    brier = ((probabilities - truth) ** 2).sum(axis=1).mean() / (2 if truth.shape[1] == 2 else 1)
    return Result(
        labels=len(labels),
        accuracy=round(float((probabilities.argmax(axis=1) == labels).mean()), 4),
        brier=round(float(brier), 4),
        log_loss=round(float(-np.log(probabilities[truth > 0]).mean()), 4),
    )


def _step(action: str, data: Labelled) -> Step:
    return Step.model_validate(
        {
            "action": action,
            "data": data.origin,
            "sha256": data.sha256,
            "items": len(data.items),
            "model_labelled": sum(item.model_labelled for item in data.items),
            "rights": data.rights,
            "version": aboveboard.__version__,
        }
    )


def _job_digest(pack: Pack, items: Sequence[Item], options: TrainingOptions) -> str:
    digest = hashlib.sha256(f"{aboveboard.__version__}{pack.digest}{options.model_dump_json()}".encode())
    for item in items:
        digest.update(json.dumps([item.state, item.labels, item.group], default=str).encode())
    return digest.hexdigest()
