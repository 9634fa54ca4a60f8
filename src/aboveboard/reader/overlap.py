"""Which items are copies or near copies of others, found from hashes alone and in linear time.

Only letters and digits count, in any case. Two texts are copies when they are the same, when a short one differs by a
slip of one letter, or when most of the shorter one's runs of letters occur in the other. Runs are sampled by winnowing
(Schleimer, Wilkerson and Aiken, 2003), which picks the same ones from a passage wherever the passage stands.
"""

import functools
import itertools
import unicodedata
import zlib
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aboveboard.reader.items import Item

Hashes = NDArray[np.uint64]
Places = NDArray[np.intp]

# Readers store these hashes, so the numbers that shape them must not change.
_RUN, _WINDOW = 12, 8
_SLIP_LENGTHS = (30, 150)  # below, one letter changes the meaning; above, the runs find the copy
_BASE, _MIXER = 0x9E3779B97F4A7C15, 0xD6E8FEB86659FD93
_HASH_BITS = 40  # a run's hash shares a word with the place of its item

_SHARE_OF_RUNS = 0.6
_FEWEST_RUNS = 20  # about twenty words: two shorter texts can share most of their words and mean different things
_PROBES, _HOLDERS, _CANDIDATES = 32, 4, 3
_LETTERS_AT_ONCE = 1 << 16


class _Prints(NamedTuple):
    wholes: Hashes
    """Of each text, and of a short one less each letter in turn."""
    owners: Places
    """The item of each of `wholes`."""
    runs: Hashes
    """The item's place in the high bits and a run's hash in the low, sorted."""


def fingerprints(items: Sequence[Item], earlier: Mapping[str, Hashes] | None = None) -> dict[str, Hashes]:
    """What `seen_before` needs of these items and any `earlier` ones. It holds no text, but can confirm a guess."""
    wholes, _, runs = _prints(items)
    if earlier:
        first_free = (earlier["runs"].max(initial=0) >> _HASH_BITS) + 1
        wholes = np.concatenate([earlier["wholes"], wholes])
        runs = np.concatenate([earlier["runs"], runs + (first_free << _HASH_BITS)])
    return {"wholes": _distinct(wholes), "runs": runs}


def seen_before(stored: Mapping[str, Hashes], items: Sequence[Item]) -> NDArray[np.bool_]:
    """For each item, whether it is a copy or near copy of one of those whose `fingerprints` are `stored`."""
    prints, seen = _prints(items), np.zeros(len(items), dtype=bool)
    seen[prints.owners[_among(prints.wholes, stored["wholes"])]] = True
    new, old = _Runs(prints.runs), _Runs(stored["runs"])
    seen[new.found_in(old)[0]] = True
    seen[old.found_in(new)[1]] = True
    return seen


def copy_groups(items: Sequence[Item]) -> Places:
    """A number from 0 for each item, which it shares with its copies, with its own `group`, and with theirs."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    prints = _prints(items)
    order = np.argsort(prints.wholes)
    repeats = np.flatnonzero(np.diff(prints.wholes[order]) == 0)
    runs = _Runs(prints.runs)
    first_of: dict[str, int] = {}
    mates = [first_of.setdefault(item.group, at) if item.group else at for at, item in enumerate(items)]
    grouped = np.array([range(len(items)), mates], dtype=np.intp)
    links = np.hstack([prints.owners[order[[repeats, repeats + 1]]], runs.found_in(runs), grouped])
    graph = coo_array((np.ones(links.shape[1], dtype=bool), tuple(links)), shape=(len(items), len(items)))
    return np.asarray(connected_components(graph, directed=False)[1], dtype=np.intp)


class _Runs:
    """The sampled runs of many items."""

    def __init__(self, packed: Hashes) -> None:
        self.packed = packed
        self.owners, self.hashes = (packed >> _HASH_BITS).astype(np.intp), packed & ((1 << _HASH_BITS) - 1)
        self.sizes = np.bincount(self.owners)
        self.starts = self.sizes.cumsum() - self.sizes
        self.needed = np.maximum(_SHARE_OF_RUNS * self.sizes, _FEWEST_RUNS)

    def found_in(self, other: _Runs) -> Places:
        """Two rows: items of these, and under each an item of `other` that holds most of its runs."""
        pairs = self._candidates(other)
        pair, place = _spread(self.starts[pairs[0]], self.sizes[pairs[0]])
        held = _among(pairs[1].astype(np.uint64)[pair] << _HASH_BITS | self.hashes[place], other.packed)
        return pairs[:, np.bincount(pair, held, pairs.shape[1]) >= self.needed[pairs[0]]]

    def _candidates(self, other: _Runs) -> Places:
        """A few runs of each item vote for the few longest items that hold them, so a common phrase costs no more."""
        longest_first, owner_bits = np.argsort(-other.sizes, kind="stable"), 64 - _HASH_BITS
        index = np.sort(other.hashes << owner_bits | np.argsort(longest_first).astype(np.uint64)[other.owners])
        _, probes = _spread(self.starts, np.minimum(self.sizes, _PROBES) * (self.sizes >= _FEWEST_RUNS))
        probes = probes[np.argsort(self.hashes[probes])]  # searching in order stays in the processor's cache
        first, end = (np.searchsorted(index >> owner_bits, self.hashes[probes], side) for side in ("left", "right"))
        probe, place = _spread(first, np.minimum(end - first, _HOLDERS))
        voter, holder = self.owners[probes[probe]], longest_first[index[place] & ((1 << owner_bits) - 1)]
        ballots = (voter << owner_bits | holder)[(voter != holder) | (other is not self)]
        pairs, votes = np.unique(ballots, return_counts=True)
        pairs, votes = pairs[votes > 2], votes[votes > 2]
        voter, holder = np.divmod(pairs[np.lexsort((-votes, pairs >> owner_bits))], 1 << owner_bits)
        return np.stack([voter, holder])[:, np.arange(len(voter)) - np.searchsorted(voter, voter) < _CANDIDATES]


def _prints(items: Sequence[Item]) -> _Prints:
    states = [_without_subject(item.state) for item in items]
    texts = [_text(state) for state in states]
    batch_of = np.cumsum([len(text) for text in texts]) // _LETTERS_AT_ONCE
    edges = [0, *(np.flatnonzero(np.diff(batch_of)) + 1).tolist(), len(texts)]
    salts = np.array([_salt(state) for state in states], dtype=np.uint64)
    batches = [_hashed(texts[start:end], salts[start:end], start) for start, end in itertools.pairwise(edges)]
    return _Prints(*(np.concatenate(part) for part in zip(*batches, strict=True)))


def _without_subject(state: object) -> object:
    """Who the questions are about does not make a text new."""
    return [value for name, value in state.items() if name != "subject"] if isinstance(state, Mapping) else state


def _salt(state: object) -> int:
    """One long record paired with two different short ones makes two items, so the shorter record marks every run."""
    records = [part for part in state if isinstance(part, Mapping)] if isinstance(state, list) else []
    if len(records) != 2:
        return 0
    letters = ("".join(filter(str.isalnum, _text(record))) for record in records)
    return zlib.crc32(min(letters, key=lambda text: (len(text), text)).encode())


def _text(state: object) -> str:
    """Sorted, so that neither the order of fields nor the side that a record is on matters."""
    return " ".join(sorted(_values(state)))


def _values(state: object) -> Iterator[str]:
    if isinstance(state, Mapping | list | tuple):
        for part in state.values() if isinstance(state, Mapping) else state:
            yield from _values(part)
    elif state is not None:
        yield unicodedata.normalize("NFKC", str(state)).casefold().strip()


def _hashed(texts: Sequence[str], salts: Hashes, first_owner: int) -> _Prints:
    """The sums wrap round, which makes them polynomial hashes modulo 2**64."""
    codes = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), dtype=np.uint32)
    kept = np.flatnonzero(_is_letter_or_digit(codes))
    codes = codes[kept].astype(np.uint64)
    bounds = np.searchsorted(kept, np.cumsum([0, *map(len, texts)]))
    starts, ends, lengths = bounds[:-1], bounds[1:], np.diff(bounds)
    owner = np.repeat(np.arange(len(texts)), lengths)
    rising, falling = _powers(len(codes).bit_length())
    sums = np.zeros(len(codes) + 1, dtype=np.uint64)
    np.cumsum(codes * rising[: len(codes)], out=sums[1:])

    filled = np.flatnonzero(lengths)
    is_short = (lengths >= _SLIP_LENGTHS[0]) & (lengths <= _SLIP_LENGTHS[1])
    slip = np.flatnonzero(is_short[owner] & (codes > ord("9")))  # another digit is another amount, and no slip
    start, end = starts[owner[slip]], ends[owner[slip]]
    whole = (sums[ends] - sums[starts]) * falling[starts]
    less_one = (sums[slip] - sums[start]) * falling[start] + (sums[end] - sums[slip + 1]) * falling[start + 1]

    _, fits = _spread(starts, np.maximum(lengths - _RUN - _WINDOW + 2, 0))
    least = _mixed((sums[_RUN:] - sums[:-_RUN]) * falling[: max(len(sums) - _RUN, 0)]) & ((1 << _HASH_BITS) - 1)
    for doubling in range(_WINDOW.bit_length() - 1):
        least = np.minimum(least[: -(1 << doubling)], least[1 << doubling :])
    runs = np.left_shift((owner[fits] + first_owner).astype(np.uint64), _HASH_BITS) | least[fits] ^ salts[owner[fits]]
    return _Prints(
        _mixed(np.concatenate([whole[filled], less_one])),
        np.concatenate([filled, owner[slip]]) + first_owner,
        _distinct(runs),
    )


def _is_letter_or_digit(codes: NDArray[np.uint32]) -> NDArray[np.bool_]:
    """Marks count as letters, being the vowels of many scripts."""
    table = np.zeros(int(codes.max(initial=0)) + 1, dtype=bool)
    present = np.flatnonzero(np.bincount(codes))
    table[present] = [unicodedata.category(chr(code))[0] in "LMN" for code in present]
    return table[codes]


@functools.lru_cache(maxsize=2)
def _powers(bits: int) -> Hashes:
    """Two rows of 2**bits: the base to each power from 1, and the inverses."""
    steps = np.array([[_BASE], [pow(_BASE, -1, 1 << 64)]], dtype=np.uint64)
    return np.cumprod(np.broadcast_to(steps, (2, 1 << bits)), axis=1, dtype=np.uint64)


def _mixed(sums: Hashes) -> Hashes:
    """Adding the input back means that the steps cannot be undone to reach the letters."""
    mixed = (sums ^ sums >> 32) * _MIXER
    mixed = (mixed ^ mixed >> 32) * _MIXER
    return np.asarray((mixed ^ mixed >> 32) + sums)


def _distinct(hashes: Hashes) -> Hashes:
    """As `np.unique`, which is many times slower on hashes."""
    ordered = np.sort(hashes)
    return np.delete(ordered, np.flatnonzero(ordered[1:] == ordered[:-1]))


def _among(hashes: Hashes, ordered: Hashes) -> NDArray[np.bool_]:
    if not len(ordered):
        return np.zeros(len(hashes), dtype=bool)
    return np.asarray(ordered.take(np.searchsorted(ordered, hashes), mode="clip") == hashes)


def _spread(starts: Places, lengths: Places) -> tuple[Places, Places]:
    """Every place in these ranges, after the number of its range."""
    which = np.repeat(np.arange(len(starts)), lengths)
    return which, np.arange(len(which)) + (starts - lengths.cumsum() + lengths)[which]
