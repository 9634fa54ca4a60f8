"""Whether a passage only tells again what another has told. In doubt it does not, so that no development is hidden."""

import datetime as dt
import re
from typing import NamedTuple, Self

from aboveboard.news.clippings import sentences
from aboveboard.reader.matcher.spelling import words_of

SAME_STORY = dt.timedelta(days=7)
"""Further apart, the same words may report another event, such as the next missed payment."""
SHARED_WORDS = 0.6
STEM = 5  # letters

_DATELINE = re.compile(r"^(?:[A-Z][\w .,/]{0,40} )?\((?:[A-Z]\w+ ?){1,3}\) ?[-\u2013\u2014:]+ ")
_SLUG = re.compile(r"^(?:update|breaking|exclusive|brief|report|repeat|rpt)(?: \d)? ?[-\u2013\u2014:]+ ?", re.I)
_CREDIT = re.compile(
    r"\W*(?:(?:Additional r|R)eporting by|Editing by|Copyright|\u00a9|All rights reserved)[^.]{0,120}\W*"
)
_FILLER = """
    a according also an and as at be been by for from had has have in is it its of on report reported reports said says
    that the their they this to told was were which who with"""
_TURNS = """
    no not never without cannot wont didnt hasnt isnt may might could would will if again second third another further
    million billion thousand crore lakh"""
_DEVELOPMENTS = """
    acquit admit administrat alleg appeal arrest bankrupt banned breach charg clear clos collaps convict default
    den dismiss downgrad drop fined fled flee fraud freez froze guilty indict insolv investigat jail launder liquidat
    miss plead probe quit raid receiver repa resign restat restructur revok sanction seiz sentenc settl sue suspen
    upgrad"""
_FILLER_WORDS, _TURNING_WORDS = frozenset(_FILLER.split()), frozenset(_TURNS.split())
_DEVELOPMENT = re.compile("|".join(_DEVELOPMENTS.split()))


class Telling(NamedTuple):
    date: dt.date | None
    sentences: frozenset[tuple[str, ...]]

    @classmethod
    def of(cls, passage: str, date: dt.date | None) -> Self:
        said = (_SLUG.sub("", _DATELINE.sub("", each)) for each in sentences(passage) if not _CREDIT.fullmatch(each))
        return cls(date, frozenset(filter(None, (tuple(words_of(each)) for each in said))))

    def copies(self, other: Telling) -> bool:
        """Each of its sentences is one of the other's, word for word."""
        return self._is_near(other) and bool(self.sentences) and self.sentences <= other.sentences

    def rewords(self, other: Telling) -> bool:
        """The two have the same figures, denials and legal or financial steps, and no sentence that is mostly new."""
        return self._is_near(other) and self._facts() == other._facts() and self._within(other) and other._within(self)

    def _is_near(self, other: Telling) -> bool:
        return not (self.date and other.date) or abs(self.date - other.date) <= SAME_STORY

    def _facts(self) -> set[str]:
        words = {word for sentence in self.sentences for word in sentence}
        steps = {found[0] for found in map(_DEVELOPMENT.match, words) if found}
        return steps | (words & _TURNING_WORDS) | {word for word in words if not word.isalpha()}

    def _within(self, other: Telling) -> bool:
        known = set[str]().union(*map(_stems, other.sentences))
        return all(len(own & known) >= SHARED_WORDS * len(own) for own in map(_stems, self.sentences))


def _stems(sentence: tuple[str, ...]) -> set[str]:
    return {word.removesuffix("s").removesuffix("ed")[:STEM] for word in sentence if word not in _FILLER_WORDS}
