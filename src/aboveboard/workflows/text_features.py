"""Filling in the answers of a spec's loans, once everything that is quick to check has been checked."""

from collections.abc import Mapping
from dataclasses import replace

from aboveboard.extras import require_text
from aboveboard.fairness.proxies.gate import ProxyGate
from aboveboard.fairness.screening import refuse_advisory_columns, refuse_question
from aboveboard.progress import Progress, silent
from aboveboard.scorecard.answers import answered, no_answers
from aboveboard.scorecard.asked import Answering, Asked
from aboveboard.scorecard.inputs import InputReader
from aboveboard.scorecard.outline import outline
from aboveboard.scorecard.sample import AnsweredSpec, Split, read_applicants
from aboveboard.scorecard.spec import Spec
from aboveboard.workflows.loading import LazyAnswerer, answering_for


def reads_text(spec: Spec) -> bool:
    return any(feature.text for feature in spec.features.values())


def development_answering(progress: Progress = silent) -> LazyAnswerer:
    return answering_for(None, on_disk=True, progress=progress)


def with_text_read(spec: Spec, split: Split, answering: LazyAnswerer) -> tuple[Spec, Split]:
    """The spec with its readers pinned, and its loans and applicants with their answers."""
    if spec.advisory:
        require_text()
        for sample in (split.fit, split.holdout):
            sample.table.require(spec.advisory.text)
        refuse_advisory_columns(spec)
    if not reads_text(spec):
        return spec, split
    from aboveboard.narratives.questions import pinned, questions_of

    spec = pinned(spec, answering.answerer.readers)
    for name, feature in spec.features.items():
        if feature.asked:
            refuse_question(name, feature.asked)
    _rehearse(*with_answers(spec, split, questions_of(spec), no_answers))
    return with_answers(spec, split, questions_of(spec), answering)


def with_answers(spec: Spec, split: Split, questions: Mapping[str, Asked], answering: Answering) -> tuple[Spec, Split]:
    if not questions:
        return spec, split
    fit, holdout = (
        replace(each, table=answered(each.table, questions, answering)) for each in (split.fit, split.holdout)
    )
    applicants = answered(read_applicants(spec), questions, answering) if spec.applicants else None
    return AnsweredSpec(**dict(spec) | {"answered_applicants": applicants}), replace(split, fit=fit, holdout=holdout)


def _rehearse(spec: Spec, split: Split) -> None:
    """With every answer blank, so that a fault in the spec or in a cell is not found after an hour of reading."""
    reader = InputReader(outline(spec, split.fit.table))
    for table in (split.fit.table, split.holdout.table, *([read_applicants(spec)] if spec.applicants else [])):
        reader.read(table)
    ProxyGate(spec, split.fit)
