"""What a release's own files say about it: its report's findings, its lineage, and what it may be used for."""

import json
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, Field

from aboveboard.errors import InputError
from aboveboard.ledger import content_hash
from aboveboard.policy.checks import refuse, warnings
from aboveboard.records import Record
from aboveboard.scorecard.scorer import Scorecard
from aboveboard.workflows.letter_faults import letter_gaps, reason_faults, unworded
from aboveboard.workflows.release import Release


class _Finding(Record):
    model_config = ConfigDict(extra="ignore")

    area: str
    severity: str
    title: str
    detail: str


class Report(Record):
    """The part of a model's `report.json` that the inventory keeps."""

    model_config = ConfigDict(extra="ignore")

    card_hash: str
    fairness_tested: bool
    findings: tuple[_Finding, ...]
    documentation: dict[str, str | None] = Field(default_factory=dict)
    data: dict[str, Any] = Field(default_factory=dict)
    holdout_auc: float | None = None
    file_hash: str | None = None


def require_usable(release: Release) -> None:
    """Refuses reasons that no letter may give, and prices that rest on a sample's `pd`."""
    refuse(reason_faults(release), f"The scorecard {release.scorecard.card.name!r}")
    if len(release.policy.tiers) > 1 and not measures_loss(release.scorecard):
        raise InputError(
            f"The policy {release.policy.name!r} prices by risk, and its card's `pd` is not a population's rate of "
            "default. Give the spec `population_bad_rate` or `representative = true` and train again, use "
            "`aboveboard card recalibrate`, or price everyone alike."
        )


def measures_loss(scorecard: Scorecard) -> bool:
    return scorecard.card.calibration.basis == "population" and scorecard.card.outcome.kind != "decision"


def cautions(release: Release) -> list[tuple[str, str]]:
    """Findings, each a topic and a text. Those of fairness must be answered."""
    gaps = *letter_gaps(release), *unworded(release)
    return [*warnings(release.policy, release.scorecard.card), *(("notices", gap) for gap in gaps)]


def report_of(scorecard: Scorecard, path: Path) -> Report:
    if not path.exists():
        return Report(card_hash=scorecard.hash, fairness_tested=False, findings=())
    remedy = "Train the model again, or move the report away to register the card as untested."
    try:
        content = path.read_bytes()
        report = Report.model_validate(json.loads(content) | {"file_hash": content_hash(content)})
    except OSError, ValueError, TypeError, RecursionError:
        raise InputError(f"{path} cannot be read as a model's report. {remedy}") from None
    if report.card_hash != scorecard.hash:
        raise InputError(f"{path} is the report of another scorecard than the one beside it. {remedy}")
    return report


def lineage(scorecard: Scorecard, report: Report) -> dict[str, Any]:
    known = {"card_hash": scorecard.hash, "report_hash": report.file_hash, "data": report.data.get("files")}
    known |= scorecard.card.version.model_dump() | {"holdout_auc": report.holdout_auc and round(report.holdout_auc, 4)}
    return {name: value for name, value in known.items() if value is not None}


def use(scorecard: Scorecard) -> dict[str, str]:
    card = scorecard.card
    readers = {f"{asked.reader.name} (sha256:{asked.reader.hash})" for asked in card.tables.questions.values()}
    return {
        "inputs": ", ".join(card.tables.given_columns),
        **({"readers": ", ".join(sorted(readers))} if readers else {}),
        "outputs": f"a score, its reasons, and a pd calibrated to the {card.calibration.basis}",
        "alerts_at": ", ".join(f"{name} {value:g}" for name, value in card.thresholds),
    }
