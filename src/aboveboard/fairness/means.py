"""Each group's weighted mean and how sure it is. Multiplying every weight by one number changes nothing."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aboveboard.fairness.groups import Attribute, Floats
from aboveboard.fairness.proportions import Interval, Proportion, Z


@dataclass(frozen=True)
class Estimates:
    """One value for each group, with its sampling variance and its covariance with the reference's value."""

    value: Floats
    variance: Floats
    covariance: Floats
    reference: int

    def gap(self, group: int) -> tuple[float, float]:
        """The group's value less the reference's, and the standard error of that."""
        variance = self.variance[group] + self.variance[self.reference] - 2 * self.covariance[group]
        return float(self.value[group] - self.value[self.reference]), math.sqrt(max(variance, 0.0))

    def gap_interval(self, group: int) -> Interval:
        gap, error = self.gap(group)
        return gap - Z * error, gap + Z * error

    def ratio_interval(self, group: int) -> Interval:
        """Fieller's interval, which is unbounded when the reference's value cannot be told from 0."""
        own, base = self.value[group], self.value[self.reference]
        a = base**2 - Z**2 * self.variance[self.reference]
        b, c = own * base - Z**2 * self.covariance[group], own**2 - Z**2 * self.variance[group]
        if not a > 0 or np.isnan(c):
            return 0.0, math.inf
        reach = math.sqrt(max(b * b - a * c, 0.0))
        return max(float((b - reach) / a), 0.0), max(float((b + reach) / a), 0.0)


@dataclass(frozen=True)
class GroupMeans(Estimates):
    """`rows` is the expected count where groups are estimated. `size` is Kish's effective size, at most `rows`."""

    rows: Floats
    size: Floats
    spread: Floats
    """The variance of the values themselves within each group."""

    def proportion(self, group: int) -> Proportion:
        """The mean of 0s and 1s, with the size of a plain sample that would be as precise (Korn and Graubard)."""
        rate, variance = min(max(float(self.value[group]), 0.0), 1.0), self.variance[group]
        size = rate * (1 - rate) / variance if 1e-12 < rate < 1 - 1e-12 and variance > 0 else self.size[group]
        return Proportion(rate, round(float(min(size, self.rows[group])), 6))

    def standardised_gap(self, group: int) -> float | None:
        """Cohen's d: the group's mean less the reference's, over their pooled standard deviation."""
        both = [group, self.reference]
        freedom, squares = self.size[both].sum() - 2, self.size[both] @ self.spread[both]
        return self.gap(group)[0] / math.sqrt(squares / freedom) if freedom > 0 and squares > 0 else None


def group_means(attribute: Attribute, values: NDArray[Any], weight: Floats | None = None) -> GroupMeans:
    """A row with a weight of 0 is not counted. A group with no rows has a mean of NaN."""
    values = np.asarray(values, np.float64)
    weight = np.ones(len(values)) if weight is None else np.asarray(weight, np.float64)
    reference, totals = attribute.groups.index(attribute.reference), attribute.totals
    squared = weight * weight
    with np.errstate(divide="ignore", invalid="ignore"):
        rows, total, total_squared = totals(weight > 0), totals(weight), totals(squared, 2)
        mean = totals(weight * values) / total
        # Squares are taken about the reference's mean, so that large amounts lose no digits.
        origin = np.nan_to_num(mean[reference])
        centred, shift = values - origin, mean - origin
        spread = totals(weight * centred**2) / total - shift**2
        errors = totals(squared * centred**2, 2) - 2 * shift * totals(squared * centred, 2) + shift**2 * total_squared
        shared = squared * centred * attribute.membership(attribute.reference)
        covariance = (totals(shared * centred) - shift * totals(shared)) / (total * total[reference])
        variance, size = np.maximum(errors, 0) / total**2, np.fmin(total**2 / total_squared, rows)
    return GroupMeans(mean, variance, covariance, reference, rows, size, np.maximum(spread, 0))


def unmixed_means(attribute: Attribute, values: NDArray[Any], weight: Floats | None = None) -> Estimates:
    """The means of estimated groups by regression on their probabilities, with White's covariance.

    Weighting by probability mixes the groups, and so shrinks a gap that follows the group itself rather than
    surname or area. This undoes the mixing. It is NaN if the probabilities cannot tell the groups apart.
    """
    assert attribute.probabilities is not None
    weight = np.ones(len(values)) if weight is None else weight
    reference, present = attribute.groups.index(attribute.reference), attribute.totals(weight) > 0
    value, covariance = np.full(len(present), np.nan), np.full((len(present), len(present)), np.nan)
    design = attribute.probabilities[:, present]
    weighted = design * weight[:, None]
    gram = weighted.T @ design
    if present.any() and np.linalg.matrix_rank(gram, hermitian=True) == len(gram):
        inverse = np.linalg.inv(gram)
        value[present] = inverse @ (values @ weighted)
        influence = (weighted * (values - design @ value[present])[:, None]) @ inverse
        covariance[np.ix_(present, present)] = influence.T @ influence
    return Estimates(value, covariance.diagonal(), covariance[reference], reference)
