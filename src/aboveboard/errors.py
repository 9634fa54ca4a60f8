"""The errors that a user can act on. Commands print them without a traceback."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """Bad input. The message names the place and the remedy; commands exit with 2."""


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence, with a leading space, that offers the nearest known word; empty if none is near."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    nearest = difflib.get_close_matches(word.casefold(), by_folded, n=1)
    return f" Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""
