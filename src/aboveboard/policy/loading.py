"""From a policy's file or text to a checked `Policy`."""

from pathlib import Path

from aboveboard.policy import toml_files
from aboveboard.policy.checks import own_faults, refuse
from aboveboard.policy.document import Policy


def load_policy(path: str | Path) -> Policy:
    return parse_policy(toml_files.text_of(Path(path), "policy", "policy new"), str(Path(path)))


def parse_policy(text: str, origin: str = "The policy") -> Policy:
    """Makes every check that needs no scorecard. `Decider` makes the rest."""
    policy = Policy.checked(toml_files.parsed(text, origin), origin)
    refuse(own_faults(policy), origin)
    return policy
