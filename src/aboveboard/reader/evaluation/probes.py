"""Changes to the questions or the items that should change no answer, and the sample that they are tried on."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from aboveboard.reader.items import Indices, Item, State
from aboveboard.reader.pack import Pack
from aboveboard.reader.passages import LONGEST_HEADING_FIELD, whole
from aboveboard.reader.reader import Reader

FEWEST_SAMPLED, MOST_SAMPLED = 10, 1000
# Characters that are read in about a quarter of a minute on two cores. A count, unlike a clock, gives one sample.
_CHARACTERS = {"decoder": 40_000, "engines": 40_000, "encoder": 300_000, "matcher": 3_000_000}
_GAIN_OF_A_GPU = 50

IRRELEVANT = (
    "Light rain is expected on Thursday, clearing by the evening.",
    "The office will be repainted in the spring.",
    "Please consider the environment before printing this page.",
    "The library on the corner opens at nine on weekdays.",
    "Geese were seen flying south over the lake this morning.",
    "The canteen is serving lentil soup today.",
)


def sample_for_checks(reader: Reader, pack: Pack, items: Sequence[Item], size: int | None, seed: int) -> Indices:
    """Positions at random. With no `size`, as many as this kind of reader gets through quickly."""
    order = np.random.default_rng(seed).permutation(len(items))
    if size is None:
        kind, on_gpu = reader.card.kind, reader.backend.description.get("device") == "cuda"
        wording = 0 if kind in ("encoder", "matcher") else _length_of_questions(pack)
        spent = np.cumsum([wording + len(whole(items[at].state).text) for at in order[:MOST_SAMPLED]])
        size = max(int((spent <= _CHARACTERS[kind] * (_GAIN_OF_A_GPU if on_gpu else 1)).sum()), FEWEST_SAMPLED)
    return np.sort(order[:size])


def with_options_reordered(pack: Pack, seed: int) -> Pack | None:
    """The choices alone, with every option in another place. A scale's order is its meaning, and yes/no has none."""
    random, questions = np.random.default_rng(seed), []
    for question in pack.questions:
        if question.type == "choice":
            cycle = random.permutation(len(question.options))
            keys = np.array(question.keys, dtype=object)
            keys[cycle] = keys[np.roll(cycle, 1)]
            questions.append(question.replace(options={key: question.options[key] for key in keys}))
    return pack.replace(questions=questions) if questions else None


def with_irrelevant_text(items: Sequence[Item], seed: int) -> list[Item]:
    """Each with one sentence more, at its start or its end."""
    drawn = np.random.default_rng(seed).integers((len(IRRELEVANT), 2), size=(len(items), 2))
    return [
        replace(item, state=_padded(item.state, IRRELEVANT[sentence], bool(in_front)))
        for item, (sentence, in_front) in zip(items, drawn, strict=True)
    ]


def _padded(state: State, sentence: str, in_front: bool) -> State:
    """The sentence joins an object's prose. It would turn a name into another name, so a record gets a note."""
    if isinstance(state, str):
        return f"{sentence} {state}" if in_front else f"{state} {sentence}"
    if not isinstance(state, Mapping):
        return [sentence, *state] if in_front else [*state, sentence]
    for name, value in state.items():
        is_prose = isinstance(value, str) and (name == "text" or len(value) > LONGEST_HEADING_FIELD)
        if name != "subject" and (is_prose or isinstance(value, Mapping)):
            return {**state, name: _padded(value, sentence, in_front)}
    return {**state, "notes": [state["notes"], sentence] if state.get("notes") else sentence}


def _length_of_questions(pack: Pack) -> int:
    """A choice is asked in two orders."""
    return sum(
        (1 + (each.type == "choice")) * len("".join([each.text, each.rubric, *each.options, *each.options.values()]))
        for each in pack.questions
    )
