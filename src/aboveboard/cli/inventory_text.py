"""The inventory's records as text."""

import textwrap
from typing import Any

from aboveboard.cli.output import print_table

WIDTH = 110
SHORT_HASH = len("sha256:") + 12
Record = dict[str, Any]


def print_list(records: list[Record]) -> None:
    rows = [
        [
            record["reference"],
            _short(record["hash"]),
            _standing(record),
            record["owner"],
            _review(record),
            str(record["tier"]),
            str(record["open_findings"]),
        ]
        for record in records
    ]
    print_table(["Item", "Hash", "Status", "Owner", "Next review", "Tier", "Open findings"], rows, text_columns=5)


def print_step(record: Record, done: str, findings: bool) -> None:
    print(f"{done} {record['reference']} ({_short(record['hash'])}): {_standing(record)}.")
    if findings:
        _print_findings([finding for finding in record["findings"] if not finding["answer"]])
    if record["product"] and not record["in_force"] and record["status"] != "draft":
        print(f"{record['product']} is decided by {record['deciding'] or 'no release'} today.")
    _print_next(record)


def print_record(record: Record) -> None:
    print(f"{record['reference']}: {_standing(record)}\n")
    _print_fields(
        {name: record[name] for name in ("hash", "product", "owner", "purpose", "tier", "data_rights", "fairness")}
        | {name: record[name] for name in ("waiver", "author", "validated_by", "approved_by")}
        | {"effective": _dates(record), "next_review": _review(record), "used_by": ", ".join(record["used_by"])}
        | {"decisions": ", ".join(f"{count:,} {outcome}" for outcome, count in record["decisions"].items())}
        | {"overrides": record["overrides"], "pinned_files": len(record["pinned"])}
        | _background(record)
    )
    for part in record["parts"]:
        print(f"\n{part['reference']} ({_short(part['hash'])}): {part['status']}")
        _print_fields(_background(part))
    _print_findings(record["findings"])
    rows = [
        [str(entry["entry"]), entry["time"][:10], entry["kind"], entry["actor"]["name"], _words(entry["facts"])]
        for entry in record["history"]
    ]
    print()
    print_table(["Entry", "Day", "Step", "By", "Note"], rows, text_columns=5)
    _print_next(record)


def _background(record: Record) -> Record:
    lineage = {name: value for name, value in record["lineage"].items() if name != "text"}
    if isinstance(files := lineage.get("data"), list):
        lineage["data"] = ", ".join(dict.fromkeys(str(file.get("path") or file.get("role")) for file in files))
    return lineage | dict(record["details"])


def _print_fields(fields: Record) -> None:
    for name, value in fields.items():
        if value:
            _print_wrapped(f"  {name.replace('_', ' ').capitalize():16} ", str(value))


def _print_findings(findings: list[Record]) -> None:
    if findings:
        print("\nFindings")
    for finding in findings:
        _print_wrapped(f"  {finding['number']:<5}", f"[{finding['topic']}] {finding['text']}")
        if finding["answer"]:
            _print_wrapped(" " * 7, f"Answered by {finding['answered_by']}: {finding['answer']}")


def _print_next(record: Record) -> None:
    if record["next_step"]:
        print(f"\n{record['next_step']}")


def _print_wrapped(label: str, text: str) -> None:
    print(textwrap.fill(text, WIDTH, initial_indent=label, subsequent_indent=" " * len(label)))


def _standing(record: Record) -> str:
    return "approved, in force" if record["in_force"] else str(record["status"])


def _dates(record: Record) -> str:
    ends = (f"{word} {record[f'effective_{word}']}" for word in ("from", "until") if record[f"effective_{word}"])
    return " ".join(ends)


def _review(record: Record) -> str:
    if record["status"] == "retired" or not record["next_review"]:
        return "-"
    return f"{record['next_review']}{' (overdue)' if record['overdue'] else ''}"


def _words(facts: Record) -> str:
    return textwrap.shorten(facts.get("note") or facts.get("reason") or "", 70)


def _short(item_hash: str) -> str:
    return item_hash[len("sha256:") : SHORT_HASH]
