"""Cases as plain data for a person to read: one shown to staff, or all of an applicant's for an access request."""

import base64
import json
from collections.abc import Sequence
from typing import Any

from aboveboard.errors import InputError
from aboveboard.ledger import Actor, Case, CaseFile, Ledger, NotFoundError
from aboveboard.ledger.lifecycle import OPENINGS


def chosen_cases(
    ledger: Ledger, applications: Sequence[str] | None, parties: Sequence[str] | None, items: Sequence[str] | None
) -> list[Case]:
    """Every revision of the applications and the items, and every case of the parties. Each id must find one."""
    searches = (
        ("--application", applications or (), ledger.cases.of_application),
        ("--party", parties or (), ledger.all_cases.of_party),
        ("--item", items or (), ledger.readings.of_item),
    )
    cases = []
    for option, ids, search in searches:
        for place, one in enumerate(ids, 1):
            if not (found := search(one)):
                which = f" number {place}" if len(ids) > 1 else ""
                raise NotFoundError(f"No case is held for the {option}{which}. Ids must match exactly, zeros and all.")
            cases += found
    if not cases:
        raise InputError("Say whose cases, with --application ID, --party ID or --item ID.")
    return sorted(set(cases))


def shown(ledger: Ledger, number: int, actor: Actor | None) -> dict[str, Any]:
    """An entry, with its case if it has one. With an actor the case is decrypted, and that is logged."""
    entry = ledger.entry(number)
    if entry.kind not in OPENINGS and entry.about is None:
        return entry.described()
    case = ledger.all_cases.get(number if entry.about is None else entry.about)
    history = [step.described() for step in ledger.all_cases.history(case.entry)]
    document = entry.described() | {"case": case.entry, "standing": case._asdict(), "history": history}
    if case.is_reading:
        document["read_under"] = _read_under(ledger, case.release)
    if actor and not case.erased:
        ledger.privacy.log_reading(actor, "show", [case.entry])
        document["contents"] = _contents(ledger.all_cases.open(case.entry))
    return document


def access_report(ledger: Ledger, actor: Actor, cases: Sequence[Case]) -> dict[str, Any]:
    items, months = {item.hash: item for item in ledger.inventory.items()}, ledger.privacy.retention()
    report = []
    for file, attributes in ledger.privacy.disclose(actor, [case.entry for case in cases]):
        release = items[file.case.release]
        about = {
            "standing": file.case._asdict(),
            "decided_under": {"release": release.label, "product": release.product, "purpose": release.purpose},
            "kept_for_months": months[file.case.retention],
            "attributes": {source: _readable(content) for source, content in attributes.items()},
        }
        report.append(_contents(file) | about)
    return {"cases": report, "erased": [case.entry for case in cases if case.erased]}


def _read_under(ledger: Ledger, routing: str) -> dict[str, Any]:
    from aboveboard.workflows.reading.record_inventory import load_setup  # the other commands here start without it

    setup = load_setup(ledger, routing)
    return {
        "reader": setup.reader.label,
        "reader_hash": setup.reader_hash,
        "pack": setup.pack.model_dump(exclude_defaults=True),
        "thresholds": setup.rules.model_dump(exclude_none=True)["questions"],
    }


def _contents(file: CaseFile) -> dict[str, Any]:
    steps = [
        {"entry": step.entry.number, "time": step.entry.time, "kind": step.entry.kind, "facts": step.entry.facts}
        | {"reason": step.reason, "content": _readable(step.content)}
        for step in file.steps
    ]
    amount = None if file.amount is None else str(file.amount)
    parts = {
        "state" if file.case.is_reading else "application": _readable(file.application),
        "result": _readable(file.result),
    }
    return {"id": file.id, "amount": amount} | parts | {"steps": steps}


def _readable(content: bytes) -> Any:
    """JSON as itself, other text as a string, and anything else, such as a PDF, in base64."""
    try:
        text = content.decode()
    except UnicodeDecodeError:
        return {"base64": base64.b64encode(content).decode()}
    try:
        return json.loads(text)
    except ValueError:
        return text or None
