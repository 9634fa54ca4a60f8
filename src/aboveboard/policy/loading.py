"""From a policy's file or text to a checked `Policy`."""

import tomllib
from pathlib import Path

from aboveboard.errors import InputError
from aboveboard.policy.checks import own_faults, refuse
from aboveboard.policy.document import Policy

MAX_POLICY_BYTES = 1_000_000


def load_policy(path: str | Path) -> Policy:
    path = Path(path)
    try:
        if path.stat().st_size > MAX_POLICY_BYTES:
            raise InputError(f"{path} is over {MAX_POLICY_BYTES:,} bytes, so it is not a policy. Name its TOML file.")
        return parse_policy(path.read_text(encoding="utf-8-sig"), str(path))
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. `aboveboard policy new` writes one.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def parse_policy(text: str, origin: str = "The policy") -> Policy:
    """Makes every check that needs no scorecard. `Decider` makes the rest."""
    try:
        content = tomllib.loads(text.removeprefix("\ufeff"))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{origin} is not valid TOML: {error}. Correct it and save it again.") from None
    policy = Policy.checked(content, origin)
    refuse(own_faults(policy), origin)
    return policy
