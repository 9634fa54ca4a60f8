"""The scorecard against its challengers, on the hold-out."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from aboveboard.progress import Progress, silent
from aboveboard.scorecard.sample import Sample, Split
from aboveboard.scorecard.scorer import Scorecard
from aboveboard.scorecard.spec import Spec
from aboveboard.scorecard.training import Fit
from aboveboard.scorecard.weighted import approvals
from aboveboard.validation.attempts import Attempts
from aboveboard.validation.calibration import brier
from aboveboard.validation.challengers import design, learners
from aboveboard.validation.challengers.agreement import Names, agreement, importance, reason_names, shap_names
from aboveboard.validation.challengers.directions import direction_costs
from aboveboard.validation.challengers.learners import Learned, Learner, Task
from aboveboard.validation.challengers.loans import loan_cost
from aboveboard.validation.challengers.results import (
    Agreement,
    Challenge,
    Challenger,
    Contribution,
    Explanation,
    OperatingPoint,
)
from aboveboard.validation.discrimination import Estimate, Floats, Mask, auc_interval, ks, paired_auc_difference, rank
from aboveboard.validation.performance import roc_points
from aboveboard.validation.results import Finding
from aboveboard.validation.samples import (
    TESTED_ROWS,
    capped,
    has_both_outcomes,
    holdout_weights,
    population_factors,
    rows_allowed,
    scores_of,
    thinned,
)

FITTED_ROWS = 100_000
EXPLAINED_ON_EACH_SIDE = 200
COMPARED_DECLINES = 5_000
EXAMPLES = 3
APPROVAL_RATE = 0.8
MATERIAL_COST = 0.02
LEAST_AGREEMENT = 0.5

Name = Literal["logistic", "forest", "xgboost", "xgboost_tuned"]
_ENTRANTS: dict[Name, tuple[str, Learner]] = {
    "logistic": ("Logistic regression", learners.logistic),
    "forest": ("Random forest", learners.forest),
    "xgboost": ("XGBoost", learners.boosted),
    "xgboost_tuned": ("XGBoost, tuned", learners.tuned),
}


@dataclass(frozen=True)
class _Ground:
    """The held-out loans as the scorecard saw them. `stands_for` is the weight that each explained row represents."""

    scorecard: Scorecard
    held: Sample
    weight: Floats
    odds_factor: float
    scores: NDArray[np.int64]
    approval_rate: float
    approved: Floats
    declined: Mask
    explained: NDArray[np.intp]
    stands_for: Floats
    reasons: Names


def challenge(spec: Spec, split: Split, fit: Fit, progress: Progress = silent) -> Challenge:
    """The challengers see the card's features and the fitted rows only. The same inputs give the same result."""
    if not has_both_outcomes(split.holdout):
        note = "The hold-out lacks good or bad loans, so no challenger could be compared, and none was fitted."
        return _uncontested([], [note])
    attempts = Attempts()
    contest = attempts.measure("The challengers' lead", lambda: _contest(spec, split, fit, attempts, progress))
    return contest or _uncontested(attempts.findings, attempts.failures)


def _uncontested(findings: list[Finding], notes: list[str]) -> Challenge:
    return Challenge(0, 0, Estimate(), None, [], None, [], None, None, findings, notes)


def _contest(spec: Spec, split: Split, fit: Fit, attempts: Attempts, progress: Progress) -> Challenge:
    progress("Fitting the challengers")
    scorecard = fit.scorecard
    fitted = capped(split.fit, rows_allowed(FITTED_ROWS, design.width(scorecard.tables)))
    ground = _ground(spec, split, scorecard)
    held = ground.held
    columns = design.read_columns(spec, scorecard, fitted.table, held.table)
    trees = Task(design.for_trees(columns), fitted.bad, fitted.weight / fitted.weight.mean(), ground.explained)
    tasks = dict.fromkeys(_ENTRANTS, trees) | {"logistic": trees._replace(design=design.for_linear(columns))}
    with threadpool_limits(1), ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        # The slowest is last in the list, and so starts first.
        running = {name: pool.submit(_ENTRANTS[name][1], tasks[name]) for name in reversed(_ENTRANTS)}
        challengers = [_judge(name, running[name].result(), ground) for name in _ENTRANTS]
    progress("Measuring what the directions cost")
    directions = attempts.measure(
        "The cost of the directions", lambda: direction_costs(spec, split, fit, fitted, held, columns)
    )
    best, methods = max(challengers, key=lambda each: each.auc.value or 0), _methods_agreement(ground)
    shortfalls = scorecard.shortfalls(scorecard.bins(held.table.take(ground.explained)), "all")
    return Challenge(
        rows_fitted=len(fitted),
        rows_explained=len(ground.explained),
        scorecard_auc=auc_interval(ground.scores, held.bad, ground.weight),
        operating_point=OperatingPoint(
            scorecard.card.cutoff, ground.approval_rate, len(held), int(ground.declined.sum())
        ),
        challengers=challengers,
        best=best.name,
        importance=importance(scorecard.tables, shortfalls.T, ground.stands_for),
        directions=directions,
        methods_agreement=methods,
        findings=[*_findings(best), *attempts.findings],
        notes=[*_notes(split, fitted, ground), *attempts.failures],
    )


def _ground(spec: Spec, split: Split, scorecard: Scorecard) -> _Ground:
    kept = thinned(split.holdout.bad, rows_allowed(TESTED_ROWS, design.width(scorecard.tables)))
    held, weight = split.holdout.take(kept), holdout_weights(spec, split)[kept]
    scores, cutoff = scores_of(scorecard, held), scorecard.card.cutoff
    rate = APPROVAL_RATE if cutoff is None else float(np.average(scores >= cutoff, weights=weight))
    approved = approvals(scores, weight, rate)
    declined, stands_for = approved < 0.5, np.zeros(len(held))
    for side in (np.flatnonzero(declined), np.flatnonzero(~declined)):
        drawn = side[thinned(held.bad[side], EXPLAINED_ON_EACH_SIDE)]
        stands_for[drawn] = weight[drawn] * len(side) / max(len(drawn), 1)
    explained = np.flatnonzero(stands_for)
    of_good, of_bad = population_factors(spec, split.fit)
    return _Ground(
        scorecard=scorecard,
        held=held,
        weight=weight,
        odds_factor=of_bad / of_good,
        scores=scores,
        approval_rate=rate,
        approved=approved,
        declined=declined,
        explained=explained,
        stands_for=stands_for[explained],
        reasons=reason_names(scorecard, held.table.take(explained)),
    )


def _judge(name: Name, learned: Learned, ground: _Ground) -> Challenger:
    bad, weight, tables = ground.held.bad, ground.weight, ground.scorecard.tables
    scores, odds_of_bad = -learned.risk, learned.probability * ground.odds_factor
    pd = odds_of_bad / (odds_of_bad + 1 - learned.probability)
    declines = np.flatnonzero(ground.declined[ground.explained])
    return Challenger(
        name=name,
        label=_ENTRANTS[name][0],
        settings=learned.settings,
        auc=auc_interval(scores, bad, weight),
        auc_gain=paired_auc_difference(scores, ground.scores, bad, weight),
        ks=ks(scores, bad, weight),
        brier=brier(pd, bad, weight),
        accuracy=float(np.average((pd > 0.5) == bad, weights=weight)),
        roc=roc_points(rank(scores, bad, weight)),
        loans=loan_cost(ground.approved, approvals(scores, weight, ground.approval_rate), bad, weight),
        shap_unit=learned.unit,
        importance=importance(tables, learned.shap, ground.stands_for),
        examples=list(_examples(learned, ground, declines)),
        agreement=agreement(
            tables, [ground.reasons[at] for at in declines], shap_names(tables, learned.shap[declines])
        ),
    )


def _examples(learned: Learned, ground: _Ground, declines: NDArray[np.intp]) -> Iterator[Explanation]:
    """The lowest, the middle and the highest score among the explained declines."""
    by_score = declines[np.argsort(ground.scores[ground.explained[declines]], kind="stable")]
    for at in by_score[np.linspace(0, len(by_score) - 1, min(EXAMPLES, len(by_score))).astype(np.intp)]:
        row, features = ground.explained[at], ground.scorecard.tables.features
        parts = (Contribution(each.name, float(part)) for each, part in zip(features, learned.shap[at], strict=True))
        yield Explanation(
            row=int(ground.held.rows[row]) + 1,
            score=int(ground.scores[row]),
            reasons=ground.reasons[at],
            base=learned.base,
            output=float(learned.risk[row]),
            contributions=sorted(parts, key=lambda part: -part.value),
        )


def _methods_agreement(ground: _Ground) -> Agreement | None:
    scorecard = ground.scorecard
    if scorecard.card.cutoff is None or not ground.declined.any():
        return None
    table = capped(ground.held.take(ground.declined), COMPARED_DECLINES).table
    return agreement(scorecard.tables, reason_names(scorecard, table, "cutoff"), reason_names(scorecard, table, "all"))


def _findings(best: Challenger) -> Iterator[Finding]:
    gain = best.auc_gain
    if gain.value is not None and gain.low is not None and gain.low > 0:
        text = (
            f"The best challenger ({best.label}) ranks better by {gain.value:.3f} of AUC "
            f"(95% interval {gain.low:.3f} to {gain.high:.3f})."
        )
        yield Finding("constraints_cost", "medium" if gain.value >= MATERIAL_COST else "low", text)
    if best.agreement and best.agreement.first_in_top_four < LEAST_AGREEMENT:
        text = (
            f"The card's first reason is among the four strongest SHAP values of the best challenger ({best.label}) "
            f"for only {best.agreement.first_in_top_four:.0%} of declines."
        )
        yield Finding("reasons_differ", "low", text)


def _notes(split: Split, fitted: Sample, ground: _Ground) -> Iterator[str]:
    yield "The best of four challengers is picked on the hold-out, which overstates its lead a little."
    yield f"SHAP values are for {len(ground.explained):,} held-out loans, drawn from the declined and the approved."
    if ground.scorecard.card.cutoff is None:
        yield f"With no cut-off, loans are compared at {APPROVAL_RATE:.0%} approved, and reason method A is undefined."
    if len(fitted) < len(split.fit):
        yield f"The challengers were fitted on {len(fitted):,} of the {len(split.fit):,} rows that the card had."
    if len(ground.held) < len(split.holdout):
        yield f"They were compared on {len(ground.held):,} of the {len(split.holdout):,} held-out rows."
