"""A reader: a back end, with the calibration that makes its answers probabilities."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from aboveboard.errors import InputError
from aboveboard.reader.backend import Backend, Scored, score
from aboveboard.reader.calibration import Calibration, best_windows, log_softmax
from aboveboard.reader.card import ReaderCard
from aboveboard.reader.items import Floats, Item
from aboveboard.reader.pack import Pack, Question
from aboveboard.reader.passages import Passage

EVIDENCE_WINDOW = 72  # tokens: a sentence or two


@dataclass(frozen=True, slots=True)
class Reading:
    id: str
    answers: dict[str, dict[str, float]]  # empty if there is a fault
    fault: str | None = None
    windows: int = 1
    evidence: dict[str, Passage] = field(default_factory=dict)  # by question, where the text was cut


class Reader:
    """Made by `open_reader`. It may be shared between threads."""

    def __init__(self, card: ReaderCard, backend: Backend, folder: Path | None = None) -> None:
        self.card, self.backend, self.folder, self.hash = card, backend, folder, card.hash

    def __repr__(self) -> str:
        return f"<Reader {self.card.name} {self.hash[:12]}>"

    def calibration(self, question: Question) -> Calibration:
        fitted = self.card.calibration.get(question.id)
        return fitted if fitted and self.card.knows(question) else Calibration.neutral(question)

    def is_calibrated(self, question: Question) -> bool:
        """On labels that the user's people gave for this very question."""
        return self.calibration(question).on_own_labels

    def can_answer(self, question: Question) -> bool:
        """A decoder can be asked anything. Heads know only what they were trained on, and give the rest even odds."""
        if self.card.kind not in ("encoder", "matcher"):
            return True
        if not self.card.knows(question):
            raise InputError(
                f"The reader {self.card.name} was not trained on the question {question.id!r} in these words. "
                "Use the pack that it was trained on, or train it again."
            )
        return question.id in self.card.trained

    def score(self, pack: Pack, items: Sequence[Item], window: int | None = None) -> Scored:
        """Logits for every window, before calibration."""
        asked = [question for question in pack.questions if self.can_answer(question)]
        scored = score(self.backend, asked, items, window)
        logits = dict(zip((question.id for question in asked), scored.logits, strict=True))
        every = [logits.get(each.id, np.zeros((scored.starts[-1], len(each.options)))) for each in pack.questions]
        return Scored(scored.passages, every, scored.faults)

    def probabilities(self, pack: Pack, scored: Scored) -> list[Floats]:
        """For each question, [item, option]; NaN for an item with a fault."""
        pairs = zip(pack.questions, scored.logits, strict=True)
        return [self.calibration(question).probabilities(question, logits, scored) for question, logits in pairs]

    def read(self, pack: Pack, items: Sequence[Item], *, pinpoint: bool = False) -> list[Reading]:
        """With `pinpoint`, the text is read once more in short windows, to find the sentences behind each answer."""
        scored = self.score(pack, items)
        probabilities = self.probabilities(pack, scored)
        evidence = _evidence(pack, probabilities, self.score(pack, items, EVIDENCE_WINDOW) if pinpoint else scored)
        rows = [(each.id, each.keys, table.tolist()) for each, table in zip(pack.questions, probabilities, strict=True)]
        readings = []
        for at, (item, fault) in enumerate(zip(items, scored.faults, strict=True)):
            answers = {name: dict(zip(keys, table[at], strict=True)) for name, keys, table in rows if not fault}
            windows = len(scored.passages[at])
            shown = evidence.get(at, {}) if windows > 1 or (pinpoint and not fault) else {}
            readings.append(Reading(item.id, answers, fault, windows, shown))
        return readings


def _evidence(pack: Pack, probabilities: Sequence[Floats], scored: Scored) -> dict[int, dict[str, Passage]]:
    """By item and question, the window that speaks most for the likeliest option."""
    starts, flat = scored.starts, [passage for own in scored.passages for passage in own]
    owners = np.repeat(np.arange(len(scored.passages)), np.diff(starts))
    evidence: dict[int, dict[str, Passage]] = {}
    for question, table, logits in zip(pack.questions, probabilities, scored.logits, strict=True):
        support = log_softmax(logits)[np.arange(len(flat)), table.argmax(axis=1)[owners]]
        for best in best_windows(support, starts).tolist():
            evidence.setdefault(int(owners[best]), {})[question.id] = flat[best]
    return evidence
