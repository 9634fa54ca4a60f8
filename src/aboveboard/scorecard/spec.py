"""What a modeller asks for: the TOML spec of a model."""

import datetime
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from aboveboard.errors import InputError
from aboveboard.records import Record
from aboveboard.scorecard.asked import Asked, QuestionType
from aboveboard.scorecard.card import MAX_BINS, MAX_FEATURES, Limit, Method, Risk, Scale, TargetKind, Thresholds

MAX_SPEC_BYTES = 10_000_000

Value = str | bool | int | float
Text = Annotated[str, Field(min_length=1, max_length=500)]
_one_or_more = BeforeValidator(lambda given: given if isinstance(given, list | tuple) else [given])
Values = Annotated[tuple[Value, ...], _one_or_more]
Names = Annotated[tuple[Text, ...], _one_or_more, Field(min_length=1)]
Options = Annotated[
    dict[str, str],
    BeforeValidator(lambda given: dict.fromkeys(map(str, given), "") if isinstance(given, list | tuple) else given),
]
AdvisoryPart = Literal["embedding", "words", "style"]
ReaderName = Text | Path
"""A reader's or a decoder's folder, or a decoder's name on the hub."""


class Target(Record):
    column: str
    bad: Annotated[Values, Field(min_length=1)]
    good: Values | None = None
    kind: TargetKind | None = None
    population_bad_rate: Annotated[float, Field(gt=0, lt=1)] | None = None
    representative: bool = False
    window_months: Annotated[int, Field(gt=0, le=1200)] | None = None
    as_of: datetime.date | None = None
    bad_date: str | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.representative and self.population_bad_rate is not None:
            raise ValueError("give `population_bad_rate` or `representative = true`, not both")
        if (self.window_months is None) != (self.as_of is None):
            raise ValueError("`window_months` and `as_of` (the day that outcomes were read) go together; give both")
        if self.bad_date and self.window_months is None:
            raise ValueError("`bad_date` has no effect without `window_months`; add that, or remove it")
        return self


class SpecialCode(Record):
    value: float
    reason: Text | None = None
    limit: Limit | None = None


class Reasons(Record):
    """The applicant's wording, by what is wrong with the value."""

    low: Text | None = None
    high: Text | None = None
    present: Text | None = None
    missing: Text | None = None
    any: Text | None = None
    levels: dict[str, Text] = Field(default_factory=dict)


class LookupSpec(Record):
    table: Path
    key: str
    column: str
    table_key: str | None = None


def _spelled_out(key: str) -> BeforeValidator:
    """Accept a bare value as short for a table that has only this key."""
    return BeforeValidator(lambda given: given if isinstance(given, dict | Record) else {key: given})


class FeatureSpec(Record):
    risk: Risk
    column: str | None = None
    formula: str | None = None
    lookup: LookupSpec | None = None
    text: Names | None = None
    question: Text | None = None
    type: QuestionType | None = None
    options: Options | None = None
    answer: Names | None = None
    threshold: Annotated[float, Field(gt=0, lt=1)] | None = None
    reader: ReaderName | None = None
    special: tuple[Annotated[SpecialCode, _spelled_out("value")], ...] = ()
    missing_limit: Limit | None = None
    edges: Annotated[tuple[float, ...], Field(max_length=MAX_BINS)] | None = None
    order: Annotated[Values, Field(min_length=2)] | None = None
    label: Text | None = None
    reason: Annotated[Reasons, _spelled_out("any")] = Reasons()
    code: Text | None = None
    group: Text | None = None
    changeable: bool | None = None
    age: bool | None = None
    justification: Annotated[str, Field(min_length=20)] | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if sum(source is not None for source in (self.column, self.formula, self.lookup, self.text)) > 1:
            raise ValueError("give only one of `column`, `formula`, `lookup` and `text`")
        if (self.text is None) != (self.question is None):
            raise ValueError("`text` (the column that is read) and `question` go together; give both")
        for key in ("special", "age") if self.text else ("type", "options", "answer", "threshold", "reader"):
            if getattr(self, key):
                raise ValueError(f"`{key}` is for a feature {'without' if self.text else 'with'} `text`; remove it")
        if self.order and self.risk not in ("rises", "falls"):
            raise ValueError('with `order`, set risk to "rises" or "falls": how it moves from first to last')
        if self.is_text and (self.formula or self.lookup or self.special or self.edges is not None):
            raise ValueError("a category takes no `formula`, `lookup`, `special` or `edges`; remove that key")
        if self.lookup and self.special:
            raise ValueError("a lookup takes no `special`; leave such cells of its table empty")
        if self.edges and list(self.edges) != sorted(set(self.edges)):
            raise ValueError("list `edges` from low to high, each once")
        if len({code.value for code in self.special}) < len(self.special):
            raise ValueError("list each special code once")
        return self

    @property
    def is_text(self) -> bool:
        return self.risk == "category" or self.order is not None

    @property
    def asked(self) -> Asked | None:
        return None


class PinnedFeature(FeatureSpec):
    """A text feature whose reader has been found. No spec's file can state a pin."""

    pin: Asked

    @property
    def asked(self) -> Asked:
        return self.pin


class ReasonSettings(Record):
    method: Method | None = None
    band: Annotated[int, Field(ge=0)] | None = None


class Protected(Record):
    """An attribute that is read for testing only: a column, a cut of a number, or several columns crossed."""

    reference: Values
    column: str | None = None
    columns: tuple[str, ...] | None = None
    cuts: Annotated[tuple[float, ...], Field(min_length=1, max_length=MAX_BINS)] | None = None
    unknown: Values = ()

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.columns is not None and (self.column or self.cuts):
            raise ValueError("`columns` takes no `column` or `cuts`; remove that key")
        if len(self.reference) != (len(self.columns) if self.columns else 1):
            raise ValueError("give one `reference` value for each column")
        if self.cuts and list(self.cuts) != sorted(set(self.cuts)):
            raise ValueError("list `cuts` from low to high, each once")
        return self


class EstimatedRace(Record):
    """Where race was not collected: the columns and Census tables from which BISG estimates it."""

    surname: str
    area: str
    surname_table: Path
    area_table: Path
    reference: str = "white"


class Fairness(Record):
    proxy_auc: Annotated[float, Field(gt=0.5, le=1)] = 0.75
    finding_auc: Annotated[float, Field(gt=0.5, le=1)] = 0.65
    estimate: EstimatedRace | None = None


class Advisory(Record):
    """A score from the text as a whole. It has no specific reason to give, so it is never in the card's sum."""

    text: Names
    encoder: ReaderName | None = None
    method: Literal["frozen", "lora"] = "frozen"
    parts: Annotated[tuple[AdvisoryPart, ...], _one_or_more, Field(min_length=1)] = ("embedding", "words", "style")
    justification: Annotated[str, Field(min_length=1, max_length=2000)] | None = None


class Documentation(Record):
    """What only the lender can write. The report shows an absent entry as missing."""

    purpose: str | None = None
    product: str | None = None
    owner: str | None = None
    data_source: str | None = None
    restrictions: str | None = None
    oversight: str | None = None
    review: str | None = None


class Reading(Record):
    """Answers for files that are ambiguous."""

    decimal: Literal[".", ","] | None = None
    day_first: bool | None = None
    sheet: str | None = None


class Spec(Record):
    name: Text = "scorecard"
    data: Path | None = None
    id: str | None = None
    date: str | None = None
    applicants: Path | None = None
    cutoff: int | None = None
    weight: str | None = None
    size: Literal["full", "compact"] = "full"
    reader: ReaderName | None = None
    target: Target
    features: Annotated[dict[str, FeatureSpec], Field(min_length=1, max_length=MAX_FEATURES)]
    special_reasons: dict[float, Text] = Field(default_factory=dict)
    scale: Scale = Scale()
    reasons: ReasonSettings = ReasonSettings()
    protected: dict[str, Protected] = Field(default_factory=dict)
    fairness: Fairness = Fairness()
    advisory: Advisory | None = None
    monitor: Thresholds = Thresholds()
    documentation: Documentation = Documentation()
    reading: Reading = Reading()

    def read_as(self, reading: Reading) -> Self:
        """What `reading` settles replaces the spec's answer."""
        return self.replace(reading=self.reading.replace(**reading.model_dump(exclude_none=True)))

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.target.window_months and not self.date:
            raise ValueError("`target.window_months` counts from each loan's date; name that column as `date`")
        if self.cutoff is None and (self.reasons.method == "cutoff" or self.reasons.band is not None):
            raise ValueError("reasons measured from the cut-off need `cutoff`; add it")
        return self


def load_spec(path: str | Path) -> Spec:
    """Read a spec. The files that it names are relative to its own folder."""
    path = Path(path)
    try:
        if path.stat().st_size > MAX_SPEC_BYTES:
            raise InputError(f"{path} is over {MAX_SPEC_BYTES:,} bytes. Give the spec here, and the loans as `data`.")
        content = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. `aboveboard init` writes a spec.") from None
    except (UnicodeDecodeError, tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML in UTF-8: {error}. Correct it and save it again.") from None
    return Spec.model_validate(_anchored(Spec.checked(content, str(path)).model_dump(), path.parent))


def _is_folder(parent: Path, name: object) -> bool:
    return isinstance(name, str) and (parent / name).is_dir()


def _anchored(content: Any, folder: Path) -> Any:
    if isinstance(content, dict):
        models = {key: Path(content[key]) for key in ("reader", "encoder") if _is_folder(folder, content.get(key))}
        models = models if "features" in content or "text" in content else {}
        return {key: _anchored(value, folder) for key, value in (content | models).items()}
    return folder / content if isinstance(content, Path) else content
