"""Bands that fit a review team's capacity, or that keep a promise about the true hits that are closed.

Both turn one dial, `close_below`, with the margin in step. Raising it only ever moves items from review to close, so
each is a binary search on the items' routes themselves, whatever the questions and their roles.
"""

import bisect
import math
from collections.abc import Sequence

import numpy as np
from scipy.special import bdtr

from aboveboard.errors import InputError
from aboveboard.policy.routing.document import Routing
from aboveboard.policy.routing.judging import CLOSE, REVIEW, Probabilities, route
from aboveboard.policy.routing.rules import Asked, rules_for

EVEN = 0.5
"""The dial stops here: an item that is more likely than not to be a hit is never closed."""
_STOPS = [0.0, *(float(f"{digits}e{power}") for power in range(-8, -2) for digits in range(100, 1000))]
"""Every number of three digits from a millionth, so that the threshold in the file is the one that was tested."""


def for_capacity(questions: Sequence[Asked], items: Probabilities, capacity: float, start: Routing) -> Routing:
    """The widest review band that sends at most this share of the items to review.

    It widens downwards, where a mistake closes a hit. Only if closing up to `EVEN` is not enough is more escalated.
    """
    steps = _dial(start)
    steps += [(EVEN, percent / 100) for percent in range(99, 49, -1) if percent / 100 < start.escalate_from]

    def reviewed(step: tuple[float, float]) -> float:
        return _count(questions, _turned(start, *step), items, REVIEW) / len(items.unread)

    first = bisect.bisect_left(steps, True, key=lambda step: reviewed(step) <= capacity)
    if first == len(steps):
        raise InputError(
            f"Even with no review band, {reviewed(steps[-1]):.1%} of these items go to review: they cannot be read, "
            "or an answer is 'cannot tell' or is not calibrated. Raise the capacity, or train the reader further."
        )
    return _turned(start, *steps[first])


def for_promise(
    questions: Sequence[Asked], hits: Probabilities, miss_rate: float, confidence: float, start: Routing
) -> Routing:
    """The highest threshold at which, with this confidence, at most `miss_rate` of true hits are closed.

    It is an order statistic of the hits, as in Tong, Feng and Li (2018), "Neyman-Pearson classification algorithms and
    NP receiver operating characteristics". The bound is exact for independent hits, and assumes nothing of the reader.
    """
    require_enough(len(hits.unread), miss_rate, confidence)
    allowed, steps = misses_allowed(len(hits.unread), miss_rate, confidence), _dial(start)
    kept = bisect.bisect_right(steps, allowed, key=lambda step: _count(questions, _turned(start, *step), hits, CLOSE))
    if not kept:
        raise InputError("The routing's own thresholds for some questions close too many hits. Lower or remove them.")
    return _turned(start, *steps[kept - 1])


def misses_allowed(hits: int, miss_rate: float, confidence: float) -> int:
    """The most misses that would be rarer than 1 - confidence if the rate were `miss_rate`; -1 if even none is not."""
    return int(np.count_nonzero(bdtr(np.arange(hits), hits, miss_rate) <= 1 - confidence)) - 1


def require_enough(hits: int, miss_rate: float, confidence: float) -> None:
    """With fewer hits than this, even closing none of them could be luck."""
    if misses_allowed(hits, miss_rate, confidence) < 0:
        needed = max(math.ceil(math.log1p(-confidence) / math.log1p(-miss_rate)), hits + 1)
        raise InputError(
            f"That promise needs {needed:,} true hits, labelled by people and not copies of one another, and there "
            f"are {hits:,}. Label {needed - hits:,} more, or promise less."
        )


def _dial(start: Routing) -> list[tuple[float, float]]:
    """Pairs of `close_below` and `escalate_from`."""
    top = min(EVEN, start.escalate_from)
    return [(value, start.escalate_from) for value in _STOPS[: bisect.bisect_right(_STOPS, top)]]


def _turned(start: Routing, close_below: float, escalate_from: float) -> Routing:
    """Between two options, being under `close_below` and trailing by this margin are the same thing."""
    return start.replace(close_below=close_below, escalate_from=escalate_from, margin=round(1 - 2 * close_below, 8))


def _count(questions: Sequence[Asked], routing: Routing, items: Probabilities, wanted: str) -> int:
    return int(np.count_nonzero(route(rules_for(questions, routing), items).routes == wanted))
