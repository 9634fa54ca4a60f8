"""Rules, cut-offs and review bands: the only place where a number becomes an outcome.

Each name is imported when it is first used, so that routing a reader's answers does not load the scorecard's compiler.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from aboveboard.policy.checks import warnings
    from aboveboard.policy.decider import Decider, Evaluation, evaluate
    from aboveboard.policy.document import Outcome, Policy
    from aboveboard.policy.loading import load_policy, parse_policy
    from aboveboard.policy.verdict import SEMANTICS, Reason, Terms, Verdict

__all__ = [
    "SEMANTICS",
    "Decider",
    "Evaluation",
    "Outcome",
    "Policy",
    "Reason",
    "Terms",
    "Verdict",
    "evaluate",
    "load_policy",
    "parse_policy",
    "warnings",
]


def __getattr__(name: str) -> Any:
    for home in ("verdict", "document", "loading", "checks", "decider") if name in __all__ else ():
        if hasattr(module := importlib.import_module(f"{__name__}.{home}"), name):
            return getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
