"""Credit decisions that an examiner can check.

Each name is imported when it is first used, so that the command line starts at once.
"""

import importlib
from typing import TYPE_CHECKING, Any

from aboveboard.errors import InputError

if TYPE_CHECKING:
    from aboveboard.scorecard.estimator import ScorecardClassifier
    from aboveboard.scorecard.scorer import Scorecard, load
    from aboveboard.workflows.audit import audit
    from aboveboard.workflows.decide.batch import decide, open_desk
    from aboveboard.workflows.monitor import monitor
    from aboveboard.workflows.train import train

_HOMES = {
    "Scorecard": "scorecard.scorer",
    "ScorecardClassifier": "scorecard.estimator",
    "audit": "workflows.audit",
    "decide": "workflows.decide.batch",
    "load": "scorecard.scorer",
    "monitor": "workflows.monitor",
    "open_desk": "workflows.decide.batch",
    "train": "workflows.train",
}

__all__ = ["InputError", "Scorecard", "ScorecardClassifier", "audit", "decide", "load", "monitor", "open_desk", "train"]
__version__ = "0.1.0"


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'aboveboard' has no attribute {name!r}")
    return getattr(importlib.import_module(f"aboveboard.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
