"""Who is owed which letter for a decision, and what each may be told."""

import dataclasses
import datetime as dt
import math
import re
from collections.abc import Sequence

from aboveboard.errors import InputError
from aboveboard.ledger import Case
from aboveboard.notices.composer import Composer
from aboveboard.notices.facts import GIVES_REASONS, CreditScore, Facts, Kind, Terms
from aboveboard.notices.settings import Language, Settings
from aboveboard.policy.wording import wording_fault
from aboveboard.workflows.decide.record import Bureau, DecisionRecord, Party, Standing
from aboveboard.workflows.release import Release

USUAL_KEY_FACTORS = 4
CUTOFF_LASTS = dt.timedelta(days=730)
LANGUAGES: dict[str, Language] = {
    **dict.fromkeys(("en", "eng", "english"), "en"),
    **dict.fromkeys(("es", "spa", "spanish", "español"), "es"),
    **dict.fromkeys(("vi", "vie", "vietnamese", "tiếng việt"), "vi"),
}
_INQUIRIES = re.compile("[ie]nquir", re.IGNORECASE)


def kind_owed(case: Case) -> Kind:
    """Of the primary applicant's letter, pricing aside."""
    if case.outcome == "refer":
        raise InputError("It is a referral, which has no letter. Sign it with an outcome first.")
    if case.stage in ("superseded", "withdrawn") and not case.due:
        raise InputError(f"It was {case.stage}, and no notice is owed.")
    kinds: dict[str, Kind] = {"approve": "approval", "incomplete": "incomplete", "counteroffer": "counteroffer"}
    return "decline" if case.stage == "expired" else kinds.get(case.outcome, "decline")


def facts_of(
    case: Case, standing: Standing, release: Release, composer: Composer, today: dt.date, language: Language | None
) -> list[Facts]:
    """The primary applicant's letter, then one for each other person whose own report played a part."""
    record, settings, kind = standing.record, release.notices, kind_owed(case)
    primary, *others = record.parties or (Party(),)
    reasons = tuple(dict.fromkeys(reason.text for reason in standing.reasons))
    for place, reason in enumerate(reasons, 1):
        if wording_fault(reason):
            raise InputError(f"Reason {place} is not one that a notice may give. Run `notice --preview` on the policy.")
    days = {"counteroffer": settings.offer_days, "incomplete": settings.response_days}.get(kind)
    business = record.credit == "business"
    common = Facts(
        kind=kind,
        outcome="decline" if kind == "decline" else standing.outcome,
        reference=record.id,
        date=today,
        name="",
        address=(),
        language=language or _language(record, settings),
        draft=not standing.final,
        business=business,
        automatic=standing.signer is None and standing.final,
        scored=True,
        amount=record.amount,
        terms=Terms() if kind == "decline" else _terms(standing),
        missing=standing.missing,
        deadline=today + dt.timedelta(days=days) if days else None,
    )

    def letter(party: Party, kind: Kind, *, disclosing: bool) -> Facts:
        addressed = dataclasses.replace(common, kind=kind, name=party.name or "", address=party.address)
        if not disclosing or (report := _report(party)) is None:
            return addressed
        if not report.agency:
            raise InputError("A credit report was used, but its bureau is not named. Decide a revision that names it.")
        score = _score(record, report, release, case, composer.bureau(report.agency).name)
        return dataclasses.replace(addressed, bureaus=(report.agency,), score=score)

    if kind in GIVES_REASONS:
        on_request = business and settings.business_reasons == "on_request"
        first = letter(primary, kind, disclosing=True)
        first = dataclasses.replace(first, reasons=reasons, reasons_on_request=on_request)
        return [first, *(letter(party, "report", disclosing=True) for party in others if _report(party))]
    if kind == "approval" and not business and _priced_by_risk(case, standing, release):
        borrowers = [party for party in others if party.role != "guarantor" and _report(party)]
        first = letter(primary, "pricing" if _report(primary) else kind, disclosing=True)
        return [first, *(letter(party, "pricing", disclosing=True) for party in borrowers)]
    return [letter(primary, kind, disclosing=False)]


def key_factors(factors: Sequence[str]) -> tuple[str, ...]:
    """The first four, and the number of inquiries as a fifth: FCRA 609(f)(1)(C) and (9)."""
    distinct = tuple(dict.fromkeys(factors))
    first = distinct[:USUAL_KEY_FACTORS]
    inquiries = tuple(filter(_INQUIRIES.search, distinct))[:1]
    return tuple(dict.fromkeys(first + inquiries))


def best_tiers(tiers: int) -> int:
    """How many tiers get no risk-based pricing notice: 12 CFR 1022.72(b)(2)."""
    return 1 if tiers <= 4 else max(2, min(math.ceil(3 * tiers / 10), 4 * tiers // 10))


def _terms(standing: Standing) -> Terms:
    if (offer := standing.offered) is None:
        return Terms()
    return Terms(offer.amount, None if offer.rate is None else offer.rate * 100, offer.term_months, offer.payment)


def _language(record: DecisionRecord, settings: Settings) -> Language:
    if not record.language:
        return settings.language
    if language := LANGUAGES.get(re.split("[-_]", record.language.strip().casefold())[0]):
        return language
    raise InputError("The applicant's language is not English, Spanish or Vietnamese. Choose one with --language.")


def _report(party: Party) -> Bureau | None:
    """A report on a business is not a consumer report."""
    return party.bureau if party.role != "business" and party.bureau != Bureau() else None


def _discloses_own_score(record: DecisionRecord, settings: Settings) -> bool:
    """A score that draws on two people's reports belongs on neither's letter."""
    return settings.score == "own" and sum(_report(party) is not None for party in record.parties) == 1


def _score(record: DecisionRecord, report: Bureau, release: Release, case: Case, bureau: str) -> CreditScore | None:
    if _discloses_own_score(record, release.notices):
        tables = release.scorecard.card.tables
        parts = [feature.points.tolist() for feature in tables.features] + [sum(p.points, ()) for p in tables.pairs]
        lowest, highest = (tables.base_points + sum(map(end, parts)) for end in (min, max))
        factors = key_factors([reason.text for reason in record.score_reasons])
        day = dt.date.fromisoformat(case.decided[:10])
        return CreditScore(record.score, lowest, highest, day, release.notices.creditor.name, factors)
    if report.score is None:
        return None
    if report.low is None or report.high is None or report.date is None:
        raise InputError("A bureau's score must be disclosed with its range and date. Decide a revision that has them.")
    if not report.low <= report.score <= report.high:
        raise InputError(
            "A bureau's score is outside its range. Decide a revision that corrects it, or leaves it blank."
        )
    if not report.key_factors and report.score < report.high:
        raise InputError("A bureau's score must be disclosed with its key factors. Decide a revision that has them.")
    factors = key_factors(report.key_factors)
    return CreditScore(report.score, report.low, report.high, report.date, report.provider or bureau, factors)


def _priced_by_risk(case: Case, standing: Standing, release: Release) -> bool:
    pricing, record = release.notices.pricing, standing.record
    reports = [report for party in record.parties if (report := _report(party))]
    if not reports or pricing.method in ("none", "everyone"):
        return bool(reports) and pricing.method == "everyone"
    if pricing.cutoff is None or pricing.calculated is None:
        rank, tiers = standing.offered and standing.offered.tier_rank, len(release.policy.tiers)
        # A rate that a signer set outside the tiers may be worse than the best.
        return tiers > 1 and (not rank or rank > best_tiers(tiers))
    if dt.date.fromisoformat(case.decided[:10]) - pricing.calculated > CUTOFF_LASTS:
        return True  # a cut-off more than two years old excuses nobody
    scores = [record.score] if _discloses_own_score(record, release.notices) else [one.score for one in reports]
    return any(score is None or score < pricing.cutoff for score in scores)
