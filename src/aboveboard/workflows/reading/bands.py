"""`reader bands`: thresholds from what a team can review, or from a promise about true hits."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, model_validator

from aboveboard.errors import InputError
from aboveboard.policy.routing import choosing, judging
from aboveboard.policy.routing.document import Routing
from aboveboard.policy.routing.judging import CLOSE, ROUTES, Probabilities
from aboveboard.policy.routing.rules import Rules, rules_for
from aboveboard.progress import Progress, silent
from aboveboard.reader import overlap
from aboveboard.reader.item_files import read_batch
from aboveboard.reader.items import Item
from aboveboard.reader.pack import Pack
from aboveboard.reader.reader import Reader
from aboveboard.records import Record
from aboveboard.reports.formats import counted, listed
from aboveboard.workflows.reading.routing import asked
from aboveboard.workflows.reading.unseen import unseen_items

ITEMS_AT_ONCE = 2000
Chance = Annotated[float, Field(ge=1e-6, lt=1)]


class Aim(Record):
    capacity: Annotated[float, Field(ge=0, le=1)] | None = None
    miss_rate: Chance | None = None
    confidence: Chance = 0.95

    @model_validator(mode="after")
    def _one_aim(self) -> Self:
        if (self.capacity is None) == (self.miss_rate is None):
            raise ValueError("give either --capacity or --miss-rate")
        return self


@dataclass(frozen=True)
class Chosen:
    """`routes` are shares of these items. `hits` counts the independent ones that people labelled."""

    routing: Routing
    items: int
    routes: dict[str, float]
    hits: int
    hits_closed: int
    remarks: list[str]


def choose_bands(
    reader: Reader,
    pack: Pack,
    source: Any,
    aim: Aim,
    start: Routing | None = None,
    *,
    leave_out_seen: bool = False,
    progress: Progress = silent,
    **reading: Any,
) -> Chosen:
    """`start` gives the roles, `escalate_from`, and any question's own thresholds, which are all kept."""
    start, questions = start or Routing(), asked(reader, pack)
    rules, batch = rules_for(questions, start), read_batch(source, pack, **reading)
    remarks = _require_closing(reader, rules)
    items, seen = unseen_items(batch, [reader], leave_out_seen)
    if seen:
        remarks.append(f"Left out {counted(len(seen), 'item')} that the reader has learned from.")
    hits = _independent_hits(rules, items)
    if aim.miss_rate is not None:
        _require_hits(rules, items, len(hits), aim.miss_rate, aim.confidence)
    every = _probabilities(reader, pack, items, progress)
    if aim.miss_rate is not None:
        routing = choosing.for_promise(questions, every.take(hits), aim.miss_rate, aim.confidence, start)
        basis = (
            f"At most {aim.miss_rate * 100:g}% of true hits closed, with {aim.confidence * 100:g}% confidence, "
            f"from {len(hits):,} labelled hits in {batch.origin}"
        )
    else:
        routing = choosing.for_capacity(questions, every, aim.capacity or 0, start)
        basis = f"At most {(aim.capacity or 0) * 100:g}% to review, of {len(items):,} items in {batch.origin}"
    routes = judging.route(rules_for(questions, routing), every).routes
    return Chosen(
        routing.replace(pack=pack.digest, reader=reader.hash, basis=basis),
        len(routes),
        {route: float(np.mean(routes == route)) for route in ROUTES},
        len(hits),
        int(np.count_nonzero(routes[hits] == CLOSE)),
        batch.remarks + remarks,
    )


def _require_closing(reader: Reader, rules: Rules) -> list[str]:
    """Refuses a reader that could close nothing at any threshold, and warns of one that can close little."""
    findings, conditions = rules.having("finding"), rules.having("condition")
    lacking = [name for name, rule in findings.items() if not rule.calibrated]
    if findings and not lacking:
        return []
    fault = f"The reader {reader.card.name} is not calibrated on your people's labels for {listed(lacking)}"
    fault = fault if findings else "No question is a finding"
    if any(rule.calibrated for rule in conditions.values()):
        return [f"{fault}, so an item is closed only when a condition fails."]
    raise InputError(
        f"{fault}, so no band would close anything. Run `aboveboard reader calibrate`, or choose the questions that "
        "count with --question."
    )


def _independent_hits(rules: Rules, items: Sequence[Item]) -> list[int]:
    """Copies, and the items of one group, stand or fall together, so only the first of them counts."""
    usable = (at for at, item in enumerate(items) if not (item.model_labelled or item.fault))
    if not (hits := [at for at in usable if judging.is_hit(rules, items[at].labels)]):
        return []
    _, firsts = np.unique(overlap.copy_groups([items[at] for at in hits]), return_index=True)
    return [hits[first] for first in sorted(firsts)]


def _require_hits(rules: Rules, items: Sequence[Item], hits: int, miss_rate: float, confidence: float) -> None:
    if not any(rule.costly for rule in rules.having("finding").values()):
        raise InputError("No finding of this pack has a costly option, so nothing is a true hit. Use --capacity.")
    if faulty := next((item for item in items if item.label_fault), None):
        raise InputError(f"{faulty.place}: {faulty.label_fault} It could hide a true hit.")
    choosing.require_enough(hits, miss_rate, confidence)


def _probabilities(reader: Reader, pack: Pack, items: Sequence[Item], progress: Progress) -> Probabilities:
    parts = []
    for start in range(0, len(items), ITEMS_AT_ONCE):
        progress(f"Reading: {start:,} of {len(items):,} done")
        parts.append(reader.probabilities(pack, reader.score(pack, items[start : start + ITEMS_AT_ONCE])))
    return Probabilities(dict(zip(pack.by_id, map(np.concatenate, zip(*parts, strict=True)), strict=True)))
