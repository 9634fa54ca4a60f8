"""Rules, cut-offs and review bands: the only place where a number becomes an outcome."""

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
