"""The order in which a policy's parts settle one application."""

from collections.abc import Mapping, Sequence
from decimal import ROUND_HALF_UP, Decimal
from functools import lru_cache
from typing import NamedTuple

from aboveboard.formulas import lending
from aboveboard.policy.document import Band, Outcome, Policy, Rule, Tier
from aboveboard.policy.verdict import Reason, Stage, Terms, Verdict

NO_REASON = "no_reason"
"""The flag of a score that would be adverse, and for which the card has no true reason to give."""
ADVISORY = "advisory"
RATE_STEP = Decimal("0.000001")


class Scoring(NamedTuple):
    score: int
    pd: float
    flags: tuple[str, ...]
    reasons: tuple[Reason, ...]


class Findings(NamedTuple):
    """What the rules and the blanks say, which is the same for many applications."""

    fired: tuple[str, ...]
    unsettled: tuple[str, ...]
    knock_outs: tuple[Reason, ...]
    referrals: tuple[Reason, ...]
    limits: tuple[Rule, ...]
    missing: tuple[str, ...]
    score_is_partial: bool


class Judge:
    """`results` holds every formula's result by row, under its text."""

    def __init__(self, policy: Policy, scored_columns: Sequence[str]) -> None:
        self._policy, self._scored = policy, set(scored_columns)
        self.requests = {name: rules.request for name, rules in policy.inputs.items() if rules.request}
        self.findings = lru_cache(maxsize=8192)(self._findings)
        self._placed = lru_cache(maxsize=8192)(self._place)

    def _findings(self, *tests: Decimal | bool | None) -> Findings:
        """`tests` has each rule's result, then for each item that may be requested, whether it is blank."""
        rules = self._policy.rules
        fired = [rule for rule, test in zip(rules, tests, strict=False) if test]
        blank = [name for name, test in zip(self.requests, tests[len(rules) :], strict=True) if test]
        return Findings(
            tuple(rule.name for rule in fired),
            tuple(rule.name for rule, test in zip(rules, tests, strict=False) if test is None),
            _reasons([rule for rule in fired if rule.outcome == "decline"]),
            _reasons([rule for rule in fired if rule.outcome == "refer"]),
            tuple(rule for rule in fired if rule.outcome == "counteroffer"),
            tuple(dict.fromkeys(self.requests[name] for name in blank)),
            not self._scored.isdisjoint(blank),
        )

    def _place(self, score: int) -> tuple[Band, Tier | None, int | None]:
        best_first = sorted(self._policy.tiers, key=lambda tier: (tier.max is not None, -(tier.max or 0)))
        ranked = ((tier, rank) for rank, tier in enumerate(best_first, 1) if tier.holds(score))
        tier, rank = next(ranked, (None, None))
        return next(band for band in self._policy.bands if band.holds(score)), tier, rank

    def verdict(
        self,
        row: int,
        scoring: Scoring,
        found: Findings,
        amount: Decimal | None,
        months: Decimal | None,
        results: Mapping[str, Sequence[Decimal | None]],
    ) -> Verdict:
        score, pd, flags, score_reasons = scoring
        band, tier, rank = self._placed(score)
        unsettled, rate = found.unsettled, None
        if tier and (rate := _rate(results[tier.rate][row])) is None:
            unsettled = (*unsettled, tier.name)
        limits: Sequence[Rule | Band] = (*found.limits, band) if band.outcome == "counteroffer" else found.limits
        binding: list[Rule | Band] = []
        offer = amount, months
        if limits:
            offer, binding, unknown = self._limited(row, limits, amount, months, results)
            unsettled = (*unsettled, *unknown)
        if not score_reasons and (band.outcome == "decline" or band in binding):
            flags = (*flags, NO_REASON)

        outcome: Outcome
        stage: Stage
        reasons: tuple[Reason, ...] = ()
        if found.knock_outs:
            outcome, stage, reasons = "decline", "rule", found.knock_outs
        elif band.outcome == "decline" and not flags and not found.score_is_partial:
            outcome, stage, reasons = "decline", "score", score_reasons
        elif found.missing:
            outcome, stage = "incomplete", "missing"
        elif flags or unsettled or found.referrals or band.outcome == "refer":
            stage = "flag" if flags else "rule" if found.referrals else "missing" if unsettled else "score"
            outcome, reasons = "refer", found.referrals
        elif binding:
            by_rule = _reasons([step for step in binding if isinstance(step, Rule)])
            reasons = (*by_rule, *(score_reasons if band in binding else ()))
            outcome = "decline" if any(part is not None and part <= 0 for part in offer) else "counteroffer"
            stage = "rule" if by_rule else "score"
        else:
            outcome, stage = "approve", "score"

        amount, months = offer if outcome == "counteroffer" else (amount, months)
        terms = priced(amount, None if months is None else int(months), rate)
        if tier:
            terms = Terms(*terms[:4], tier.name, rank, len(self._policy.tiers))
        # A request within its band's limits has passed the score.
        gray = (band.outcome == "refer" or band in binding) and not flags
        missing = found.missing if outcome == "incomplete" else ()
        exceeded = tuple(dict.fromkeys(step.name for step in binding)) if outcome == "refer" else ()
        return Verdict(
            *(score, pd, flags, score_reasons, outcome, stage, band.name, gray),
            *(found.fired, unsettled, reasons, missing, exceeded, terms),
        )

    def advised(self, verdict: Verdict, points: object) -> Verdict:
        """An advisory score has no reason to give, so all that it may do is to send an approval to a person."""
        use = self._policy.advisory
        if use and verdict.outcome == "approve" and isinstance(points, float | int) and points < use.refer_below:
            return verdict._replace(outcome="refer", stage="flag", flags=(ADVISORY,))
        return verdict

    def _limited(
        self,
        row: int,
        limits: Sequence[Rule | Band],
        amount: Decimal | None,
        months: Decimal | None,
        results: Mapping[str, Sequence[Decimal | None]],
    ) -> tuple[tuple[Decimal | None, Decimal | None], list[Rule | Band], list[str]]:
        """The offer, the limits that the request is over, and the names of those that met a missing value."""
        offer, binding, unknown = [amount, months], [], []
        units = self._policy.round_offers_to, Decimal(1)
        for step in limits:
            for at, (text, asked) in enumerate(((step.max_amount, amount), (step.max_term_months, months))):
                if text is None:
                    continue
                if (most := results[text][row]) is None or asked is None:
                    unknown.append(step.name)
                elif most < asked:
                    rounded = max(most, Decimal(0)) // units[at] * units[at]
                    offer[at] = min(rounded, asked if (sofar := offer[at]) is None else sofar)
                    binding.append(step)
        return (offer[0], offer[1]), binding, list(dict.fromkeys(unknown))


def priced(amount: Decimal | None, months: int | None, rate: Decimal | None) -> Terms:
    if amount is None or months is None or rate is None:
        return Terms(amount, months, rate)
    return Terms(amount, months, rate, lending.payment(amount, rate, Decimal(months)))


@lru_cache(maxsize=8192)
def _rate(result: Decimal | None) -> Decimal | None:
    if result is None or not 0 <= result <= 1:
        return None
    return result.quantize(RATE_STEP, ROUND_HALF_UP).normalize()


def _reasons(rules: Sequence[Rule]) -> tuple[Reason, ...]:
    """One for each wording."""
    found: dict[str, Reason] = {}
    for rule in rules:
        found.setdefault(rule.reason, Reason(rule.name, rule.code or rule.name, rule.reason, None, "rule"))
    return tuple(found.values())
