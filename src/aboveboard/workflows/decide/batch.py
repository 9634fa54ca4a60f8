"""From a file of applications to recorded decisions, and a table of them."""

import contextlib
import gc
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from aboveboard import tables
from aboveboard.errors import InputError
from aboveboard.files import refuse_overwriting
from aboveboard.ledger import OUTCOMES, NotFoundError
from aboveboard.ledger.database import batches
from aboveboard.policy.cells import TableCells
from aboveboard.progress import Progress, silent
from aboveboard.workflows.decide.desk import ROWS_PER_COMMIT, Desk, HaltedError, approval_steps
from aboveboard.workflows.decide.output import frame_of, in_input_order
from aboveboard.workflows.home import find_home, open_ledger, read_key
from aboveboard.workflows.release import assemble_release

MAX_ROWS = 1_000_000


@dataclass(frozen=True)
class Batch:
    """`frame` has a row for each row of the input. `decided`, `repeated` and `set_aside` add up to their number."""

    frame: pl.DataFrame
    release: str
    decided: int
    repeated: int
    set_aside: list[str]
    """The cause for each, with its place."""
    conflicts: int
    """Of those, how many have an id and revision that come with other content elsewhere."""
    notes: list[str]

    @property
    def outcomes(self) -> dict[str, int]:
        counts = Counter(self.frame["outcome"])
        return {outcome: counts[outcome] for outcome in OUTCOMES}

    def summary(self) -> dict[str, Any]:
        waiting = self.frame.filter(pl.col("final_outcome").is_null())["entry"].drop_nulls().n_unique()
        return {
            "rows": self.frame.height,
            "decided": self.decided,
            "repeated": self.repeated,
            "set_aside": len(self.set_aside),
            "conflicts": self.conflicts,
            "outcomes": self.outcomes,
            "unsigned": waiting,
            "release": self.release,
        }


@contextlib.contextmanager
def open_desk(policy: str | Path, home: str | Path | None = None, key: str | None = None) -> Iterator[Desk]:
    """Load a policy's release once, to decide many times. `key` is a personal key; by default, the account acts."""
    release, folder = assemble_release(policy), find_home(Path(home) if home else None)
    try:
        ledger = open_ledger(folder)
    except NotFoundError as error:
        raise NotFoundError(f"{error} {approval_steps(policy, folder, None)}") from None
    with ledger:
        yield Desk(ledger, ledger.people.authenticate(read_key() if key is None else key), release)


def decide(
    policy: str | Path,
    applications: Any,
    *,
    home: str | Path | None = None,
    key: str | None = None,
    accept_unusual: str | None = None,
) -> Batch:
    """Decide a file or a data frame of applications. `accept_unusual` is the reason to go on with a halted batch."""
    with open_desk(policy, home, key) as desk:
        return decide_table(desk, applications, accept_unusual)


def decide_file(
    desk: Desk, file: Path, output: Path, accept_unusual: str | None, progress: Progress = silent, **reading: Any
) -> Batch:
    tables.check_writable(output)
    refuse_overwriting(output, [file, *desk.release.paths])
    progress("Reading the applications")
    table = read_applications(desk, file, **reading)
    tables.check_writable(output, table.height)
    batch = decide_table(desk, table, accept_unusual, progress)
    try:
        tables.write(batch.frame, output)
    except InputError as error:
        raise InputError(f"{error} The decisions are recorded, and a second run will only write them out.") from None
    return batch


def read_applications(desk: Desk, source: Any, **reading: Any) -> tables.Table:
    named = desk.policy.application
    table = tables.read(source, columns=[*named.columns, *named.protected, *desk.decider.inputs.names], **reading)
    if table.height > MAX_ROWS:
        raise InputError(f"{table.origin} has {table.height:,} rows, and a batch holds {MAX_ROWS:,}. Split it.")
    return table


def decide_table(
    desk: Desk, applications: Any, accept_unusual: str | None = None, progress: Progress = silent
) -> Batch:
    desk.ledger.people.require(desk.actor, "decision")
    table = read_applications(desk, applications)
    with _without_collection():
        cells = TableCells(table)
        rows = desk.sort(cells)
        releases = Counter(kept.case.release for kept in rows.known.values())
        if rows.fresh or desk.release.hash not in releases:  # a past release may only repeat itself
            desk.require_in_force()
        if faults := desk.check(cells, rows):
            _halt_or_note(desk, table, faults, accept_unusual)
        parts, new = [frame_of({}, desk.policy.reasons)], 0
        for batch in batches(rows.known, ROWS_PER_COMMIT):
            parts.append(frame_of({row: rows.known[row].recalled() for row in batch}, desk.policy.reasons))
        for batch in batches(rows.fresh, ROWS_PER_COMMIT):
            progress(f"Deciding: {new:,} of {len(rows.fresh):,} recorded")
            decided = desk.record(cells, rows.applications, batch)
            new += sum(one.new for one in decided.values())
            parts.append(frame_of(decided, desk.policy.reasons))
    id_column, problems = desk.policy.application.id, cells.problems
    for row, first in rows.twins.items():
        if first in problems:
            cells.set_aside(row, id_column, f"this repeats {table.place(first)}, which was set aside.")
    if problems and len(problems) == table.height:
        raise HaltedError(f"No row of {table.origin} can be decided, so nothing was recorded. {problems[0]}")
    absent = ", ".join(map(repr, rows.applications.absent))
    notes = [*table.notes, *([f"{table.origin} lacks {absent}, so the new records do too."] if absent and new else [])]
    if others := releases.total() - releases[desk.release.hash]:
        notes.append(f"{others:,} were decided before under another release, and those decisions stand.")
    frame = in_input_order(parts, table.raw(id_column), rows.twins, problems)
    causes = [problems[row] for row in sorted(problems)]
    return Batch(frame, desk.release.hash, new, table.height - new - len(causes), causes, len(rows.conflicts), notes)


def _halt_or_note(desk: Desk, table: tables.Table, faults: list[str], accepted: str | None) -> None:
    if not (accepted and accepted.strip()):
        raise HaltedError(
            f"{table.origin} looks wrong as a whole, so nothing was recorded."
            + "".join(f"\n  {fault}" for fault in faults)
            + "\nCheck its units and its columns. If it is right, give the reason with --accept-unusual."
        )
    facts = {"what": "unusual batch", "file": table.digest(), "rows": table.height, "accepted_because": accepted}
    desk.ledger.note(desk.actor, facts)


@contextlib.contextmanager
def _without_collection() -> Iterator[None]:
    """A batch makes millions of objects and no cycles. Searching them for some would take a third of the time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
