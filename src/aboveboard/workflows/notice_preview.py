"""Trying a policy's letters before it is approved, since a decision keeps its release's wording for good."""

import dataclasses
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, get_args

from aboveboard.errors import InputError
from aboveboard.files import refuse_overwriting, write_files
from aboveboard.notices import pdf, samples
from aboveboard.notices.composer import Composer
from aboveboard.notices.facts import Kind
from aboveboard.notices.settings import Language
from aboveboard.policy.document import Always
from aboveboard.policy.wording import wording_fault
from aboveboard.workflows.release import Release, assemble_release


class Preview(NamedTuple):
    language: Language
    faults: list[str]
    untranslated: list[str]
    ready: bool


def write_preview(policy: Path, output: Path, language: Language | None = None) -> Preview:
    """One made-up letter of each kind, on the lender's letterhead and marked as a draft."""
    if output.suffix.lower() != ".pdf":
        raise InputError(f"The samples are a PDF, so {output} must end in .pdf.")
    release = assemble_release(policy)
    refuse_overwriting(output, release.paths)
    settings, business = release.notices, release.policy.credit == "business"
    language = language or settings.language
    composer = samples.sample_composer(settings, release.templates)
    on_request = business and settings.business_reasons == "on_request"
    made_up = [
        dataclasses.replace(
            samples.sample(kind, language), draft=True, business=business, reasons_on_request=on_request
        )
        for kind in get_args(Kind)
        if not (business and kind == "pricing")
    ]
    write_files({output: pdf.to_print_file([composer.compose(facts) for facts in made_up]).pdf})
    requests = [given.request for given in release.policy.inputs.values() if given.request]
    phrases = dict.fromkeys([*_reasons(release), *requests])
    untranslated = [phrase for phrase in phrases if not composer.wording(language).translates(phrase)]
    faults = list(letter_faults(release))
    return Preview(language, faults, untranslated, not (faults or (untranslated and settings.untranslated == "refuse")))


def letter_faults(release: Release) -> Iterator[str]:
    """What would stop letters, as far as the release alone shows."""
    yield from filter(None, map(wording_fault, _reasons(release)))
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


def _reasons(release: Release) -> list[str]:
    scored = [sentence.text for sentence in release.scorecard.reason_plan.sentences]
    return [*(rule.reason for rule in release.policy.rules), *scored]
