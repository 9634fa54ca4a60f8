"""What would stop a release's letters, as far as the release alone shows. A decision keeps its wording for good."""

import re
from collections.abc import Iterator

from aboveboard.errors import InputError
from aboveboard.notices.composer import Composer
from aboveboard.policy.document import Always
from aboveboard.policy.wording import wording_fault
from aboveboard.workflows.release import Release

_CODE = re.compile(r"[A-Z][A-Z0-9_]+|\w*[a-z][A-Z_]\w*")
"""Such as DEBTINC or NumTrades."""


def reasons_of(release: Release) -> list[str]:
    scored = [sentence.text for sentence in release.scorecard.reason_plan.sentences]
    return [*(rule.reason for rule in release.policy.rules), *scored]


def reason_faults(release: Release) -> Iterator[str]:
    """Only the card can have any, since a policy that loads has had its rules checked."""
    for fault in filter(None, map(wording_fault, reasons_of(release))):
        yield f"{fault} Change that feature's `label` or `reason` in the spec, and train again."


def unworded(release: Release) -> Iterator[str]:
    """A reason that prints a column's code is true, and tells the applicant nothing."""
    words = {word for reason in reasons_of(release) for word in re.findall(r"\w+", reason)}
    names = (feature.name for feature in release.scorecard.card.tables.features)
    if codes := [name for name in names if name in words and _CODE.fullmatch(name)]:
        yield f"Letters would print the names {', '.join(codes)} as they are. Give each a `label` in the spec."


def letter_gaps(release: Release) -> Iterator[str]:
    """What the letters would lack: an addressee, or a bureau's details."""
    parties = release.policy.application.parties
    if not (parties and parties[0].name and parties[0].address):
        yield "The first of [[application.parties]] needs `name` and `address`, or only drafts can be written."
    for number, party in enumerate(parties, 1):
        if (columns := party.bureau) is None or party.role == "business":
            continue
        discloses = columns.score and release.notices.score == "bureau"
        needed = ("agency", "low", "high", "date", "key_factors") if discloses else ("agency",)
        yield from (f"Party {number}'s bureau has no `{key}`. Add it." for key in needed if not getattr(columns, key))
        if isinstance(columns.agency, Always):
            try:
                Composer(release.notices, release.templates).bureau(columns.agency.always)
            except InputError as error:
                yield str(error)
