"""From a file's rows to application records, which read the same whatever the file's format or order."""

import datetime as dt
import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import repeat
from typing import Any

from aboveboard.ledger.store import MAX_NUMBER
from aboveboard.policy import Decider
from aboveboard.policy.cells import Cells
from aboveboard.policy.decider import take
from aboveboard.policy.document import Always, BureauColumns, PartyColumns
from aboveboard.policy.inputs import Columns
from aboveboard.tables import MISSING_MARKERS

MAX_ID_CHARACTERS = 200
_WHOLE = re.compile(r"[0-9]+\.0+")
_BLANKS = frozenset(
    [None, "NaN", *(spell(marker) for marker in MISSING_MARKERS for spell in (str.lower, str.upper, str.title))]
)
_NAMES_LIKE_MARKERS = frozenset(spelling for name in ("Na", "Nan", "Null") for spelling in (name, name.upper()))

Plain = dict[str, Any]


class Applications:
    """Every column of the record, checked. Rows that fail are set aside in `cells`."""

    def __init__(self, decider: Decider, cells: Cells, today: dt.date) -> None:
        self._cells, self._named = cells, decider.policy.application
        self._latest = today + dt.timedelta(days=1)  # east of Greenwich it is tomorrow already
        named = self._named
        cells.require([named.id, *decider.inputs.required])
        self.absent = [name for name in dict.fromkeys((*named.columns, *named.protected)) if not cells.has(name)]
        self.ids = [
            text and (text.partition(".")[0] if _WHOLE.fullmatch(text) else text) for text in self._texts(named.id)
        ]
        self._refuse(named.id, (not one for one in self.ids), "an application needs an id. Fill it in.")
        too_long = (len(one or "") > MAX_ID_CHARACTERS for one in self.ids)
        self._refuse(named.id, too_long, f"an id has at most {MAX_ID_CHARACTERS} characters. Shorten it.")
        self.revisions = [1 if number is None else number for number in self._whole_numbers(named.revision)]
        self._refuse(named.revision, (one < 0 for one in self.revisions), "a revision is 0 or more. Correct it.")
        self.unnamed = set(cells.problems)
        """The rows with no usable id and revision."""
        self.inputs = decider.inputs.read(cells)
        self._raw = {name: cells.texts(name) for name in self.inputs}
        self.received, self.completed = self._dates(named.received), self._dates(named.completed)
        early = (first and last and last < first for first, last in zip(self.received, self.completed, strict=True))
        self._refuse(named.completed, early, "this is before the application was received. Correct it.")
        self._fields: dict[str, list[Any]] = {
            "id": self.ids,
            "revision": self.revisions,
            "received": self.received,
            "completed": self.completed,
            "language": self._texts(named.language),
            "revenue": self._amounts(decider, named.revenue),
            "amount": self._amounts(decider, named.amount),
            "term_months": self._whole_numbers(named.term_months),
        }
        self._parties = [self._party(party) for party in named.parties]
        self._protected = {name: cells.texts(name) for name in named.protected if cells.has(name)}

    def records(self, rows: Sequence[int], judged: Columns | None = None) -> list[Plain]:
        """The part of each `DecisionRecord` that the applicant gave. `judged` adds what was read in their text."""
        parties = []
        for role, columns, bureau in self._parties:
            reports = [one if any(one.values()) else None for one in _by_row(take(bureau, rows), len(rows))]
            parties.append(_by_row({"role": repeat(role), **take(columns, rows), "bureau": reports}, len(rows)))
        # The primary applicant is always there; another party is if it has a name or an id.
        present = [
            [row[0], *(party for party in row[1:] if party["name"] or party["ids"])]
            for row in zip(*parties, strict=True)
        ]
        inputs = _by_row(judged or take(self.inputs, rows), len(rows))
        return _by_row({**take(self._fields, rows), "parties": present or repeat([]), "inputs": inputs}, len(rows))

    def raw(self, rows: Sequence[int]) -> list[Plain]:
        return _by_row(take(self._raw, rows), len(rows))

    def protected(self, rows: Sequence[int]) -> list[Plain]:
        return _by_row(take(self._protected, rows), len(rows))

    def _party(self, party: PartyColumns) -> tuple[str, dict[str, list[Any]], dict[str, list[Any]]]:
        names = [" ".join(parts) or None for parts in self._lists(party.name, keep=_NAMES_LIKE_MARKERS)]
        columns: Plain = {"name": names, "address": self._lists(party.address), "ids": self._lists(party.ids)}
        return party.role, columns, self._bureau(party.bureau) if party.bureau else {}

    def _bureau(self, named: BureauColumns) -> dict[str, list[Any]]:
        low, high = self._whole_numbers(named.low), self._whole_numbers(named.high)
        # Bureaus write a code such as -9 or 0 where they have no score.
        scores = [
            None if score is None or not (least or 1) <= score <= (most or score) else score
            for score, least, most in zip(self._whole_numbers(named.score), low, high, strict=True)
        ]
        return {
            "agency": self._texts(named.agency),
            "provider": self._texts(named.provider),
            "score": scores,
            "low": low,
            "high": high,
            "date": self._dates(named.date),
            "key_factors": self._lists(named.key_factors),
        }

    def _read(self, source: str | Always | None, read: Callable[[str], list[Any]], kind: type = str) -> list[Any]:
        if isinstance(source, str) and self._cells.has(source):
            return read(source)
        return [kind(source.always) if isinstance(source, Always) else None] * self._cells.height

    def _texts(self, source: str | Always | None) -> list[Any]:
        return self._read(source, self._cells.texts)

    def _dates(self, name: str | None) -> list[Any]:
        days = self._read(name, self._cells.dates)
        self._refuse(name, (day and day > self._latest for day in days), "this day is yet to come. Correct it.")
        return days

    def _amounts(self, decider: Decider, name: str | None) -> list[Any]:
        values = self.inputs.get(name or "") or self._read(name, self._cells.numbers)
        return [None if amount is None else str(amount) for amount in decider.decimals(name or "", values)]

    def _whole_numbers(self, source: str | Always | None) -> list[Any]:
        numbers = self._read(source, self._cells.numbers, float)
        whole = {one: int(one) for one in set(numbers) - {None} if one.is_integer() and abs(one) <= MAX_NUMBER}
        broken = (one is not None and one not in whole for one in numbers)
        self._refuse(source, broken, "this is not a whole number of a usable size. Correct it.")
        return list(map(whole.get, numbers))

    def _lists(self, names: Sequence[str], keep: frozenset[str] = frozenset()) -> list[tuple[str, ...]]:
        """Each row's cells that are not blank, nor a marker such as N/A, which as an id would join strangers."""
        blanks = _BLANKS - keep
        rows = zip(*([self._texts(name) for name in names] or [self._texts(None)]), strict=True)
        return [row if blanks.isdisjoint(row) else tuple(one for one in row if one not in blanks) for row in rows]

    def _refuse(self, source: str | Always | None, faulty: Iterable[object], cause: str) -> None:
        for row, is_faulty in enumerate(faulty if isinstance(source, str) else ()):
            if is_faulty:
                self._cells.set_aside(row, str(source), cause)


def _by_row(columns: Mapping[str, Iterable[Any]], height: int) -> list[Plain]:
    if not columns:
        return [{}] * height
    names = tuple(columns)
    return [dict(zip(names, row, strict=False)) for row in zip(*columns.values(), strict=False)]


def difference(kept: Plain, given: Plain) -> str | None:
    """The first field in which two records of one application, as JSON gives them, differ in meaning.

    Another release may read other columns, and another file may leave out optional ones, so only what both know counts.
    """
    for name, value in given["inputs"].items():
        if name in kept["inputs"] and not _alike(kept["inputs"][name], value):
            return str(name)
    return next(
        (name for name, value in given.items() if name != "inputs" and not _covers(kept.get(name), value)), None
    )


def _covers(kept: Any, given: Any) -> bool:
    if given is None or given == []:
        return True
    if isinstance(given, dict):
        return all(_covers((kept or {}).get(name), value) for name, value in given.items())
    if isinstance(given, list):
        return len(given) <= len(kept or ()) and all(map(_covers, kept, given, strict=False))
    return _alike(kept, given)


def _alike(kept: Any, given: Any) -> bool:
    """Formats differ in a number's last digits, and in whether a code such as 00501 keeps its zeros."""
    try:
        return kept == given or math.isclose(float(kept), float(given), rel_tol=1e-14)
    except TypeError, ValueError:
        return False
