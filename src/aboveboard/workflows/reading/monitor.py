"""What the ledger says of each reader: where its answers fall, how that drifts, and what reviewers overrule."""

import datetime as dt
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.stats import chi2_contingency

from aboveboard.errors import InputError
from aboveboard.ledger import Case, Ledger
from aboveboard.ledger.database import batches
from aboveboard.ledger.lifecycle import DISPOSED
from aboveboard.policy.routing import judging
from aboveboard.policy.routing.judging import ROUTES, Band
from aboveboard.policy.routing.rules import Rule, Rules
from aboveboard.reader.card import CARD_FILE, load_card
from aboveboard.scorecard.card import Thresholds
from aboveboard.validation.monitoring.alerts import Signal, tested
from aboveboard.validation.monitoring.results import Alert
from aboveboard.validation.stability import psi, shares
from aboveboard.workflows.inventory_records import reference
from aboveboard.workflows.reading.record import KeptReading, kept_readings, question_of
from aboveboard.workflows.reading.record_inventory import Setup, load_setup, routings

EDGES = (0.01, 0.05, 0.2, 0.35, 0.5, 0.65, 0.8, 0.95)
"""The bins of a probability. They are fixed, so that moving a threshold is not taken for drift."""
SHORTEST_HASH = 6

Counts = NDArray[np.int64]


@dataclass(frozen=True)
class Drift:
    psi: float
    p: float


@dataclass(frozen=True)
class QuestionMonitoring:
    """Of answers that reviewers `labelled`: another option was likeliest, or it was wrongly low, or wrongly high."""

    role: str
    bands: dict[str, float]
    drift: Drift | None
    labelled: int
    corrected: int
    missed: int
    false_alarms: int
    overrides: int
    """Overruled routes that this question was the cause of."""


@dataclass(frozen=True)
class ReaderMonitoring:
    """One reader with one pack. Drift is of the `recent` readings against the `baseline` before them."""

    reader: str
    hash: str
    pack: str
    readings: int
    erased: int
    waiting: int
    routes: dict[str, float]
    reviewed: int
    overrides: dict[str, int]
    """By the outcome that the reviewer gave."""
    period: str
    recent: int
    baseline: int
    route_drift: Drift | None
    questions: dict[str, QuestionMonitoring]

    @property
    def alerts(self) -> list[Alert]:
        return [alert for alert, is_alert in self._signals() if is_alert]

    @property
    def cautions(self) -> list[Alert]:
        return [alert for alert, is_alert in self._signals() if not is_alert]

    def _signals(self) -> Iterator[Signal]:
        limits = Thresholds()
        drifts = {"the routes": self.route_drift} | {repr(name): one.drift for name, one in self.questions.items()}
        for what, drift in drifts.items():
            if drift and drift.psi >= limits.score_psi:
                text = f"{self.reader}: the PSI of {what} is {drift.psi:.3f}, against {limits.score_psi:g}."
                alert = Alert("reader_psi", text, self.reader, self.period)
                yield tested(alert, drift.p, limits.significance / len(drifts))
        if missed := self.overrides[judging.ESCALATE]:
            text = f"{self.reader}: reviewers escalated {missed:,} of the items that were closed on its answers."
            yield Signal(Alert("reader_misses", text, self.reader), False)


def monitor_readers(
    ledger: Ledger, reader: str | None = None, since: dt.date | None = None, until: dt.date | None = None
) -> list[ReaderMonitoring]:
    """`reader` is a folder, a name in the inventory or the start of a hash. What is before `since` is the baseline."""
    families: dict[tuple[str, str], list[Setup]] = defaultdict(list)
    for setup in _chosen([load_setup(ledger, item.hash) for item in routings(ledger)], reader):
        families[setup.reader.hash, setup.pack.digest].append(setup)
    found = (_monitored(ledger, setups, since, until) for setups in families.values())
    return [one for one in found if one]


def _chosen(setups: list[Setup], reader: str | None) -> list[Setup]:
    if reader is None:
        return setups
    name = load_card(Path(reader)).hash if Path(reader, CARD_FILE).is_file() else reader.removeprefix("reader:")
    chosen = [
        setup
        for setup in setups
        if name in (setup.reader.name, f"{setup.reader.name}@{setup.reader.version}")
        or (len(name) >= SHORTEST_HASH and setup.reader_hash.startswith(name))
    ]
    if not chosen:
        raise InputError(f"Nothing was read here by the reader {reader}. See `aboveboard inventory list`.")
    return chosen


def _monitored(
    ledger: Ledger, setups: Sequence[Setup], since: dt.date | None, until: dt.date | None
) -> ReaderMonitoring | None:
    hashes, newest = [setup.routing.hash for setup in setups], setups[-1]
    cases = list(ledger.readings.select(until=until, release=hashes))
    if not (shown := [case for case in cases if case.received >= str(since or "")]):
        return None
    period, split = (f"since {since}", len(cases) - len(shown)) if since else _newest_period(cases)
    tallies = {name: _Tally(rule) for name, rule in newest.rules.questions.items()}
    for setup in setups:
        for is_recent, part in enumerate((cases[:split], cases[split:])):
            own = (case for case in part if case.release == setup.routing.hash)
            for kept in batches(kept_readings(ledger, own)):
                _count(tallies, setup.rules, kept, is_recent, is_shown=bool(is_recent or not since))
    overrides = Counter(case.override for case in shown)
    return ReaderMonitoring(
        reader=reference(newest.reader),
        hash=newest.reader_hash,
        pack=newest.pack.name,
        readings=len(shown),
        erased=sum(case.erased for case in shown),
        waiting=len(ledger.readings.waiting(release=hashes, since=since, until=until)),
        routes=dict(zip(ROUTES, shares(_routes(shown)).tolist(), strict=True)),
        reviewed=sum(case.state == DISPOSED for case in shown),
        overrides={outcome: overrides[outcome] for outcome in (judging.CLOSE, judging.ESCALATE)},
        period=period,
        recent=len(cases) - split,
        baseline=split,
        route_drift=_drift(np.array([_routes(cases[:split]), _routes(cases[split:])])),
        questions={name: tally.result() for name, tally in tallies.items()},
    )


def _routes(cases: Sequence[Case]) -> list[int]:
    return [sum(case.proposed == route for case in cases) for route in ROUTES]


def _newest_period(cases: Sequence[Case]) -> tuple[str, int]:
    """The newest month, or day, that has readings before it, and how many those are."""
    for period in (cases[-1].received[:7], cases[-1].received):
        if earlier := sum(case.received < period for case in cases):
            return period, earlier
    return "the newer half", len(cases) // 2


class _Tally:
    """One question's counts, which grow batch by batch."""

    def __init__(self, rule: Rule) -> None:
        self.rule = rule
        self.bins: Counts = np.zeros((2, len(EDGES) + 1 if rule.costly else len(rule.keys)), np.int64)
        self.bands: Counter[int] = Counter()
        self.reviews: Counter[str] = Counter()

    def result(self) -> QuestionMonitoring:
        bands = {band.name.lower(): self.bands[band] / self.bands.total() for band in Band if self.bands[band]}
        reviews = (self.reviews[name] for name in ("labelled", "corrected", "missed", "false_alarms", "overrides"))
        return QuestionMonitoring(self.rule.role, bands, _drift(self.bins), *reviews)


def _count(tallies: dict[str, _Tally], rules: Rules, kept: list[KeptReading], is_recent: int, is_shown: bool) -> None:
    kept = [one for one in kept if not one.fault]
    tables = judging.stacked(rules, [one.answers for one in kept]).of
    reviewed = [(at, one, one.labels) for at, one in enumerate(kept) if one.disposition]
    for name, rule in rules.questions.items():
        tally, table = tallies[name], tables[name]
        likeliest, bands = table.argmax(axis=1), judging.bands(rule, table).tolist()
        bins = np.digitize(judging.mass(rule, table, rule.costly), EDGES) if rule.costly else likeliest
        tally.bins[is_recent] += np.bincount(bins, minlength=tally.bins.shape[1])
        if not is_shown:
            continue
        if routes := rule.role != "detail":
            tally.bands.update(bands)
        for at, one, labels in reviewed:
            tally.reviews["overrides"] += bool(one.file.case.override) and question_of(one.cause) == name
            if label := labels.get(name):
                tally.reviews["labelled"] += 1
                tally.reviews["corrected"] += label != rule.keys[likeliest[at]]
                tally.reviews["missed"] += routes and label in rule.costly and bands[at] == Band.LOW
                tally.reviews["false_alarms"] += label not in rule.costly and bands[at] == Band.HIGH


def _drift(counts: Counts) -> Drift | None:
    """From a row of counts for the baseline and one for recent readings. Both are samples, so the test is Pearson's."""
    if not counts.sum(axis=1).all():
        return None
    return Drift(psi(*counts), float(chi2_contingency(counts[:, counts.any(axis=0)]).pvalue))
