"""What a reader made of each item, and what a person then did about it.

A reading is a case, so it has a key of its own, and is held, erased, verified and backed up as any other.
"""

import functools
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from aboveboard.ledger import intake
from aboveboard.ledger.cases import CaseReader
from aboveboard.ledger.commit import committing
from aboveboard.ledger.database import batches
from aboveboard.ledger.entry import Actor, Facts, canonical
from aboveboard.ledger.lifecycle import DISPOSED, READING, ROUTES, Case
from aboveboard.ledger.store import load_cases


class NewReading(NamedTuple):
    """What to record of one item. Only the route is in the clear."""

    id: str
    content: bytes
    """The item as given. A repeat is recognised by its id and these very bytes."""
    result: bytes
    """The probabilities, and the cause of the route."""
    route: str
    parties: Sequence[str] = ()
    """Whom it is about, by which they can ask for their data or its erasure. Only keyed hashes are kept."""


class Disposition(NamedTuple):
    reading: int
    outcome: str
    """`close` or `escalate`."""
    labels: bytes = b""
    """The reviewer's own answers. Encrypted, as is the reason."""
    reason: str = ""


class Readings(CaseReader):
    """Each method that writes is one transaction: durable when it returns, and without effect if it raises."""

    _READINGS = True

    def record(
        self, actor: Actor, routing: str, pack: str, backend: Facts, readings: Sequence[NewReading]
    ) -> list[int]:
        """Record readings under a `routing` of the inventory, and return their entries. A repeat gets its first.

        `pack` is any name for the questions. An item's readings with the same ones are revisions of one another.
        """
        vault = self._store.vault
        subjects = [self.subject(pack, one.id, one.content) for one in readings]

        @functools.cache
        def facts(route: str, revision: int) -> str:
            return canonical({"routing": routing, "backend": backend, "route": route, "revision": revision})

        with committing(self._store, actor) as commit:
            commit.actor_for(READING)
            commit.registry.catalog.require_in_use(routing)
            intake.require_whole_key_store(commit)
            earlier = list(intake.revisions_of(commit, list(set(subjects))))
            revisions = Counter(case.subject for case in earlier)
            # By the route too, so that what is reported is always in the log, even if a time-out hid it before.
            known = {(case.subject, case.proposed): case.entry for case in earlier if case.release == routing}
            for one, subject in zip(readings, subjects, strict=True):
                if (subject, one.route) not in known:
                    revisions[subject] += 1
                    parts = one.id.encode(), b"", one.content, one.result
                    parties = vault.item(one.id), *map(vault.party, one.parties)
                    case, _ = commit.open_case(READING, subject, facts(one.route, revisions[subject]), parts, parties)
                    known[subject, one.route] = case.entry
        return [known[subject, one.route] for one, subject in zip(readings, subjects, strict=True)]

    def subject(self, pack: str, item_id: str, content: bytes) -> str:
        """What all readings of one item with the same questions share."""
        return self._store.vault.reading(canonical([pack, item_id]).encode() + content)

    def waiting(self, routes: Sequence[str] = ROUTES[1:], **filters: Any) -> list[Case]:
        """One reading of each item that nobody has looked at: escalations first, then the oldest."""
        found = list(self.select(state="routed", outcome=routes, erased=False, **filters))
        standing = set(self.standing({case.subject for case in found}))
        return sorted(filter(standing.__contains__, found), key=lambda case: -ROUTES.index(case.outcome))

    def standing(self, subjects: Iterable[str]) -> list[Case]:
        """For each item, its newest reading; but one that a person decided, or else an escalation, goes before it."""
        found: dict[str, Case] = {}
        for batch in batches(subjects):
            found |= {case.subject: case for case in sorted(self.select(subject=batch), key=_precedence)}
        return sorted(found.values())

    def of_item(self, item_id: str) -> list[Case]:
        """Every reading of items with this id. An erased one can no longer be found this way."""
        return self._mentioning(self._store.vault.item(item_id))

    def dispose(self, actor: Actor, dispositions: Sequence[Disposition]) -> list[int]:
        """Record reviewers' decisions, and return their entries. The newest stands, and saying it again adds none."""
        with committing(self._store, actor) as commit:
            commit.actor_for(DISPOSED)
            cases = load_cases(commit.connection, (one.reading for one in dispositions), readings=True)
            keys, standing = self._store.keys(cases.values()), {}
            for file in self._opened(commit.connection, list(cases.values()), history=True):
                for step in filter(lambda step: step.entry.kind == DISPOSED, file.steps):
                    said = Disposition(file.case.entry, step.entry.facts["outcome"], step.content, step.reason)
                    standing[said.reading] = said, step.entry.number
            for one in dispositions:
                if one.reading not in standing or standing[one.reading][0] != one:
                    facts = {"outcome": one.outcome, "explained": bool(one.reason.strip())}
                    parts = one.reason.encode(), one.labels, b""
                    standing[one.reading] = (
                        one,
                        commit.follow(cases[one.reading], DISPOSED, facts, keys[one.reading], parts),
                    )
        return [standing[one.reading][1] for one in dispositions]


def _precedence(case: Case) -> tuple[bool, bool, bool, int]:
    return not case.erased, case.state == DISPOSED, case.outcome == "escalate", case.entry
