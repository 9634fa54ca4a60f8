"""The word lists beside this file."""

import re
import tomllib
from pathlib import Path

from aboveboard.models.spelling import one_spelling, without_marks


def entries(name: str) -> dict[str, list[str]]:
    """By key, its terms. A hyphen joins a phrase's words, `+` adds the plural, and a phrase is also known unmarked."""
    lists = tomllib.loads(Path(__file__).with_name(f"{name}.toml").read_text("utf-8"))
    return {key: [form for term in one_spelling(text).split() for form in _forms(term)] for key, text in lists.items()}


def _forms(term: str) -> list[str]:
    plain = term.removesuffix("+")
    forms = [plain, plain + ("es" if re.search("(?:s|sh|ch)$", plain) else "s")] if plain != term else [plain]
    return forms + [without_marks(form) for form in forms if "-" in form]
