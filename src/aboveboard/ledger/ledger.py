"""The ledger's front door."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Self

from aboveboard.ledger import folder, opening, schema
from aboveboard.ledger.attributes import Attributes
from aboveboard.ledger.cases import CaseReader
from aboveboard.ledger.casework import Cases
from aboveboard.ledger.checkpoints import Checkpoint
from aboveboard.ledger.commit import committing
from aboveboard.ledger.entry import Actor, Entry, Facts
from aboveboard.ledger.errors import NotFoundError
from aboveboard.ledger.inventory import Inventory
from aboveboard.ledger.people import People
from aboveboard.ledger.privacy import Privacy
from aboveboard.ledger.readings import Readings
from aboveboard.ledger.store import MAX_NUMBER
from aboveboard.ledger.verification import Verification, verify
from aboveboard.progress import Progress, silent


class Ledger:
    """An open home. Threads may share one; each process opens its own. Close it, or use it in a `with`.

    ```python
    with Ledger.create(home) as ledger:
        me = ledger.people.authenticate()
        release = ledger.inventory.in_force("term-loan")
        case = ledger.cases.decide_one(me, release.hash, Decision("A-1", 1, b"{...}", b"{...}", "decline"))
        ledger.cases.sign(me, [case.entry])
    ```
    """

    def __init__(self, home: str | Path) -> None:
        """Open a home that exists."""
        self.home = Path(home)
        self.store = opening.open_store(self.home)
        self.people = People(self.store)
        self.inventory = Inventory(self.store)
        self.cases = Cases(self.store)
        self.readings = Readings(self.store)
        self.all_cases = CaseReader(self.store)
        """Decisions and readings alike."""
        self.attributes = Attributes(self.store)
        self.privacy = Privacy(self.store)

    @classmethod
    def create(cls, home: str | Path, database: str | None = None, key_store: str | None = None) -> Self:
        """Open a home, making it first if need be, with this process's account as its administrator.

        `database` and `key_store` are PostgreSQL URLs for a new home. Each is otherwise a SQLite file in it.
        """
        opening.create(Path(home), folder.Settings(database=database, key_store=key_store))
        return cls(home)

    def close(self) -> None:
        self.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def checkpoint(self) -> Checkpoint:
        """The newest one. Its `size` is the number of entries."""
        with self.store.log.reading() as connection:
            head = self.store.head(connection)
            return self.store.checkpoint(head, self.store.registry_at(connection, head.size))

    def verify(self, checkpoints: Sequence[Checkpoint] = (), progress: Progress = silent) -> Verification:
        """Check every table and key, and that the log starts with what each of the checkpoints signed."""
        return verify(self.store, checkpoints, progress)

    def entry(self, number: int) -> Entry:
        if 0 <= number <= MAX_NUMBER and (found := list(self.store.entries(schema.entries.c.number == number))):
            return found[0]
        raise NotFoundError(f"There is no entry {number}. They run from 0 to {self.checkpoint().size - 1}.")

    def entries(self, *kinds: str, start: int = 0) -> Iterator[Entry]:
        """Stream the entries of some kinds, or of all, from one snapshot, oldest first and still sealed."""
        columns = schema.entries.c
        return self.store.entries(columns.number >= start, *([columns.kind.in_(kinds)] if kinds else []))

    def note(self, actor: Actor, facts: Facts) -> int:
        """Log something that is about no applicant, such as a batch's counts. It is all in the clear."""
        with committing(self.store, actor) as commit:
            return commit.append("note", facts)
