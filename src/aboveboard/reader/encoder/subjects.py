"""A passage as the heads read it, with its subject pointed out."""

import re
from collections.abc import Mapping

from aboveboard.reader.passages import Passage

MARK = "§"
OTHER_NAMES = "also_called"
"""A field of a state: the subject's other names, between semicolons."""


def shown(passage: Passage) -> str:
    """Each mention becomes the same mark, so that what is learned of one subject holds for the next."""
    if not (subject := passage.subject) or not isinstance(passage.state, Mapping):
        return passage.text
    others = str(passage.state.get(OTHER_NAMES) or "")
    names = sorted(filter(None, map(str.strip, [subject, *others.split(";")])), key=len, reverse=True)
    mention = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, names))})(?!\w)", re.IGNORECASE)
    heading = passage.heading.removeprefix(f"subject: {subject}\n").replace(f"{OTHER_NAMES}: {others}\n", "")
    marked, found = mention.subn(MARK, (heading + passage.body).replace(MARK, "section"))
    return marked if found and names else passage.text
