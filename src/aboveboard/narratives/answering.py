"""From raw text to the answers that a card's tables read."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from aboveboard.errors import InputError
from aboveboard.narratives.memory import Memory
from aboveboard.narratives.preparation import VERSION
from aboveboard.narratives.questions import question_of
from aboveboard.narratives.readers import Readers
from aboveboard.narratives.states import UNREADABLE, flags_of, prepared_cells, states_of
from aboveboard.progress import Progress, silent
from aboveboard.reader.items import Floats, Item
from aboveboard.reader.pack import Pack
from aboveboard.reader.reader import Reader
from aboveboard.scorecard.answers import joined_flags
from aboveboard.scorecard.asked import TEXT_FLAGS, Answers, Asked, Texts

STEPS = 100
"""An answer is rounded to a hundredth."""
NOISE = 5e-5
"""Well over what the rest of a batch can do to a probability in float32."""
TEXTS_AT_ONCE = 512
STAGES_SHOWN = 20

Answer = float | str | None


class Answerer:
    """Safe to share between threads. With `on_disk`, answers outlast the process: see `Memory`."""

    def __init__(self, readers: Readers, *, on_disk: bool = False, progress: Progress = silent) -> None:
        self.readers, self._progress = readers, progress
        self._memory = Memory(on_disk)

    def __reduce__(self) -> tuple[Callable[..., Answerer], tuple[Readers]]:
        return Answerer, (self.readers,)

    def __call__(self, questions: Mapping[str, Asked], texts: Texts) -> Answers:
        groups: dict[tuple[str, tuple[str, ...]], dict[str, Asked]] = defaultdict(dict)
        for name, asked in questions.items():
            _require_this_preparation(asked)
            self.readers.find(asked.reader)
            groups[asked.reader.hash, asked.columns][name] = asked
        cells = prepared_cells(texts)
        flags = flags_of(cells)
        answers: Answers = {}
        for (_, columns), group in groups.items():
            states = states_of(cells, columns)
            found = self._answers(list(group.values()), set(states) - {""})
            for at, name in enumerate(group):
                answers[name] = [found[state][at] if state else None for state in states]
            for row, state in enumerate(states):
                if state and None in found[state]:
                    flags[row].update(f"{UNREADABLE}:{name}" for name in columns if cells[name][row].text)
        return answers | {TEXT_FLAGS: list(map(joined_flags, flags))}

    def _answers(self, asked: list[Asked], states: set[str]) -> dict[str, list[Answer]]:
        """For each text, the answer to each question; None where the reader gave none."""
        stems = [_stem(each) for each in asked]
        keys = {state: [hashlib.sha256(stem + state.encode()).digest() for stem in stems] for state in states}
        known = self._memory.find(key for own in keys.values() for key in own)
        unread: dict[tuple[int, ...], list[str]] = defaultdict(list)
        for state in sorted(states, key=lambda state: (len(state), state)):
            if lacking := tuple(at for at, key in enumerate(keys[state]) if key not in known):
                unread[lacking].append(state)
        total, done, told = sum(map(len, unread.values())), 0, -1
        for lacking, waiting in unread.items():
            for start in range(0, len(waiting), TEXTS_AT_ONCE):
                if (stage := done * STAGES_SHOWN // total) > told:
                    told = stage
                    self._progress(f"Reading the text: {done:,} of {total:,} done")
                part = waiting[start : start + TEXTS_AT_ONCE]
                read = _read(self.readers.find(asked[0].reader).open(), [asked[at] for at in lacking], part)
                fresh = {
                    keys[state][at]: answer
                    for at, column in zip(lacking, read, strict=True)
                    for state, answer in zip(part, column, strict=True)
                    if answer is not None
                }
                self._memory.keep(fresh)
                known |= fresh
                done += len(part)
        return {state: list(map(known.get, own)) for state, own in keys.items()}


def _read(reader: Reader, asked: Sequence[Asked], states: Sequence[str]) -> list[list[Answer]]:
    """[question][text]. An answer that its batch could have tipped is read again, alone, so that none depends on it."""
    tables = _probabilities(reader, asked, states)
    is_alone = len(asked) == len(states) == 1
    answers = []
    for each, table in zip(asked, tables, strict=True):
        for row in () if is_alone else np.flatnonzero(_is_close_call(each, table)).tolist():
            table[row] = _probabilities(reader, [each], [states[row]])[0][0]
        answers.append([None if np.isnan(row).any() else _answer(each, row) for row in table])
    return answers


def _probabilities(reader: Reader, asked: Sequence[Asked], states: Sequence[str]) -> list[Floats]:
    questions = [question_of(each) for each in asked]
    pack = Pack(name="text features", questions=tuple({each.id: each for each in questions}.values()))
    scored = reader.score(pack, [Item(str(at), state) for at, state in enumerate(states)])
    tables = dict(zip(pack.by_id, reader.probabilities(pack, scored), strict=True))
    return [tables[each.id].copy() for each in questions]


def _worths(asked: Asked) -> Floats | None:
    """What each option adds to a numeric answer."""
    if asked.counted:
        return np.array([key in asked.counted for key, _ in asked.options], np.float64)
    return np.arange(1.0, len(asked.options) + 1) if asked.type == "score" else None


def _answer(asked: Asked, probabilities: Floats) -> float | str:
    if (worths := _worths(asked)) is None:
        return asked.options[int(probabilities.argmax())][0]
    return round(float(probabilities @ worths) * STEPS) / STEPS


def _is_close_call(asked: Asked, table: Floats) -> np.ndarray:
    if (worths := _worths(asked)) is None:
        return np.asarray(np.diff(np.sort(table)[:, -2:])[:, 0] < 2 * NOISE)
    return np.asarray(np.abs(table @ worths * STEPS % 1 - 0.5) < NOISE * STEPS * np.ptp(worths))


def _stem(asked: Asked) -> bytes:
    """All that decides an answer, besides the prepared text."""
    deciding = asked.model_dump(
        mode="json", include={"id", "type", "question", "options", "rubric", "costly", "counted"}
    )
    return json.dumps([asked.reader.hash, STEPS, deciding]).encode()


def _require_this_preparation(asked: Asked) -> None:
    if asked.preparation != VERSION:
        raise InputError(
            f"This card was fitted on text prepared by version {asked.preparation} of the masking, and this release "
            f"has version {VERSION}. Train it again, or use the release that made it. Its decisions still replay."
        )
