"""What a credit officer writes: the keys of a policy's TOML file. docs/policy.md explains each."""

from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, StrictBool, StringConstraints, model_validator

from aboveboard.records import Record

MAX_RULES = 500

Outcome = Literal["approve", "counteroffer", "refer", "decline", "incomplete"]
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500)]
Score = Annotated[int, Field(strict=True)]


def _as_text(given: object) -> object:
    return str(given) if type(given) in (int, float) else given


def _as_list(given: object) -> object:
    return given if isinstance(given, list | tuple) else [given]


Columns = Annotated[tuple[Text, ...], BeforeValidator(_as_list)]
Formula = Annotated[str, BeforeValidator(_as_text)]


class Always(Record):
    """Stands in for a column whose value is the same for everyone."""

    always: Annotated[Text, BeforeValidator(_as_text)]


class BureauColumns(Record):
    agency: Text | Always | None = None
    provider: Text | Always | None = None
    score: Text | None = None
    low: Text | Always | None = None
    high: Text | Always | None = None
    date: Text | None = None
    key_factors: Columns = ()

    @model_validator(mode="after")
    def _range_is_whole(self) -> Self:
        if any(isinstance(end, Always) and not end.always.isdecimal() for end in (self.low, self.high)):
            raise ValueError("`low` and `high`, the ends of the score's range, are whole numbers")
        return self


class PartyColumns(Record):
    role: Literal["applicant", "co-applicant", "guarantor", "business"] = "applicant"
    name: Columns = ()
    address: Columns = ()
    ids: Columns = ()
    bureau: BureauColumns | None = None


class ApplicationColumns(Record):
    """Where the file holds each part of the application record. The first party is the primary applicant."""

    id: Text = "id"
    revision: Text | None = None
    received: Text | None = None
    completed: Text | None = None
    amount: Text | None = None
    term_months: Text | None = None
    revenue: Text | None = None
    language: Text | None = None
    parties: Annotated[tuple[PartyColumns, ...], Field(max_length=10)] = ()
    protected: Columns = ()

    @property
    def columns(self) -> list[str]:
        """Every column that goes into the record."""
        named: list[object] = [value for key, value in self if key not in ("parties", "protected")]
        for party in self.parties:
            named += [*party.name, *party.address, *party.ids]
            if party.bureau:
                named += [*dict(party.bureau).values(), *party.bureau.key_factors]
        return [name for name in named if isinstance(name, str)]


class Input(Record):
    """What a column may hold, and what a blank in it leads to."""

    required: StrictBool = False
    request: Text | None = None
    min: float | None = None
    max: float | None = None
    special: tuple[float, ...] = ()
    values: tuple[Annotated[str, BeforeValidator(_as_text)], ...] | None = None
    typical: Annotated[float, Field(gt=0)] | None = None

    @property
    def is_number(self) -> bool:
        return bool(self.special) or (self.min, self.max, self.typical) != (None, None, None)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.required and self.request:
            raise ValueError("a blank is either set aside (`required`) or asked for (`request`); keep one")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("`min` is above `max`")
        if self.values is not None and self.is_number:
            raise ValueError("`values` is for text, and `min`, `max`, `special` and `typical` are for numbers")
        return self


class Step(Record):
    """A rule or a band. A counteroffer gives the most that may be lent, the longest term, or both."""

    name: Text
    outcome: Outcome
    max_amount: Formula | None = None
    max_term_months: Formula | None = None

    @model_validator(mode="after")
    def _has_terms(self) -> Self:
        if (self.outcome == "counteroffer") != bool(self.max_amount or self.max_term_months):
            raise ValueError("a counteroffer, and nothing else, needs `max_amount` or `max_term_months`")
        return self


class Rule(Step):
    outcome: Literal["decline", "refer", "counteroffer"]
    when: str
    reason: Text
    code: Text | None = None


class ScoreRange(Record):
    """Both ends count, and an absent end is open."""

    name: Text
    min: Score | None = None
    max: Score | None = None

    def holds(self, score: int) -> bool:
        return (self.min is None or self.min <= score) and (self.max is None or score <= self.max)


class Band(Step, ScoreRange):
    outcome: Literal["approve", "counteroffer", "refer", "decline"]


class Tier(ScoreRange):
    rate: Formula


class Automatic(Record):
    """The outcomes that stand without a signature."""

    approve: StrictBool = False
    counteroffer: StrictBool = False
    incomplete: StrictBool = False
    decline: StrictBool = False
    decline_authority: Text | None = None

    @model_validator(mode="after")
    def _declines_are_authorised(self) -> Self:
        if self.decline and not self.decline_authority:
            raise ValueError("automatic declines need `decline_authority`: who allowed them, and on what ground")
        return self


class AdvisoryUse(Record):
    """An approval goes to a person instead if the text's advisory points are below this."""

    refer_below: Annotated[int, Field(le=0, strict=True)]


class Policy(Record):
    """Made by `load_policy` or `parse_policy`, which check it. `model` stays as written: see `model_path`."""

    name: Text
    version: Annotated[Text, BeforeValidator(_as_text)]
    product: Text
    model: Text
    credit: Literal["consumer", "business"] = "consumer"
    reasons: Annotated[int, Field(ge=1, le=20, strict=True)] = 4
    round_offers_to: Annotated[Decimal, Field(ge=Decimal("0.01"), le=1_000_000)] = Decimal("0.01")
    application: ApplicationColumns = ApplicationColumns()
    inputs: dict[str, Input] = Field(default_factory=dict)
    rules: Annotated[tuple[Rule, ...], Field(max_length=MAX_RULES)] = ()
    bands: Annotated[tuple[Band, ...], Field(min_length=1, max_length=100)]
    tiers: Annotated[tuple[Tier, ...], Field(max_length=100)] = ()
    automatic: Automatic = Automatic()
    advisory: AdvisoryUse | None = None
    notices: dict[str, Any] = Field(default_factory=dict)

    def model_path(self, policy_file: str | Path) -> Path:
        return Path(policy_file).parent / self.model

    @property
    def cutoff(self) -> int | None:
        """The lowest score that is not declined for its score."""
        declined = [band.max for band in self.bands if band.outcome == "decline" and band.max is not None]
        return max(declined) + 1 if declined else None
