"""Trying a policy's letters before it is approved, since a decision keeps its release's wording for good."""

import dataclasses
from pathlib import Path
from typing import NamedTuple, get_args

from aboveboard.errors import InputError
from aboveboard.files import refuse_overwriting, write_files
from aboveboard.notices import pdf, samples
from aboveboard.notices.facts import Kind
from aboveboard.notices.settings import Language
from aboveboard.workflows.letter_faults import letter_gaps, reason_faults, reasons_of
from aboveboard.workflows.release import assemble_release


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
    phrases = dict.fromkeys([*reasons_of(release), *requests])
    untranslated = [phrase for phrase in phrases if not composer.wording(language).translates(phrase)]
    faults = [*reason_faults(release), *letter_gaps(release)]
    return Preview(language, faults, untranslated, not (faults or (untranslated and settings.untranslated == "refuse")))
