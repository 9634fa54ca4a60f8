"""The default labels and sentences of a card. They are stored in it, so a later release never rewords a reason."""

import re
from collections import Counter
from collections.abc import Sequence

from aboveboard.scorecard.asked import Asked
from aboveboard.scorecard.card import Wording
from aboveboard.scorecard.spec import FeatureSpec, Spec, SpecialCode
from aboveboard.tables import level_key

MOST_LEVELS_NAMED = 4


def labels_of(spec: Spec) -> dict[str, str]:
    """The spec's labels, else the names as words. Two names that read alike keep their own spelling."""
    labels = {name: feature.label or _as_words(name) for name, feature in spec.features.items()}
    uses = Counter(labels.values())
    return {name: label if uses[label] == 1 or spec.features[name].label else name for name, label in labels.items()}


def number_text(value: float) -> str:
    """The shortest text that reads back as exactly this number."""
    return repr(float(value) + 0.0).removesuffix(".0")


def range_label(lower: float | None, upper: float | None) -> str:
    if lower is None:
        return "any value" if upper is None else f"under {number_text(upper)}"
    return f"{number_text(lower)} or more" if upper is None else f"{number_text(lower)} to under {number_text(upper)}"


def levels_label(labels: Sequence[str]) -> str:
    shown = ", ".join(labels[: 2 * MOST_LEVELS_NAMED])
    return (
        shown if len(labels) <= 2 * MOST_LEVELS_NAMED else f"{shown} and {len(labels) - 2 * MOST_LEVELS_NAMED:,} more"
    )


def scale_wording(feature: FeatureSpec, label: str, held_fixed: Sequence[str]) -> Wording:
    """`held_fixed` are the features that move with this one's column, in a way that no direction vouches for."""
    ending = f" for the same {' and '.join(other[0].lower() + other[1:] for other in held_fixed)}" if held_fixed else ""
    low, high = (
        (f"{label} is in a less favorable category",) * 2
        if feature.order
        else (f"{label} is too low", f"{label} is too high")
    )
    given = feature.reason
    present = given.present or f"{label} has a value on record, and applicants with none score higher"
    if asked := feature.asked:
        low, high = (low, high) if feature.order else _answer_wording(asked)
        present = given.present or f"Applications that leave {_texts(asked)} blank score higher"
    return Wording(
        low=given.low or given.any or low + ending, high=given.high or given.any or high + ending, present=present
    )


def levels_reason(feature: FeatureSpec, label: str, keys: Sequence[str], labels: Sequence[str]) -> str:
    given = {level_key(level): reason for level, reason in feature.reason.levels.items()}
    if len(reasons := {given.get(key) for key in keys}) == 1 and (reason := reasons.pop()):
        return reason
    named = (
        " or ".join(f'"{each}"' for each in labels)
        if len(labels) <= MOST_LEVELS_NAMED
        else "in a less favorable category"
    )
    if asked := feature.asked:
        return feature.reason.any or _read_as(asked, named)
    return feature.reason.any or f"{label} is {named}"


def special_reason(spec: Spec, code: SpecialCode, label: str) -> str:
    return (
        code.reason or spec.special_reasons.get(code.value) or f"{label} is reported as code {number_text(code.value)}"
    )


def missing_reason(feature: FeatureSpec, label: str) -> str:
    if feature.asked:
        return feature.reason.missing or f"No text that we could assess was given in {_texts(feature.asked)}"
    return feature.reason.missing or (f"{label} could not be calculated" if feature.formula else f"{label} is missing")


def unseen_reason(label: str) -> str:
    return f"{label} has a value that we could not assess"


def _answer_wording(asked: Asked) -> tuple[str, str]:
    """For a low answer and a high one."""
    if not asked.counted:
        return _read_as(asked, "too low"), _read_as(asked, "too high")
    if asked.type == "yes_no":
        yes, no = _read_as(asked, '"yes"'), _read_as(asked, '"no"')
        return (no, yes) if asked.counted == ("yes",) else (yes, no)
    counted = " or ".join(f'"{key}"' for key in asked.counted)
    return _read_as(asked, f"other than {counted}"), _read_as(asked, counted)


def _read_as(asked: Asked, answer: str) -> str:
    return f'Our reading of {_texts(asked)} is {answer} on the question "{asked.question}"'


def _texts(asked: Asked) -> str:
    return "the " + " and ".join(words[0].lower() + words[1:] for words in map(_as_words, asked.columns))


def _as_words(name: str) -> str:
    words = re.sub(r"(?<=[a-z])(?=[A-Z0-9])|(?<=[A-Z])(?=[A-Z][a-z])|_", " ", name).split()
    text = " ".join(word.lower() if word.istitle() and len(word) > 1 else word for word in words)
    return text[:1].upper() + text[1:] or name
