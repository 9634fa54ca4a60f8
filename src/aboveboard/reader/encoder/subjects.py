"""A passage as the heads read it, with its subject pointed out."""

import re

from aboveboard.reader.passages import Passage

MARK = "§"


def shown(passage: Passage) -> str:
    if not (subject := passage.subject):
        return passage.text
    body, found = re.subn(rf"(?<!\w){re.escape(subject)}(?!\w)", MARK, passage.body, flags=re.IGNORECASE)
    return passage.heading.removeprefix(f"subject: {subject}\n") + body if found else passage.text
