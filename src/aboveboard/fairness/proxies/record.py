"""What the proxy gate found, as plain values: the record that a report shows."""

from dataclasses import dataclass
from typing import Literal

Verdict = Literal["passed", "finding", "justified", "left out", "too few to tell"]
Severity = Literal["high", "medium", "low"]
FindingKind = Literal["not tested", "too few", "proxy", "together", "redlining", "caution", "age"]


@dataclass(frozen=True)
class Comparison:
    """A group that is told apart from its reference. Sizes count rows, or add up probabilities if `estimated`."""

    attribute: str
    group: str
    reference: str
    size: float
    reference_size: float
    unknown: float
    estimated: bool
    too_few: bool


@dataclass(frozen=True)
class Separation:
    """The held-out AUC for telling one group from its reference. Luck alone could give an AUC up to `chance`."""

    attribute: str
    group: str
    auc: float | None
    chance: float


@dataclass(frozen=True)
class WithinGroup:
    """The held-out AUC for the outcome among one group's loans; None if it has too few goods or bads."""

    attribute: str
    group: str
    auc: float | None
    beyond_chance: bool


@dataclass(frozen=True)
class Measured:
    """One input, one pair, or all inputs together.

    `strongest` is the separation that the verdict rests on. `outcome_auc` and `within` are for single inputs. `cost` is
    the hold-out AUC that leaving it out gave up; it takes another fit, so only `Training.costed_gate` has it.
    """

    name: str
    features: tuple[str, ...]
    verdict: Verdict
    strongest: Separation | None
    separations: tuple[Separation, ...]
    outcome_auc: float | None = None
    within: tuple[WithinGroup, ...] = ()
    raw_area: bool = False
    justification: str | None = None
    cost: float | None = None


@dataclass(frozen=True)
class Finding:
    kind: FindingKind
    severity: Severity
    features: tuple[str, ...]
    text: str


@dataclass(frozen=True)
class Gate:
    """`summary` says in a sentence or two what was done, or that fairness was not tested. Findings are worst first."""

    tested: bool
    summary: str
    proxy_auc: float
    finding_auc: float
    rows: int
    comparisons: tuple[Comparison, ...] = ()
    inputs: tuple[Measured, ...] = ()
    pairs: tuple[Measured, ...] = ()
    together: Measured | None = None
    findings: tuple[Finding, ...] = ()

    @property
    def left_out(self) -> tuple[Measured, ...]:
        return tuple(each for each in (*self.inputs, *self.pairs) if each.verdict == "left out")
