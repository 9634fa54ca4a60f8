"""An applicant's text, made fit for a model to read."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from aboveboard.narratives.preparation.cleaning import cleaned
from aboveboard.narratives.preparation.instructions import addresses_a_model, without_instructions
from aboveboard.narratives.preparation.masking import masked

VERSION = 1
"""Cards and advisory scores store this. A change to any list or rule here alters their inputs, and needs a new one."""


class Prepared(NamedTuple):
    """`set_aside` are passages that address the model. `masked` counts what was hidden, by kind."""

    text: str
    set_aside: tuple[str, ...]
    masked: Mapping[str, int]


def prepare(texts: Sequence[str | None], *, mask: bool = True) -> list[Prepared]:
    return [_prepared(text or "", mask) for text in texts]


def _prepared(raw: str, mask: bool) -> Prepared:
    shown, unseen = cleaned(raw)
    text, set_aside = without_instructions(shown)
    set_aside += filter(addresses_a_model, unseen)
    text, counts = masked(text) if mask else (text, {})
    return Prepared(text, tuple(set_aside), counts)
