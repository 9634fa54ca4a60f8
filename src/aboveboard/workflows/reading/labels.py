"""`reader agreement` and `reader teach`: how far labels can be trusted, and labels from a larger model."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from aboveboard import tables
from aboveboard.errors import InputError
from aboveboard.files import refuse_overwriting, replacing
from aboveboard.progress import Progress, silent
from aboveboard.reader.item_files import read_batch, read_items
from aboveboard.reader.items import Indices
from aboveboard.reader.labels.panel import Panel, disputed, majority
from aboveboard.reader.labels.teacher import as_lines, audit_sheet, confidently_labelled
from aboveboard.reader.opening import open_reader
from aboveboard.reader.options import ReaderOptions
from aboveboard.reader.pack import Pack, Question, load_pack
from aboveboard.reader.reader import Reader
from aboveboard.reports.formats import counted
from aboveboard.reports.reader.facts import Fault
from aboveboard.tables.writing import check_writable
from aboveboard.validation.answers.agreement import cohens_kappa, krippendorffs_alpha, raw_agreement
from aboveboard.validation.answers.resampling import Resampler
from aboveboard.validation.discrimination import Estimate

MOST_LABELLERS = 30
FLOOR = 0.9
AUDITED = 100


@dataclass(frozen=True)
class Audit:
    """A model's labels against those of most people who labelled the same items."""

    labeller: str
    items: int
    error_rate: Estimate


@dataclass(frozen=True)
class QuestionAgreement:
    """`items` have two labels or more. `kappa` needs exactly two labellers."""

    items: int
    raw: Estimate
    kappa: Estimate | None
    alpha: Estimate
    ordinal: bool
    audits: list[Audit]


@dataclass(frozen=True)
class Dispute:
    id: str
    question: str
    labels: dict[str, str]


@dataclass(frozen=True)
class Agreement:
    labellers: list[str]
    questions: dict[str, QuestionAgreement]
    disputed: list[Dispute]
    faults: list[Fault]


@dataclass(frozen=True)
class Teaching:
    """`labels` counts the answers that were kept, by question and option."""

    teacher: str
    floor: float
    items: int
    labelled: int
    labels: dict[str, dict[str, int]]
    output: Path
    audit: Path
    audited: int
    faults: list[Fault]
    remarks: list[str]


def measure_agreement(pack: Pack | str | Path | dict[str, Any], files: Sequence[str | Path]) -> Agreement:
    """Each file is one labeller's. Items are matched by id, so a file need not hold their text."""
    pack, names = load_pack(pack), [str(file) for file in files]
    if not 2 <= len({Path(name).resolve() for name in names}) == len(names) <= MOST_LABELLERS:
        raise InputError(f"Give from 2 to {MOST_LABELLERS} different files, one for each labeller.")
    labellers = [read_items(name, pack, columns=["id"]) for name in names]
    panel = Panel.of(pack, labellers)
    shared = ((panel.labels >= 0).sum(axis=2) > 1).sum(axis=1)
    faults = [
        Fault(item.place, cause)
        for items in labellers
        for item in items
        if (cause := item.label_fault if item.state else "the line has no id, or is not JSON. Correct it")
    ]
    if not shared.any():
        first = f" {faults[0]}" if faults else ""
        raise InputError(f"No item has a label for the same question in two files. Check their ids and labels.{first}")
    resampler, questions, disputes = Resampler.of(panel.groups), {}, []
    for question, labels, items in zip(pack.questions, panel.labels, shared.tolist(), strict=True):
        if items:
            audits = list(_audits(names, labels, panel.by_model, resampler))
            questions[question.id] = _of_question(question, labels, resampler, items, audits)
        for row in disputed(labels):
            given = {name: question.keys[at] for name, at in zip(names, labels[row], strict=True) if at >= 0}
            disputes.append(Dispute(panel.ids[row], question.id, given))
    return Agreement(names, questions, disputes, faults)


def teach(
    pack: Pack | str | Path | dict[str, Any],
    source: Any,
    output: str | Path,
    *,
    teacher: Reader | str | Path | None,
    options: ReaderOptions | None = None,
    floor: float = FLOOR,
    audit: str | Path | None = None,
    audited: int = AUDITED,
    seed: int = 0,
    columns: Sequence[str] = (),
    sheet: str | None = None,
    progress: Progress = silent,
) -> Teaching:
    """Labels that the items already have are neither used nor copied."""
    pack, output = load_pack(pack), Path(output)
    audit = Path(audit or output.parent / f"{output.stem}.audit.csv")
    if not 0.5 < floor <= 1:
        raise InputError(f"A floor of {floor:g} is not above 0.5 and at most 1. For 90%, give 0.9.")
    if teacher is None and not (options and options.engine):
        raise InputError("Name the teacher with --teacher, or a served one with --engine and --url.")
    _check_outputs(pack, source, output, audit)
    batch = read_batch(source, pack, columns=columns, sheet=sheet)
    progress("Loading the teacher")
    reader = open_reader(teacher, options)
    progress(f"Reading {counted(len(batch.items), 'item')}")
    readings = reader.read(pack, batch.items)
    faults = [Fault(item.place, each.fault) for item, each in zip(batch.items, readings, strict=True) if each.fault]
    if not (labelled := confidently_labelled(batch.items, readings, floor)):
        surest = max((p for each in readings for answer in each.answers.values() for p in answer.values()), default=0)
        remedy = f"The surest has {surest:.3f}. Lower --floor, or choose a larger teacher." if surest else faults[0]
        raise InputError(f"No answer has a probability of {floor:g} or more, so nothing was written. {remedy}")
    blind = audit_sheet(pack, labelled, audited, seed)
    with replacing(output) as draft:
        draft.write_text(as_lines(labelled, reader.hash), "utf-8", errors="replace")
        tables.write(blind, audit)
    counts = {
        name: dict(Counter(item.labels[name] for item in labelled if name in item.labels).most_common())
        for name in pack.by_id
    }
    remarks = list(batch.remarks)
    if alike := [name for name, options_kept in counts.items() if len(options_kept) < 2]:
        remarks.append(f"Too alike to train on, with under two options kept: {', '.join(alike)}.")
    if not all(map(reader.is_calibrated, pack.questions)):
        remarks.append("The teacher is not calibrated on your labels. Only the audit can tell how often it is right.")
    return Teaching(
        reader.hash, floor, len(batch.items), len(labelled), counts, output, audit, blind.height, faults, remarks
    )


def _of_question(
    question: Question, labels: Indices, resampler: Resampler, items: int, audits: list[Audit]
) -> QuestionAgreement:
    ordinal, levels = question.type == "score", labels
    if ordinal and question.unsure:  # "cannot tell" has no place on the scale
        levels = np.where(labels == question.keys.index(question.unsure), -1, labels)
    return QuestionAgreement(
        items=items,
        raw=raw_agreement(labels, resampler),
        kappa=cohens_kappa(labels, resampler) if labels.shape[1] == 2 else None,
        alpha=krippendorffs_alpha(levels, resampler, ordinal=ordinal),
        ordinal=ordinal,
        audits=audits,
    )


def _audits(names: list[str], labels: Indices, by_model: np.ndarray, resampler: Resampler) -> Iterator[Audit]:
    people = majority(np.where(by_model, -1, labels))
    for name, own in zip(names, np.where(by_model, labels, -1).T, strict=True):
        if (both := (own >= 0) & (people >= 0)).any():
            yield Audit(name, int(both.sum()), resampler.take(both).share(own[both] != people[both]))


def _check_outputs(pack: Pack, source: Any, output: Path, audit: Path) -> None:
    if output.suffix.lower() != ".jsonl" or output.resolve() == audit.resolve():
        raise InputError(f"The labels are JSON Lines, in a file of their own. Name it so, as {output.stem}.jsonl.")
    check_writable(audit)
    for path in (output, audit):
        refuse_overwriting(path, [Path(source)] if isinstance(source, str | Path) else [])
        earlier = read_items(path, pack, columns=["id"]) if path.is_file() and path.stat().st_size else []
        if any((item.labels or item.label_fault) and not item.model_labelled for item in earlier):
            raise InputError(f"{path} holds labels that a person gave, which would be lost. Choose another name.")
