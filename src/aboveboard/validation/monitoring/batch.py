"""The applicants to be monitored, reduced to arrays, so that they can come from a file or from anywhere else."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from aboveboard.scorecard.engine import Bins
from aboveboard.validation.discrimination import Floats, Mask


@dataclass(frozen=True)
class KnownOutcomes:
    """`bad` means something only where `usable`. `left_out` counts the other rows by cause."""

    bad: Mask
    usable: Mask
    left_out: dict[str, int]


@dataclass(frozen=True)
class Batch:
    """At least one row, and every weight above zero. `periods` gives the rows of each, oldest first."""

    bins: Bins
    scores: NDArray[np.int64]
    weight: Floats
    outcomes: KnownOutcomes | None = None
    periods: dict[str, NDArray[np.uint32]] = field(default_factory=dict)
