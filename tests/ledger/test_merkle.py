import base64
import hashlib
import random

import needs
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ledgers import decision

from aboveboard.ledger import Checkpoint, ConflictError, merkle, proofs


def split(count):
    power = 1
    while power * 2 < count:
        power *= 2
    return power


def tree_hash(items):
    """MTH, PATH and SUBPROOF below follow the recursive definitions of RFC 9162, sections 2.1.1 to 2.1.4."""
    if len(items) < 2:
        return hashlib.sha256(b"".join(b"\0" + item for item in items)).digest()
    k = split(len(items))
    return hashlib.sha256(b"\1" + tree_hash(items[:k]) + tree_hash(items[k:])).digest()


def path(m, items):
    if len(items) == 1:
        return []
    k = split(len(items))
    return [*path(m, items[:k]), tree_hash(items[k:])] if m < k else [*path(m - k, items[k:]), tree_hash(items[:k])]


def subproof(m, items, whole=True):
    if m == len(items):
        return [] if whole else [tree_hash(items)]
    k = split(len(items))
    if m <= k:
        return [*subproof(m, items[:k], whole), tree_hash(items[k:])]
    return [*subproof(m - k, items[k:], False), tree_hash(items[:k])]


def wrong_paths(nodes):
    for at, node in enumerate(nodes):
        yield [*nodes[:at], bytes([node[0] ^ 1]) + node[1:], *nodes[at + 1 :]]
        yield [*nodes[:at], node[:-1], *nodes[at + 1 :]]
        yield nodes[:at] + nodes[at + 1 :]
        yield nodes[: at + 1] + nodes[at:]
    yield [*nodes, bytes(32)]
    yield [bytes(32), *nodes]
    if len(nodes) > 1:
        yield nodes[::-1]


@given(st.lists(st.binary(max_size=8), max_size=70), st.integers(0, 70))
def test_roots_agree_with_the_rfc_and_with_pymerkle(items, pause):
    tree, referee = merkle.Frontier(), needs.module("pymerkle").InmemoryTree()
    tree.extend(map(merkle.leaf_hash, items[:pause]))
    tree = merkle.Frontier(tree.size, tree.packed())
    tree.extend(map(merkle.leaf_hash, items[pause:]))
    for item in items:
        referee.append_entry(item)
    assert tree.root() == tree_hash(items) == referee.get_root()


def test_right_proofs_hold_and_every_derived_wrong_one_fails():
    wrong = []
    for size in range(1, 21):
        items = [bytes([at]) for at in range(size)]
        root, other = tree_hash(items), tree_hash([b"other"])
        for at, item in enumerate(items):
            leaf, nodes = merkle.leaf_hash(item), path(at, items)
            assert merkle.includes(root, size, leaf, at, nodes)
            wrong += [merkle.includes(root, size, leaf, at, bad) for bad in wrong_paths(nodes)]
            wrong += [merkle.includes(root, size, leaf, bad, nodes) for bad in (at - 1, at + 1, at ^ 2, size, -1)]
            wrong += [merkle.includes(root, bad, leaf, at, nodes) for bad in (0, at, size * 2)]
            wrong += [merkle.includes(other, size, leaf, at, nodes), merkle.includes(root, size, other, at, nodes)]
            old_size = at + 1
            old, nodes = tree_hash(items[:old_size]), subproof(old_size, items)
            assert merkle.extends(root, size, old, old_size, nodes)
            wrong += [merkle.extends(root, size, old, old_size, bad) for bad in wrong_paths(nodes)]
            wrong += [merkle.extends(root, size, old, bad, nodes) for bad in (0, at, at + 2, size + 1)]
            wrong += [merkle.extends(root, bad, old, old_size, nodes) for bad in (0, at, size * 2)]
            wrong += [merkle.extends(other, size, old, old_size, nodes)]
            wrong += [merkle.extends(root, size, other, old_size, nodes)]
    assert len(wrong) > 10_000
    assert not any(wrong)


def test_a_ledgers_roots_and_proofs_are_those_of_the_rfc(either):
    ledger, kept = either.ledger, [either.ledger.checkpoint()]
    for start, end in ((0, 1), (1, 251), (251, 252), (252, 507), (507, 800)):
        either.decide(*map(decision, range(start, end)))
        kept.append(ledger.checkpoint())
    items = [entry.hashed() for entry in ledger.entries()]
    referee = needs.module("pymerkle").InmemoryTree.init_from_entries(items)
    assert {256, 512} < {checkpoint.size for checkpoint in kept}
    for checkpoint in kept:
        assert checkpoint.root == referee.get_root(checkpoint.size).hex()
        assert proofs.consistency(ledger, checkpoint).path == [node.hex() for node in subproof(checkpoint.size, items)]
        for at in (0, checkpoint.size - 1, *random.Random(0).sample(range(checkpoint.size), 3)):
            expected = [node.hex() for node in path(at, items[: checkpoint.size])]
            assert proofs.inclusion(ledger, at, checkpoint).path == expected


def test_a_changed_proof_does_not_hold(office):
    old = office.ledger.checkpoint()
    office.decide(*map(decision, range(9)))
    included, grown = proofs.inclusion(office.ledger, 7), proofs.consistency(office.ledger, old)
    assert included.holds(old.public_key) and grown.holds(old.public_key)
    longer = base64.b64encode(base64.b64decode(included.content) + b" ").decode()
    changed = [
        included.replace(entry=6),
        included.replace(entry=None),
        included.replace(content=longer),
        included.replace(content="?"),
        included.replace(checkpoint=included.checkpoint.replace(size=13)),
        grown.replace(since=old.replace(time="2020")),
        grown.replace(entry=7, content=longer),
    ]
    assert not any(proof.holds(old.public_key) for proof in changed)
    assert not included.holds("0" * 64)
    for size in (old.size, 5000):
        foreign = Checkpoint.signed(office.ledger.store.vault.signing_key, size, bytes(32), old.time)
        with pytest.raises(ConflictError, match="no such proof"):
            proofs.consistency(office.ledger, foreign)
