"""Made-up letters of every kind, with which templates are tried before a release takes them."""

import dataclasses
import datetime as dt
from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import get_args

from aboveboard.notices.composer import Composer
from aboveboard.notices.facts import GIVES_REASONS, CreditScore, Facts, Kind, Terms
from aboveboard.notices.settings import Bureau, Language, Settings

_BUREAU = Bureau(name="Sample Credit Bureau", address=("PO Box 100", "Anytown, ST 00000"), phone="800-555-0100")
_OUTCOMES = {"approval": "approve", "pricing": "approve", "report": "decline"}


def sample(kind: Kind, language: Language = "en") -> Facts:
    offers, reported = kind in ("counteroffer", "approval", "pricing"), kind not in ("incomplete", "approval")
    factors = "Balances are too close to credit limits", "Too many recent inquiries"
    return Facts(
        kind=kind,
        outcome=_OUTCOMES.get(kind, kind),
        reference="SAMPLE-1",
        date=dt.date(2030, 3, 4),
        name="Sample Applicant",
        address=("1 Sample Street", "Anytown, ST 00000"),
        language=language,
        scored=True,
        amount=Decimal(18_000),
        terms=Terms(Decimal(12_000), Decimal("11.5"), 48, Decimal("313.07")) if offers else Terms(),
        reasons=("Debts are too high for your income", "Time in your job is too short") * (kind in GIVES_REASONS),
        missing=("Proof of income", "Time at your address") * (kind == "incomplete"),
        deadline=dt.date(2030, 4, 3) if kind in ("counteroffer", "incomplete") else None,
        bureaus=("sample",) * reported,
        score=CreditScore(612, 301, 849, dt.date(2030, 2, 27), "Sample Scores", factors) if reported else None,
    )


def sample_composer(settings: Settings, templates: Mapping[str, str]) -> Composer:
    return Composer(settings.replace(bureaus={"sample": _BUREAU}, untranslated="english"), templates)


def check_templates(templates: Mapping[str, str], settings: Settings) -> None:
    composer = sample_composer(settings, templates)
    for language in get_args(Language):
        for kind in get_args(Kind):
            for facts in _variants(sample(kind, language), settings):
                composer.compose(facts)


def _variants(facts: Facts, settings: Settings) -> Iterator[Facts]:
    yield facts
    yield dataclasses.replace(facts, score=None, automatic=True, draft=True)
    yield dataclasses.replace(facts, business=True, reasons_on_request=settings.business_reasons == "on_request")
    if facts.kind in GIVES_REASONS:
        yield dataclasses.replace(facts, bureaus=(), score=None, amount=None, reasons=facts.reasons[:1])
