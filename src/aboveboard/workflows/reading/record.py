"""Readings as the ledger keeps them: writing them, and opening them again."""

import hashlib
import json
import reprlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from pydantic_core import from_json, to_json

from aboveboard.ledger import Actor, CaseFile, Ledger, NewReading
from aboveboard.ledger.cases import Step
from aboveboard.ledger.lifecycle import DISPOSED, Case
from aboveboard.reader.items import MAX_CHARACTERS, Item, State, is_too_deep
from aboveboard.reader.pack import Pack
from aboveboard.reader.reader import Reader, Reading
from aboveboard.workflows.reading.record_inventory import register_routing
from aboveboard.workflows.reading.routing import Routed

MAX_STATE_BYTES = 16 * MAX_CHARACTERS


class KeptReading(NamedTuple):
    file: CaseFile
    answers: dict[str, dict[str, float]]
    cause: str
    fault: str | None = None
    windows: int = 1
    passage: str | None = None
    """Of a text that was cut, the part behind the cause."""
    group: str | None = None

    @property
    def state(self) -> Any:
        return json.loads(self.file.application)

    @property
    def disposition(self) -> Step | None:
        """The one that stands."""
        return next((step for step in reversed(self.file.steps) if step.entry.kind == DISPOSED), None)

    @property
    def labels(self) -> dict[str, str]:
        return from_json(step.content) if (step := self.disposition) and step.content else {}


def record_readings(
    ledger: Ledger,
    actor: Actor,
    reader: Reader,
    pack: Pack,
    items: Sequence[Item],
    readings: Sequence[Reading],
    routed: Routed,
) -> list[int]:
    """Each item's entry, which is durable. An item that was read in the same way before keeps the entry that it had."""
    routing = register_routing(ledger, actor, reader.card, pack, routed.rules, routed.basis)
    new = list(map(_new_reading, items, readings, routed.routes, routed.causes, strict=True))
    return ledger.readings.record(actor, routing.hash, pack.digest, dict(reader.backend.description), new)


def subject_of(ledger: Ledger, pack: Pack, items: Iterable[Item]) -> list[str]:
    """For each item, the `subject` of the cases that hold its readings, if there are any."""
    digest = pack.digest
    return [ledger.readings.subject(digest, _storable(item.id), _state_json(item.state)) for item in items]


def kept_readings(ledger: Ledger, cases: Iterable[Case], *, history: bool = True) -> Iterator[KeptReading]:
    """Decrypted, passing over those that were erased."""
    return (KeptReading(file, **from_json(file.result)) for file in ledger.readings.decisions(cases, history=history))


def question_of(cause: str) -> str:
    """The question that a cause names, or nothing."""
    return cause.rpartition(": ")[0]


def _new_reading(item: Item, reading: Reading, route: str, cause: str) -> NewReading:
    passage = reading.evidence.get(question_of(cause))
    result = {
        "answers": reading.answers,
        "cause": cause,
        "fault": reading.fault,
        "windows": reading.windows,
        "passage": passage and _storable(passage.body),
        "group": item.group,
    }
    subject = item.state.get("subject") if isinstance(item.state, Mapping) else None
    parties = [_storable(subject)] if isinstance(subject, str) else []
    return NewReading(_storable(item.id), _state_json(item.state), to_json(result), route, parties)


def _state_json(state: State) -> bytes:
    """A state that is far too long or too deep to read must not cost the rest of its batch their entries."""
    state = reprlib.repr(state) if is_too_deep(state) else state
    try:
        content = json.dumps(state, ensure_ascii=False, sort_keys=True, default=str).encode(errors="backslashreplace")
    except TypeError, ValueError:
        return _state_json(reprlib.repr(state))
    if len(content) <= MAX_STATE_BYTES:
        return content
    start = content[:MAX_CHARACTERS].decode(errors="ignore")
    return to_json({"start": start, "sha256": hashlib.sha256(content).hexdigest()})


def _storable(text: str) -> str:
    """Half of a surrogate pair has no UTF-8."""
    return text.encode(errors="replace").decode()
