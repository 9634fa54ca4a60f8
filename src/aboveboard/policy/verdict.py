"""What a policy makes of one application."""

from decimal import Decimal
from typing import Literal, NamedTuple

from aboveboard.policy.document import Outcome

SEMANTICS = 1
"""Raised whenever the same inputs, card and policy could come to another verdict."""

Stage = Literal["rule", "missing", "flag", "score"]


class Reason(NamedTuple):
    """`name` is a feature, a group or a rule. Only the score's reasons have `points`."""

    name: str
    code: str
    text: str
    points: float | None
    source: Literal["score", "rule", "reviewer"]


class Terms(NamedTuple):
    """`rate` is a fraction a year, and `payment` is monthly. Rank 1 is the best of `tiers` pricing tiers."""

    amount: Decimal | None = None
    term_months: int | None = None
    rate: Decimal | None = None
    payment: Decimal | None = None
    tier: str | None = None
    tier_rank: int | None = None
    tiers: int | None = None


class Verdict(NamedTuple):
    """A stored decision has these fields too, so a replay compares them one by one."""

    score: int
    pd: float
    flags: tuple[str, ...]
    score_reasons: tuple[Reason, ...]
    """What `score` says, whatever the outcome."""
    outcome: Outcome
    stage: Stage
    """What settled the outcome."""
    band: str
    gray: bool
    """The score is unflagged and in a band that refers or counteroffers, so a later denial cites it too."""
    fired: tuple[str, ...]
    unsettled: tuple[str, ...]
    """Rules and limits that met a missing value."""
    reasons: tuple[Reason, ...]
    """For the applicant, after a decline or a counteroffer. For the reviewer, after a referral by a rule."""
    missing: tuple[str, ...]
    """The items to ask the applicant for."""
    exceeded: tuple[str, ...]
    """For a referral, the rules and band whose limits the request is over."""
    terms: Terms
    """What is offered. Under an outcome that offers nothing, what was asked for, at the price of the score's tier."""
