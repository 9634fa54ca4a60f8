"""Which changes call for action. An alert needs both a threshold crossed and enough rows to rule out chance."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from aboveboard.scorecard.card import Thresholds
from aboveboard.validation.calibration import binomial_p
from aboveboard.validation.monitoring.results import Alert, Change, FeatureDrift, Kind, Outcomes, Survey
from aboveboard.validation.stability import SMALLEST_SHARE

_SHARE_NAMES: dict[Kind, str] = {"missing": "missing values", "special": "special codes", "unseen": "unseen values"}


class Signal(NamedTuple):
    alert: Alert
    is_alert: bool


def tested(alert: Alert, p: float | None, level: float) -> Signal:
    if p is not None and p < level:
        return Signal(alert, True)
    return Signal(replace(alert, text=f"{alert.text} On so few rows this could be chance."), False)


def signals(survey: Survey, limits: Thresholds) -> Iterator[Signal]:
    # The score and every feature are tested at once, so they share the one allowance for false alarms.
    level = limits.significance / (1 + len(survey.features))
    if survey.score_psi >= limits.score_psi:
        text = f"The score's PSI is {survey.score_psi:.3f}, against a threshold of {limits.score_psi:g}."
        yield tested(Alert("score_psi", text), survey.score_p, level)
    elif len(survey.periods) > 1 and (newest := survey.periods[-1]).score_psi >= limits.score_psi:
        text = f"In {newest.label} the score's PSI is {newest.score_psi:.3f}, against {limits.score_psi:g}."
        yield tested(Alert("score_psi", text, period=newest.label), newest.score_p, level)
    for name, drift in survey.features.items():
        yield from _of_feature(name, drift, survey.effective_rows, limits, level)
    if survey.outcomes:
        yield from _of_outcomes(survey.outcomes, limits)


def _of_feature(name: str, drift: FeatureDrift, rows: float, limits: Thresholds, level: float) -> Iterator[Signal]:
    if drift.psi >= limits.feature_psi:
        text = f"{name}: the PSI is {drift.psi:.3f}, against a threshold of {limits.feature_psi:g}."
        yield tested(Alert("feature_psi", text, name), drift.p, level)
    for (kind, what), share in zip(_SHARE_NAMES.items(), (drift.missing, drift.special, drift.unseen), strict=True):
        if abs(share.current - share.baseline) >= limits.share_jump - 1e-12:
            text = f"{name}: {what} went from {share.baseline:.1%} to {share.current:.1%} of rows."
            yield tested(Alert(kind, text, name), _jump_p(share, rows), level)
        elif kind == "missing" and share.current == 1:
            yield Signal(Alert(kind, f"{name}: every value is missing, much as in the baseline.", name), False)


def _jump_p(share: Change, rows: float) -> float:
    """The exact binomial test, two-sided."""
    before, after = share.baseline, share.current
    if after < before:
        before, after = 1 - before, 1 - after
    return 2 * binomial_p(rows, rows * after, max(before, SMALLEST_SHARE))


def _of_outcomes(outcomes: Outcomes, limits: Thresholds) -> Iterator[Signal]:
    if (auc := outcomes.auc.value) is None:
        text = f"AUC is undefined: {outcomes.bad_rows:,} of the {outcomes.rows:,} loans with an outcome are bad."
        yield Signal(Alert("auc", text), False)
    elif outcomes.development_auc - auc >= limits.auc_drop:
        text = f"AUC fell from {outcomes.development_auc:.3f} in development to {auc:.3f}."
        yield tested(Alert("auc", text), outcomes.auc_p, limits.significance)
    if outcomes.calibration is None or outcomes.bad_rate_p is None:
        return
    overall, shape = outcomes.calibration.overall, outcomes.calibration.hosmer_lemeshow
    rates = f"{overall.bad_rate:.2%} of loans went bad, against a mean pd of {overall.pd:.2%}."
    if outcomes.bad_rate_p < limits.significance:
        yield Signal(Alert("calibration", f"pd is too low: {rates}"), True)
    elif 1 - outcomes.bad_rate_p < limits.significance:
        yield Signal(Alert("calibration", f"pd is too high, or outcomes are still to come: {rates}"), False)
    elif shape.p < limits.significance:
        yield Signal(Alert("calibration", f"pd misses in some score bands (Hosmer-Lemeshow p = {shape.p:.2g})."), False)
