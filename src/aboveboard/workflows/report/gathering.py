"""Runs every study of a trained card, once."""

from dataclasses import replace

from aboveboard.progress import Progress, silent
from aboveboard.reports.model.card_facts import FEWEST_SHOWN
from aboveboard.reports.model.facts import ExplainedDecline, Facts
from aboveboard.scorecard.scorer import DEFAULT_REASONS
from aboveboard.scorecard.wording import labels_of
from aboveboard.validation.challengers import Challenge, challenge
from aboveboard.validation.study import validate
from aboveboard.workflows.report.card import card_facts
from aboveboard.workflows.report.disparities import disparities
from aboveboard.workflows.report.findings import findings_of
from aboveboard.workflows.report.lineage import data_facts, reproduction
from aboveboard.workflows.text_features import reads_text
from aboveboard.workflows.train import Training


def gather(training: Training, progress: Progress = silent) -> Facts:
    spec, scorecard = training.spec, training.scorecard
    validation = validate(spec, training.split, training.fit, progress)
    contest = challenge(spec, training.split, training.fit, progress)
    progress("Measuring fairness")
    gate = training.costed_gate
    text = None
    if training.advice or reads_text(training.given_spec):
        from aboveboard.workflows.narratives.study import study_text

        text = study_text(training, progress)
    facts = Facts(
        name=spec.name,
        card_hash=scorecard.hash,
        holdout_auc=validation.holdout.auc.value,
        certified=scorecard.certificate.holds,
        fairness_tested=gate.tested,
        findings=[],
        documentation=spec.documentation,
        labels=labels_of(training.given_spec) | {each.name: each.label for each in scorecard.tables.features},
        data=data_facts(training),
        card=card_facts(training),
        certificate=scorecard.certificate.checks,
        validation=replace(validation, periods=[each for each in validation.periods if each.rows >= FEWEST_SHOWN]),
        # The examples name their rows, which would lead back to applicants.
        challenge=replace(contest, challengers=[replace(each, examples=[]) for each in contest.challengers]),
        explained_declines=_explained_declines(contest),
        proxy_gate=gate,
        disparities=disparities(training),
        text=text,
        reproduction=reproduction(training),
    )
    return replace(facts, findings=findings_of(facts))


def _explained_declines(contest: Challenge) -> list[ExplainedDecline]:
    return [
        ExplainedDecline(example.reasons, example.contributions[:DEFAULT_REASONS])
        for challenger in contest.challengers
        if challenger.name == contest.best
        for example in challenger.examples
    ]
