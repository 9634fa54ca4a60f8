"""The `[notices]` table of a policy: who writes, under whose supervision, and what the letters must add."""

import datetime as dt
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, StringConstraints, model_validator

from aboveboard.records import Record

Language = Literal["en", "es", "vi"]
Line = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Days = Annotated[int, Field(ge=1, le=90)]


def _address_lines(address: object) -> object:
    return [line.strip() for line in address.splitlines() if line.strip()] if isinstance(address, str) else address


class Office(Record):
    name: Line
    address: Annotated[tuple[Line, ...], BeforeValidator(_address_lines), Field(min_length=1, max_length=4)]
    """A list of lines, or one text with line breaks."""
    phone: Line | None = None
    website: Line | None = None


class Bureau(Office):
    phone: Line
    """Toll-free, for a nationwide agency."""


class Pricing(Record):
    """Who gets a risk-based pricing notice: 12 CFR 1022.72(b)."""

    method: Literal["tiers", "score", "everyone", "none"] = "tiers"
    cutoff: int | None = None
    """For `score`: the disclosed score below which about 60% of those granted credit fall."""
    calculated: dt.date | None = None
    """For `score`: when that cut-off was worked out. It lasts two years."""

    @model_validator(mode="after")
    def _cutoff_goes_with_score(self) -> Self:
        if any((given is None) == (self.method == "score") for given in (self.cutoff, self.calculated)):
            raise ValueError('the method "score", and no other, needs both `cutoff` and `calculated`')
        return self


class Settings(Record):
    creditor: Office
    agency: Office
    """The federal agency that supervises this creditor: Appendix A to 12 CFR 1002."""
    bureaus: dict[str, Bureau] = Field(default_factory=dict)
    """By the name that applications use for each."""
    language: Language = "en"
    """For an applicant who has stated none."""
    reviewed_translations: tuple[Language, ...] = ()
    """Letters in any other language but English say that the lender has not reviewed the translation."""
    untranslated: Literal["refuse", "english"] = "refuse"
    """What to do about a reason with no translation: refuse the letter, or print it in English and say so."""
    response_days: Days = 30
    """To complete an application."""
    offer_days: Days = 30
    """To accept a counteroffer."""
    currency: Annotated[str, StringConstraints(pattern="^[A-Z]{3}$")] = "USD"
    paper: Literal["us-letter", "a4"] = "us-letter"
    score: Literal["bureau", "own"] = "bureau"
    """Which credit score is disclosed: each person's from the bureau, or the scorecard's."""
    pricing: Pricing = Pricing()
    business_reasons: Literal["stated", "on_request"] = "stated"
    """Whether a business's letter gives the reasons, or the right to ask for them: 12 CFR 1002.9(a)(2)(ii)."""
    outside_information: bool = False
    """True if decisions rest on third parties other than bureaus, such as an employer: FCRA 615(b)."""
    add: tuple[Literal["colorado", "eu"], ...] = ()
    """Further paragraphs on automated decisions."""
    templates: str | None = None
    """A folder, relative to the policy, whose files replace the shipped ones of the same name."""

    @model_validator(mode="after")
    def _requests_need_a_phone(self) -> Self:
        if self.business_reasons == "on_request" and not self.creditor.phone:
            raise ValueError("a letter that offers reasons on request must give a number to call. Add creditor.phone")
        return self
