"""What the reader of an evaluation should be told first, read off its measures."""

from collections.abc import Callable, Iterator, Sequence

from aboveboard.reports.formats import count, counted, listed
from aboveboard.reports.reader.facts import Compared, Comparison, Evaluation, QuestionResult
from aboveboard.validation.results import Finding

FEW_LABELS = 30
NOTABLE_CALIBRATION_ERROR = 0.05
NOTABLE_SHARE_CHANGED = 0.05

_UNSTEADY = {"seed": "another seed", "option_order": "the options' order", "irrelevant_text": "irrelevant text"}


def findings_of(facts: Evaluation, remarks: Sequence[str]) -> list[Finding]:
    found = [*_of_questions(facts), *(each for one in facts.comparisons for each in _of_comparison(one))]
    found += [*_of_items(facts), *(Finding("remark", "low", remark) for remark in remarks)]
    return sorted(found, key=lambda finding: ("high", "medium", "low").index(finding.severity))


def _of_questions(facts: Evaluation) -> Iterator[Finding]:
    def where(holds: Callable[[QuestionResult], object]) -> str:
        return listed([name for name, each in facts.questions.items() if holds(each)])

    if names := where(lambda each: each.model_labelled):
        text = f"Some labels of {names} are model-labelled. They measure agreement with a model, not accuracy."
        yield Finding("model_labelled", "high", text)
    # With a rare costly option, few readers beat the commonest label, and a precision above the base rate is the test.
    if names := where(lambda each: each.commonest < 1 and not _is_informative(each)):
        yield Finding("no_better_than_guessing", "high", f"The answers to {names} are not clearly better than a guess.")
    if names := where(lambda each: (each.measures.calibration_error.low or 0) > NOTABLE_CALIBRATION_ERROR):
        text = f"The probabilities of {names} are off by more than {NOTABLE_CALIBRATION_ERROR:g} on average."
        yield Finding("miscalibrated", "medium", f"{text} Run `reader calibrate` on other items like these.")
    if names := where(lambda each: each.review and not each.calibrated):
        text = f"The reader is not calibrated on people's labels for {names}, so it closes nothing on such an answer."
        yield Finding("not_calibrated", "medium", text)
    if names := where(lambda each: (each.costly_labels if each.costly else each.labels) < FEW_LABELS):
        text = f"With under {FEW_LABELS} labels, or costly ones, the results for {names} are rough."
        yield Finding("few_labels", "medium", text)


def _is_informative(result: QuestionResult) -> bool:
    measures = result.measures
    finds_costly = result.costly and (measures.precision.low or 0) > result.costly_labels / result.labels
    return bool(finds_costly or (measures.accuracy.low or 0) > result.commonest)


def _of_comparison(comparison: Comparison) -> Iterator[Finding]:
    def where(holds: Callable[[Compared], object]) -> str:
        return listed([name for name, each in comparison.questions.items() if holds(each)])

    if comparison.against == "untrained":
        if names := where(lambda each: (each.lead.accuracy.low or 0) <= 0 and (each.lead.f1.low or 0) <= 0):
            text = f"On {counted(comparison.items, 'item')}, training shows no clear gain for {names}."
            yield Finding("no_clear_gain", "medium", text)
    elif (cause := _UNSTEADY.get(comparison.against)) and (
        names := where(lambda each: (each.answers_changed.low or 0) > NOTABLE_SHARE_CHANGED)
    ):
        text = f"More than {NOTABLE_SHARE_CHANGED:.0%} of the answers to {names} change with {cause}."
        yield Finding(comparison.against, "medium", text)


def _of_items(facts: Evaluation) -> Iterator[Finding]:
    if seen := len(facts.seen_in_training):
        text = f"Left out {counted(seen, 'item')} that training or calibration had used, near copies included."
        yield Finding("seen_in_training", "low", text)
    if facts.faults:
        text = f"Items with no readable text or an unknown label: {count(len(facts.faults))}. The rest were kept."
        yield Finding("faults", "low", text)
    is_trained = any(step.action == "train" for step in facts.reader.lineage)
    if is_trained and not any(each.against == "seed" for each in facts.comparisons):
        text = "One seed was tested. Train again with another --seed, and give that as a second --reader."
        yield Finding("one_seed", "low", text)
