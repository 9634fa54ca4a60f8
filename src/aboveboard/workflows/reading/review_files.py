"""Reviewing through files: a sheet to fill in, and reviewers' decisions as the next training set."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import polars as pl
from pydantic_core import from_json

from aboveboard.errors import InputError
from aboveboard.files import replacing
from aboveboard.ledger import Actor, Case, Ledger
from aboveboard.ledger.lifecycle import DISPOSED
from aboveboard.policy.routing.judging import CLOSE, ESCALATE
from aboveboard.policy.routing.rules import Rules
from aboveboard.reader.pack import Pack
from aboveboard.tables import Table
from aboveboard.workflows.reading.record import kept_readings
from aboveboard.workflows.reading.record_inventory import load_setup, routings
from aboveboard.workflows.reading.review import Ruling, entry_of, pages

LABEL = "label_"
MOST_RULINGS = 100_000
LONGEST_CELL = 30_000
_SHOWN = ("id", "pack", "route", "cause", "passage", "text")


def sheet_of(ledger: Ledger, actor: Actor, cases: Sequence[Case]) -> pl.DataFrame:
    """A row for each reading, with blank columns for the reviewer. It has no probabilities, which would sway them."""
    routed_by = dict.fromkeys(case.release for case in cases)
    names = dict.fromkeys(name for routing in routed_by for name in load_setup(ledger, routing).rules.questions)
    rows = [[page["entry"], *map(_fitted, map(page.get, _SHOWN))] for page in pages(ledger, actor, cases)]
    shown = pl.DataFrame(rows, {"entry": pl.Int64} | dict.fromkeys(_SHOWN, pl.String), orient="row")
    blank = ["outcome", "reason", *(LABEL + name for name in names)]
    return shown.with_columns(pl.lit(None, pl.String).alias(name) for name in blank)


def read_rulings(ledger: Ledger, table: Table) -> list[Ruling]:
    """Rows that say nothing are passed over, so that a sheet can be handed in while it is partly done."""
    if table.height > MOST_RULINGS:
        raise InputError(f"A file of reviews has {MOST_RULINGS:,} rows at most. Split it.")
    key = "entry" if table.has("entry") or not table.has("id") else "id"
    table.require([key])
    labels = {name[len(LABEL) :]: table.text(name) for name in table.names if name.casefold().startswith(LABEL)}
    if not (labels or table.has("labels")):
        table.require(["outcome"])
    said = (table.text(name) if table.has(name) else [None] * table.height for name in ("outcome", "reason", "labels"))
    rulings = []
    for row, (named, outcome, reason, nested) in enumerate(zip(table.text(key), *said, strict=True)):
        try:
            given = _labels(nested) | {name: label for name, cells in labels.items() if (label := cells[row])}
            if outcome or given or reason:
                entry = entry_of(ledger, named or "") if key == "id" else _entry(named or "")
                rulings.append(Ruling(entry, outcome and outcome.casefold(), given, reason or "", table.place(row)))
        except InputError as error:
            raise InputError(f"{table.place(row)}: {error}") from None
    return rulings


def export_labels(ledger: Ledger, actor: Actor, pack: Pack, output: Path) -> int:
    """Write a labelled line for each item that a reviewer has answered one of the pack's questions of."""
    ledger.people.require(actor, "opened")
    lines: dict[tuple[str, bytes], dict[str, Any]] = {}
    for _, item, line in sorted(_labelled(ledger, pack), key=lambda found: found[0]):
        lines[item] = line | {"labels": lines.get(item, line)["labels"] | line["labels"]}
    if not lines:
        raise InputError(
            f"No reviewer has answered a question of {pack.name}, in its present words. "
            "Give answers with `aboveboard reader review ENTRY --label QUESTION=OPTION`."
        )
    ledger.privacy.log_reading(actor, "export-labels")
    uses = Counter(name for name, _ in lines)
    with replacing(output) as draft:
        draft.touch(mode=0o600)
        with draft.open("w", encoding="utf-8", errors="backslashreplace") as file:
            for line in lines.values():
                # Ids that were only row numbers come again in every file that is read.
                name = line["id"] if uses[line["id"]] == 1 else f"{line['id']}@{line['entry']}"
                file.write(json.dumps(line | {"id": name}, ensure_ascii=False) + "\n")
    return len(lines)


def _labelled(ledger: Ledger, pack: Pack) -> Iterator[tuple[int, tuple[str, bytes], dict[str, Any]]]:
    """The entry of each disposition, what tells its item from others, and its line."""
    if_closed = {one.id: one.if_closed for one in pack.questions if one.if_closed}
    for routing in routings(ledger):
        setup, wanted = load_setup(ledger, routing.hash), pack.by_id
        shared = {one.id for one in setup.pack.questions if one.id in wanted and one.asks_the_same(wanted[one.id])}
        cases = ledger.readings.select(release=routing.hash, state=DISPOSED) if shared else ()
        for kept in kept_readings(ledger, cases):
            file, step = kept.file, kept.disposition
            said = kept.labels or (if_closed if file.case.outcome == CLOSE else {})
            given = _implied(setup.rules, file.case.outcome) | said
            if step and not kept.fault and (labels := {name: key for name, key in given.items() if name in shared}):
                line = {"id": file.id, "state": kept.state, "labels": labels, "labeller": file.case.person}
                line |= {"entry": file.case.entry} | ({"group": kept.group} if kept.group else {})
                yield step.entry.number, (file.id, file.application), line


def _implied(rules: Rules, outcome: str) -> dict[str, str]:
    """An escalation says that every condition holds. Where one question routes, the outcome is its label."""
    findings, conditions = rules.having("finding"), rules.having("condition")
    if len(findings) != 1 or conditions:
        return {
            name: rule.costly[0] for name, rule in conditions.items() if outcome == ESCALATE and not rule.costly[1:]
        }
    ((name, rule),) = findings.items()
    keys = [key for key in rule.keys if key != rule.unsure and (key in rule.costly) == (outcome == ESCALATE)]
    return {name: keys[0]} if len(keys) == 1 and rule.costly else {}


def _fitted(text: str | None) -> str | None:
    if text and len(text) > LONGEST_CELL:
        return f"{text[:LONGEST_CELL]} [Cut short. `aboveboard reader queue ENTRY` shows all of it.]"
    return text and text.encode(errors="replace").decode()


def _labels(cell: str | None) -> dict[str, str]:
    try:
        return {name: str(label) for name, label in from_json(cell or "{}").items() if label is not None}
    except ValueError, AttributeError:
        raise InputError('Write `labels` as {"QUESTION": "OPTION"}.') from None


def _entry(text: str) -> int:
    if not (digits := text.removesuffix(".0")).isdecimal() or len(digits) > 18:
        raise InputError("An entry is a whole number, as `reader queue` gives it.")
    return int(digits)
