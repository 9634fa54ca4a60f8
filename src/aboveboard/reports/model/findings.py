"""What a report asks someone to attend to."""

from dataclasses import dataclass
from typing import Literal

Severity = Literal["high", "medium", "low"]
Area = Literal["fairness", "validation", "challengers", "data", "calibration", "documentation"]


@dataclass(frozen=True)
class Finding:
    """The same matter has the same `id` in every report. An approver must answer those in the area "fairness"."""

    id: str
    severity: Severity
    area: Area
    title: str
    detail: str
