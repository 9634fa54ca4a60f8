"""The model report, from its facts."""

from aboveboard.reports.document import Code, Document
from aboveboard.reports.model import (
    background,
    challengers,
    fairness,
    guidance,
    scoring,
    summary,
    tables,
    text,
    validation,
)
from aboveboard.reports.model.facts import Facts


def model_report(facts: Facts) -> Document:
    sections = [
        *summary.further_findings(facts),
        background.purpose_section(facts),
        background.data_section(facts),
        validation.validation_section(facts),
        fairness.fairness_section(facts),
        *([text.text_section(facts.text)] if facts.text else []),
        challengers.challengers_section(facts),
        scoring.scale_section(facts.card),
        scoring.certificate_section(facts.certificate),
        background.limits_section(facts),
        background.reproduction_section(facts),
        guidance.guidance_section(),
        tables.features_section(facts.card),
        tables.pairs_section(facts.card),
        scoring.reasons_section(facts.card),
    ]
    return Document(
        genre="Model development and validation report",
        title=facts.name,
        subtitle=["Scorecard ", Code(facts.card_hash)],
        front=summary.first_page(facts),
        sections=sections,
        footer=f"Aboveboard {facts.reproduction.software['aboveboard']}, scorecard {facts.card_hash}",
    )
