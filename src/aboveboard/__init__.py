"""Credit decisions that an examiner can check.

Each name is imported when it is first used, so that the command line starts at once.
"""

import importlib
from typing import TYPE_CHECKING, Any

from aboveboard.errors import InputError

if TYPE_CHECKING:
    from aboveboard.models.encoder.encoder import Encoder
    from aboveboard.reader.opening import open_reader
    from aboveboard.scorecard.estimator import ScorecardClassifier
    from aboveboard.scorecard.scorer import Scorecard
    from aboveboard.workflows.audit import audit
    from aboveboard.workflows.decide.batch import decide, open_desk
    from aboveboard.workflows.loading import load
    from aboveboard.workflows.monitor import monitor
    from aboveboard.workflows.reading.evaluate import evaluate_reader
    from aboveboard.workflows.reading.read import read
    from aboveboard.workflows.reading.train import calibrate_reader, train_reader
    from aboveboard.workflows.train import train
    from aboveboard.workflows.watch.run import watch

_HOMES = {
    "Encoder": "models.encoder.encoder",
    "Scorecard": "scorecard.scorer",
    "ScorecardClassifier": "scorecard.estimator",
    "audit": "workflows.audit",
    "calibrate_reader": "workflows.reading.train",
    "decide": "workflows.decide.batch",
    "evaluate_reader": "workflows.reading.evaluate",
    "load": "workflows.loading",
    "monitor": "workflows.monitor",
    "open_desk": "workflows.decide.batch",
    "open_reader": "reader.opening",
    "read": "workflows.reading.read",
    "watch": "workflows.watch.run",
    "train": "workflows.train",
    "train_reader": "workflows.reading.train",
}

__all__ = [
    "Encoder",
    "InputError",
    "Scorecard",
    "ScorecardClassifier",
    "audit",
    "calibrate_reader",
    "decide",
    "evaluate_reader",
    "load",
    "monitor",
    "open_desk",
    "open_reader",
    "read",
    "train",
    "train_reader",
    "watch",
]
__version__ = "0.1.0"


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'aboveboard' has no attribute {name!r}")
    return getattr(importlib.import_module(f"aboveboard.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
