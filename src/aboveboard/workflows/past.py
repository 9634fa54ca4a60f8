"""Choosing past decisions, and finding what else is known of their applicants."""

import datetime as dt
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pydantic_core import from_json

from aboveboard import tables
from aboveboard.errors import InputError, suggestion
from aboveboard.fairness import groups
from aboveboard.fairness.groups import UNKNOWN, Attribute
from aboveboard.ledger import RELEASE, Actor, Case, Ledger
from aboveboard.ledger.database import batches
from aboveboard.progress import Progress
from aboveboard.scorecard.spec import Protected, Spec, Value
from aboveboard.tables import Table
from aboveboard.workflows.inventory import find_item

BATCH = 1000
"""How many decisions are decrypted at a time. More would only give the garbage collector more to search."""
PROGRESS_EVERY = 20
_WHOLE = r"^([0-9]+)\.0+$"


@dataclass(frozen=True)
class Scope:
    """Decisions made from `since` to `until` inclusive, in UTC, for one product or under one release."""

    since: dt.date | None = None
    until: dt.date | None = None
    product: str | None = None
    release: str | None = None

    def cases(self, ledger: Ledger) -> Iterator[Case]:
        if self.since and self.until and self.since > self.until:
            raise InputError(f"--since {self.since} is after --until {self.until}. Swap them.")
        releases = ledger.inventory.items(RELEASE)
        if self.product is not None and self.product not in (products := {item.product for item in releases}):
            known = suggestion(self.product, products) or " See `aboveboard inventory list`."
            raise InputError(f"No release decides the product {self.product!r}.{known}")
        wanted = [item.hash for item in releases if self.product in (None, item.product)]
        if self.release is not None:
            if (item := find_item(ledger, self.release)).hash not in wanted:
                raise InputError(f"The {item.label} is not a release of that product. See `aboveboard inventory list`.")
            wanted = [item.hash]
        return ledger.cases.select(since=self.since, until=self.until, release=wanted)

    def readings(self, ledger: Ledger) -> Iterable[Case]:
        """None if a product or a release is named, since a reading has neither."""
        return () if self.product or self.release else ledger.readings.select(since=self.since, until=self.until)

    def newest_revisions(self, ledger: Ledger) -> list[Case]:
        """One case for each application, oldest first."""
        newest: dict[str, Case] = {}
        for case in self.cases(ledger):
            if case.revision >= newest.get(case.subject, case).revision:
                newest[case.subject] = case
        return sorted(newest.values())


def in_batches(cases: Iterable[Case], progress: Progress, doing: str) -> Iterator[list[Case]]:
    for done, batch in enumerate(batches(cases, BATCH)):
        if not done % PROGRESS_EVERY:
            progress(f"{doing}: {done * BATCH:,} done" if done else doing)
        yield batch


class Joined:
    """A user's table with a row for each application, found by the same keyed hash of the id that the ledger uses."""

    def __init__(self, ledger: Ledger, data: Any, id_column: str = "id", **reading: Any) -> None:
        self.table = tables.read(data, **reading)
        self._rows: dict[str, int] = {}
        for row, one in enumerate(self.table.text(id_column).str.replace(_WHOLE, "$1")):
            if one is not None and self._rows.setdefault(ledger.store.vault.subject(one), row) != row:
                raise InputError(f"{self.table.place(row, id_column)}: this id is repeated. Keep one row for each.")

    def rows_of(self, cases: Sequence[Case]) -> NDArray[np.int64]:
        """-1 for a case that has none."""
        return np.array([self._rows.get(case.subject, -1) for case in cases], np.int64)


@dataclass(frozen=True)
class Grouping:
    """Columns with their reference groups, and a spec's. They come from `joined` if it has them, else the ledger."""

    references: Mapping[str, Value] = field(default_factory=dict)
    spec: Spec | None = None
    joined: Joined | None = None

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys([*self.references, *(groups.attribute_columns(self.spec) if self.spec else ())]))

    def attributes(self, ledger: Ledger, key: str | None, cases: Sequence[Case], purpose: str) -> list[Attribute]:
        """One row for each case. The holder of `key`, or this account, is logged as reading the ledger's own."""
        if self.spec and not groups.attribute_columns(self.spec):
            raise InputError("The spec names no protected attribute. Add one under [protected], or leave the spec out.")
        if not self.columns or not cases:
            return []
        if not (self.joined and any(map(self.joined.table.has, self.columns))):
            return self._read(self._kept(ledger, ledger.people.authenticate(key), cases, purpose))
        if (rows := self.joined.rows_of(cases)).max() < 0:
            raise InputError(f"{self.joined.table.origin} has none of these applications' ids. Name its ids with --id.")
        return [_placed(attribute, rows) for attribute in self._read(self.joined.table)]

    def _read(self, table: Table) -> list[Attribute]:
        named = (
            groups.read_attribute(name, Protected(reference=(one,)), table) for name, one in self.references.items()
        )
        return [*(groups.attributes_of(self.spec, table, require_reference=False) if self.spec else ()), *named]

    def _kept(self, ledger: Ledger, actor: Actor, cases: Sequence[Case], purpose: str) -> Table:
        kept = kept_attributes(ledger, actor, cases, purpose)
        table = tables.read(kept) if kept.width else None
        if table is None or not all(map(table.has, self.columns)):
            if self.joined:
                self.joined.table.require(self.columns)
            raise InputError(
                f"The ledger keeps {', '.join(kept.columns) or 'no protected attribute'} for these decisions, and "
                f"{', '.join(self.columns)} is needed. Give a file of ids and attributes with --join FILE."
            )
        return table


def kept_attributes(ledger: Ledger, actor: Actor, cases: Sequence[Case], purpose: str) -> pl.DataFrame:
    """The attributes that applicants reported, as text, with a row for each case. The reading is logged."""
    rows = [from_json(held.get("reported", b"{}")) for _, held in ledger.attributes.read(actor, cases, purpose)]
    names = dict.fromkeys(name for row in rows for name in row)
    return pl.DataFrame([pl.Series(name, [row.get(name) for row in rows], pl.String, strict=False) for name in names])


def _placed(attribute: Attribute, rows: NDArray[np.int64]) -> Attribute:
    taken, found = attribute.take(rows), rows >= 0
    probabilities = None if taken.probabilities is None else taken.probabilities * found[:, None]
    return replace(taken, codes=np.where(found, taken.codes, UNKNOWN).astype(np.int32), probabilities=probabilities)
