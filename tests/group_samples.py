"""Groups for tests of disparities, and the share of intervals that hold the truth."""

import numpy as np

from aboveboard.fairness.groups import Attribute


def groups_of(codes):
    """Group "A", of code 0, is the reference."""
    codes = np.asarray(codes, np.int32)
    return Attribute("group", tuple("ABCDEF"[: max(codes.max() + 1, 2)]), "A", codes)


def coverage(intervals, truth):
    return np.mean([low <= truth <= high for low, high in intervals])
