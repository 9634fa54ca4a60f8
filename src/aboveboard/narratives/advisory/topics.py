"""The topics behind an advisory score, each of which could be asked as a question and scored with a reason."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from aboveboard.narratives.advisory.fitting import Loans, evidence
from aboveboard.narratives.advisory.model import Topic
from aboveboard.narratives.advisory.words import common_terms, term_matrix
from aboveboard.narratives.ridge import Floats

FEWEST_LOANS = 30
LEAST_EVIDENCE, LEAST_EVIDENCE_OF_A_WORD = 2.5, 4.0
"""In standard errors. Thousands of words are tried, so luck reaches further among them."""
MOST_TOPICS, MOST_WORDS = 12, 4
MOST_OVERLAP = 0.7
_PLAIN_WORDS = re.compile(r"[^\W\d_]{4,}(?: [^\W\d_]{4,})?")


class Cue(NamedTuple):
    question: str
    pattern: re.Pattern[str]


def known_topics() -> dict[str, Cue]:
    listed = tomllib.loads(Path(__file__).with_name("topics.toml").read_text("utf-8"))
    return {name: Cue(question, re.compile(rf"\b(?:{cues})")) for name, (question, cues) in listed.items()}


def topics_behind(texts: Sequence[str], points: Floats, loans: Loans) -> list[Topic]:
    """Those that both the outcomes and the score bear out: from the list, and then words that it does not cover."""
    residual, weight = loans.surprises()
    lowered, known, covered = [text.lower() for text in texts], known_topics(), list[NDArray[np.bool_]]()

    def measured(name: str, question: str, mentions: NDArray[np.bool_], least: float) -> Iterator[Topic]:
        if FEWEST_LOANS <= mentions.sum() <= len(mentions) - FEWEST_LOANS:
            gap, z = (
                points[mentions].mean() - points[~mentions].mean(),
                evidence(mentions.astype(float), residual, weight),
            )
            if abs(z) >= least and gap * z < 0:
                covered.append(mentions)
                yield Topic(name, question, float(mentions.mean()), round(float(gap), 1), round(z, 1))

    listed, words = list[Topic](), list[Topic]()
    for name, cue in known.items():
        mentions = np.array([bool(cue.pattern.search(text)) for text in lowered])
        listed += measured(name, cue.question, mentions, LEAST_EVIDENCE)
    terms = [term for term in common_terms(texts) if _PLAIN_WORDS.fullmatch(term)]
    terms = [term for term in terms if ENGLISH_STOP_WORDS.isdisjoint(term.split())]
    terms = [term for term in terms if not any(cue.pattern.search(term) for cue in known.values())]
    matrix, surprise = term_matrix(texts, terms).tocsc(), weight * residual
    rough = np.abs(surprise @ matrix) / np.sqrt(surprise**2 @ matrix + 1e-9)
    for at in np.argsort(-rough)[: 5 * MOST_WORDS]:
        name, mentions = terms[at].replace(" ", "_"), matrix[:, [at]].toarray()[:, 0] > 0
        if not any(other[mentions].mean() > MOST_OVERLAP for other in covered):
            words += measured(name, f'Does the text mention "{terms[at]}"?', mentions, LEAST_EVIDENCE_OF_A_WORD)
    return [*sorted(listed, key=lambda each: -abs(each.evidence))[:MOST_TOPICS], *words[:MOST_WORDS]]
