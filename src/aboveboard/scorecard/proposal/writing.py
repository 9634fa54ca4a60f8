"""A draft as the text of a spec. Names and values come from a user's file, so none may end a string or a comment."""

import json
import re
import textwrap
from collections.abc import Iterator, Mapping

from aboveboard.scorecard.proposal.draft import Cause, Draft, Entry, Group, Outcomes
from aboveboard.scorecard.wording import number_text

WIDTH = 116
HEADINGS: dict[Cause, str] = {
    "leak": "known only after the decision, so a card would look good here and fail in use",
    "prohibited": "prohibited bases, which no score may use",
    "protected": "listed under [protected]",
    "geography": "raw geography",
    "id": "ids",
    "date": "dates",
    "personal": "personal details",
    "text": "free text",
    "unusable": "nothing to score",
}
_GUIDE = (
    'As the value rises, risk "rises" or "falls" (proved for every applicant) or is "free"; else it is a "category". '
    "A direction is proposed only where the data shows it, given the other inputs too: add those that you know to "
    'hold. `special` lists codes that are not amounts. Applicants read `label`, as in label = "Annual revenue".'
)


def spec_text(draft: Draft, name: str, data: str, reading: Mapping[str, object]) -> str:
    sections = [_head(draft, name, data), _target(draft.target), _features(draft), _protected(draft.groups)]
    if reading:
        sections.append(iter(["[reading]", *(f"{key} = {_value(value)}" for key, value in reading.items())]))
    return "\n\n".join("\n".join(lines) for lines in sections) + "\n"


def _head(draft: Draft, name: str, data: str) -> Iterator[str]:
    yield "# Proposed by `aboveboard init`. It trains as it is, but review it first, above all each CHECK."
    yield ""
    yield f"name = {_value(name)}"
    yield f"data = {_value(data)}"
    if draft.id:
        yield f"id = {_value(draft.id)}"
    if draft.date:
        yield f"# date = {_value(draft.date)}  # holds out the newest loans, in place of every fifth row"
    if draft.weight:
        yield f"# weight = {_value(draft.weight)}  # if it is a sampling weight"
    yield "# cutoff = 620  # once you have one: reasons are then measured from applicants just above it"


def _target(target: Outcomes) -> Iterator[str]:
    yield "[target]"
    yield f"# {target.loans:,} loans to fit on, {target.bads:,} of them bad. No held-out outcome shaped this spec."
    for check in target.checks:
        yield from _comment(f"CHECK: {check}")
    yield f"column = {_value(target.column)}"
    yield f"bad = {_value(list(map(_level, target.bad)))}"
    if target.good:
        yield f"good = {_value(list(map(_level, target.good)))}"
    elif target.finished:
        yield f"# good = {_value(list(map(_level, target.finished)))}  # other values are then left out, and counted"
    if target.kind:
        yield f"kind = {_value(target.kind)}"
    yield "# representative = true  # if the bad rate here is the population's; else set population_bad_rate"


def _features(draft: Draft) -> Iterator[str]:
    yield from _comment(_GUIDE)
    yield "[features]"
    for entry in draft.features:
        yield from _entry(entry)
    for cause, heading in HEADINGS.items():
        if entries := [entry for entry in draft.left_out if entry.cause == cause]:
            yield f"\n# Left out: {heading}."
            for entry in entries:
                yield from _entry(entry)


def _entry(entry: Entry) -> Iterator[str]:
    for check in entry.checks:
        yield from _comment(f"CHECK {entry.name}: {check}")
    keys = {"risk": entry.risk, "special": entry.special, "order": entry.order, "age": entry.age}
    line = _inline(entry.name, {key: value for key, value in keys.items() if value})
    yield f"{'# ' if entry.cause else ''}{line}  # {_printable(entry.why)}"


def _protected(groups: list[Group]) -> Iterator[str]:
    is_tested = any(not group.offered for group in groups)
    yield "# Read for testing only, never for scoring. Each group is compared with the reference, so check that."
    if not is_tested:
        yield "# With none listed, the proxy gate is off and the report says that fairness was not tested."
    yield "[protected]"
    for group in groups:
        keys = {"cuts": group.cuts, "unknown": list(map(_level, group.unknown))}
        line = _inline(group.name, {"reference": _level(group.reference)} | {k: v for k, v in keys.items() if v})
        yield f"# {line}" if group.offered else line


def _inline(name: str, keys: Mapping[str, object]) -> str:
    key = name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _value(name)
    return f"{key} = {{ {', '.join(f'{each} = {_value(value)}' for each, value in keys.items())} }}"


def _level(value: object) -> object:
    return int(value) if isinstance(value, str) and re.fullmatch(r"0|-?[1-9][0-9]{0,14}", value) else value


def _value(value: object) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_value, value))}]"
    return number_text(value) if isinstance(value, float) else _printable(json.dumps(value, ensure_ascii=False))


def _printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else f"\\U{ord(letter):08X}" for letter in text)


def _comment(text: str) -> list[str]:
    return textwrap.wrap(_printable(text), WIDTH, initial_indent="# ", subsequent_indent="#   ")
