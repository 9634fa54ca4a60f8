"""`read`: ask a pack of each item, route it by policy, and record it before it is reported."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from pydantic_core import to_json

from aboveboard.errors import InputError
from aboveboard.files import refuse_overwriting, replacing
from aboveboard.ledger import Actor, Ledger
from aboveboard.progress import Progress, silent
from aboveboard.reader.item_files import read_batch
from aboveboard.reader.items import Item
from aboveboard.reader.opening import open_reader
from aboveboard.reader.options import ReaderOptions
from aboveboard.reader.pack import Pack, load_pack
from aboveboard.reader.reader import Reader, Reading
from aboveboard.reports.formats import counted
from aboveboard.workflows.home import acting
from aboveboard.workflows.reading.record import record_readings
from aboveboard.workflows.reading.routing import route

ROUTES = ("close", "review", "escalate")
FAULTS_SHOWN = 5
# Items between commits: enough to fill batches, and few enough that progress shows.
_CHUNK = {"decoder": 32, "engines": 64, "encoder": 2048, "matcher": 2048}


class Answered(NamedTuple):
    item: Item
    reading: Reading
    route: str
    cause: str
    entry: int

    def line(self, quoting: bool = False) -> dict[str, Any]:
        reading = self.reading
        line = {"id": reading.id, "answers": reading.answers, "route": self.route}
        extra: dict[str, Any] = {"cause": self.cause, "entry": self.entry}
        if reading.fault:
            extra["error"] = reading.fault
        if reading.windows > 1:
            extra["windows"] = reading.windows
        if reading.evidence:
            extra["evidence"] = {
                name: {"start": passage.start, "end": passage.end} | ({"text": passage.body} if quoting else {})
                for name, passage in reading.evidence.items()
            }
        return line | extra


@dataclass
class ReadSummary:
    reader: str
    items: int = 0
    unreadable: int = 0
    routes: dict[str, int] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)


def answer(
    ledger: Ledger,
    actor: Actor,
    reader: Reader,
    pack: Pack,
    items: Sequence[Item],
    routing: Path | None = None,
    *,
    pinpoint: bool = False,
    progress: Progress = silent,
) -> Iterator[Answered]:
    """In the order of the items, each once its entry is durable."""
    route(reader, pack, [], routing)
    size = _CHUNK[reader.card.kind] * (8 if reader.backend.description.get("device") == "cuda" else 1)
    for start in range(0, len(items), size):
        progress(f"Reading: {start:,} of {counted(len(items), 'item')} done")
        chunk = items[start : start + size]
        readings = reader.read(pack, chunk, pinpoint=pinpoint)
        routed = route(reader, pack, readings, routing)
        entries = record_readings(ledger, actor, reader, pack, chunk, readings, routed)
        yield from map(Answered, chunk, readings, routed.routes, routed.causes, entries, strict=True)


def read(
    pack: Pack | str | Path | dict[str, Any],
    source: Any,
    *,
    reader: Reader | str | Path | None = None,
    routing: str | Path | None = None,
    evidence: bool = False,
    columns: Sequence[str] = (),
    home: str | Path | None = None,
    key_file: Path | None = None,
) -> list[dict[str, Any]]:
    """The lines that the command writes, for a path, a frame, or a list of texts or of {"id", "state"}."""
    pack = load_pack(pack)
    items, opened = read_batch(source, pack, columns=columns).items, open_reader(reader)
    with acting(Path(home) if home else None, key_file, create=True) as (ledger, actor):
        found = answer(ledger, actor, opened, pack, items, Path(routing) if routing else None, pinpoint=evidence)
        return [each.line(evidence) for each in found]


def read_file(
    pack_name: str,
    file: Path,
    output: Path,
    *,
    reader: str | None,
    options: ReaderOptions,
    routing: Path | None,
    questions: Sequence[str],
    evidence: bool,
    columns: Sequence[str],
    sheet: str | None,
    home: Path | None,
    key_file: Path | None,
    progress: Progress,
) -> ReadSummary:
    refuse_overwriting(output, [file, Path(pack_name), *filter(None, [routing])])
    if output.suffix.lower() in (".csv", ".parquet", ".xlsx"):
        raise InputError(f"Answers are written as JSON Lines. Name the output {output.with_suffix('.jsonl').name}.")
    pack = load_pack(pack_name).only(questions) if questions else load_pack(pack_name)
    batch = read_batch(file, pack, columns=columns, sheet=sheet)
    with replacing(output) as draft, draft.open("wb") as lines:
        progress("Loading the reader")
        opened = open_reader(reader, options)
        remarks, routes, faults = batch.remarks + cautions(opened, pack), Counter(dict.fromkeys(ROUTES, 0)), []
        with acting(home, key_file, create=True) as (ledger, actor):
            for each in answer(ledger, actor, opened, pack, batch.items, routing, pinpoint=evidence, progress=progress):
                lines.write(to_json(each.line(evidence)) + b"\n")
                routes[each.route] += 1
                if each.reading.fault:
                    faults.append(f"Sent to review unread, {each.item.place}: {each.reading.fault}.")
    if len(faults) > FAULTS_SHOWN:
        remarks.append(f"{len(faults):,} items could not be read. The output gives each one's error.")
    return ReadSummary(opened.hash, len(batch.items), len(faults), dict(routes), remarks + faults[:FAULTS_SHOWN])


def cautions(reader: Reader, pack: Pack) -> list[str]:
    remarks = []
    if blind := [question.id for question in pack.questions if not reader.can_answer(question)]:
        remarks.append(f"The reader had no labels for {', '.join(blind)}, and gives even odds. Choose with --question.")
    if not any(map(reader.is_calibrated, pack.questions)):
        remarks.append("This reader is not calibrated on your labels, so it closes nothing. See `reader train`.")
    return remarks
