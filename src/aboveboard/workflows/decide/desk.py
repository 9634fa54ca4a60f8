"""Deciding under one release: read, judge, record."""

import shlex
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from pydantic_core import from_json, to_json

from aboveboard.errors import InputError
from aboveboard.ledger import Actor, Case, CaseFile, ConflictError, Decision, Ledger, entry
from aboveboard.ledger.database import batches
from aboveboard.ledger.intake import NOTICE_PERIOD
from aboveboard.policy import Verdict
from aboveboard.policy.cells import Cells, OneRow
from aboveboard.policy.decider import take
from aboveboard.policy.plausibility import FEWEST_VALUES, gross_faults
from aboveboard.workflows.decide.applications import Applications, Plain, difference
from aboveboard.workflows.decide.record import result_bytes, verdict_of
from aboveboard.workflows.release import Release

ROWS_PER_COMMIT = 25_000


class HaltedError(InputError):
    """The batch as a whole looks wrong, and nothing of it was recorded."""


class Decided(NamedTuple):
    """A decision that is durable. For a repeat, `verdict` is the first time's, and `case` is where it stands now."""

    case: Case
    verdict: Verdict
    new: bool

    @property
    def entry(self) -> int:
        return self.case.entry

    @property
    def outcome(self) -> str:
        return self.verdict.outcome


class Kept(NamedTuple):
    """A decision that the ledger has already."""

    case: Case
    result: bytes

    def recalled(self) -> Decided:
        return Decided(self.case, verdict_of(self.case.entry, self.result), False)


class Sorted(NamedTuple):
    """What is to become of each row, before anything is recorded. Rows in none of these are set aside."""

    applications: Applications
    fresh: list[int]
    known: dict[int, Kept]
    twins: dict[int, int]
    """Rows that repeat an earlier row of the file, with that row."""
    conflicts: list[int]
    """Of the rows set aside, those whose id and revision come with other content elsewhere."""


class Desk:
    """A release, kept warm, and the person who decides with it. Threads may share one."""

    def __init__(self, ledger: Ledger, actor: Actor, release: Release) -> None:
        self.ledger, self.actor, self.release = ledger, actor, release
        self.policy = release.policy
        self._origin = str(release.source.policy_file) if release.source else "POLICY"
        self.decider = release.decider
        self._automatic = {outcome for outcome, setting in self.policy.automatic if setting is True}

    def decide_one(self, application: Mapping[str, object]) -> Decided:
        """Decide one application, given by column name. What would set a row aside raises `InputError` here."""
        cells = OneRow(application)
        rows = self.sort(cells)
        if rows.known:
            self.ledger.people.require(self.actor, "decision")
            if rows.known[0].case.release != self.release.hash:
                self.require_in_force()
            return rows.known[0].recalled()
        if rows.fresh and (decided := self.record(cells, rows.applications, rows.fresh)):
            return decided[0]
        raise (InputError if not (rows.conflicts or rows.fresh) else ConflictError)(cells.problems[0])

    def sort(self, cells: Cells) -> Sorted:
        applications = Applications(self.decider, cells, entry.today())
        rows = Sorted(applications, [], {}, {}, [])
        first: dict[tuple[str, int], int] = {}
        for row, name in enumerate(zip(applications.ids, applications.revisions, strict=True)):
            if row not in applications.unnamed and first.setdefault(name, row) != row:
                rows.twins[row] = first[name]
        self._compare_twins(cells, rows)
        clashing = set(rows.conflicts)
        self._compare_with_ledger(cells, rows, [row for row in first.values() if row not in clashing])
        rows.fresh.extend(row for row in first.values() if row not in cells.problems and row not in rows.known)
        return rows

    def check(self, cells: Cells, rows: Sorted) -> list[str]:
        """What makes the batch as a whole look wrong."""
        faults = list(gross_faults(self.decider, take(rows.applications.inputs, rows.fresh)))
        if rows.fresh and cells.height >= FEWEST_VALUES and 2 * len(cells.problems) > cells.height:
            example = cells.problems[min(cells.problems)]
            faults.append(f"{len(cells.problems):,} of {cells.height:,} rows cannot be decided. The first: {example}")
        return faults

    def require_in_force(self) -> None:
        in_force = self.ledger.inventory.in_force(self.policy.product)
        if in_force is None or in_force.hash != self.release.hash:
            item = self.ledger.inventory.get(self.release.hash)
            now = f"The {in_force.label} is in force" if in_force else "No release is in force"
            state = (
                f"is the {item.label}, which is {item.status}" if item else "is not in the inventory as it now reads"
            )
            steps = approval_steps(self._origin, self.ledger.home, item.status if item else None)
            raise ConflictError(f"{self._origin} {state}. {now} for {self.policy.product!r}. {steps}")

    def record(self, cells: Cells, applications: Applications, rows: Sequence[int]) -> dict[int, Decided]:
        """Judge and record some fresh rows in one commit."""
        inputs = self.decider.with_text_read(cells, applications.inputs, rows)
        verdicts = self.decider.judge(inputs)
        parts = applications.records(rows, inputs), applications.raw(rows), applications.protected(rows), verdicts
        try:
            decisions = list(map(self._decision, *parts, strict=True))
            receipts = self.ledger.cases.decide(self.actor, self.release.hash, decisions)
        except ConflictError:
            self.require_in_force()
            raise
        decided = {}
        for row, verdict, (case, new, problem) in zip(rows, verdicts, receipts, strict=True):
            if case is None:  # another writer came between, as it did for a case that is not new
                cells.set_aside(row, self.policy.application.id, str(problem))
            elif new:
                decided[row] = Decided(case, verdict, True)
            else:
                decided[row] = Kept(case, self.ledger.cases.open(case.entry).result).recalled()
        return decided

    def _decision(self, application: Plain, raw: Plain, protected: Plain, verdict: Verdict) -> Decision:
        # The clock starts at completion, but for asking to complete it starts at receipt: 12 CFR 1002.9(a)(1), (c).
        received = application["received"] or application["completed"]
        start = received if verdict.outcome == "incomplete" else application["completed"] or received
        return Decision(
            application["id"],
            application["revision"],
            to_json(application),
            result_bytes(verdict, raw, self.policy.credit),
            verdict.outcome,
            verdict.outcome in self._automatic,
            [one for party in application["parties"] for one in party["ids"]],
            verdict.terms.amount,
            received,
            start and start + NOTICE_PERIOD,
            self.policy.credit,
            to_json(protected) if protected else b"",
        )

    def _compare_twins(self, cells: Cells, rows: Sorted) -> None:
        """If the rows of one id and revision differ, none is decided: which came first must not matter."""
        twins, records = rows.twins, rows.applications.records
        pairs = zip(twins.items(), records(list(twins)), records(list(twins.values())), strict=True)
        clashing = {first for (row, first), one, other in pairs if one != other}
        faulty = {first for row, first in twins.items() if row in cells.problems}
        rows.conflicts.extend([*clashing, *(row for row, first in twins.items() if first in clashing)])
        for row in (*rows.conflicts, *faulty):
            cause = "this id and revision are in the file again, with other content. Keep one, or raise a revision."
            cells.set_aside(row, self.policy.application.id, cause)

    def _compare_with_ledger(self, cells: Cells, rows: Sorted, candidates: list[int]) -> None:
        applications, cases, subject = rows.applications, self.ledger.cases, self.ledger.store.vault.subject
        for batch in batches(candidates):
            wanted = {(subject(applications.ids[row]), applications.revisions[row]): row for row in batch}
            held = cases.select(subject=[name for name, _ in wanted])
            found = {wanted[name]: case for case in held if (name := (case.subject, case.revision)) in wanted}
            kept = {file.case.entry: file for file in cases.decisions(found.values())}
            for (row, case), record in zip(found.items(), applications.records(list(found)), strict=True):
                if case.erased:
                    cause = f"this id and revision were decided in entry {case.entry}, and then erased. Remove the row."
                    cells.set_aside(row, self.policy.application.id, cause)
                elif fault := _clash(kept[case.entry], to_json(record)):
                    rows.conflicts.append(row)
                    cause = f"this id and revision were decided in entry {case.entry}, {fault}. Raise the revision."
                    cells.set_aside(row, self.policy.application.id, cause)
                elif row not in cells.problems or case.release != self.release.hash:
                    cells.problems.pop(row, None)  # it was valid under the release that decided it
                    rows.known[row] = Kept(case, kept[case.entry].result)


def _clash(kept: CaseFile, given: bytes) -> str | None:
    field = None if kept.application == given else difference(from_json(kept.application), from_json(given))
    return field and f"with another {field!r}"


def approval_steps(policy: object, home: object, status: str | None) -> str:
    """The commands that are left on the way to a release in force."""
    target = f"{shlex.quote(str(policy))} --home {shlex.quote(str(home))}"
    steps = [
        f"aboveboard inventory add {target}",
        f"aboveboard inventory validate {target} --key KEY   (someone other than its author)",
        f"aboveboard inventory approve {target} --key KEY",
    ]
    if status == "approved":
        return "See `aboveboard inventory list`, or go back to it with `aboveboard inventory rollback`."
    left = steps[{None: 0, "validated": 2}.get(status, 1) :]
    return "Only an approved release decides. To get it approved:" + "".join(f"\n  {step}" for step in left)
