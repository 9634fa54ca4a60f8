"""Deciding the past again, from the inputs as they were written and the releases and routings that the ledger keeps."""

import functools
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain

from aboveboard import tables
from aboveboard.errors import InputError
from aboveboard.ledger import Case, Ledger, StorageError
from aboveboard.policy import Verdict
from aboveboard.policy.inputs import Value
from aboveboard.policy.routing import judging
from aboveboard.policy.routing.rules import Rules
from aboveboard.progress import Progress, silent
from aboveboard.tables.amounts import NumberStyle, Percent
from aboveboard.workflows.decide.record import DecisionRecord
from aboveboard.workflows.past import Scope, in_batches
from aboveboard.workflows.reading.record import kept_readings
from aboveboard.workflows.reading.record_inventory import load_setup
from aboveboard.workflows.release import Release, load_release

MOST_LISTED = 1000
PD_TOLERANCE = 1e-12
"""Processors differ in the last bits of an exponential."""


@dataclass(frozen=True, order=True)
class Difference:
    """`fields` differ, or `problem` says why the case could not be replayed. Neither holds an applicant's data."""

    entry: int
    fields: tuple[str, ...] = ()
    problem: str | None = None


Checker = Callable[[Sequence[Case]], Iterator[Difference]]


@dataclass
class Replay:
    """`decisions` and `readings` add up to `same`, `different` and `erased`. `releases` counts unerased decisions."""

    ok: bool = True
    decisions: int = 0
    readings: int = 0
    same: int = 0
    different: int = 0
    erased: int = 0
    releases: Counter[str] = field(default_factory=Counter)
    differences: list[Difference] = field(default_factory=list)
    """The first `MOST_LISTED`."""


def replay(
    ledger: Ledger, scope: Scope | None = None, entries: Sequence[int] = (), progress: Progress = silent
) -> Replay:
    """`entries` stand in for the scope. Nothing is written, and one batch is in memory at a time."""
    result, scope = Replay(), scope or Scope()
    checker = functools.lru_cache(maxsize=16)(functools.partial(_checker, ledger))
    chosen = ledger.all_cases.get_many(entries) if entries else chain(scope.cases(ledger), scope.readings(ledger))
    for batch in in_batches(chosen, progress, "Replaying"):
        by_release, found = defaultdict(list), []
        for case in filter(lambda case: not case.erased, batch):
            by_release[case.release].append(case)
        for release_hash, cases in by_release.items():
            if not cases[0].is_reading:
                result.releases[release_hash] += len(cases)
            try:
                found += _differences(checker(release_hash, cases[0].is_reading), cases)
            except InputError as error:
                found += [Difference(case.entry, problem=str(error)) for case in cases]
        result.readings += sum(case.is_reading for case in batch)
        result.decisions += sum(not case.is_reading for case in batch)
        result.erased += sum(case.erased for case in batch)
        result.different += len(found)
        result.differences += sorted(found)[: MOST_LISTED - len(result.differences)]
    result.same = result.decisions + result.readings - result.erased - result.different
    result.ok = not result.different
    return result


def _checker(ledger: Ledger, release_hash: str, of_readings: bool) -> Checker:
    if of_readings:
        return functools.partial(_changed_routes, ledger, load_setup(ledger, release_hash).rules)
    return functools.partial(_changed_decisions, ledger, load_release(ledger, release_hash))


def _differences(check: Checker, cases: Sequence[Case]) -> list[Difference]:
    try:
        return [difference for difference in check(cases) if difference.fields]
    except (ValueError, KeyError, TypeError) as error:
        if len(cases) == 1:
            problem = str(error) if isinstance(error, StorageError) else "Its record cannot be read by this version."
            return [Difference(cases[0].entry, problem=problem)]
        half = len(cases) // 2  # one damaged entry must not hide the others
        return [*_differences(check, cases[:half]), *_differences(check, cases[half:])]


def _changed_routes(ledger: Ledger, rules: Rules, cases: Sequence[Case]) -> Iterator[Difference]:
    """From the probabilities that were recorded, so no model is needed."""
    kept = list(kept_readings(ledger, cases, history=False))
    now = judging.route(rules, judging.stacked(rules, [one.answers for one in kept]))
    for case, one, route, cause in zip(cases, kept, now.routes.tolist(), now.causes, strict=True):
        yield Difference(case.entry, ("route",) * (route != case.proposed) + ("cause",) * (cause != one.cause))


def _changed_decisions(ledger: Ledger, release: Release, cases: Sequence[Case]) -> Iterator[Difference]:
    records = [DecisionRecord.of(file) for file in ledger.cases.decisions(cases)]
    verdicts = release.decider.judge_rows([record.inputs for record in records])
    percents = {number.name: number.style.percent for number in release.scorecard.tables.inputs if number.style}
    for case, record, verdict in zip(cases, records, verdicts, strict=True):
        misread = (
            f"inputs.{name}"
            for name, value in record.inputs.items()
            if name not in release.decider.inputs.filled
            and not _reads_as(record.raw.get(name), value, percents.get(name, "unknown"))
        )
        yield Difference(case.entry, (*misread, *_changed(record.verdict, verdict, case)))


def _changed(then: Verdict, now: Verdict, case: Case) -> Iterator[str]:
    if then == now and case.proposed == now.outcome:
        return
    for name, old, new in zip(Verdict._fields, then, now, strict=True):
        same = math.isclose(then.pd, now.pd, rel_tol=PD_TOLERANCE) if name == "pd" else old == new
        if not same or (name == "outcome" and case.proposed != new):
            yield name


@functools.lru_cache(maxsize=1 << 16)
def _reads_as(cell: str | None, value: Value, percent: Percent) -> bool:
    """Under either decimal mark, since the rest of the file, which settled that, is not kept."""
    if cell is None or not isinstance(value, float):
        return value in (tables.level_key(cell), tables.level_key(cell and cell.replace(",", ".")))
    for mark in (".", ","):
        try:
            if tables.number_of(cell, NumberStyle(mark, percent), "") == value:
                return True
        except InputError:
            continue
    return False
