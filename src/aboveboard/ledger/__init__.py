"""An append-only, signed log of decisions, with the review queue and the inventory as views of it.

It stores the bytes that it is handed, and knows nothing of scorecards, policies or notices. Start from `Ledger`.
"""

from aboveboard.ledger.cases import CaseFile, Step
from aboveboard.ledger.casework import Event, Notice
from aboveboard.ledger.catalog import RELEASE, Description, Finding, Item, content_hash
from aboveboard.ledger.checkpoints import Checkpoint
from aboveboard.ledger.entry import Actor, Entry
from aboveboard.ledger.errors import (
    ConflictError,
    ErasedError,
    NotAllowedError,
    NotAuthenticatedError,
    NotFoundError,
    StorageError,
)
from aboveboard.ledger.intake import Decision, Receipt
from aboveboard.ledger.ledger import Ledger
from aboveboard.ledger.lifecycle import EVENTS, OUTCOMES, Case
from aboveboard.ledger.people import new_key
from aboveboard.ledger.readings import Disposition, NewReading
from aboveboard.ledger.roster import ROLES

__all__ = [
    "EVENTS",
    "OUTCOMES",
    "RELEASE",
    "ROLES",
    "Actor",
    "Case",
    "CaseFile",
    "Checkpoint",
    "ConflictError",
    "Decision",
    "Description",
    "Disposition",
    "Entry",
    "ErasedError",
    "Event",
    "Finding",
    "Item",
    "Ledger",
    "NewReading",
    "NotAllowedError",
    "NotAuthenticatedError",
    "NotFoundError",
    "Notice",
    "Receipt",
    "Step",
    "StorageError",
    "content_hash",
    "new_key",
]
