"""The two records of a pair, and what their fields hold. Kinds go by a field's name, so layouts need not agree."""

import functools
import re
from collections import defaultdict
from collections.abc import Mapping
from typing import Literal

from aboveboard.reader.items import State
from aboveboard.reader.matcher.spelling import words_of

Kind = Literal[
    "ignored", "contact", "country", "address", "date", "identifier", "part", "alias", "name", "related", "other"
]
Fields = dict[Kind, dict[str, list[str]]]

LONGEST_VALUE = 300

_SIDED = re.compile(r"(left|right)[ _.-](.+)", re.IGNORECASE)
# Tried in order on the words of a field's name.
_PATTERNS: dict[Kind, str] = {
    "ignored": "^id$|^uuid$|created|modified|updated|seen|source|dataset|referent",
    "contact": "(tele)?phone(number)?|tel|mobile|fax|e ?mail|website|web|url|domain",
    "country": "country|countries|jurisdiction|nationality|nationalities|citizenship",
    "address": "address(es)?|addr|street|city|town|(birth)?place|location|region|province|post ?code|postal|zip(code)?",
    "other": "sic|naics|nace|sector|industry|^type|type$|status|form",
    "related": "contact name|father|mother|spouse|parent|employer|owner|director|officer|agent",
    "date": "dob|born|birth(date|day)?|founded|incorporated|incorporation|established|registration date",
    "identifier": "id|identifier|[a-z]*number|no|code|"
    "lei|tax|vat|ein|tin|ssn|inn|duns|passport|bic|swift|iban|imo|isin",
    "part": "(first|given|middle|second|last|family) ?name|forename|surname|patronymic",
    "alias": "alias(es)?|aka|dba|fka|(previous|former|other|trade|trading|alt|alternative) name",
    "name": "(full)?name|caption|^(company|firm|organi[sz]ation|entity|(counter)?party|customer|borrower|supplier)$",
}


def sides_of(state: State) -> tuple[object, object] | None:
    """The records under `left` and `right`, or in columns such as `left_name` and `right_name`."""
    if not isinstance(state, Mapping):
        return None
    if state.keys() == {"left", "right"}:
        return state["left"], state["right"]
    sides: dict[str, dict[str, object]] = defaultdict(dict)
    for column, value in state.items():
        if found := _SIDED.fullmatch(str(column)):
            sides[found[1].lower()][found[2]] = value
    return (sides["left"], sides["right"]) if len(sides) == 2 else None


def fields_of(record: object) -> Fields:
    """The values of a flat or nested record, by kind and field. A bare string, or a list of them, is a name."""
    fields: Fields = defaultdict(lambda: defaultdict(list))
    _gather(record, "name", "name", fields)
    return fields


def _gather(value: object, kind: Kind | None, field: str, fields: Fields) -> None:
    if isinstance(value, str | int | float):
        if value == value and (text := str(value)[:LONGEST_VALUE].strip()):  # a frame's gaps are NaN
            fields[kind or "other"][field].append(text)
    elif isinstance(value, list | tuple):
        for inner in value:
            _gather(inner, kind, field, fields)
    elif isinstance(value, Mapping):
        for key, inner in value.items():
            own_kind, own_field = _meaning(str(key))
            # `company.sector` is not a name, but `address.name` is part of an address.
            inherits = kind not in (None, "name") or own_field in ("value", "full")
            _gather(inner, kind if inherits and own_field != "type" else own_kind, own_field, fields)
    elif value is not None:
        _gather(str(value), kind, field, fields)


@functools.lru_cache(maxsize=4096)
def _meaning(field: str) -> tuple[Kind | None, str]:
    words = " ".join(words_of(re.sub(r"(?<=[a-z])(?=[A-Z\d])", " ", field[:LONGEST_VALUE])))
    return next((kind for kind, pattern in _PATTERNS.items() if re.search(rf"\b({pattern})s?\b", words)), None), words
