"""The inventory's items and the rules of their approval, as the log's entries leave them."""

import datetime as dt
import hashlib
from collections.abc import Iterator
from typing import Any, Literal

from pydantic import Field

from aboveboard.ledger.entry import Entry, canonical
from aboveboard.ledger.errors import ConflictError, NotAllowedError, NotFoundError
from aboveboard.records import Record

RELEASE = "release"
BASE_MODEL, READER, ROUTING = READING_KINDS = ("base-model", "reader", "routing")
"""The kinds of item that whoever may read can add, since reading needs no approval."""
REGISTERS = ("registered", "first-used")
"""The kinds of entry that add an item."""
REVIEW_DAYS = {1: 365, 2: 547, 3: 730, 4: 1095}
"""The time from one review to the next, by tier."""


def content_hash(content: bytes) -> str:
    return "sha256:" + hashlib.sha256(content).hexdigest()


class Description(Record):
    """What an author says of an item. None of it is encrypted, so it must not name an applicant."""

    kind: str = Field(pattern="^[a-z][a-z0-9-]{0,39}$")
    """`release`, `scorecard`, `policy`, `reader`, `base-model`, `index`, or any other."""
    name: str = Field(min_length=1, max_length=200)
    product: str = ""
    """What a release decides. One release is in force for each product."""
    owner: str = ""
    """The author, if left empty."""
    purpose: str = ""
    tier: int = Field(default=1, ge=1, le=4)
    """1 is the most material."""
    lineage: dict[str, Any] = Field(default_factory=dict)
    """Where it came from: data, spec, parent."""
    data_rights: str = ""
    dependencies: tuple[str, ...] = ()
    """Hashes of registered items. Validating or approving an item covers these too."""
    pinned: dict[str, str] = Field(default_factory=dict)
    """Hashes, by name, of files that are too large to keep here, such as a language model's weights."""
    fairness: Literal["tested", "untested", "not applicable"] = "untested"
    """Approving an untested item, or a release that is anything but tested, takes a waiver."""
    next_review: dt.date | None = None
    details: dict[str, Any] = Field(default_factory=dict)
    """Anything else: limits of use, assumptions, inputs, outputs."""

    def hash_with(self, files: dict[str, str]) -> str:
        """An item is its content: who owns it and why can be said differently without making another version."""
        identity = self.model_dump(include={"kind", "name", "product", "pinned"})
        return content_hash(canonical(identity | {"dependencies": sorted(self.dependencies), "files": files}).encode())


class Finding(Record):
    number: int
    """Of the entry that raised it."""
    topic: str
    """A finding on `fairness` blocks approval until it is answered."""
    text: str
    raised_by: str
    answer: str | None = None
    answered_by: str | None = None


class Item(Description):
    """One version of something in the inventory, and where it stands."""

    hash: str
    version: int
    """Counts from 1 among the items of one kind and name."""
    files: dict[str, str]
    """The hash of each kept file, by name."""
    author: str
    entry: int
    status: Literal["draft", "validated", "approved", "retired"] = "draft"
    findings: tuple[Finding, ...] = ()
    validated_by: str | None = None
    approved_by: str | None = None
    approval_entry: int | None = None
    waiver: str | None = None
    effective_from: dt.date | None = None
    effective_until: dt.date | None = None
    """The last day on which it may decide."""

    @property
    def label(self) -> str:
        return f"{self.kind} {self.name}@{self.version}"


class Catalog:
    KINDS = (*REGISTERS, "finding", "answered", "validated", "approved", "retired", "reviewed")

    def __init__(self) -> None:
        self.items: dict[str, Item] = {}

    def item(self, item_hash: str) -> Item:
        if item_hash not in self.items:
            raise NotFoundError(f"The inventory has no item {item_hash}. Register it first.")
        return self.items[item_hash]

    def parts(self, item: Item) -> list[Item]:
        """The item, and all that it depends on, directly or not."""
        return list({part.hash: part for part in self._walk(item)}.values())

    def _walk(self, item: Item) -> Iterator[Item]:
        yield item
        for dependency in item.dependencies:
            yield from self._walk(self.item(dependency))

    def candidates(self, product: str, day: dt.date) -> list[Item]:
        """The approved releases whose dates hold the day. The last is in force; a rollback goes to the one before."""
        releases = (
            item
            for item in self.items.values()
            if (item.kind, item.product, item.status) == (RELEASE, product, "approved")
            and (item.effective_from or day) <= day <= (item.effective_until or day)
        )
        return sorted(releases, key=lambda item: (item.effective_from, item.approval_entry))

    def require_in_force(self, release_hash: str, day: dt.date) -> None:
        release = self.item(release_hash)
        candidates = self.candidates(release.product, day)
        if candidates and candidates[-1].hash == release_hash:
            return
        if release.status != "approved":
            raise ConflictError(f"The {release.label} is {release.status}, and only an approved release decides.")
        instead = f"The {candidates[-1].label} is." if candidates else "Approve one whose dates hold today."
        raise ConflictError(f"The {release.label} is not in force on {day}. {instead}")

    def require_in_use(self, routing_hash: str) -> None:
        routing = self.item(routing_hash)
        if routing.kind != ROUTING:
            raise ConflictError(f"The {routing.label} is no routing, and nothing is read under it.")
        if retired := next((part for part in self.parts(routing) if part.status == "retired"), None):
            raise ConflictError(f"The {retired.label} is retired. Use another, or have it validated again.")

    def apply(self, entry: Entry) -> None:
        facts, person = entry.facts, entry.actor.name
        if entry.kind in REGISTERS:
            self._register(Description(**facts["description"]), facts["files"], entry)
            return
        item = self.item(facts["item"])
        match entry.kind:
            case "finding":
                finding = Finding(number=entry.number, topic=facts["topic"], text=facts["text"], raised_by=person)
                self._change(item, findings=(*item.findings, finding))
            case "answered":
                answer = {"answer": facts["answer"], "answered_by": person}
                findings = (old.replace(**answer) if old.number == facts["finding"] else old for old in item.findings)
                self._change(item, findings=tuple(findings))
            case "validated":
                self._validate(item, person)
            case "approved":
                self._approve(item, entry)
            case "retired":
                self._retire(item)
            case "reviewed":
                self._change(item, **facts["changes"])

    def _change(self, item: Item, **changes: Any) -> None:
        self.items[item.hash] = item.replace(**changes)

    def _register(self, description: Description, files: dict[str, str], entry: Entry) -> None:
        for dependency in description.dependencies:
            self.item(dependency)
        if entry.kind != "registered" and description.kind not in READING_KINDS:
            raise NotAllowedError(f"A {description.kind} is not added by being used. A modeller must register it.")
        if description.kind == RELEASE and not description.product:
            raise ConflictError("A release needs a product. Name the one that it decides.")
        item_hash, author = description.hash_with(files), entry.actor.name
        if item_hash in self.items:
            raise ConflictError(f"The {self.items[item_hash].label} is registered already.")
        version = 1 + sum((old.kind, old.name) == (description.kind, description.name) for old in self.items.values())
        said = dict(description) | {"owner": description.owner or author}
        self.items[item_hash] = Item(
            **said, hash=item_hash, version=version, files=files, author=author, entry=entry.number
        )

    def _independent_parts(self, item: Item, person: str, verb: str) -> list[Item]:
        """The parts that this step moves on. Those approved before were another review's work."""
        parts = [part for part in self.parts(item) if part.status != "approved"]
        for part in parts:
            if part.author == person:
                raise NotAllowedError(
                    f"{person} is the author of the {part.label}, and cannot {verb} it. Someone else must, with their "
                    "own key (--key FILE); an administrator issues one with `aboveboard people add`."
                )
        return parts

    def _validate(self, item: Item, person: str) -> None:
        if item.status not in ("draft", "retired"):
            raise ConflictError(f"The {item.label} is {item.status} already.")
        for part in self._independent_parts(item, person, "validate"):
            self._change(part, status="validated", validated_by=person)

    def _approve(self, item: Item, entry: Entry) -> None:
        facts, person = entry.facts, entry.actor.name
        if item.status == "approved":
            raise ConflictError(f"The {item.label} is approved already.")
        parts = self._independent_parts(item, person, "approve")
        if unready := next((part for part in parts if part.status != "validated"), None):
            raise ConflictError(f"The {unready.label} is {unready.status}. It must be validated before approval.")
        findings = (finding for part in self.parts(item) for finding in part.findings if finding.topic == "fairness")
        if unanswered := [f"{finding.number} ({finding.text})" for finding in findings if not finding.answer]:
            raise ConflictError(f"Answer these fairness findings before approval: {'; '.join(unanswered)}.")
        untested = item.fairness == "untested" or (item.kind == RELEASE and item.fairness != "tested")
        if untested and not facts["waiver"]:
            raise ConflictError(f"The {item.label} was not tested for fairness. Test it, or sign a waiver saying why.")
        start, end = max(facts["effective_from"] or "", entry.day), facts["effective_until"]
        if end and end < start:
            raise ConflictError(f"The approval would end on {end}, before it starts on {start}. Choose a later end.")
        approval = {"status": "approved", "approved_by": person, "approval_entry": entry.number}
        for part in parts:
            if part.hash == item.hash:
                self._change(part, **approval, waiver=facts["waiver"], effective_from=start, effective_until=end)
            elif part.kind != RELEASE:  # a release starts deciding only by an approval of its own
                self._change(part, **approval)

    def _retire(self, item: Item) -> None:
        if item.status == "retired":
            raise ConflictError(f"The {item.label} is retired already.")
        for other in self.items.values():
            if other.status == "approved" and item.hash in other.dependencies:
                raise ConflictError(f"The approved {other.label} depends on the {item.label}. Retire that first.")
        self._change(item, status="retired")
