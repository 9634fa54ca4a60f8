"""What an article says of one company: the passage that is read, and later shown."""

import bisect
import itertools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from aboveboard.news.articles import Article
from aboveboard.news.mentions import Finder, Mention
from aboveboard.news.portfolio import Company

READ_WHOLE = 700
"""An article of no more characters is not cut."""
LONGEST_SENTENCE = 600
LONGEST_PASSAGE = 100_000
MOST_SPELLINGS = 5
GAP = "\N{HORIZONTAL ELLIPSIS}"

_END = re.compile(r"""(?<=[.!?])['"\u2019\u201d)]?\s+(?=[^a-z])|\u3002|\n\s*(?=[^a-z\s])""")
_ABBREVIATION = re.compile(r"\b(?:[A-Z]|Mrs?|Ms|Dr|St|Jr|No|Rs|Bros|Co|Corp|Inc|Ltd|Pvt|vs?)\. $")
_REFERS_BACK = re.compile(
    r"\b[Tt]he (?:company|firm|group|business|bank|lender|borrower)\b|^\W*(?:Its?|He|She|His|Her|They|Their)\b"
)


class Clipping(NamedTuple):
    article: Article
    company: Company
    spellings: tuple[str, ...]
    """How the article writes the name."""
    passage: str


def clip(article: Article, finder: Finder) -> Iterator[Clipping]:
    """The headline, each sentence that names the company or refers back to it, and the sentence after a name."""
    text = f"{article.title}\n\n{article.text}".strip()
    found = finder.find(text)
    edges = _sentence_edges(text) if found and len(text) > READ_WHOLE else [0, len(text)]
    for company, mentions in found.items():
        kept = _about(text, edges, mentions)
        pieces = (f"{GAP} " * (at > 0 and at - 1 not in kept) + text[edges[at] : edges[at + 1]] for at in sorted(kept))
        spellings = dict.fromkeys(" ".join(text[start:end].split()) for start, end in mentions)
        passage = "".join(pieces).strip()[:LONGEST_PASSAGE]
        yield Clipping(article, company, tuple(spellings)[:MOST_SPELLINGS], passage)


def sentences(text: str) -> list[str]:
    edges = _sentence_edges(text)
    return [text[start:end].strip() for start, end in itertools.pairwise(edges)]


def _about(text: str, edges: Sequence[int], mentions: Sequence[Mention]) -> set[int]:
    named = {bisect.bisect(edges, place) - 1 for start, end in mentions for place in (start, end - 1)}
    kept, is_topic = {0}, False
    for at in range(len(edges) - 1):
        refers_back = bool(_REFERS_BACK.search(text[edges[at] : edges[at + 1]]))
        is_topic = at in named or (refers_back and (is_topic or at - 2 in named or 0 in named))
        if is_topic or at - 1 in named:
            kept.add(at)
    return kept


def _sentence_edges(text: str) -> list[int]:
    edges = [0]
    for end in [*(found.end() for found in _END.finditer(text)), len(text)]:
        if end < len(text) and _ABBREVIATION.search(text, max(0, end - 8), end):
            continue
        while end - edges[-1] > LONGEST_SENTENCE:  # a list, or text with no punctuation
            most = edges[-1] + LONGEST_SENTENCE
            edges.append(text.rfind(" ", most - LONGEST_SENTENCE // 2, most) + 1 or most)
        edges += [end] * (end > edges[-1])
    return edges
