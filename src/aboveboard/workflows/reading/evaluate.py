"""`reader evaluate`: a reader's answers against labels that it has never seen."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic_core import to_json

import aboveboard
from aboveboard.errors import InputError
from aboveboard.files import write_files
from aboveboard.policy.routing import judging
from aboveboard.progress import Progress, silent
from aboveboard.reader import overlap
from aboveboard.reader.item_files import read_batch
from aboveboard.reader.items import Item
from aboveboard.reader.opening import open_reader
from aboveboard.reader.options import ReaderOptions
from aboveboard.reader.pack import Pack, Question, load_pack
from aboveboard.reader.reader import Reader
from aboveboard.reports.formats import counted, listed
from aboveboard.reports.reader.facts import Evaluation, Fault, Mistake, QuestionResult, Routes
from aboveboard.validation.answers.resampling import Resampler
from aboveboard.validation.discrimination import Estimate
from aboveboard.workflows.reading.evaluate_checks import Exam, against_reader, checks, described, tables_of
from aboveboard.workflows.reading.evaluate_findings import findings_of
from aboveboard.workflows.reading.routing import Routed, route
from aboveboard.workflows.reading.unseen import unseen_items

REPORT_FILES = ("evaluation.html", "evaluation.pdf", "evaluation.json")
MISTAKES_SHOWN = 5


def evaluate_reader(
    pack: Pack | str | Path | dict[str, Any],
    source: Any,
    *readers: Reader | str | Path,
    options: ReaderOptions | None = None,
    routing: Path | None = None,
    leave_out_seen: bool = False,
    sample: int | None = None,
    seed: int = 0,
    columns: Sequence[str] = (),
    sheet: str | None = None,
    progress: Progress = silent,
) -> Evaluation:
    """The first reader is the one tested, and any other is compared with it. `sample` sizes the costly checks."""
    pack, options = load_pack(pack), options or ReaderOptions()
    batch = read_batch(source, pack, columns=columns, sheet=sheet)
    _require_labels(pack, batch.items, batch.origin)
    progress("Loading the reader")
    reader, *others = [open_reader(each, options) for each in readers or [None]]
    route(reader, pack, [], routing)
    items, seen = unseen_items(batch, [reader, *others], leave_out_seen)
    progress(f"Reading {counted(len(items), 'item')}")
    readings = reader.read(pack, items)
    groups = overlap.copy_groups(items)
    exam = Exam(pack, items, tables_of(reader, pack, readings), Resampler.of(groups, seed))
    routed = route(reader, pack, readings, routing)
    faults = [
        Fault(item.place or item.id, cause)
        for item, reading in zip(items, readings, strict=True)
        if (cause := reading.fault or item.label_fault)
    ]
    questions = {each.id: _result(each, exam, routed) for each in pack.questions if exam.labelled(each).any()}
    if not questions:
        why = faults[0] if faults else f"The reader {reader.card.name} was trained on none of these questions."
        raise InputError(f"No label in {batch.origin} has an answer to compare with. {why}")
    comparisons = [against_reader(exam, reader, other, progress) for other in others]
    checked, not_measured = checks(exam, reader, options, sample, seed, progress)
    if unanswered := [name for name in pack.by_id if name not in questions]:
        not_measured.append(f"With no labels, or no training to answer: {listed(unanswered, len(unanswered))}.")
    facts = Evaluation(
        version=aboveboard.__version__,
        pack=pack.name,
        pack_hash=pack.digest,
        file=batch.origin,
        sha256=batch.sha256,
        reader=described(reader),
        items=len(items),
        groups=int(groups.max()) + 1,
        seen_in_training=seen,
        faults=faults,
        seed=seed,
        findings=[],
        questions=questions,
        routes=_routes(exam, routed, routing),
        comparisons=[*checked, *comparisons],
        not_measured=not_measured,
    )
    return replace(facts, findings=findings_of(facts, batch.remarks))


def write_evaluation(facts: Evaluation, folder: Path) -> list[Path]:
    from aboveboard.reports.reader.page import evaluation_report
    from aboveboard.reports.rendering import to_html, to_pdf

    document, paths = evaluation_report(facts), [folder / name for name in REPORT_FILES]
    forms: list[str | bytes] = [to_html(document), to_pdf(document), to_json(facts, indent=1) + b"\n"]
    write_files(dict(zip(paths, forms, strict=True)))
    return paths


def _require_labels(pack: Pack, items: Sequence[Item], origin: str) -> None:
    if not any(item.labels for item in items):
        name, faults = pack.questions[0].id, (Fault(item.place, item.label_fault) for item in items if item.label_fault)
        remedy = next(faults, f'Add a column {name!r}, or "labels": {{"{name}": OPTION}}.')
        raise InputError(f"{origin} has no label that the pack knows. {remedy}")


def _result(question: Question, exam: Exam, routed: Routed) -> QuestionResult:
    rows, rule, table = exam.labelled(question), routed.rules.questions[question.id], exam.answers[question.id]
    marked, review = exam.marked(question, table, rows), None
    if rule.role != "detail":
        is_settled = np.isin(judging.bands(rule, table), [judging.Band.HIGH, judging.Band.LOW])
        review = exam.resampler.share(~is_settled | np.isnan(table[:, 0]))
    return QuestionResult(
        text=question.text,
        options=len(question.options),
        costly=question.costly,
        calibrated=rule.calibrated,
        labels=len(marked.labels),
        costly_labels=int(np.isin(marked.labels, marked.costly).sum()),
        model_labelled=sum(exam.items[at].model_labelled for at in np.flatnonzero(rows)),
        commonest=float(np.bincount(marked.labels).max() / len(marked.labels)),
        measures=marked.measures(),
        review=review,
        bins=marked.bins(),
        mistakes=list(_mistakes(question.keys, marked.labels.tolist(), marked.answers.tolist())),
    )


def _mistakes(keys: list[str], labels: list[int], answers: list[int]) -> Iterator[Mistake]:
    wrong = Counter(pair for pair in zip(labels, answers, strict=True) if pair[0] != pair[1])
    return (Mistake(keys[label], keys[answer], items) for (label, answer), items in wrong.most_common(MISTAKES_SHOWN))


def _routes(exam: Exam, routed: Routed, routing: Path | None) -> Routes:
    routes, hits = np.array(routed.routes), np.array([judging.is_hit(routed.rules, item.labels) for item in exam.items])
    close, review, escalate = (exam.resampler.share(routes == each) for each in judging.ROUTES)
    closed = exam.resampler.take(hits).share(routes[hits] == judging.CLOSE) if hits.any() else Estimate()
    return Routes(close, review, escalate, int(hits.sum()), closed, routing.name if routing else None)
