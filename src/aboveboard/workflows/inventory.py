"""Putting releases and other models in the inventory, and keeping their reviews up to date."""

import datetime as dt
import hashlib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import Field

from aboveboard.errors import InputError
from aboveboard.ledger import RELEASE, Actor, Description, Item, Ledger, new_key
from aboveboard.ledger.catalog import REVIEW_DAYS
from aboveboard.ledger.entry import today
from aboveboard.records import Record
from aboveboard.workflows import inventory_evidence as evidence
from aboveboard.workflows.release import Release, assemble_release

MAX_PINNED_FILES = 1000
RELEASE_KINDS = (RELEASE, "scorecard", "policy")


class Stewardship(Record):
    """What a person says of an item. What they leave out comes from the model's report, or stays as it was."""

    owner: str | None = None
    purpose: str | None = None
    tier: int | None = Field(default=None, ge=1, le=4)
    data_rights: str | None = None
    next_review: dt.date | None = None
    details: dict[str, str] = Field(default_factory=dict)

    def over(self, known: Description) -> dict[str, Any]:
        """The changes to make to a description."""
        if self.next_review and self.next_review < today():
            raise InputError(f"The next review cannot be on {self.next_review}, which has passed. Give a later day.")
        due = self.next_review or today() + dt.timedelta(REVIEW_DAYS[self.tier or known.tier])
        return self.model_dump(exclude_none=True) | {"next_review": due, "details": known.details | self.details}


class Added(NamedTuple):
    item: Item
    new: bool
    notes: list[str]


def add_release(ledger: Ledger, actor: Actor, release: Release, said: Stewardship | None = None) -> Added:
    """Register a release, its scorecard and its policy as drafts. What is there already is left as it is."""
    assert release.source, "a release that was loaded from the ledger is in it already"
    inventory, said, notes = ledger.inventory, said or Stewardship(), []
    evidence.require_usable(release)
    report = evidence.report_of(release.scorecard, release.source.model_file.with_name("report.json"))
    (card_part, policy_part, whole), was_there = release.source.parts, inventory.get(release.hash)
    written = {key: text for key, text in report.documentation.items() if text}
    common = {"owner": written.pop("owner", ""), "purpose": written.pop("purpose", "")}

    def described(description: Description, **facts: Any) -> Description:
        return description.replace(**common | facts | said.over(description.replace(**facts)))

    tested = "tested" if report.fairness_tested else "untested"
    card_facts = {
        "lineage": evidence.lineage(release.scorecard, report),
        "details": written | evidence.use(release.scorecard),
    }
    card = inventory.register(actor, described(card_part.description, fairness=tested, **card_facts), card_part.files)
    # Raised apart from registering, so that a report which turns up later still holds up the approval.
    for finding in report.findings:
        text = f"{finding.title} ({finding.severity}). {finding.detail}".strip()
        if all(known.text != text for known in card.findings):
            card = inventory.add_finding(actor, card.hash, finding.area, text)
    source = {"version": str(release.policy.version), "text": release.source.policy_text}
    policy = described(policy_part.description, lineage=source, fairness="not applicable")
    inventory.register(actor, policy, policy_part.files)
    before = inventory.in_force(release.product)
    lineage = {"policy_version": source["version"], "replaces": before and before.hash}
    tested = "tested" if card.fairness == "tested" else tested
    item = inventory.register(
        actor, described(whole.description, lineage=lineage, fairness=tested), whole.files, evidence.cautions(release)
    )
    if was_there and said != Stewardship():
        notes.append("What was said of it before stands. To change that, use `aboveboard inventory review`.")
    if item.fairness != tested:
        notes.append("It was registered without its report. Raise the policy's version to register it as tested.")
    return Added(item, not was_there, notes + _namesakes(ledger, item))


def _namesakes(ledger: Ledger, item: Item) -> list[str]:
    version = item.lineage["policy_version"]
    return [
        f"The {other.label} has other content under the same policy version, {version}. Consider raising it."
        for other in ledger.inventory.items(RELEASE)
        if (other.name, other.lineage.get("policy_version")) == (item.name, version) and other.hash != item.hash
    ]


def pin(
    ledger: Ledger, actor: Actor, path: Path, kind: str, name: str, dependencies: Sequence[str], said: Stewardship
) -> Added:
    """Register any other model, such as a reader or an index, by the hashes of its files, which stay where they are."""
    if kind in RELEASE_KINDS:
        raise InputError(f"A {kind} is kept whole, not pinned. Use `aboveboard inventory add POLICY`.")
    needs = [ledger.inventory.find(reference).hash for reference in dependencies]
    facts = {"kind": kind, "name": name, "pinned": _hashes(path), "dependencies": sorted(set(needs))}
    description = Description.checked(facts, "The item")
    was_there = ledger.inventory.get(description.hash_with({}))
    return Added(ledger.inventory.register(actor, description.replace(**said.over(description)), {}), not was_there, [])


def _hashes(path: Path) -> dict[str, str]:
    hashes: dict[str, str] = {}
    for file in (one for one in (path.rglob("*") if path.is_dir() else [path]) if not one.is_dir()):
        if len(hashes) == MAX_PINNED_FILES:
            raise InputError(f"{path} holds over {MAX_PINNED_FILES:,} files. Name the model's own folder.")
        if not file.is_file():
            raise InputError(f"{file} is not a file. Name the model's file or its folder.")
        try:
            with file.open("rb") as content:
                name = file.name if file == path else file.relative_to(path).as_posix()
                hashes[name] = "sha256:" + hashlib.file_digest(content, "sha256").hexdigest()
        except OSError as error:
            raise InputError(f"{file} cannot be read: {error.strerror}. Check its owner.") from None
    if not hashes:
        raise InputError(f"{path} holds no files. Name the model's file or its folder.")
    return hashes


def names_a_file(reference: str) -> bool:
    return reference.lower().endswith(".toml") or os.path.isfile(reference)  # noqa: PTH113 (no error for a long name)


def find_item(ledger: Ledger, reference: str) -> Item:
    """By a policy's file, `NAME`, `NAME@VERSION` or the start of a hash, any but the first after `KIND:`."""
    if names_a_file(reference):
        if item := ledger.inventory.get(assemble_release(reference).hash):
            return item
        raise InputError(f"{reference} is not in the inventory as it now reads. Run `aboveboard inventory add`.")
    kind, _, rest = reference.partition(":")
    if rest and ledger.inventory.items(kind):
        return ledger.inventory.find(rest, kind)
    return ledger.inventory.find(reference)


def parts_of(ledger: Ledger, item: Item) -> list[Item]:
    """The item, then all that it depends on."""
    return ledger.store.registry().catalog.parts(item)


def review(ledger: Ledger, actor: Actor, item: Item, note: str, said: Stewardship) -> Item:
    """A release's review is also that of its scorecard and policy, though what is said changes the release alone."""
    if not note.strip():
        raise InputError("A review needs a note of what was checked and found.")
    reviewed = ledger.inventory.review(actor, item.hash, note, **said.over(item))
    for dependency in item.dependencies if item.kind == RELEASE else ():
        ledger.inventory.review(actor, dependency, note, next_review=reviewed.next_review)
    return reviewed


def retire(ledger: Ledger, actor: Actor, item: Item, reason: str) -> Item:
    retired = ledger.inventory.retire(actor, item.hash, reason)
    _retire_unused_parts(ledger, actor, reason)
    return retired


def roll_back(ledger: Ledger, actor: Actor, product: str | None, reason: str, to: str | None = None) -> Item:
    """Returns the release that now decides. `product` may be left out where there is only one."""
    target = find_item(ledger, to) if to else None
    products = sorted({item.product for item in ([target] if target else ledger.inventory.items(RELEASE))})
    if product not in products and (product is not None or len(products) != 1):
        raise InputError(f"Name the product to roll back: {', '.join(products) or 'there is none yet'}.")
    release = ledger.inventory.rollback(actor, product or products[0], reason, target.hash if target else None)
    _retire_unused_parts(ledger, actor, reason)
    return release


def _retire_unused_parts(ledger: Ledger, actor: Actor, reason: str) -> None:
    live = [item for item in ledger.inventory.items() if item.status != "retired"]
    used = {dependency for item in live for dependency in item.dependencies}
    for item in live:
        if item.kind in RELEASE_KINDS[1:] and item.hash not in used:
            ledger.inventory.retire(actor, item.hash, reason)


def approve_as(ledger: Ledger, reviewer: Actor, item: Item, words: str) -> Item:
    """Every step from draft to approved, with the same words for each answer and any waiver: for demos and tests."""
    for finding in (finding for part in parts_of(ledger, item) for finding in part.findings if not finding.answer):
        ledger.inventory.answer(reviewer, finding.number, words)
    if item.status in ("draft", "retired"):
        item = ledger.inventory.validate(reviewer, item.hash, words)
    if item.status == "validated":
        item = ledger.inventory.approve(reviewer, item.hash, words, waiver=None if item.fairness == "tested" else words)
    return item


def approved_release(ledger: Ledger, policy: str | Path) -> Release:
    """From a policy's file to a release in force, for trying things out. The log shows that nobody reviewed it."""
    me, key, release = ledger.people.authenticate(), new_key(), assemble_release(policy)
    item = add_release(ledger, me, release).item
    ledger.people.add(me, "trial-reviewer", ["validator", "approver"], key=key)
    approve_as(ledger, ledger.people.authenticate(key), item, "Approved for a trial, without review.")
    return release
