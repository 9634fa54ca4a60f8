"""Merkle trees and their proofs, as in RFC 9162 section 2.1."""

from collections.abc import Iterable, Sequence
from hashlib import sha256

HASH_BYTES = 32
Span = tuple[int, int]
"""The leaves from a start up to, and not including, an end."""


def leaf_hash(content: bytes) -> bytes:
    return sha256(b"\x00" + content).digest()


def node_hash(left: bytes, right: bytes) -> bytes:
    return sha256(b"\x01" + left + right).digest()


class Frontier:
    """The roots of a tree's full subtrees, largest first: all that is needed to grow it and to find its root."""

    def __init__(self, size: int = 0, packed: bytes = b"") -> None:
        self.size = size
        self.peaks = [packed[at : at + HASH_BYTES] for at in range(0, len(packed), HASH_BYTES)]

    def extend(self, leaves: Iterable[bytes]) -> None:
        peaks, size = self.peaks, self.size
        for node in leaves:
            # As in adding one to a binary number, each trailing 1 of the size is a merge.
            carry = size
            while carry & 1:
                node = node_hash(peaks.pop(), node)
                carry >>= 1
            peaks.append(node)
            size += 1
        self.size = size

    def packed(self) -> bytes:
        return b"".join(self.peaks)

    def root(self) -> bytes:
        return fold(self.peaks)


def fold(peaks: Sequence[bytes]) -> bytes:
    """The root over adjacent subtrees that shrink from left to right."""
    if not peaks:
        return sha256().digest()
    node = peaks[-1]
    for peak in reversed(peaks[:-1]):
        node = node_hash(peak, node)
    return node


def _middle(start: int, end: int) -> int:
    return start + (1 << ((end - start - 1).bit_length() - 1))


def inclusion_spans(index: int, size: int) -> list[Span]:
    """The subtrees whose roots prove that a leaf is in a tree, nearest first."""
    spans, start, end = [], 0, size
    while end - start > 1:
        middle = _middle(start, end)
        spans.append((middle, end) if index < middle else (start, middle))
        start, end = (start, middle) if index < middle else (middle, end)
    return spans[::-1]


def consistency_spans(old_size: int, size: int) -> list[Span]:
    """The subtrees whose roots prove that a tree starts with an older one, nearest first."""
    spans, start, end = [], 0, size
    while old_size < end:
        middle = _middle(start, end)
        spans.append((middle, end) if old_size <= middle else (start, middle))
        start, end = (start, middle) if old_size <= middle else (middle, end)
    if start:  # otherwise this subtree is the old tree, whose root the checker has
        spans.append((start, end))
    return spans[::-1]


def includes(root: bytes, size: int, leaf: bytes, index: int, path: Sequence[bytes]) -> bool:
    spans = inclusion_spans(index, size)
    if not 0 <= index < size or not _fits(path, spans):
        return False
    for (start, _), sibling in zip(spans, path, strict=True):
        leaf = node_hash(leaf, sibling) if start > index else node_hash(sibling, leaf)
    return leaf == root


def extends(root: bytes, size: int, old_root: bytes, old_size: int, path: Sequence[bytes]) -> bool:
    if not 0 < old_size <= size or not _fits(path, spans := consistency_spans(old_size, size)):
        return False
    steps = list(zip(spans, path, strict=True))
    old = new = steps.pop(0)[1] if spans and spans[0][1] == old_size else old_root
    for (start, _), sibling in steps:
        if start >= old_size:
            new = node_hash(new, sibling)
        else:
            old, new = node_hash(sibling, old), node_hash(sibling, new)
    return old == old_root and new == root


def _fits(path: Sequence[bytes], spans: Sequence[Span]) -> bool:
    return len(path) == len(spans) and all(len(node) == HASH_BYTES for node in path)
