"""Recording decisions: once each, encrypted, under a release that is in force."""

import datetime as dt
from collections import defaultdict
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

import sqlalchemy as sa

from aboveboard.errors import InputError
from aboveboard.ledger import lifecycle, schema
from aboveboard.ledger.commit import Commit
from aboveboard.ledger.database import batches
from aboveboard.ledger.entry import canonical
from aboveboard.ledger.errors import StorageError
from aboveboard.ledger.lifecycle import Case
from aboveboard.ledger.store import MAX_NUMBER, load_entries
from aboveboard.ledger.vault import ATTRIBUTES

NOTICE_PERIOD = dt.timedelta(days=30)
"""12 CFR 1002.9(a)(1)."""
_REPORTED = canonical({"source": "reported"})
_REVISIONS = sa.select(schema.cases).where(schema.cases.c.subject.in_(sa.bindparam("subjects")))
_NEWEST = sa.select(schema.cases).filter_by(erasure=None).order_by(schema.cases.c.entry.desc()).limit(1)


class Decision(NamedTuple):
    """What to record of one application. Only revision, outcome, automatic, dates and retention are in the clear."""

    id: str
    revision: int
    application: bytes
    """The application as given, without protected attributes. A repeat is recognised by these very bytes, so they
    must not depend on the row's place, the order of columns, the file's name, the time or the release."""
    result: bytes
    """All that was worked out: parsed inputs, score, reasons, terms, the version of the scoring semantics."""
    outcome: str
    automatic: bool = False
    """True if it stands without a signature."""
    parties: Sequence[str] = ()
    """The ids by which its people can ask for their data or its erasure. Only keyed hashes of them are kept."""
    amount: Decimal | str | None = None
    """What a signer would commit to. Someone with a signing limit cannot sign an offer that has none."""
    received: dt.date | None = None
    """Today, if left out."""
    due: dt.date | None = None
    """The last day for mailing its notice: 30 days after `received`, if left out."""
    retention: str = "consumer"
    """`consumer` or `business`: which retention period applies."""
    protected: bytes = b""
    """Protected attributes. They go to an entry of their own, under another key, and a repeat does not compare them."""


class Receipt(NamedTuple):
    case: Case | None
    """As it stands now. None if the decision was refused."""
    new: bool
    """False for a repeat: what was recorded the first time stands, and `Cases.decisions` reads it."""
    problem: str | None = None
    """Why it was refused, in a sentence that holds no applicant's data."""


def record(commit: Commit, release: str, decisions: Sequence[Decision]) -> list[Receipt]:
    commit.actor_for("decision")
    commit.registry.catalog.require_in_force(release, commit.today)
    require_whole_key_store(commit)
    vault = commit.store.vault
    subjects = [vault.subject(decision.id) for decision in decisions]
    known, contents = _recorded(commit, subjects)
    facts_of: dict[tuple[object, ...], str] = {}
    receipts = []
    for decision, subject in zip(decisions, subjects, strict=True):
        if case := known.get((subject, decision.revision)):
            receipts.append(_repeat(case, decision, contents.get(case.entry)))
            continue
        if not decision.id or isinstance(decision.parties, str):
            raise InputError("An application needs an id, and its parties' ids must be a list.")
        clear = (
            decision.revision,
            decision.outcome,
            decision.automatic,
            decision.received,
            decision.due,
            decision.retention,
        )
        facts = facts_of.get(clear) or facts_of.setdefault(clear, _facts(commit, release, decision))
        amount = b"" if decision.amount is None else str(decision.amount).encode()
        parts = decision.id.encode(), amount, decision.application, decision.result
        case, key = commit.open_case("decision", subject, facts, parts, map(vault.party, decision.parties))
        known[subject, decision.revision], contents[case.entry] = case, decision.application
        if decision.protected:
            commit.follow(case, ATTRIBUTES, _REPORTED, key, [decision.protected])
        receipts.append(Receipt(case, True))
    if len(known) == len(set(subjects)):
        return receipts
    _supersede(commit, list(known.values()))
    return [receipt._replace(case=receipt.case and commit.current(receipt.case)) for receipt in receipts]


def require_whole_key_store(commit: Commit) -> None:
    """Copies of a home can share a log on PostgreSQL. If each kept keys of its own, none would have them all."""
    if commit.store.key_store.file and not commit.store.log.file:
        try:
            commit.store.keys([Case._make(row) for row in commit.connection.execute(_NEWEST)])
        except StorageError as error:
            raise StorageError(f"{error} If this home is a copy, decide in the one that has the keys.") from None


def revisions_of(commit: Commit, subjects: list[str]) -> Iterator[Case]:
    for batch in batches(subjects):
        yield from map(Case._make, commit.connection.execute(_REVISIONS, {"subjects": batch}))


def _recorded(commit: Commit, subjects: list[str]) -> tuple[dict[tuple[str, int], Case], dict[int, bytes]]:
    """Every revision that the log has of these applications, and the content of those that were not erased."""
    known = {(case.subject, case.revision): case for case in revisions_of(commit, subjects)}
    keys = commit.store.keys([case for case in known.values() if not case.erased])
    entries = load_entries(commit.connection, "number", keys)
    return known, {entry.number: commit.store.unseal(entry, keys[entry.number])[2] for entry in entries}


def _repeat(case: Case, decision: Decision, content: bytes | None) -> Receipt:
    if content == decision.application:
        return Receipt(case, False)
    fault = "and then erased" if case.erased else "with other content"
    return Receipt(None, False, f"This id and revision were decided in entry {case.entry} {fault}. Raise the revision.")


def _facts(commit: Commit, release: str, decision: Decision) -> str:
    if not 0 <= decision.revision <= MAX_NUMBER:
        raise InputError("An application's revision is a whole number of 0 or more.")
    if decision.retention not in ("consumer", "business"):
        raise InputError(f"There is no retention period {decision.retention!r}. Use consumer or business.")
    received = decision.received or commit.today
    facts = canonical(
        {
            "release": release,
            "revision": int(decision.revision),
            "outcome": decision.outcome,
            "automatic": bool(decision.automatic),
            "received": f"{received:%F}",
            "due": f"{decision.due or received + NOTICE_PERIOD:%F}",
            "retention": decision.retention,
        }
    )
    try:
        lifecycle.opening("decision", str(commit.today), commit.actor_for("decision"), facts)
    except InputError as error:
        raise InputError(f"A decision {error}") from None
    return facts


def _supersede(commit: Commit, cases: list[Case]) -> None:
    """An unsettled revision leaves the queue once there is a higher one, whichever of them came first."""
    revisions = defaultdict(list)
    for case in cases:
        revisions[case.subject].append(case)
    for family in revisions.values():
        *older, newest = sorted(family, key=lambda case: case.revision)
        for case in filter(lifecycle.can_be_superseded, older):
            commit.follow(case, "superseded", {"by": newest.entry})
