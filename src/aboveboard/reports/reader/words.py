"""What the page and the command both say."""

from collections.abc import Callable

from aboveboard.reports.formats import number, percent, signed
from aboveboard.reports.reader.facts import Against
from aboveboard.validation.discrimination import Estimate

Style = Callable[[float | None], str]

TITLES: dict[Against, str] = {
    "untrained": "Untrained",
    "seed": "Another seed",
    "reader": "Another reader",
    "option_order": "Options reordered",
    "irrelevant_text": "Irrelevant text added",
}
MEASURES: dict[str, tuple[str, Style]] = {
    "accuracy": ("Accuracy", percent),
    "precision": ("Precision", percent),
    "recall": ("Recall", percent),
    "f1": ("F1", number),
    "brier": ("Brier", number),
    "log_loss": ("Log loss", number),
    "calibration_error": ("Calibration error", number),
}


def points(difference: float | None) -> str:
    return signed(difference and 100 * difference, 1)


def thousandths(difference: float | None) -> str:
    return signed(difference, 3)


def interval(estimate: Estimate, style: Style = number) -> str:
    return "" if estimate.low is None else f"{style(estimate.low)} to {style(estimate.high)}"


def with_interval(estimate: Estimate, style: Style = number) -> str:
    return style(estimate.value) + (f" ({ends})" if (ends := interval(estimate, style)) else "")
