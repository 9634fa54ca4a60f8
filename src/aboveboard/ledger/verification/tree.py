"""Checks the leaves against every checkpoint: the stored ones, and those kept elsewhere."""

import heapq
import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from aboveboard.ledger.checkpoints import KEPT_EVERY, Checkpoint
from aboveboard.ledger.merkle import Frontier
from aboveboard.ledger.store import checkpoint_in
from aboveboard.ledger.verification.faults import Faults, entries_are


class Stop(NamedTuple):
    checkpoint: Checkpoint
    name: str
    frontier: bytes | None = None
    """Only a stored checkpoint has one."""


class TreeCheck:
    """Append to `leaves`, and call `reach` before any entry whose number is `next_stop` or more."""

    def __init__(self, faults: Faults, public_key: str, stored: Iterable[Any], outside: Sequence[Stop]) -> None:
        self.leaves: list[bytes] = []
        self.head: Checkpoint | None = None
        self._faults, self._public_key, self._tree = faults, public_key, Frontier()
        self._agreed = 0
        self._agreed_outside = 0
        own = (
            Stop(checkpoint_in(row, public_key), f"The checkpoint at size {row[0]}", row[4] or b"") for row in stored
        )
        self._stops = heapq.merge(sorted(outside, key=_size), own, key=_size)
        self._step()

    def _step(self) -> None:
        self._stop = next(self._stops, None)
        self.next_stop = _size(self._stop) if self._stop else math.inf

    def reach(self, size: int) -> None:
        while self._stop and self.next_stop <= size:
            self._tree.extend(self.leaves)
            self.leaves.clear()
            if self._is_genuine(self._stop):
                self._compare(self._stop)
            self._step()

    def finish(self, size: int) -> None:
        """`size` is one more than the number of the last entry."""
        self.reach(size)
        promised: Stop | None = None
        while self._stop:
            promised = self._stop if self._is_genuine(self._stop) else promised
            self._step()
        if promised:
            last = _size(promised) - 1
            message = f"{entries_are(size, last)} cut off. {promised.name} shows that the log was that long."
            self._faults.add("entries", message, size, last)
        elif (signed := self.head.size if self.head else 0) < size:
            self._faults.add(
                "entries", f"{entries_are(signed, size - 1)} under no signed checkpoint.", signed, size - 1
            )

    def _is_genuine(self, stop: Stop) -> bool:
        if not (genuine := stop.checkpoint.is_signed_by(self._public_key)):
            other_key = stop.checkpoint.is_signed_by(stop.checkpoint.public_key)
            fault = (
                "is signed by another key: it is another ledger's, or this one was replaced"
                if other_key
                else "is forged"
            )
            self._faults.add("checkpoints", f"{stop.name} {fault}.")
        return genuine

    def _compare(self, stop: Stop) -> None:
        size, root = _size(stop), stop.checkpoint.root
        agrees = self._tree.size == size and self._tree.root().hex() == root
        # Whoever can sign can make the stored checkpoints agree, so they narrow nothing down for one kept elsewhere.
        first = self._agreed_outside if stop.frontier is None else self._agreed
        if not agrees and self._faults.last_damaged < first:
            message = f"{stop.name} does not match: among entries {first} to {size - 1}, something was rewritten."
            self._faults.add("entries", message, first, size - 1)
        if stop.frontier is None:
            self._agreed_outside = size if agrees else first
            return
        if (due := (self.head.size if self.head else 0) // KEPT_EVERY * KEPT_EVERY + KEPT_EVERY) < size:
            self._faults.add("checkpoints", f"The checkpoint at size {due} is missing or cannot be used.")
        self.head = stop.checkpoint
        signed = Frontier(size, stop.frontier if isinstance(stop.frontier, bytes) else b"")
        if len(signed.peaks) != size.bit_count() or signed.root().hex() != root:
            self._faults.add("checkpoints", f"{stop.name} has a frontier that does not give its root.")
        else:  # going on from what was signed keeps one fault from hiding the place of the next
            self._tree, self._agreed = signed, size


def _size(stop: Stop) -> int:
    return stop.checkpoint.size
