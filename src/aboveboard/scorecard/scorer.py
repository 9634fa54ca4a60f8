"""`Scorecard`: a certified card, ready to score."""

import sys
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from aboveboard import tables as table_files
from aboveboard.errors import InputError
from aboveboard.files import write_files
from aboveboard.jit import specialised
from aboveboard.scorecard import engine, kernel, packing, storage
from aboveboard.scorecard.answers import answered, flags_in, no_answers
from aboveboard.scorecard.asked import TEXT_FLAGS, Answering, Answers, Texts, text_columns
from aboveboard.scorecard.card import MAX_FEATURES, Card, Method, Population
from aboveboard.scorecard.certificate import certify
from aboveboard.scorecard.engine import Bins
from aboveboard.scorecard.inputs import NEEDS_READER, InputReader
from aboveboard.scorecard.reasons import ReasonPlan, plan_reasons
from aboveboard.scorecard.results import FrameBuilder, Reason, Score, Scored, flag_column
from aboveboard.scorecard.shortfalls import UNIT, Shortfalls, shortfall_tables
from aboveboard.tables import Table
from aboveboard.tables.cells import cell_text

if TYPE_CHECKING:
    from aboveboard.scorecard.breakdown import Breakdown
    from aboveboard.scorecard.recourse import Recourse

DEFAULT_REASONS = 4


class Scorecard:
    """Tables of whole points that have passed their certificate. Safe to share between threads.

    A card with text features scores raw text by way of `answering`.
    """

    def __init__(self, card: Card, origin: str = "The scorecard", answering: Answering | None = None) -> None:
        self.card, self.answering = card, answering
        self.tables = card.tables
        self.certificate = certify(card.tables)
        self.certificate.require(origin)
        self.reader = InputReader(card.tables)
        self._binning = packing.pack_binning(card.tables)
        self._points = packing.pack_points(card.tables)
        self._reasonings: dict[Method | None, kernel.Reasoning] = {}
        self._pds: dict[int, float] = {}
        self._reads_text = bool(card.tables.questions)

    def save(self, folder: str | Path) -> Path:
        path = Path(folder, storage.FILE_NAME)
        write_files({path: storage.to_json(self.card)})
        return path

    @property
    def columns(self) -> list[str]:
        """The columns that `score` reads. All are required but the id."""
        return [*self.tables.given_columns, *filter(None, [self.card.id_column])]

    @cached_property
    def hash(self) -> str:
        return storage.content_hash(self.card)

    @cached_property
    def reason_plan(self) -> ReasonPlan:
        return plan_reasons(self.card)

    @cached_property
    def on_answers(self) -> Scorecard:
        """The same points with each answer as a plain column, as in an export or in the ledger."""
        if not self.tables.questions:
            return self
        features = tuple(feature.replace(asked=None) for feature in self.tables.features)
        plain = Scorecard(self.card.replace(tables=self.tables.replace(features=features)))
        plain.hash = self.hash  # an export must name the card that was approved
        return plain

    def answers(self, texts: Texts) -> Answers:
        """From each text column's cells to each answer's, and `text_flags`."""
        if self.answering is None:
            raise InputError(NEEDS_READER)
        return self.answering(self.tables.questions, texts)

    def answered(self, table: Table) -> Table:
        """The table with the answers to the card's questions, whatever it had under their names."""
        if (questions := self.tables.questions).keys() <= table.added.keys():
            return table
        table.require(self.tables.given_columns)
        self.reader.read(answered(table, questions, no_answers))
        return answered(table, questions, lambda questions, texts: self.answers(texts))

    def score(self, frame: Any, *, reasons: int = DEFAULT_REASONS, method: Method | None = None) -> Any:
        """Score every row, in order. pandas in gives pandas out; Polars, or a file's path, gives Polars.

        `method` measures reasons from those just above the cut-off ("cutoff") or from everyone ("all").
        """
        id_column = self.card.id_column
        table = table_files.read(frame, columns=self.columns)
        id_column = table.resolve(id_column) if id_column and table.has(id_column) else None
        scored = self._score_table(table, id_column, _checked(reasons), method)
        if (pandas := sys.modules.get("pandas")) and isinstance(frame, pandas.DataFrame):
            return self._frames.pandas(scored, frame.index, frame[id_column].array if id_column in frame else None)
        return self._frames.polars(scored)

    def score_one(
        self, applicant: Mapping[str, object], *, reasons: int = DEFAULT_REASONS, method: Method | None = None
    ) -> Score:
        """Score one applicant, given by column name. A missing value is None; an absent column is an error."""
        if self._reads_text:
            given, flags = self._answered_one(applicant)
            result = self.on_answers.score_one(given, reasons=reasons, method=method)
            return result._replace(flags=result.flags + flags)
        values, flags = self.reader.read_one(applicant)
        row, reasoning = np.array(values, np.float64), self._reasoning(method)
        said = self._score_row(row, _checked(reasons), self._binning, self._points, reasoning).tolist()
        score, sentences = int(said[0]), self.reason_plan.sentences
        if score not in self._pds:
            self._pds[score] = float(self.pd(np.array([score]))[0])
        found = [
            Reason._make((*sentences[int(said[at]) - 1], said[at + 1])) for at in range(2, len(said), 2) if said[at]
        ]
        if said[1]:
            flags = [*self._unseen(self.bins_of_one(applicant)[0]), *flags]
        return Score(score, self._pds[score], found, flags)

    def breakdown(self, applicant: Mapping[str, object], *, method: Method | None = None) -> Breakdown:
        """Every line of points that makes up one applicant's score, and every shortfall."""
        from aboveboard.scorecard.breakdown import break_down

        given, flags = self._answered_one(applicant)
        found = break_down(self.on_answers, given, method)
        return replace(found, flags=found.flags + flags)

    def recourse(
        self, applicant: Mapping[str, object], target: int | None = None, *, changeable: Collection[str] | None = None
    ) -> Recourse:
        """The smallest changes to changeable inputs that reach `target`, by default the cut-off."""
        from aboveboard.scorecard.recourse import find_recourse

        return find_recourse(self.on_answers, self._answered_one(applicant)[0], target, changeable)

    def bins(self, frame: Any) -> Bins:
        """[feature, row]: the bin of each applicant, as a place in `tables.features[feature].bins`."""
        table = self.answered(table_files.read(frame, columns=self.tables.given_columns))
        return engine.place(self.reader.read(table).values, self._binning)

    def bins_of_one(self, applicant: Mapping[str, object]) -> tuple[Bins, list[str]]:
        """One applicant's bins, and the flags that their formulas raised."""
        values, flags = self.on_answers.reader.read_one(self._answered_one(applicant)[0])
        bins = np.empty((len(values), 1), np.uint8)
        kernel.place(np.array(values, np.float64)[:, None], 1, self._binning, bins, 0)
        return bins, flags

    def scores(self, bins: Bins) -> NDArray[np.int64]:
        return engine.scores_of(self.tables, bins)

    def pd(self, scores: NDArray[Any]) -> NDArray[np.float64]:
        return self.card.calibration.pd(scores)

    def reference(self, method: Method | None = None) -> Population:
        """The group that reasons are measured from."""
        groups = {"all": self.card.everyone, "cutoff": self.card.near_cutoff}
        if (method := method or self.card.reason_method) not in groups:
            raise InputError(f"{method!r} is not a method for reasons. Use 'cutoff' or 'all'.")
        if (group := groups[method]) is None:
            raise InputError(
                "This card has no cut-off to measure reasons from. Add `cutoff` to its spec and train again."
            )
        return group

    def shortfall_tables(self, method: Method | None = None) -> Shortfalls:
        return shortfall_tables(self.tables, self.reference(method))

    def shortfalls(self, bins: Bins, method: Method | None = None) -> NDArray[np.float64]:
        """[feature, row], in points. A row's shortfalls sum to the reference group's average score less its own."""
        own, shares, _ = self.shortfall_tables(method)
        found = np.stack([table[column] for table, column in zip(own, bins, strict=True)])
        for index, pair in enumerate(self.tables.pairs):
            rows, columns = engine.cells_of(self.tables, bins, index)
            for side, name in enumerate(pair.features):
                found[self.tables.position[name]] += shares[index][side, rows, columns]
        return np.asarray(found / UNIT)

    def __repr__(self) -> str:
        return f"<Scorecard {self.card.name!r}: {len(self.tables.features)} features, {len(self.tables.pairs)} pairs>"

    def __reduce__(self) -> tuple[type[Self], tuple[Card, str, Answering | None]]:
        return type(self), (Card.model_validate(self.card.model_dump()), "The scorecard", self.answering)

    def _answered_one(self, applicant: Mapping[str, object]) -> tuple[Mapping[str, object], list[str]]:
        if not self._reads_text:
            return applicant, []
        given = self.reader.by_column(applicant)
        answers = self.answers({name: [cell_text(given[name])] for name in text_columns(self.tables.questions)})
        return given | {name: cells[0] for name, cells in answers.items()}, flags_in(answers[TEXT_FLAGS][0])

    @cached_property
    def _score_row(self) -> Callable[..., NDArray[np.float64]]:
        return specialised(kernel.score_one, np.empty(1), 1, self._binning, self._points, self._reasoning(None))

    @cached_property
    def _frames(self) -> FrameBuilder:
        return FrameBuilder(self.reason_plan.sentences)

    def _reasoning(self, method: Method | None) -> kernel.Reasoning:
        if method not in self._reasonings:
            self._reasonings[method] = packing.pack_reasoning(
                self.tables, self.reason_plan, self.shortfall_tables(method)
            )
        return self._reasonings[method]

    def _score_table(self, table: Table, id_column: str | None, reasons: int, method: Method | None) -> Scored:
        reasoning = self._reasoning(method)
        values, flags = self.reader.read(self.answered(table))
        totals, said, short = engine.outputs(table.height, reasons)
        bins = engine.place(
            values,
            self._binning,
            lambda bins, start, count: kernel.score(bins, start, count, self._points, reasoning, totals, said, short),
        )
        flagged = np.flatnonzero(np.logical_or.reduce([totals[1] > 0, *flags.values()]))
        raised = self._unseen(bins[:, flagged]) | {flag: mask[flagged] for flag, mask in flags.items()}
        ids = table.raw(id_column) if id_column else pl.int_range(1, table.height + 1, eager=True)
        return Scored(ids, totals[0], self.pd(totals[0]), said, short, flag_column(table.height, flagged, raised))

    def _unseen(self, bins: Bins) -> dict[str, NDArray[np.bool_]]:
        unseen = (self._points.unseen[:, None] >> bins & 1).astype(np.bool_)
        return {
            f"unseen:{self.tables.features[index].name}": unseen[index] for index in np.flatnonzero(unseen.any(axis=1))
        }


def load(path: str | Path, answering: Answering | None = None) -> Scorecard:
    """Read a `scorecard.json` or its folder. A card with a wrong hash, or that fails its certificate, is refused."""
    card, intact = storage.read_unchecked(path)
    if not intact:
        raise InputError(f"{path}: {storage.WRONG_HASH}")
    return Scorecard(card, str(path), answering)


def _checked(reasons: int) -> int:
    if not 0 <= reasons <= MAX_FEATURES:
        raise InputError(f"{reasons} is not a number of reasons. Ask for 0 to {MAX_FEATURES}.")
    return reasons
