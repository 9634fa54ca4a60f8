import csv
import string

import needs
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors.numpy import load, save

from aboveboard.reader.items import Item
from aboveboard.reader.overlap import copy_groups, fingerprints, seen_before

LETTERS = np.array(list(string.ascii_lowercase))
WORDS = ["".join(np.random.default_rng(at).choice(LETTERS, 2 + at % 7)) for at in range(3000)]
QUERY = "Why was I charged twice for the same payment?"


def prose(seed, words=200):
    return " ".join(WORDS[at] for at in np.random.default_rng(seed).integers(len(WORDS), size=words))


def record(seed, words=40):
    return {"name": prose(seed, 3), "properties": {"notes": [prose(seed + 1, words)], "founded": 1900 + seed}}


def items(*states):
    return [Item(str(at), state) for at, state in enumerate(states)]


def edited(text, every):
    return " ".join("changed" if at % every == every // 2 else word for at, word in enumerate(text.split()))


def verdicts(first, second):
    """Both ways round through a stored file, and as a group, among other items."""
    others = items(*(prose(seed) for seed in range(900, 910)))
    stored = [load(save(fingerprints([*others, *items(each)]))) for each in (first, second)]
    groups = copy_groups([*items(first), *others, *items(second)])
    return {seen_before(stored[0], items(second))[0], seen_before(stored[1], items(first))[0], groups[0] == groups[-1]}


COPIES = {
    "case, spacing and punctuation": ("Top-up failed", "  TOPUP   failed!!"),
    "accents composed or not": ("L\u1ee3i nhu\u1eadn gi\u1ea3m", "Lo\u031b\u0323i nhua\u0323\u0302n gia\u0309m"),
    "a letter dropped": (QUERY, QUERY.replace("charged", "chaged")),
    "two letters swapped": (QUERY, QUERY.replace("twice", "twcie")),
    "a word in twenty changed": (prose(1), edited(prose(1), 20)),
    "a sentence added": (prose(1, 40), prose(1, 40) + ". " + prose(2, 12)),
    "a passage": (prose(1, 3000), " ".join(prose(1, 3000).split()[1500:1540])),
    "another subject": ({"subject": "Acme", "text": "Acme sues Bolt"}, {"subject": "Bolt", "text": "Acme sues Bolt"}),
    "text and object": (QUERY, {"subject": "Acme", "text": QUERY}),
    "sides swapped": ({"left": record(1), "right": record(3)}, {"left": record(3), "right": record(1)}),
    "a record extended": ({"left": record(1), "right": record(3, 80)}, {"left": record(1), "right": record(3, 85)}),
}
DIFFERENT = {
    "one word of a query": (QUERY, QUERY.replace("payment", "transfer")),
    "a negation": (QUERY, QUERY.replace("charged", "not charged")),
    "one digit": ("The payment of 1500 to my landlord is late", "The payment of 1600 to my landlord is late"),
    "one letter of a few": ("Fund A", "Fund B"),
    "the vowels of a script": ("\u0915\u093f\u0932\u093e", "\u0915\u0941\u0932"),
    "the same footer": (f"{prose(1)} {prose(3, 60)}", f"{prose(2)} {prose(3, 60)}"),
    "the same subject": ({"subject": prose(1, 50), "text": "Sued"}, {"subject": prose(1, 50), "text": "Sold"}),
    "one record shared": ({"left": record(1, 2), "right": record(5)}, {"left": record(3, 2), "right": record(5)}),
    "nothing to read": ("", "..."),
}


@pytest.mark.parametrize("case", COPIES)
def test_copies(case):
    assert verdicts(*COPIES[case]) == {True}


@pytest.mark.parametrize("case", DIFFERENT)
def test_not_copies(case):
    assert verdicts(*DIFFERENT[case]) == {False}


def test_many_versions_of_a_form_letter_are_one_group_across_batches():
    letters = [f"{prose(seed, 5)} {edited(prose(0), 20 + seed % 30)}" for seed in range(1, 301)]
    others = [prose(seed) for seed in range(1000, 1300)]
    groups = copy_groups(items(*(text for pair in zip(letters, others, strict=True) for text in pair)))
    assert (len(set(groups[::2])), len(set(groups))) == (1, 301)


def test_a_copy_joins_the_groups_that_the_user_gave():
    given = [Item("1", "One", group="a"), Item("2", "Two", group="a"), Item("3", "two."), Item("4", "Four", group="b")]
    assert copy_groups(given).tolist() == [0, 0, 0, 1]


def test_fingerprints_can_be_added_to():
    stored = fingerprints(items(prose(2), "Second"), fingerprints(items(prose(1), "First")))
    asked = items(edited(prose(1), 30), edited(prose(2), 30), "first", "second", prose(3))
    assert seen_before(stored, asked).tolist() == [True, True, True, True, False]


def test_the_stored_hashes_never_change():
    stored = fingerprints(items("Late fee", "The quick brown fox jumps"))
    assert {name: hashes.tolist() for name, hashes in stored.items()} == {
        "wholes": [4629712437745624501, 6049877592328827154],
        "runs": [1149823427434, 1234749386529],
    }


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.text(st.characters(), max_size=200), max_size=6))
def test_any_text_with_a_letter_is_a_copy_of_itself_and_of_nothing_in_an_empty_store(texts):
    asked = items(*(text + "a" for text in texts))
    assert seen_before(fingerprints(asked[::-1]), asked).all()
    assert not seen_before(fingerprints([]), asked).any()


def test_real_queries_that_are_flagged_share_an_intent_with_a_copy():
    def rows(name):
        with needs.real_text(f"banking77/{name}.csv").open(newline="") as file:
            return list(csv.DictReader(file))

    train, test = rows("train"), rows("test")
    every = items(*(row["text"] for row in train + test))
    flagged = np.flatnonzero(seen_before(fingerprints(every[: len(train)]), every[len(train) :]))
    groups = copy_groups(every)
    trained = {(group, row["category"]) for group, row in zip(groups, train, strict=False)}
    assert 0 < len(flagged) < 0.02 * len(test)
    strays = [test[at]["text"] for at in flagged if (groups[len(train) + at], test[at]["category"]) not in trained]
    assert len(strays) == 1  # the same words, which the set labels in two ways
