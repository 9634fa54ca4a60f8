"""What `verify` finds, and where."""

from typing import Literal

from aboveboard.records import Record

MOST_LISTED = 1000
DAMAGE = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError)
"""What reading a changed row can raise. The ledger's own refusals are among them."""

Part = Literal["entries", "checkpoints", "cases", "keys", "artifacts", "home"]


class Fault(Record):
    part: Part
    entry: int | None
    """The entry at fault, or the first of those among which the fault lies."""
    last: int | None
    message: str


class Faults:
    def __init__(self) -> None:
        self.listed: list[Fault] = []
        self.count = 0
        self.last_damaged = -1
        """The highest entry so far that is known to be changed or missing."""

    def add(self, part: Part, message: str, entry: int | None = None, last: int | None = None) -> None:
        self.count += 1
        if self.count <= MOST_LISTED:
            self.listed.append(Fault(part=part, entry=entry, last=entry if last is None else last, message=message))


def entries_are(first: int, last: int) -> str:
    return f"Entry {first} is" if first == last else f"Entries {first} to {last} are"
