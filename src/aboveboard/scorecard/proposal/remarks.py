"""What a modeller should check about a feature that stays in the spec."""

from collections.abc import Iterator

import numpy as np

from aboveboard.scorecard.proposal import vocabulary
from aboveboard.scorecard.proposal.columns import Column
from aboveboard.scorecard.proposal.evidence import Contrast, Mask, contrast

STARK_ODDS_RATIO, STARK_Z = 4.0, 5.0
SPLITTING_ODDS_RATIO = 25.0


def checks_of(column: Column, bad: Mask) -> Iterator[str]:
    name = column.name
    if _is_stark(missing := contrast(np.isnan(column.values), bad)):
        yield (
            f"Where it is missing, loans are {missing}. That may be an artefact of process, such as a field "
            "filled in later for some loans only. Keep it only if it is missing in the same way at application."
        )
    if vocabulary.LOAN_TERM(name) and column.is_whole and column.distinct > 6:
        on_scale = column.on_scale
        odd = contrast(column.values[on_scale] % 6 != 0, bad[on_scale])
        if _is_stark(odd) and odd.rate > odd.other_rate:
            yield f"Terms that are not whole half-years are {odd}. They may have been revised after the loan went bad."
    if column.distinct == 2:
        split = contrast(column.values == column.values[np.isfinite(column.values).argmax()], bad)
        if split.odds_ratio >= SPLITTING_ODDS_RATIO and _is_stark(split) and 0.2 < split.rows / len(bad) < 0.8:
            yield f"Its two values nearly split the outcomes, {split}. It may record how outcomes were reported."
    if vocabulary.OWN_ASSESSMENT(name):
        yield (
            "This looks like the lender's own assessment or pricing. A card that reads it leans on the earlier "
            "model, and cannot score an applicant who has not been priced. Remove it unless it is set beforehand."
        )
    elif vocabulary.DISBURSED(name):
        yield "This looks as if it is set at or after funding. Remove it unless it is known at application."
    if vocabulary.COUNTRY(name):
        yield "This can stand in for national origin, a prohibited basis."


def _is_stark(found: Contrast) -> bool:
    return found.odds_ratio >= STARK_ODDS_RATIO and abs(found.z) >= STARK_Z
