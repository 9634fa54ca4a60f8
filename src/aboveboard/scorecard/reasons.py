"""Every sentence that a card can give as a reason, and what makes each one true.

The kernel and the SQL export both carry out this plan. For one applicant:

1. A feature with a positive shortfall takes the first of its bin's claims that is true: moving to one of the claim's
   witness bins, with all else fixed, strictly raises the score.
2. If none is true, it takes the sentence of a pair whose partner has a true claim: of those, the pair that charges it
   most, then the first. Failing that it has no sentence.
3. A unit is a group, or a feature in no group. Its shortfall is the sum over its members, and its sentence that of the
   member with the largest positive shortfall that has one. It is a reason if it has both a sentence and a positive sum.
4. A cluster is the features that pairs and groups join. If its shortfalls sum to more than zero and none of its units
   is a reason, the cluster's own sentence is one, with that sum.
5. Reasons with the same text are merged: the shortfalls add, under the first of their sentences.
6. The largest shortfall comes first. Here and above, a tie goes to the sentence that is first in `sentences`.
"""

import re
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aboveboard.scorecard.card import Card, Feature, Tables

CLAIMS_PER_BIN = 3
NO_CLAIM = -1


class Sentence(NamedTuple):
    name: str
    code: str
    text: str


class Claims(NamedTuple):
    """A feature's claims, in the order tried. Those that can never be true are left out, and NO_CLAIM pads the rest."""

    sentences: NDArray[np.int64]  # [bin, claim]
    witnesses: NDArray[np.bool_]  # [bin, claim, other bin]
    sure: NDArray[np.bool_]  # [bin, claim]: true whatever the partners' values


@dataclass(frozen=True)
class ReasonPlan:
    sentences: list[Sentence]
    claims: list[Claims]
    pair_sentences: list[int]
    units: list[list[int]]
    clusters: dict[int, list[int]]  # sentence: features


def plan_reasons(card: Card) -> ReasonPlan:
    tables = card.tables
    numbered: dict[Sentence, int] = {}

    def combination(members: Iterable[int]) -> int:
        features = [tables.features[member] for member in members]
        labels = [feature.label for feature in features]
        text = card.combination_wording.replace("{}", f"{', '.join(labels[:-1])} and {labels[-1]}")
        code = "+".join(feature.code or _code_stem(feature) for feature in features)
        return numbered.setdefault(Sentence(" & ".join(each.name for each in features), code, text), len(numbered))

    claims = [_claims(tables, feature, numbered) for feature in tables.features]
    pairs = [[tables.position[name] for name in pair.features] for pair in tables.pairs]
    pair_sentences = [combination(sorted(pair)) for pair in pairs]
    units: dict[str | int, list[int]] = {}
    for index, feature in enumerate(tables.features):
        units.setdefault(feature.group or index, []).append(index)
    paired = {member for pair in pairs for member in pair}
    clusters = {combination(members): members for members in joined([*units.values(), *pairs]) if paired & set(members)}
    return ReasonPlan(list(numbered), claims, pair_sentences, list(units.values()), clusters)


def _claims(tables: Tables, feature: Feature, numbered: dict[Sentence, int]) -> Claims:
    size, links = len(feature.bins), tables.links(feature)
    least, most = tables.gain_bounds(feature)
    # In a pair, the stand-in points of an unseen value are no ground for a claim; alone, they may be the only one.
    usable = np.array([bin.seen for bin in feature.bins]) | (not links)
    claims = Claims(
        np.full((size, CLAIMS_PER_BIN), NO_CLAIM),
        np.zeros((size, CLAIMS_PER_BIN, size), dtype=np.bool_),
        np.zeros((size, CLAIMS_PER_BIN), dtype=np.bool_),
    )
    by_points = np.argsort(feature.points, kind="stable").tolist()
    weakest_first = [(at, tuple(int(link.slots[at]) for link in links)) for at in by_points]
    best = int(feature.points[: feature.ordered].argmax()) if feature.ordered else 0
    for index, possible in enumerate(((most > 0) & usable).tolist()):
        place = 0
        for ending, text, among in _wordings(feature, index, best):
            # Of the bins that every pair treats alike, only the one with the most points is worth trying.
            alike = {line: at for at, line in weakest_first if possible[at] and at in among}
            if others := list(alike.values()):
                code = feature.code or f"{_code_stem(feature)}-{ending}"
                sentence = Sentence(feature.group or feature.name, code, text)
                claims.sentences[index, place] = numbered.setdefault(sentence, len(numbered))
                claims.witnesses[index, place, others] = True
                claims.sure[index, place] = least[index, others].max() > 0
                if claims.sure[index, place]:
                    break
                place += 1
    return claims


def _wordings(feature: Feature, index: int, best: int) -> Iterator[tuple[str, str, range]]:
    """What may be said of a bin: the ending of its code, its text, and the bins that could bear it out."""
    bin, ordered = feature.bins[index], feature.ordered
    if index >= ordered or feature.wording is None:
        ending = (
            "CATEGORY" if bin.kind == "levels" else f"CODE{bin.value:g}" if bin.kind == "special" else bin.kind.upper()
        )
        yield ending, str(bin.reason), range(len(feature.bins))
        return
    # With a direction, the far end of the scale is the best witness there is.
    if feature.direction > 0:
        yield "LOW", feature.wording.low, range(ordered - 1, ordered)
    elif feature.direction < 0:
        yield "HIGH", feature.wording.high, range(1)
    else:
        both = [
            ("LOW", feature.wording.low, range(index + 1, ordered)),
            ("HIGH", feature.wording.high, range(index)),
        ]
        yield from both if index <= best else reversed(both)
    yield "PRESENT", feature.wording.present, range(ordered, len(feature.bins))


def _code_stem(feature: Feature) -> str:
    """From the name alone, so that a code survives retraining and reordering."""
    stem = re.sub(r"\W", "_", feature.name).upper()
    return stem if stem == feature.name.upper() else f"{stem}_{zlib.crc32(feature.name.encode()) % 1000:03}"


def joined(sets: list[list[int]]) -> list[list[int]]:
    """Merge the sets that share a member."""
    merged: list[set[int]] = []
    for members in map(set, sets):
        touching = [other for other in merged if other & members]
        merged = [other for other in merged if not other & members] + [members.union(*touching)]
    return sorted(map(sorted, merged))
