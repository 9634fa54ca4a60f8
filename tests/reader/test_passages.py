import itertools

from hypothesis import given
from hypothesis import strategies as st

from aboveboard.reader.passages import whole, windows


def in_bytes(texts):
    return [len(text.encode()) for text in texts]


def in_words(texts):
    return [len(text.split()) for text in texts]


pieces = st.sampled_from(["word ", "A sentence ends. ", "\n", "x" * 150, "\u4e2d\u6587\u3002", " " * 40, "\U0001f4b8"])


@given(
    st.lists(pieces, min_size=1, max_size=150).map("".join),
    st.integers(120, 400),
    st.sampled_from([in_bytes, in_words]),
)
def test_windows_fit_and_leave_nothing_out(text, size, count):
    text = "Start " + text
    (passages,) = windows([{"subject": "Acme", "text": text}], size, count)
    assert max(count([passage.text for passage in passages])) <= size
    assert all(passage.text == "subject: Acme\n" + text[passage.start : passage.end] for passage in passages)
    assert {at for passage in passages for at in range(passage.start, passage.end)} == set(range(len(text)))
    assert sum(len(passage.body) for passage in passages) <= 1.6 * len(text)


def test_windows_end_at_sentences_and_overlap():
    text = " ".join(f"This is sentence {number}." for number in range(200))
    (passages,) = windows([text], 100, in_words)
    assert all(passage.body.startswith("This") and passage.body.rstrip().endswith(".") for passage in passages)
    assert all(later.start < earlier.end for earlier, later in itertools.pairwise(passages))


def test_a_heading_that_leaves_no_room_gives_no_windows_and_spares_other_items():
    crowded, plain = windows([{"subject": "n" * 190, "text": "word " * 99}, "short"], 100, in_bytes)
    assert crowded == [] and [passage.text for passage in plain] == ["short"]


def test_an_object_reads_the_same_in_any_order_and_loses_no_field():
    state = {"text": "The story", "tags": ["a", "b"], "subject": "Acme", "notes": "n" * 500, "owner": {"age": 0}}
    text = whole(state).text
    assert text == whole(dict(reversed(state.items()))).text
    assert text == f"subject: Acme\nowner: age: 0\ntags: a, b\nnotes: {'n' * 500}\ntext: The story"
