"""A policy's formulas, parsed."""

from collections.abc import Iterator
from functools import lru_cache

from aboveboard.formulas import ExactFormula
from aboveboard.policy.document import Band, Policy, Rule, Tier
from aboveboard.tables import level_key

RESULTS = ("score", "pd")
"""Names that a formula may read besides the inputs."""


@lru_cache(maxsize=4096)
def formula_of(text: str) -> ExactFormula:
    return ExactFormula(text, level_key)


def title(part: Rule | Band | Tier) -> str:
    return f"{type(part).__name__.lower()} {part.name!r}"


def formula_texts(policy: Policy) -> Iterator[tuple[Rule | Band | Tier, str, str]]:
    """Each formula, after its owner and its key."""
    parts: list[Rule | Band | Tier] = [*policy.rules, *policy.bands, *policy.tiers]
    for part in parts:
        for key in ("when", "max_amount", "max_term_months", "rate"):
            if (text := getattr(part, key, None)) is not None:
                yield part, key, text
