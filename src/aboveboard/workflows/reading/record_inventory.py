"""Readers, their bases and their routings in the inventory: put there on first use, and read back."""

import datetime as dt
from collections.abc import Mapping
from typing import Any, NamedTuple

from aboveboard.ledger import Actor, Description, Item, Ledger, content_hash
from aboveboard.ledger.catalog import BASE_MODEL, READER, REVIEW_DAYS, ROUTING
from aboveboard.ledger.entry import today
from aboveboard.policy.routing.rules import Rules
from aboveboard.reader.card import ReaderCard
from aboveboard.reader.pack import Pack

PACK_FILE, RULES_FILE = "pack.json", "thresholds.json"
_LONGEST_NAME = 200


class Setup(NamedTuple):
    """What some readings were made under."""

    routing: Item
    reader: Item
    pack: Pack
    rules: Rules

    @property
    def reader_hash(self) -> str:
        return self.reader.pinned[READER].removeprefix("sha256:")


def register_routing(
    ledger: Ledger, actor: Actor, card: ReaderCard, pack: Pack, rules: Rules, basis: str | None
) -> Item:
    """The questions and thresholds, as one item that depends on the reader's, which depends on its base's."""
    files = {PACK_FILE: pack.model_dump_json(exclude_defaults=True), RULES_FILE: rules.model_dump_json()}
    lineage = {"reader_hash": card.hash, "pack_hash": pack.digest, "basis": basis}
    said = {"dependencies": [_reader(ledger, actor, card).hash], "purpose": pack.description, "lineage": lineage}
    return _registered(ledger, actor, ROUTING, pack.name, said, {name: text.encode() for name, text in files.items()})


def load_setup(ledger: Ledger, routing_hash: str) -> Setup:
    """From the files that the ledger keeps, each checked against its hash."""
    catalog, files = ledger.store.registry().catalog, ledger.inventory.files(routing_hash)
    routing = catalog.item(routing_hash)
    pack, rules = Pack.model_validate_json(files[PACK_FILE]), Rules.model_validate_json(files[RULES_FILE])
    return Setup(routing, catalog.item(routing.dependencies[0]), pack, rules)


def routings(ledger: Ledger) -> list[Item]:
    """Oldest first. One that was only pinned has had nothing read under it."""
    return [item for item in ledger.inventory.items(ROUTING) if RULES_FILE in item.files]


def _reader(ledger: Ledger, actor: Actor, card: ReaderCard) -> Item:
    bases = []
    if base := card.base:
        about = {"data_rights": f"Licence: {base.licence or 'not stated'}", "lineage": base.model_dump()}
        bases.append(_pinned(ledger, actor, BASE_MODEL, base.name.rpartition("/")[2], base.sha256, about).hash)
    steps = {
        f"step_{number}": f"{step.action} on {step.items:,} items ({step.model_labelled:,} model-labelled) of "
        f"{step.data}, SHA-256 {step.sha256 or 'unknown'}, from {step.parent or 'its base'}"
        for number, step in enumerate(card.lineage, 1)
    }
    results = {
        f"result_{name}": f"accuracy {result.accuracy:.3f}, Brier {result.brier:.3f}, on {result.labels:,} labels"
        for name, result in card.results.items()
    }
    calibrated = [name for name, fitted in card.calibration.items() if fitted.on_own_labels]
    said = {
        "dependencies": bases,
        "data_rights": "; ".join(dict.fromkeys(step.rights for step in card.lineage)),
        "lineage": {"reader_hash": card.hash, "back_end": card.kind, "method": card.method} | steps,
        "details": {"calibrated": ", ".join(calibrated) or "no question, so it closes nothing"} | results,
    }
    return _pinned(ledger, actor, READER, card.name, card.hash, said)


def _pinned(ledger: Ledger, actor: Actor, kind: str, name: str, digest: str, said: dict[str, Any]) -> Item:
    """The same weights are the same item, under whatever name they are met again."""
    pinned = {kind: f"sha256:{digest}"}
    known = (item for item in ledger.inventory.items(kind) if item.pinned == pinned)
    return next(known, None) or _registered(ledger, actor, kind, name or digest[:12], said | {"pinned": pinned}, {})


def _registered(
    ledger: Ledger, actor: Actor, kind: str, name: str, said: dict[str, Any], files: Mapping[str, bytes]
) -> Item:
    review = today() + dt.timedelta(REVIEW_DAYS[1])
    description = Description(kind=kind, name=name[:_LONGEST_NAME], next_review=review, **said)
    known = ledger.inventory.get(description.hash_with({file: content_hash(kept) for file, kept in files.items()}))
    return known or ledger.inventory.register(actor, description, files, on_use=True)
