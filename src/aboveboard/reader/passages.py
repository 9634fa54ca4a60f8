"""A state as the text that a model reads, cut into windows where it is too long for one.

An object's short fields are a heading, repeated over every window. Windows end at a sentence where they can, else at a
space, and overlap by about an eighth. Every character is in at least one.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from aboveboard.reader.items import State

LONGEST_HEADING_FIELD = 200
LONGEST_HEADING = 300
SHORTEST_WINDOW = 24  # characters
OVERLAP = 1 / 8
FILL = 0.92  # of a window, aimed at from the text's average token length

_SENTENCE_END = re.compile(r"[.!?]['\")\u201d]?\s+|[\n\u3002]\s*")
_SPACE = re.compile(r"\s+")

TokenCounter = Callable[[Sequence[str]], Sequence[int]]


@dataclass(frozen=True, slots=True)
class Passage:
    state: State  # the whole of it, as given
    heading: str  # lines such as "subject: Acme\n"
    body: str  # this window
    start: int  # of this window, in the whole body

    @property
    def end(self) -> int:
        return self.start + len(self.body)

    @property
    def text(self) -> str:
        return self.heading + self.body

    @property
    def subject(self) -> str | None:
        """Who or what the questions are about, if the state says."""
        return _written(self.state.get("subject")) or None if isinstance(self.state, Mapping) else None


def whole(state: State) -> Passage:
    """The order of an object's keys makes no difference."""
    if not isinstance(state, Mapping):
        return Passage(state, "", _written(state), 0)
    names = sorted(state, key=lambda name: (name != "subject", str(name)))
    fields = {name: text for name in names if (text := _written(state[name])).strip()}
    main = "text" if "text" in fields else max(fields, key=lambda name: len(fields[name]), default=None)
    heading, body = "", {}
    for name, text in fields.items():
        if name != main and len(text) <= min(LONGEST_HEADING_FIELD, LONGEST_HEADING - len(heading)):
            heading += f"{name}: {text}\n"
        else:
            body[name] = text
    if list(body) == ["text"]:
        return Passage(state, heading, body["text"], 0)
    return Passage(state, heading, "\n".join(f"{name}: {text}" for name, text in body.items()), 0)


def windows(states: Sequence[State], size: int | None, count_tokens: TokenCounter) -> list[list[Passage]]:
    """For each state its passages, of `size` tokens at most; none if the heading leaves no room."""
    found: list[list[Passage]] = [[] for _ in states]
    pending, failed = list(enumerate(map(whole, states))), set()
    while pending:
        # No tokenizer makes more than a token of each byte, and one of the start of the text.
        doubtful = [at for at, (_, each) in enumerate(pending) if size and len(each.text.encode()) >= size]
        counts = dict(
            zip(doubtful, count_tokens([pending[at][1].text for at in doubtful]) if doubtful else (), strict=True)
        )
        too_long = []
        for at, (owner, passage) in enumerate(pending):
            if not size or counts.get(at, 0) <= size:
                found[owner].append(passage)
            elif len(passage.body) <= SHORTEST_WINDOW:
                failed.add(owner)
            else:
                room = int(FILL * size * len(passage.text) / counts[at]) - len(passage.heading)
                too_long += [(owner, piece) for piece in _cut(passage, max(room, SHORTEST_WINDOW))]
        pending = [each for each in too_long if each[0] not in failed]
    return [[] if at in failed else sorted(own, key=lambda each: each.start) for at, own in enumerate(found)]


def _cut(passage: Passage, room: int) -> Iterator[Passage]:
    body, start = passage.body, 0
    while len(body) - start > room:
        # Sharing what is left evenly avoids a last window of a few words.
        left = len(body) - start
        most = room if left > 1.3 * room else int(0.7 * left)
        end = _boundaries(body, start + most // 2, start + most, start + most)[-1]
        yield replace(passage, body=body[start:end], start=passage.start + start)
        start = _boundaries(body, end - int(OVERLAP * room), end - 1, end)[0]
    yield replace(passage, body=body[start:], start=passage.start + start)


def _boundaries(text: str, low: int, high: int, otherwise: int) -> list[int]:
    for pattern in (_SENTENCE_END, _SPACE):
        if ends := [match.end() for match in pattern.finditer(text, low, high)]:
            return ends
    return [otherwise]


def _written(value: object) -> str:
    if isinstance(value, Mapping):
        parts = ((name, _written(value[name])) for name in sorted(value, key=str))
        return "; ".join(f"{name}: {text}" for name, text in parts if text)
    if isinstance(value, list | tuple):
        return ", ".join(filter(None, map(_written, value)))
    return "" if value is None else str(value).encode(errors="replace").decode()
