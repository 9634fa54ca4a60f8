"""The content of `report.json`. The page and the PDF are made from these facts alone."""

from dataclasses import dataclass
from typing import Literal

from pydantic_core import to_json

from aboveboard.fairness.disparity import Comparison
from aboveboard.fairness.proxies.record import Gate
from aboveboard.fairness.score_gap import ScoreGap
from aboveboard.reports.model.card_facts import CardFacts
from aboveboard.reports.model.findings import Finding
from aboveboard.reports.model.lineage_facts import DataFacts, Reproduction
from aboveboard.reports.model.text_facts import TextFacts
from aboveboard.scorecard.certificate import Check
from aboveboard.scorecard.spec import Documentation
from aboveboard.validation.challengers.results import Challenge, Contribution
from aboveboard.validation.results import Validation


@dataclass(frozen=True)
class Disparities:
    """Who would be approved at `cutoff`, among `population`. A card with no cut-off is `assumed` to have this one."""

    population: Literal["applicants", "development"]
    rows: int
    cutoff: int
    assumed: bool
    approval_rate: float
    comparisons: list[Comparison]
    score_gaps: dict[str, dict[str, ScoreGap]]
    """By attribute, then group."""


@dataclass(frozen=True)
class ExplainedDecline:
    """One decline, with nothing that leads back to it: no id, row, score or input. More SHAP is riskier."""

    reasons: list[str]
    shap: list[Contribution]


@dataclass(frozen=True, kw_only=True)
class Facts:
    format: Literal["aboveboard.report"] = "aboveboard.report"
    format_version: Literal[1] = 1
    name: str
    card_hash: str
    holdout_auc: float | None
    certified: bool
    fairness_tested: bool
    findings: list[Finding]
    documentation: Documentation
    labels: dict[str, str]
    data: DataFacts
    card: CardFacts
    certificate: list[Check]
    validation: Validation
    challenge: Challenge
    explained_declines: list[ExplainedDecline]
    proxy_gate: Gate
    disparities: Disparities | None
    text: TextFacts | None = None
    reproduction: Reproduction

    def as_json(self) -> bytes:
        return to_json(self, indent=1, inf_nan_mode="null") + b"\n"
