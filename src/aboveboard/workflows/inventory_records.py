"""The inventory as plain data for a person to read."""

from collections import Counter
from typing import Any

from aboveboard.ledger import RELEASE, Item, Ledger
from aboveboard.ledger.entry import today
from aboveboard.workflows.inventory import parts_of


def listed(ledger: Ledger, item: Item) -> dict[str, Any]:
    """`findings` are those of its parts too. `reference` names it to any command."""
    deciding = ledger.inventory.in_force(item.product) if item.kind == RELEASE else None
    findings = [finding.model_dump() for part in parts_of(ledger, item) for finding in part.findings]
    record = item.model_dump() | {
        "reference": reference(item),
        "in_force": deciding is not None and deciding.hash == item.hash,
        "deciding": deciding and reference(deciding),
        "overdue": item.status != "retired" and item.next_review is not None and item.next_review < today(),
        "findings": findings,
        "open_findings": sum(not finding["answer"] for finding in findings),
    }
    return record | {"next_step": _next_step(record)}


def shown(ledger: Ledger, item: Item) -> dict[str, Any]:
    """As listed, with its parts, its history, and the outcomes of every release or routing that it is part of."""
    users = [other for other in ledger.inventory.items() if item in parts_of(ledger, other)]
    counts = ledger.all_cases.count_by("outcome", "override", release=[user.hash for user in users])
    outcomes: Counter[str] = Counter()
    for (outcome, _), count in sorted(counts.items(), key=lambda pair: pair[0][0]):
        outcomes[outcome] += count
    return listed(ledger, item) | {
        "parts": [listed(ledger, part) for part in parts_of(ledger, item)[1:]],
        "used_by": [reference(user) for user in users if user.hash != item.hash],
        "decisions": dict(outcomes),
        "overrides": sum(count for (_, override), count in counts.items() if override),
        "history": [entry.described() for entry in ledger.inventory.history(item.hash)],
    }


def reference(item: Item) -> str:
    return f"{'' if item.kind == RELEASE else item.kind + ':'}{item.name}@{item.version}"


def _next_step(record: dict[str, Any]) -> str | None:
    """What stands between a listed item and its approval."""
    name, blocking = (
        record["reference"],
        [f for f in record["findings"] if f["topic"] == "fairness" and not f["answer"]],
    )
    if record["status"] not in ("draft", "validated"):
        return None
    if blocking:
        numbers = ", ".join(str(finding["number"]) for finding in blocking)
        return f"Answer each fairness finding ({numbers}): aboveboard inventory answer {blocking[0]['number']} TEXT"
    if record["status"] == "draft":
        return f"Someone other than {record['author']} validates it: aboveboard inventory validate {name} --key FILE"
    waiver = " --waiver TEXT" if record["fairness"] == "untested" else ""
    return f"Someone other than {record['author']} approves it: aboveboard inventory approve {name}{waiver} --key FILE"
