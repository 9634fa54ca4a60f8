"""How long work tells its caller what it is doing."""

from collections.abc import Callable

Progress = Callable[[str], None]
"""Called with a few words as each stage starts. They never hold applicant data."""


def silent(stage: str) -> None:
    """The default: report nothing."""
