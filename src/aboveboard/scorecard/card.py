"""The content of `scorecard.json`: tables of whole points, and all else that scoring needs, as plain data."""

import itertools
import math
from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field, model_validator

from aboveboard import formulas
from aboveboard.records import Record
from aboveboard.scorecard.asked import Asked, text_columns
from aboveboard.tables import NumberStyle

MAX_FEATURES = 1000
MAX_BINS = 64
MAX_PAIRS = 24
MAX_SLOTS = 16
MAX_POINTS = 100_000
FORMULA_TOLERANCE = 1e-12

Risk = Literal["rises", "falls", "free", "category"]
Limit = Literal["never_above_neutral", "never_below_neutral"]
Method = Literal["cutoff", "all"]
TargetKind = Literal["default", "decision", "outcome"]
Points = Annotated[int, Field(ge=-MAX_POINTS, le=MAX_POINTS, strict=True)]
Weight = Annotated[float, Field(ge=0)]

_BIN_ORDER = ("range", "levels", "special", "missing", "unseen")


class Bin(Record):
    """One line of a feature's table. A range holds `lower <= value < upper`; an absent end is open."""

    kind: Literal["range", "levels", "special", "missing", "unseen"]
    lower: float | None = None
    upper: float | None = None
    levels: tuple[str, ...] | None = None
    value: float | None = None
    label: str
    points: Points
    seen: bool = True
    limit: Limit | None = None
    reason: str | None = None
    loans: Weight = 0
    bads: Weight = 0


class Wording(Record):
    """What an applicant whose value is on the ordered scale may be told."""

    low: str
    high: str
    present: str


class Lookup(Record):
    """A text column, such as a ZIP code, mapped to a number. Keys are cut or zero-padded to `width` digits."""

    values: dict[str, float | None]
    width: int | None = None

    def key(self, level: str) -> str:
        """'501' and '00501-1234' are both '00501' at width 5."""
        if self.width is None:
            return level
        return (level.zfill(self.width) if level.isdigit() else level)[: self.width]


class Feature(Record):
    """Bins come in order: the ranges or level groups, special codes, missing, and for text columns unseen."""

    name: str
    label: str
    risk: Risk
    column: str | None = None
    formula: str | None = None
    lookup: Lookup | None = None
    asked: Asked | None = None
    code: str | None = None
    group: str | None = None
    age: bool = False
    changeable: bool = False
    zero_divisor_seen: bool = False
    wording: Wording | None = None
    bins: Annotated[tuple[Bin, ...], Field(min_length=2, max_length=MAX_BINS)]

    @cached_property
    def expression(self) -> formulas.Formula | None:
        return None if self.formula is None else formulas.parse(self.formula)

    @cached_property
    def columns(self) -> tuple[str, ...]:
        return self.expression.columns if self.expression else (str(self.column),)

    @property
    def points(self) -> NDArray[np.int64]:
        return np.array([bin.points for bin in self.bins], dtype=np.int64)

    @property
    def reads_text(self) -> bool:
        return self.lookup is not None or self.bins[0].kind == "levels"

    @property
    def direction(self) -> int:
        """The sign that every step in points must have, from one ordered bin to the next."""
        return {"falls": 1, "rises": -1}.get(self.risk, 0)

    @cached_property
    def ordered(self) -> int:
        """How many of the first bins lie on an ordered scale."""
        return 0 if self.risk == "category" else sum(bin.kind in ("range", "levels") for bin in self.bins)

    @cached_property
    def edges(self) -> tuple[float, ...]:
        return tuple(bin.lower for bin in self.bins if bin.lower is not None)

    @property
    def thresholds(self) -> list[float]:
        return self.thresholds_for(self.edges)

    def thresholds_for(self, edges: Sequence[float]) -> list[float]:
        """What a value is compared with. A formula's result a rounding error short of an edge counts as on it."""
        return [edge - abs(edge) * FORMULA_TOLERANCE if self.formula else edge for edge in edges]

    @property
    def missing_bin(self) -> int:
        return len(self.bins) - 1 - self.reads_text

    @model_validator(mode="after")
    def _well_formed(self) -> Self:
        kinds = [bin.kind for bin in self.bins]
        ranges = [bin for bin in self.bins if bin.kind == "range"]
        codes = [bin.value for bin in self.bins if bin.kind == "special"]
        levels = [level for bin in self.bins for level in bin.levels or ()]
        ending = ["missing", "unseen"] if self.reads_text else ["missing"]
        checks = {
            "give either a column or a formula": (self.column is None) != (self.formula is None),
            "an answer comes in a column": not (self.asked and (self.formula or self.lookup)),
            "its reason would be given where the reader's answer is against it; put no edge on that side of "
            "`threshold`": not self.asked or all(self.asked.allows_edge(edge, self.risk) for edge in self.edges),
            "a formula gives a number": not (self.formula and self.reads_text),
            "its bins are out of order, or of mixed kinds": kinds == sorted(kinds, key=_BIN_ORDER.index)
            and [kind for kind in kinds if kind not in (kinds[0], "special")] == ending
            and (kinds[0] == "range" or (kinds[0] == "levels" and not self.lookup))
            and not (self.risk == "category" and ranges)
            and not (self.reads_text and codes),
            "its ranges must rise and cover every number once": not ranges
            or (
                [bin.lower for bin in ranges] == [None, *self.edges]
                and [bin.upper for bin in ranges] == [*self.edges, None]
                and all(low < high for low, high in itertools.pairwise(self.edges))
            ),
            "each special code needs one bin": None not in codes and len(set(codes)) == len(codes),
            "each level needs one bin": len(set(levels)) == len(levels)
            and all(bool(bin.levels) == (bin.kind == "levels") for bin in self.bins),
            "every bin needs a reason's wording": all(bin.reason for bin in self.bins[self.ordered :])
            and (self.wording is not None or not self.ordered),
        }
        for fault, holds in checks.items():
            if not holds:
                raise ValueError(f"feature {self.name!r}: {fault}")
        return self


class Pair(Record):
    """Points for two features together. `rows[b]` is the table row of the first feature's bin b; `columns` likewise."""

    features: tuple[str, str]
    rows: tuple[int, ...]
    columns: tuple[int, ...]
    points: Annotated[tuple[tuple[Points, ...], ...], Field(min_length=1, max_length=MAX_SLOTS)]

    @model_validator(mode="after")
    def _well_formed(self) -> Self:
        height, width = len(self.points), len(self.points[0])
        if width > MAX_SLOTS or any(len(row) != width for row in self.points):
            raise ValueError(f"pair {self.features}: its rows must have one length, at most {MAX_SLOTS}")
        if set(self.rows) != set(range(height)) or set(self.columns) != set(range(width)):
            raise ValueError(f"pair {self.features}: `rows` and `columns` must name each line of its table")
        return self


class Link(NamedTuple):
    """A pair as one of its two features sees it. `side` is that feature's place in `Pair.features`."""

    pair: int
    side: int
    partner: Feature
    slots: NDArray[np.int64]
    partner_slots: NDArray[np.int64]
    points: NDArray[np.int64]

    def gains(self) -> NDArray[np.int64]:
        """[a, b, s]: the pair's change on moving from own bin a to own bin b, with the partner in slot s."""
        by_bin = self.points[self.slots]
        return by_bin[None] - by_bin[:, None]


class NumberInput(Record):
    """A column read as a number. In formulas a special code is missing, and a `nonnegative` column is floored at 0."""

    name: str
    style: NumberStyle | None = None
    special: tuple[float, ...] = ()
    nonnegative: bool = False


class Scale(Record):
    """`score` points stand for good-to-bad odds of `odds`, and each `points_to_double` more doubles them."""

    score: Annotated[float, Field(ge=-10_000, le=10_000)] = 680
    odds: Annotated[float, Field(ge=1e-6, le=1e6)] = 20
    points_to_double: Annotated[float, Field(ge=1, le=1000)] = 40

    @property
    def points_per_logit(self) -> float:
        return self.points_to_double / math.log(2)


class Calibration(Record):
    """pd = 1 / (1 + exp((score - even_odds_score) / points_per_logit))"""

    even_odds_score: float
    points_per_logit: Annotated[float, Field(gt=0)]
    basis: Literal["population", "sample"]
    bad_rate: Annotated[float, Field(gt=0, lt=1)]

    @property
    def cautions(self) -> list[str]:
        sample_only = "`pd` is the development sample's only: the spec gave no bad rate for the population."
        return [sample_only] if self.basis == "sample" else []

    def pd(self, scores: ArrayLike) -> NDArray[np.float64]:
        logit = np.subtract(scores, self.even_odds_score) / self.points_per_logit
        return np.asarray(1 / (1 + np.exp(np.minimum(logit, 700))))


class Population(Record):
    """A group of applicants, as their weight in every bin, in every cell of a pair, and at every score."""

    size: Annotated[float, Field(gt=0)]
    bins: tuple[tuple[Weight, ...], ...]
    pairs: tuple[tuple[tuple[Weight, ...], ...], ...]
    scores: tuple[int, ...]
    score_weights: tuple[Weight, ...]


class Development(Record):
    """The rows that were fitted on. `auc` is estimated with each loan left out of its own prediction."""

    loans: float
    bads: float
    auc: float


class Outcome(Record):
    """What `pd` is the probability of. Values are in the form that `tables.level_key` gives."""

    column: str
    bad: tuple[str, ...]
    good: tuple[str, ...] | None = None
    kind: TargetKind = "outcome"
    window_months: int | None = None
    bad_date: str | None = None


class Thresholds(Record):
    """When monitoring raises an alert."""

    score_psi: Annotated[float, Field(gt=0)] = 0.25
    feature_psi: Annotated[float, Field(gt=0)] = 0.25
    share_jump: Annotated[float, Field(gt=0, le=1)] = 0.05
    auc_drop: Annotated[float, Field(gt=0, le=1)] = 0.03
    significance: Annotated[float, Field(gt=0, lt=1)] = 0.01
    air: Annotated[float, Field(gt=0, le=1)] = 0.8


class Version(Record):
    """How this card came to be, and the hash of the card that it was made from."""

    origin: Literal["trained", "imported", "edited", "recalibrated"] = "trained"
    parent: str | None = None
    note: str | None = None


class Tables(Record):
    """All that decides a score: `base_points`, plus one bin of each feature, plus one cell of each pair."""

    base_points: Points
    inputs: tuple[NumberInput, ...]
    features: Annotated[tuple[Feature, ...], Field(min_length=1, max_length=MAX_FEATURES)]
    pairs: Annotated[tuple[Pair, ...], Field(max_length=MAX_PAIRS)] = ()

    @cached_property
    def position(self) -> dict[str, int]:
        return {feature.name: index for index, feature in enumerate(self.features)}

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """Every column that the tables read. For a text feature, that is its answer."""
        return tuple(dict.fromkeys(column for feature in self.features for column in feature.columns))

    @cached_property
    def questions(self) -> dict[str, Asked]:
        """What each text feature asks, by the column of its answer."""
        return {str(feature.column): feature.asked for feature in self.features if feature.asked}

    @cached_property
    def given_columns(self) -> tuple[str, ...]:
        """Every column that an applicant gives: their text, and never the answers."""
        plain = (column for column in self.columns if column not in self.questions)
        return tuple(dict.fromkeys((*plain, *text_columns(self.questions))))

    def feature(self, name: str) -> Feature:
        return self.features[self.position[name]]

    def links(self, feature: Feature) -> list[Link]:
        """The pairs that a feature is in, each turned so that the feature's slots are the rows."""
        found = []
        for index, pair in enumerate(self.pairs):
            if feature.name in pair.features:
                side = pair.features.index(feature.name)
                slots, points = (pair.rows, pair.columns), np.array(pair.points, dtype=np.int64)
                partner = self.feature(pair.features[1 - side])
                own, other = np.array(slots[side]), np.array(slots[1 - side])
                found.append(Link(index, side, partner, own, other, points.T if side else points))
        return found

    def gain_bounds(self, feature: Feature) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """[a, b]: the least and the most that the score gains, over all applicants, when bin a becomes bin b."""
        least = most = feature.points[None] - feature.points[:, None]
        for link in self.links(feature):
            gains = link.gains()
            least, most = least + gains.min(axis=2), most + gains.max(axis=2)
        return least, most

    @model_validator(mode="after")
    def _linked(self) -> Self:
        if len(self.position) < len(self.features):
            raise ValueError("two features have one name")
        numeric = {column for feature in self.features if not feature.reads_text for column in feature.columns}
        if sorted(numeric) != sorted(number.name for number in self.inputs):
            raise ValueError("`inputs` must list each column that is read as a number, once")
        if len({frozenset(pair.features) for pair in self.pairs}) < len(self.pairs):
            raise ValueError("a pair of features has two tables")
        for pair in self.pairs:
            sizes = [len(self.feature(name).bins) for name in dict.fromkeys(pair.features) if name in self.position]
            if sizes != [len(pair.rows), len(pair.columns)]:
                raise ValueError(f"pair {pair.features} must join two features, and place each of their bins")
        return self


class Card(Record):
    """A whole scorecard. Reasons are measured from `near_cutoff` or from `everyone`, as `reason_method` says."""

    name: str
    version: Version = Version()
    id_column: str | None = None
    date_column: str | None = None
    weight_column: str | None = None
    outcome: Outcome
    scale: Scale
    calibration: Calibration
    cutoff: int | None = None
    cutoff_band: int | None = None
    reason_method: Method = "all"
    combination_wording: str = "The combination of {} is unfavorable"
    thresholds: Thresholds = Thresholds()
    development: Development
    tables: Tables
    baseline: Literal["applicants", "development"] = "development"
    everyone: Population
    near_cutoff: Population | None = None

    @model_validator(mode="after")
    def _populations_fit(self) -> Self:
        if (self.cutoff is None) != (self.near_cutoff is None) or (
            self.reason_method == "cutoff" and not self.near_cutoff
        ):
            raise ValueError("a cut-off and the group just above it go together")
        bins = [len(feature.bins) for feature in self.tables.features]
        cells = [[len(row) for row in pair.points] for pair in self.tables.pairs]
        for group in filter(None, (self.everyone, self.near_cutoff)):
            if not (
                [len(weights) for weights in group.bins] == bins
                and [[len(row) for row in table] for table in group.pairs] == cells
                and len(group.scores) == len(group.score_weights)
                and all(sum(weights) > 0 for weights in group.bins)
                and all(sum(map(sum, table)) > 0 for table in group.pairs)
            ):
                raise ValueError("a reference group does not match the tables")
        return self
