"""Releases and their parts: registered, reviewed, approved and kept whole."""

import datetime as dt
from collections.abc import Iterable, Mapping
from typing import Any

import sqlalchemy as sa

from aboveboard.errors import InputError
from aboveboard.ledger import entry as entries
from aboveboard.ledger import schema
from aboveboard.ledger.catalog import RELEASE, Description, Item, content_hash
from aboveboard.ledger.commit import committing
from aboveboard.ledger.database import insert
from aboveboard.ledger.entry import Actor, Entry
from aboveboard.ledger.errors import ConflictError, NotFoundError, StorageError
from aboveboard.ledger.registry import Registry
from aboveboard.ledger.store import RUN_VERIFY, Store

MAX_FILE_BYTES = 250_000_000
SHORTEST_PREFIX = 6
REVIEWABLE = ("owner", "purpose", "tier", "data_rights", "next_review", "details")


class Inventory:
    """Methods take an item's full hash; `find` gets it from what a person types. Steps return the item as changed."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def items(self, kind: str | None = None) -> list[Item]:
        """Oldest first, retired ones too."""
        return [item for item in self._store.registry().catalog.items.values() if kind in (None, item.kind)]

    def get(self, item: str) -> Item | None:
        return self._store.registry().catalog.items.get(item)

    def find(self, reference: str, kind: str | None = None) -> Item:
        """By `NAME@VERSION`, `NAME` (its newest version), or the start of a hash. Among namesakes, the release."""
        items, prefix = self.items(kind), reference.removeprefix("sha256:")
        named = [item for item in items if reference in (item.name, f"{item.name}@{item.version}")]
        found = list({item.kind: item for item in named}.values())
        found = [item for item in found if item.kind == RELEASE] or found
        if not found and len(prefix) >= SHORTEST_PREFIX:
            found = [item for item in items if item.hash.startswith(f"sha256:{prefix}")]
        if len(found) != 1:
            raise NotFoundError(
                f"{len(found) or 'No'} items of the inventory match {reference!r}. Give the item's hash."
            )
        return found[0]

    def history(self, item: str) -> list[Entry]:
        """The entries that name the item, after the one that registered it."""
        first = self._store.registry().catalog.item(item).entry
        steps = self._store.entries(schema.entries.c.kind.in_(sorted(Registry.KINDS)))
        return [entry for entry in steps if entry.number == first or entry.facts.get("item") == item]

    def files(self, item: str) -> dict[str, bytes]:
        """The item's own files, byte for byte as registered."""
        return {name: self.artifact(kept) for name, kept in self._store.registry().catalog.item(item).files.items()}

    def artifact(self, file_hash: str) -> bytes:
        with self._store.log.reading() as connection:
            content = connection.scalar(sa.select(schema.artifacts.c.content).filter_by(hash=file_hash))
        if not isinstance(content, bytes) or content_hash(content) != file_hash:
            raise StorageError(f"The kept file {file_hash} is missing or was changed. {RUN_VERIFY}")
        return content

    def in_force(self, product: str, day: dt.date | None = None) -> Item | None:
        """The release that decides a product today, or on a later day. Recording a decision checks this again."""
        day = day or entries.today()
        return next(reversed(self._store.registry().catalog.candidates(product, day)), None)

    def register(
        self,
        actor: Actor,
        description: Description,
        files: Mapping[str, bytes],
        findings: Iterable[tuple[str, str]] = (),
        *,
        on_use: bool = False,
    ) -> Item:
        """Keep the files and add a draft, with its findings as (topic, text). The same content gives the same item.

        `on_use` is for a reader, its base or its routing, which anyone who may read can add.
        """
        if large := [name for name, content in files.items() if len(content) > MAX_FILE_BYTES]:
            raise InputError(f"{large[0]} is over {MAX_FILE_BYTES:,} bytes. Keep it elsewhere, and pin its hash.")
        hashes = {name: content_hash(content) for name, content in files.items()}
        item = description.hash_with(hashes)
        with committing(self._store, actor) as commit:
            if item not in commit.registry.catalog.items:
                kept = {one for known in commit.registry.catalog.items.values() for one in known.files.values()}
                facts = {"description": description.model_dump(mode="json"), "files": hashes}
                commit.append("first-used" if on_use else "registered", facts)
                new = {hashes[name]: content for name, content in files.items() if hashes[name] not in kept}
                insert(commit.connection, schema.artifacts, list(new.items()))
                for topic, text in findings:
                    commit.append("finding", {"item": item, "topic": _topic(topic), "text": _said(text, "A finding")})
            return commit.registry.catalog.item(item)

    def _step(self, actor: Actor, kind: str, item: str, **facts: Any) -> Item:
        with committing(self._store, actor) as commit:
            commit.append(kind, {"item": item} | facts)
            return commit.registry.catalog.item(item)

    def add_finding(self, actor: Actor, item: str, topic: str, text: str) -> Item:
        return self._step(actor, "finding", item, topic=_topic(topic), text=_said(text, "A finding"))

    def answer(self, actor: Actor, finding: int, answer: str) -> Item:
        """Answer a finding, by its number."""
        for item in self.items():
            if any(known.number == finding for known in item.findings):
                return self._step(actor, "answered", item.hash, finding=finding, answer=_said(answer, "An answer"))
        raise NotFoundError(f"There is no finding {finding}. Use the number that its item shows.")

    def validate(self, actor: Actor, item: str, note: str = "") -> Item:
        """Validate the item and its dependencies. The author of any of them cannot."""
        return self._step(actor, "validated", item, note=note)

    def approve(
        self,
        actor: Actor,
        item: str,
        note: str = "",
        *,
        waiver: str | None = None,
        effective_from: dt.date | None = None,
        effective_until: dt.date | None = None,
    ) -> Item:
        """Approve a validated item and its dependencies, from today at the earliest. Their authors cannot.

        Every fairness finding must have an answer, and `waiver` must say why, if fairness was not tested.
        """
        waiver = None if waiver is None else _said(waiver, "A waiver")
        dates = {"effective_from": effective_from, "effective_until": effective_until}
        return self._step(actor, "approved", item, note=note, waiver=waiver, **dates)

    def review(self, actor: Actor, item: str, note: str = "", **changes: Any) -> Item:
        """Record a periodic review, which may change any of `REVIEWABLE`."""
        if fixed := sorted(set(changes) - set(REVIEWABLE)):
            raise InputError(f"A review cannot change {fixed[0]}. It can change {', '.join(REVIEWABLE)}.")
        Description.checked({"kind": "any", "name": "any"} | changes, "The review")
        return self._step(actor, "reviewed", item, note=note, changes=changes)

    def retire(self, actor: Actor, item: str, reason: str) -> Item:
        """Retiring the release in force brings back the approved one before it, if there is one."""
        return self._step(actor, "retired", item, reason=_said(reason, "Retiring an item"))

    def rollback(self, actor: Actor, product: str, reason: str, to: str | None = None) -> Item:
        """Retire the release in force, or all those since `to`. Returns the release that now decides."""
        with committing(self._store, actor) as commit:
            candidates = commit.registry.catalog.candidates(product, commit.today)
            earlier = [item.hash for item in candidates[:-1]]
            if not earlier or to not in (None, *earlier):
                raise ConflictError(f"The product {product!r} has no such earlier release that is still approved.")
            target = earlier.index(to) if to else len(earlier) - 1
            for item in candidates[:target:-1]:
                facts = {"item": item.hash, "reason": _said(reason, "A rollback"), "back_to": earlier[target]}
                commit.append("retired", facts)
            return candidates[target]


def _topic(topic: str) -> str:
    return _said(topic, "A finding's topic").casefold()


def _said(text: str, what: str) -> str:
    if not text.strip():
        raise InputError(f"{what} needs some words of explanation.")
    return text.strip()
