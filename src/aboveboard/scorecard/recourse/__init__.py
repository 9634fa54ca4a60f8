"""The smallest changes to an applicant's inputs that reach a score: the fewest inputs, then the least movement."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from aboveboard.errors import InputError, suggestion
from aboveboard.scorecard.card import NumberInput, Tables
from aboveboard.scorecard.reasons import joined
from aboveboard.scorecard.recourse.moves import Moves, Situation
from aboveboard.scorecard.recourse.search import Choice, Search, in_search_order
from aboveboard.scorecard.scorer import Scorecard

MOST_OPTIONS = 3


@dataclass(frozen=True)
class Change:
    """`percentiles` is how many in a hundred applicants lie between the two values."""

    column: str
    current: float | str
    proposed: float | str
    percentiles: float


@dataclass(frozen=True)
class Option:
    """Changes to be made together, and the score that the applicant gets when scored again with them."""

    changes: list[Change]
    score: int


@dataclass(frozen=True)
class Recourse:
    """The first option is the smallest. Each later one does without the input that moved most in the one before.

    `highest_score` is given when the target is out of reach. `proved` says that the search missed nothing better.
    """

    score: int
    target: int
    reachable: bool
    options: list[Option]
    highest_score: int | None
    changeable: list[str]
    proved: bool

    @property
    def summary(self) -> str:
        if self.score >= self.target:
            return f"The score of {self.score} already reaches {self.target}."
        if self.reachable:
            return f"The smallest changes {'' if self.proved else 'found '}that take {self.score} to {self.target}:"
        if not self.changeable:
            return f"{self.target} cannot be reached: none of this applicant's inputs may change."
        verdict = f"{self.target} cannot be reached" if self.proved else f"No way to reach {self.target} was found"
        return f"{verdict}: changing every input that may change gives at best {self.highest_score}."


def find_recourse(
    scorecard: Scorecard,
    applicant: Mapping[str, object],
    target: int | None = None,
    changeable: Collection[str] | None = None,
) -> Recourse:
    """`changeable` names the columns that may change, in place of those that the card marks."""
    if (target := scorecard.card.cutoff if target is None else target) is None:
        raise InputError("This card has no cut-off. Give the score to reach as the target.")
    tables, given = scorecard.tables, scorecard.reader.by_column(applicant)
    situation, score = Situation(scorecard, given), scorecard.score_one(given, reasons=0).score
    allowed = _marked(tables) if changeable is None else _named(tables, changeable)
    columns = [column for column in allowed if situation.can_move(column)]
    if score >= target:
        return Recourse(score, target, True, [], None, columns, True)
    sets = in_search_order(tables, [situation.moves(group) for group in _joined_by_formulas(tables, columns)])
    is_exhaustive = all(len(moves.columns) == 1 for moves in sets)
    search = Search(tables, situation.bins, sets)
    choice = search.cheapest(target - score)
    if choice is None:
        highest = search.highest()
        if score + highest.gain < target:
            return Recourse(score, target, False, [], score + highest.gain, columns, is_exhaustive and highest.proved)
        choice = highest._replace(proved=False)
    options, proved = [], is_exhaustive and choice.proved
    while choice:
        changes = _changes(tables, given, sets, choice)
        rescored = scorecard.score_one(given | _as_inputs(tables, changes), reasons=0).score
        if rescored != score + choice.gain:
            raise RuntimeError("A proposed change does not score as the search expected. Please report this.")
        options.append(Option(changes, rescored))
        if len(options) == MOST_OPTIONS:
            break
        sets = [_without(moves, changes[0].column) for moves in sets]
        choice = Search(tables, situation.bins, sets).cheapest(target - score)
    options.sort(key=lambda option: (len(option.changes), sum(each.percentiles for each in option.changes)))
    return Recourse(score, target, True, options, None, columns, proved)


def _obstacle(tables: Tables, column: str) -> str | None:
    readers = [feature for feature in tables.features if column in feature.columns]
    if any(feature.age for feature in readers):
        return "it is an age"
    if any(feature.lookup for feature in readers):
        return "it is the key of a lookup"
    return "it is a category that several features read" if readers[1:] and any(f.reads_text for f in readers) else None


def _marked(tables: Tables) -> list[str]:
    """A column's own features say whether it may change; one that has none follows the formulas that it feeds."""

    def is_marked(column: str) -> bool:
        readers = [feature for feature in tables.features if column in feature.columns]
        return all(feature.changeable for feature in [each for each in readers if each.column] or readers)

    return [column for column in tables.columns if is_marked(column) and not _obstacle(tables, column)]


def _named(tables: Tables, names: Collection[str]) -> list[str]:
    spelled, found = {column.casefold(): column for column in tables.columns}, set()
    for name in [names] if isinstance(names, str) else names:
        column = name if name in tables.columns else spelled.get(name.strip().casefold())
        if column is None and name in tables.position:
            raise InputError(f"{name!r} is a feature. Name a column that it reads: {tables.feature(name).columns}.")
        if column is None:
            raise InputError(f"The card reads no column {name!r}.{suggestion(name, tables.columns)}")
        if obstacle := _obstacle(tables, column):
            raise InputError(f"No change to {column!r} can be proposed, as {obstacle}. Name another column.")
        found.add(column)
    return [column for column in tables.columns if column in found]


def _joined_by_formulas(tables: Tables, columns: list[str]) -> list[list[str]]:
    read = [[columns.index(column) for column in each.columns if column in columns] for each in tables.features]
    return [[columns[member] for member in group] for group in joined([members for members in read if members])]


def _without(moves: Moves, column: str) -> Moves:
    if column not in moves.columns:
        return moves
    values = moves.values[:, moves.columns.index(column)]
    return moves.take(values == values[0])


def _changes(tables: Tables, given: Mapping[str, object], sets: list[Moves], choice: Choice) -> list[Change]:
    """The largest movement first."""
    changes = []
    for moves, move in zip(sets, choice.moves, strict=True):
        feature = tables.features[moves.features[0]]
        for place, column in enumerate(moves.columns):
            current, proposed = moves.values[[0, move], place].tolist()
            if current == proposed:
                continue
            if feature.reads_text:
                bin = feature.bins[int(proposed)]
                nearest = (bin.levels or ())[-1 if feature.ordered and proposed < current else 0]
                spellings = (label for label in bin.label.split(", ") if label.lower() == nearest)
                current, proposed = str(given[column]).strip(), next(spellings, nearest)
            changes.append(Change(column, current, proposed, float(moves.percentiles[move, place])))
    return sorted(changes, key=lambda change: -change.percentiles)


def _as_inputs(tables: Tables, changes: list[Change]) -> dict[str, object]:
    proposed: dict[str, Any] = {each.column: each.proposed for each in changes}
    return proposed | {
        each.name: as_input(each, proposed[each.name]) for each in tables.inputs if each.name in proposed
    }


def as_input(number: NumberInput, value: float) -> float | str:
    """A column that was trained with percent signs refuses a small number that has none."""
    if not number.style or number.style.percent != "written" or math.isnan(value):
        return value
    return f"{value}%".replace(".", number.style.decimal or ".")
