"""What a validator should be told first, read off the measures."""

from collections.abc import Iterator

from aboveboard.scorecard.card import Card
from aboveboard.validation.discrimination import deterioration_p
from aboveboard.validation.results import Finding, Performance

FEW_LOANS = 50
SUSPECT_AUC = 0.97


def findings_of(card: Card, holdout: Performance, score_psi: float | None, out_of_time: bool) -> list[Finding]:
    found = [*_of_design(card, out_of_time), *_of_holdout(card, holdout)]
    if score_psi is not None and score_psi >= card.thresholds.score_psi and holdout.rows >= 4 * FEW_LOANS:
        text = f"Held-out scores are distributed unlike the fitted ones: the PSI is {score_psi:.2f}."
        found.append(Finding("score_shift", "medium", text))
    return sorted(found, key=lambda finding: ("high", "medium", "low").index(finding.severity))


def _of_design(card: Card, out_of_time: bool) -> Iterator[Finding]:
    if card.outcome.kind == "decision":
        text = "The target is a past decision, not repayment. The card copies those decisions, with any bias in them."
        yield Finding("learns_decisions", "medium", text)
    else:
        text = (
            "The card was built on booked loans alone. Declined applicants have no outcome, so its accuracy for "
            "people like them is not known, and nothing was inferred for them."
        )
        yield Finding("booked_loans_only", "medium", text)
    if not out_of_time:
        text = "There is no out-of-time test: the held-out loans are not known to be newer than the fitted ones."
        yield Finding("no_out_of_time_test", "low", text)


def _of_holdout(card: Card, holdout: Performance) -> Iterator[Finding]:
    auc, limits, fewest = holdout.auc, card.thresholds, min(holdout.bad_rows, holdout.rows - holdout.bad_rows)
    counts = f"The hold-out has {holdout.bad_rows:,} bad and {holdout.rows - holdout.bad_rows:,} good loans"
    if auc.value is None or holdout.calibration is None:
        yield Finding("not_validated", "high", f"{counts}, so how well the card ranks new loans is undefined.")
        return
    if fewest < FEW_LOANS:
        yield Finding("small_holdout", "medium", f"{counts}. With under {FEW_LOANS} of a kind, its results are rough.")
    if auc.low is not None and auc.low <= 0.5:
        text = f"The hold-out AUC of {auc.value:.3f} is not clearly better than chance."
        yield Finding("no_discrimination", "high", text)
    if auc.value >= SUSPECT_AUC and card.outcome.kind != "decision":
        text = f"An AUC of {auc.value:.3f} is rare in lending. Check that every input was known before the outcome."
        yield Finding("possible_leak", "medium", text)
    p = deterioration_p(card.development.auc, auc)
    if p is not None and p < limits.significance and card.development.auc - auc.value >= limits.auc_drop:
        text = f"AUC falls from {card.development.auc:.3f} in development to {auc.value:.3f} on the hold-out."
        yield Finding("auc_drop", "high", text)
    overall, shape = holdout.calibration.overall, holdout.calibration.hosmer_lemeshow
    rates = f"On the hold-out {overall.bad_rate:.1%} of loans are bad, against a mean pd of {overall.pd:.1%}"
    if overall.jeffreys_p < limits.significance:
        yield Finding("pd_too_low", "high", f"{rates} (Jeffreys p = {overall.jeffreys_p:.2g}).")
    elif shape.p < limits.significance:
        yield Finding("miscalibrated", "medium", f"{rates}, and the bands miss (Hosmer-Lemeshow p = {shape.p:.2g}).")
