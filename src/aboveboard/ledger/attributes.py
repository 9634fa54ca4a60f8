"""Protected and estimated attributes, which are kept for testing fairness and for nothing else."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Literal

from aboveboard.errors import InputError
from aboveboard.ledger.commit import committing
from aboveboard.ledger.database import batches
from aboveboard.ledger.entry import Actor
from aboveboard.ledger.lifecycle import Case
from aboveboard.ledger.store import Store, load_entries
from aboveboard.ledger.vault import ATTRIBUTES


class Attributes:
    """They open only with both the case's key and `protected.key`. Reading takes the role `fairness`, and is logged."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def attach(self, actor: Actor, contents: Mapping[int, bytes], source: Literal["reported", "estimated"]) -> None:
        """Add attributes to cases, by their numbers. They stand in for earlier ones from the same source."""
        with committing(self._store, actor) as commit:
            cases = commit.cases(contents)
            keys = self._store.keys(cases)
            for case in cases:
                commit.follow(case, ATTRIBUTES, {"source": source}, keys[case.entry], [contents[case.entry]])

    def read(self, actor: Actor, cases: Iterable[Case], purpose: str) -> Iterator[tuple[Case, dict[str, bytes]]]:
        """Each case with its attributes by source, which are empty if it has none or was erased."""
        if not purpose.strip():
            raise InputError("Reading protected attributes needs a purpose, which goes in the log.")
        with committing(self._store, actor) as commit:
            commit.append("attributes-read", {"purpose": purpose})
        return unsealed(self._store, cases)


def unsealed(store: Store, cases: Iterable[Case]) -> Iterator[tuple[Case, dict[str, bytes]]]:
    for batch in batches(cases):
        keys = store.keys([case for case in batch if not case.erased])
        found: dict[int, dict[str, bytes]] = {case.entry: {} for case in batch}
        with store.log.reading() as connection:
            for entry in load_entries(connection, "about", keys, ATTRIBUTES):
                assert entry.about is not None
                found[entry.about][entry.facts["source"]] = b"".join(store.unseal(entry, keys[entry.about]))
        yield from ((case, found[case.entry]) for case in batch)
