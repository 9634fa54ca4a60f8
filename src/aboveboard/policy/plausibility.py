"""Whether a whole batch is in the wrong unit, or has lost a column. A batch that is merely skewed passes."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from aboveboard import tables
from aboveboard.policy.decider import Decider
from aboveboard.policy.inputs import Columns
from aboveboard.scorecard.card import Feature
from aboveboard.scorecard.inputs import ZERO_DIVISOR_SIZE

FACTOR = 50
"""Half the smallest usual slip, which is a percentage for a fraction, or cents for dollars."""
MOST = 0.8
FEWEST_VALUES = 10
FEWEST_BLANKS = 50
QUARTER = 0.25

Floats = NDArray[np.float64]


def gross_faults(decider: Decider, columns: Columns) -> Iterator[str]:
    if len(columns[decider.inputs.required[0]]) < FEWEST_VALUES:
        return
    card = decider.scorecard.card
    found = decider.scorecard.reader.read(tables.read(decider.frame(columns))).values
    for feature, values, weights in zip(card.tables.features, found, card.everyone.bins, strict=True):
        if feature.column in decider.inputs.filled:
            continue
        shares = np.array(weights) / sum(weights)
        name = f"{feature.name!r} ({feature.formula})" if feature.formula else repr(feature.name)
        if len(values) >= FEWEST_BLANKS and np.isnan(values).all() and shares[feature.missing_bin] < QUARTER:
            yield f"{name} is missing in every row. Usually it is in {shares[feature.missing_bin]:.0%} of them."
        elif not feature.reads_text and shares[: feature.ordered].any():
            codes = [bin.value for bin in feature.bins if bin.value is not None]
            yield from _off_scale(name, values, codes, *_usual(feature, shares))
    for name, rules in decider.policy.inputs.items():
        if rules.typical and name in columns and name not in decider.inputs.texts:
            values, codes = np.array(columns[name], np.float64), list(decider.inputs.special[name])
            yield from _off_scale(repr(name), values, codes, rules.typical, rules.typical)


def _usual(feature: Feature, shares: Floats) -> tuple[float | None, float | None]:
    """Two of the card's edges, as near to the baseline's median as may be: many were above one, and below the other."""
    ranges = shares[: len(feature.edges) + 1]
    below = np.cumsum(ranges) / ranges.sum()
    edges = [(abs(share - 0.5), edge, share) for edge, share in zip(feature.edges, below, strict=False) if edge > 0]
    floor = min((one for one in edges if one[2] <= 1 - QUARTER), default=None)
    ceiling = min((one for one in edges if one[2] >= QUARTER), default=None)
    return floor and floor[1], ceiling and ceiling[1]


def _off_scale(
    name: str, values: Floats, codes: list[float], floor: float | None, ceiling: float | None
) -> Iterator[str]:
    sizes = np.abs(values[~np.isin(values, codes)].astype(np.float64))
    sizes = sizes[sizes < ZERO_DIVISOR_SIZE]
    nonzero = sizes[sizes > 0]  # zero is the same in every unit
    if len(nonzero) < FEWEST_VALUES:
        return
    if floor and np.mean(nonzero < floor / FACTOR) >= MOST:
        yield f"{name} is typically {np.median(nonzero):,.6g}, where about {floor:,.10g} is usual."
    elif ceiling and np.mean(sizes > ceiling * FACTOR) >= MOST:
        yield f"{name} is typically {np.median(sizes):,.6g}, where about {ceiling:,.10g} is usual."
