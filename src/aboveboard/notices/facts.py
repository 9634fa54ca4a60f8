"""What one letter to one person has to say."""

import datetime as dt
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Literal

from aboveboard.notices.settings import Language

Kind = Literal["decline", "counteroffer", "incomplete", "approval", "pricing", "report"]
"""`pricing` is an approval with a risk-based pricing notice. `report` tells a co-applicant or a guarantor that their
own credit report played a part in an adverse action."""
GIVES_REASONS = ("decline", "counteroffer")
ADVERSE = (*GIVES_REASONS, "report")


@dataclass(frozen=True)
class Terms:
    amount: Decimal | None = None
    rate: Decimal | None = None
    """Per cent a year."""
    months: int | None = None
    payment: Decimal | None = None


@dataclass(frozen=True)
class CreditScore:
    value: int
    lowest: int
    highest: int
    date: dt.date
    provider: str
    factors: tuple[str, ...]
    """The score's key factors, which never stand in for the lender's reasons."""


@dataclass(frozen=True)
class Facts:
    kind: Kind
    outcome: str
    reference: str
    date: dt.date
    name: str
    address: tuple[str, ...]
    language: Language = "en"
    draft: bool = False
    business: bool = False
    automatic: bool = False
    scored: bool = False
    amount: Decimal | None = None
    """What was asked for."""
    terms: Terms = field(default_factory=Terms)
    reasons: tuple[str, ...] = ()
    reasons_on_request: bool = False
    missing: tuple[str, ...] = ()
    deadline: dt.date | None = None
    """For the missing items, or for accepting a counteroffer."""
    bureaus: tuple[str, ...] = ()
    """Those whose report on this person was used, by their names in the settings."""
    score: CreditScore | None = None
