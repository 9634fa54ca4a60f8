"""What an audit is asked to measure. Each field is an option of the command, and a keyword of `aboveboard.audit`."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from aboveboard.fairness import hmda
from aboveboard.records import Record
from aboveboard.scorecard.spec import EstimatedRace, Protected, Values, load_spec

_listed = BeforeValidator(lambda given: given if isinstance(given, list | tuple) else [given])
Columns = Annotated[tuple[str, ...], _listed]
Ratio = Annotated[float, Field(gt=0, le=1)]


class Request(Record):
    outcome: str | None = None
    favorable: Values = ()
    unfavorable: Values = ()
    preset: Literal["hmda"] | None = None
    group: Columns = ()
    reference: Values = ()
    cut: Annotated[tuple[float, ...], _listed] = ()
    unknown: Values = ()
    intersect: bool = False
    spec: Path | None = None
    surname: str | None = None
    area: str | None = None
    surname_table: Path | None = None
    area_table: Path | None = None
    control: Columns = ()
    category: Columns = ()
    weight: str | None = None
    score: str | None = None
    price: str | None = None
    pd: str | None = None
    actual: str | None = None
    bad: Values = ()
    good: Values = ()
    model: Any = None
    cutoff: float | None = None
    join: Any = None
    id: str = "id"
    join_id: str | None = None
    flag_below: Ratio | None = None
    fail_below: Ratio | None = None
    decimal: Literal[".", ","] | None = None
    sheet: str | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        bisg = [self.surname, self.area, self.surname_table, self.area_table]
        has_model, has_decision = self.model is not None, bool(self.outcome or self.preset)
        preset_groups = self.preset and not self.reference and all(column in hmda.PROTECTED for column in self.group)
        faults = {
            "name the decisions with --outcome and --favorable, or give --preset, --model, or --score and --cutoff": (
                not has_decision and not has_model and not (self.score and self.cutoff is not None)
            ),
            "--outcome and --favorable go together; give both": bool(self.outcome) != bool(self.favorable),
            "--unfavorable needs --outcome": self.unfavorable and not self.outcome,
            "name the groups with --group and --reference, --spec, --preset or --surname": (
                not (self.group or self.spec or self.preset or any(bisg))
            ),
            "give one --reference for each --group, in the same order": (
                len(self.reference) != len(self.group) and not preset_groups
            ),
            "name each --group once": len(set(self.group)) < len(self.group),
            "--cut divides one --group; give one, or describe several groups in a --spec": (
                self.cut and (len(self.group) != 1 or not self.reference)
            ),
            "--unknown applies to --group; give one": self.unknown and not self.group,
            "--surname, --area, --surname-table and --area-table go together; give all": any(bisg) and not all(bisg),
            "--actual and --bad go together; give both": bool(self.actual) != bool(self.bad),
            "--good and --pd need --actual": (self.good or self.pd) and not self.actual,
            "--model gives the score and its probability; leave out --score and --pd": (
                has_model and (self.score or self.pd)
            ),
            "--cutoff needs --model, or --score in place of --outcome": (
                self.cutoff is not None and not has_model and has_decision
            ),
            "--join-id needs --join": self.join_id and self.join is None,
            "the outcome cannot be a control too; leave it out": self.outcome in (*self.control, *self.category),
        }
        if fault := next((message for message, found in faults.items() if found), None):
            raise ValueError(fault)
        return self

    def groupings(self) -> tuple[dict[str, Protected], EstimatedRace | None]:
        """The attributes to read and to estimate. A preset's own apply when no other is named."""
        spec = load_spec(self.spec) if self.spec else None
        protected, estimate = (dict(spec.protected), spec.fairness.estimate) if spec else ({}, None)
        if self.surname:
            estimate = EstimatedRace(**self.model_dump(include={"surname", "area", "surname_table", "area_table"}))
        preset = hmda.PROTECTED if self.preset else {}
        for place, column in enumerate(self.group):
            usual = preset.get(column) or Protected(reference=(self.reference[place],))
            protected[column] = usual.replace(
                reference=self.reference[place : place + 1] or usual.reference,
                cuts=tuple(sorted(set(self.cut))) or usual.cuts,
                unknown=usual.unknown + self.unknown,
            )
        return protected if protected or estimate else preset, estimate
