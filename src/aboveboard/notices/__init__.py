"""Letters to applicants, as PDF, HTML and text from one source of wording. It renders what it is told."""

from aboveboard.notices.library import templates
from aboveboard.notices.settings import Settings

__all__ = ["Settings", "templates"]
