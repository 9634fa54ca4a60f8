"""What a trained reader would answer without its training."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from aboveboard.models.source import Pin
from aboveboard.reader.card import ReaderCard
from aboveboard.reader.items import Floats, Item
from aboveboard.reader.opening import open_backend
from aboveboard.reader.options import ReaderOptions
from aboveboard.reader.pack import Pack, Question
from aboveboard.reader.passages import whole
from aboveboard.reader.reader import Reader

ALIKE_NAMES = 85


class Untrained(NamedTuple):
    description: str
    answers: dict[str, Floats]
    """By question: [item, option]."""
    has_probabilities: bool
    """If not, the answer has a 1 and the other options a 0."""


def untrained(reader: Reader, pack: Pack, items: Sequence[Item], options: ReaderOptions) -> Untrained | None:
    """A decoder has its base. Heads and matchers answer nothing until trained, so a plain rule stands in for them."""
    card = reader.card
    if card.kind == "matcher":
        return _by_names(pack, items)
    if not card.trained or card.base is None:
        return None
    if card.kind == "encoder":
        return _by_similarity(card.base, pack, items, options)
    bare = ReaderCard(name=card.base.name, kind="decoder", base=card.base)
    base = Reader(bare, open_backend(bare, None, options))
    answers = dict(zip(pack.by_id, base.probabilities(pack, base.score(pack, items)), strict=True))
    return Untrained(f"Its own base, {card.base.name}, with no training or calibration.", answers, True)


def _by_similarity(base: Pin, pack: Pack, items: Sequence[Item], options: ReaderOptions) -> Untrained:
    from aboveboard.models.encoder.encoder import Encoder

    encoder = Encoder.load(base, options.precision)

    def directions(texts: list[str]) -> Floats:
        vectors = encoder.embed(texts).astype(np.float64)
        return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12))

    texts = directions([whole(item.state).text for item in items])

    def answers_to(question: Question) -> Floats:
        if question.type == "yes_no":
            nearness = texts @ directions([question.text])[0]
            return np.asarray(np.eye(2)[(nearness <= nearness.mean()).astype(np.intp)])
        meanings = [meaning or key.replace("_", " ") for key, meaning in question.options.items()]
        return np.asarray(np.eye(len(meanings))[(texts @ directions(meanings).T).argmax(axis=1)])

    description = (
        f"Heads cannot answer untrained, so the base encoder, {base.name}, stands in: it picks the option whose "
        "meaning is nearest to the text, and says yes when the text is nearer than the average one to the question."
    )
    return Untrained(description, {question.id: answers_to(question) for question in pack.questions}, False)


def _by_names(pack: Pack, items: Sequence[Item]) -> Untrained:
    from rapidfuzz.fuzz import token_sort_ratio

    from aboveboard.reader.matcher.profile import pair_of

    def are_alike(item: Item) -> bool:
        left, right = (side.names for side in pair) if (pair := pair_of(item.state)) else ((), ())
        return any(token_sort_ratio(one.spelling, other.spelling) >= ALIKE_NAMES for one in left for other in right)

    alike, answers = np.array([are_alike(item) for item in items]), {}
    for question in pack.questions:
        if costly := question.costly_positions:
            other = next(at for at in range(len(question.options)) if at not in costly)
            answers[question.id] = np.eye(len(question.options))[np.where(alike, costly[0], other)]
    description = (
        "A matcher cannot answer untrained, so fuzzy matching stands in: it gives the costly answer when a name on one "
        f"side and a name on the other are at least {ALIKE_NAMES}% alike."
    )
    return Untrained(description, answers, False)
