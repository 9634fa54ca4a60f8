"""Words that every part of the report uses alike."""

from typing import NamedTuple

from aboveboard.reports.document import Tag
from aboveboard.scorecard.card import TargetKind

MISSING = Tag("Missing", "medium")


class Terms(NamedTuple):
    """Only a target that is declared a default is ever called one."""

    event: str
    rate: str
    record: str
    bads: str
    goods: str


TERMS: dict[TargetKind, Terms] = {
    "default": Terms("default", "default rate", "loan", "defaults", "good loans"),
    "outcome": Terms("a bad outcome", "bad rate", "loan", "bad loans", "good loans"),
    "decision": Terms("an unfavorable decision", "unfavorable rate", "case", "unfavorable cases", "favorable cases"),
}
