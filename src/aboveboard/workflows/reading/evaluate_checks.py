"""A reader's answers beside other answers to the same items: another reader's, untrained ones, or after a change."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from aboveboard.errors import InputError
from aboveboard.progress import Progress
from aboveboard.reader.evaluation import probes
from aboveboard.reader.evaluation.untrained import untrained
from aboveboard.reader.items import Floats, Indices, Item, label_matrix
from aboveboard.reader.options import ReaderOptions
from aboveboard.reader.pack import Pack, Question
from aboveboard.reader.reader import Reader, Reading
from aboveboard.reports.formats import counted
from aboveboard.reports.reader.facts import Against, Compared, Comparison, Tested
from aboveboard.reports.reader.words import TITLES
from aboveboard.validation.answers.accuracy import Marked, Measures
from aboveboard.validation.answers.resampling import Resampler
from aboveboard.validation.discrimination import Estimate, Mask

Answers = dict[str, Floats]
"""By question: [item, option], with NaN for an item that has no answer."""


@dataclass(frozen=True, eq=False)
class Exam:
    """Labelled items, and the answers of the reader that is tested."""

    pack: Pack
    items: list[Item]
    answers: Answers
    resampler: Resampler

    @cached_property
    def labels(self) -> dict[str, Indices]:
        return dict(zip(self.pack.by_id, label_matrix(self.pack.questions, self.items).T, strict=True))

    def labelled(self, question: Question) -> Mask:
        """The items that have both a label and an answer."""
        return (self.labels[question.id] >= 0) & ~np.isnan(self.answers[question.id][:, 0])

    def marked(self, question: Question, table: Floats, rows: Mask) -> Marked:
        return Marked(table[rows], self.labels[question.id][rows], question.costly_positions, self.resampler.take(rows))

    def take(self, rows: Indices) -> Exam:
        answers = {name: table[rows] for name, table in self.answers.items()}
        return Exam(self.pack, [self.items[at] for at in rows], answers, self.resampler.take(rows))


def tables_of(reader: Reader, pack: Pack, readings: Sequence[Reading]) -> Answers:
    """Options are in the order of `pack`, whatever order they were asked in."""

    def table(question: Question) -> Floats:
        answers = (each.answers.get(question.id, {}) for each in readings)
        found = np.array([[answer.get(key, np.nan) for key in question.options] for answer in answers])
        return found if reader.can_answer(question) else np.full_like(found, np.nan)

    return {question.id: table(question) for question in pack.questions}


def described(reader: Reader) -> Tested:
    card, base = reader.card, reader.card.base.name if reader.card.base else None
    return Tested(card.name, reader.hash, card.kind, card.method, base, card.lineage, dict(reader.backend.description))


def against_reader(exam: Exam, reader: Reader, other: Reader, progress: Progress) -> Comparison:
    progress(f"Reading them with {other.card.name}")
    questions = _compared(exam, tables_of(other, exam.pack, other.read(exam.pack, exam.items)))
    (recipe, seed), (other_recipe, other_seed) = _training_of(reader), _training_of(other)
    description = f"The reader {other.card.name} ({other.hash[:12]})"
    if recipe and recipe == other_recipe and seed != other_seed:
        description += f", trained in the same way on the same file, with seed {other_seed} in place of {seed}."
        return Comparison("seed", description, len(exam.items), questions, described(other))
    return Comparison("reader", f"{description}.", len(exam.items), questions, described(other))


def checks(
    exam: Exam, reader: Reader, options: ReaderOptions, size: int | None, seed: int, progress: Progress
) -> tuple[list[Comparison], list[str]]:
    """Each reads items again, so they run on a sample. Also says, in sentences, which gave no result."""
    if size == 0:
        return [], ["The untrained reader, option order and irrelevant text: --sample is 0."]
    usable = np.flatnonzero(np.any([exam.labelled(each) for each in exam.pack.questions], axis=0))
    exam = exam.take(usable[probes.sample_for_checks(reader, exam.pack, exam.take(usable).items, size, seed)])
    pack = exam.pack.only([each.id for each in exam.pack.questions if exam.labelled(each).any()])

    def reread(asked: Pack, items: list[Item]) -> dict[str, Compared]:
        return _compared(exam, tables_of(reader, pack, reader.read(asked, items)))

    def without_training() -> tuple[str, dict[str, Compared]]:
        if not (found := untrained(reader, pack, exam.items, options)):
            return "This reader has had no training.", {}
        compared = _compared(exam, found.answers)
        return found.description, compared if found.has_probabilities else dict(_of_answers_alone(compared))

    def reordered() -> tuple[str, dict[str, Compared]]:
        if not (asked := probes.with_options_reordered(pack, seed)):
            return "No question is a choice, so there is no order to change.", {}
        return "The same reader, with every option of each choice in another place.", reread(asked, exam.items)

    def padded() -> tuple[str, dict[str, Compared]]:
        if not (compared := reread(pack, probes.with_irrelevant_text(exam.items, seed))):
            return "These items have no place for a sentence more.", {}
        return f"The same reader, with one sentence added to each item, such as “{probes.IRRELEVANT[0]}”", compared

    studies = {"untrained": without_training, "option_order": reordered, "irrelevant_text": padded}
    comparisons, not_measured = [], []
    against: Against
    for against, study in studies.items():  # type: ignore[assignment]
        progress(f"{TITLES[against]}: {counted(len(exam.items), 'item')}")
        try:
            description, questions = study()
        except InputError as error:  # such as a base model that is not on this machine
            description, questions = str(error), {}
        if questions:
            comparisons.append(Comparison(against, description, len(exam.items), questions))
        else:
            not_measured.append(f"{TITLES[against]}. {description}")
    return comparisons, not_measured


def _compared(exam: Exam, others: Answers) -> dict[str, Compared]:
    found = {}
    for name, table in others.items():
        question = exam.pack.by_id[name]
        if (rows := exam.labelled(question) & ~np.isnan(table[:, 0])).any():
            own, other = (exam.marked(question, each, rows) for each in (exam.answers[name], table))
            found[name] = Compared(
                labels=int(rows.sum()),
                own=own.measures(),
                other=other.measures(),
                lead=own.less(other),
                answers_changed=own.resampler.share(own.answers != other.answers),
                largest_change=float(np.abs(own.probabilities - other.probabilities).max()),
            )
    return found


def _of_answers_alone(compared: dict[str, Compared]) -> Iterator[tuple[str, Compared]]:
    def bare(measures: Measures) -> Measures:
        return replace(measures, brier=Estimate(), log_loss=Estimate(), calibration_error=Estimate())

    for name, each in compared.items():
        yield name, replace(each, other=bare(each.other), lead=bare(each.lead), largest_change=None)


def _training_of(reader: Reader) -> tuple[list[object] | None, object]:
    """All that went into a reader but its seed, and the seed."""
    card = reader.card
    if not card.trained:
        return None, None
    steps = [(step.action, step.sha256, step.items, step.options | {"seed": None}) for step in card.lineage]
    return [card.kind, card.base and card.base.sha256, *steps], card.lineage[0].options.get("seed", 0)
