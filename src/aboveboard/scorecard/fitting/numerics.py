"""The small numeric routines that the fit is made of."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack
from scipy.special import ndtri

from aboveboard.jit import compiled

Floats = NDArray[Any]  # float64, which the stubs of `bincount` and `@` do not carry through
Codes = NDArray[np.uint16]
Indices = NDArray[np.int64]


@compiled
def totals(codes: Codes, values: Floats, size: int) -> Floats:
    # Four sets of sums, so that a run of rows in one bin does not wait on a single addition.
    sums = np.zeros((4, size))
    for row in range(len(codes)):
        sums[row & 3, codes[row]] += values[row]
    return sums[0] + sums[1] + sums[2] + sums[3]  # type: ignore[no-any-return]


@compiled
def cell_totals(rows: Codes, columns: Codes, gradient: Floats, curvature: Floats, height: int, width: int) -> Floats:
    sums = np.zeros((height, width, 2))
    for row in range(len(gradient)):
        sums[rows[row], columns[row], 0] += gradient[row]
        sums[rows[row], columns[row], 1] += curvature[row]
    return sums


@compiled
def shift(codes: Codes, change: Floats, curvature: Floats, gradient: Floats) -> None:
    """Follow a table's change in the gradient of the loss's quadratic model."""
    for row in range(len(codes)):
        gradient[row] -= curvature[row] * change[codes[row]]


@compiled
def add(codes: Codes, values: Floats, total: Floats) -> None:
    for row in range(len(codes)):
        total[row] += values[codes[row]]


@compiled
def merge_order(places: Floats, weights: Floats, barriers: NDArray[np.bool_]) -> Indices:
    """Ward's merging of neighbours: the boundaries in the order that they go, each adding the least squared error.

    `places` is [item, dimension]. Boundary k lies before item k + 1, and never goes if it is a barrier.
    """
    centres, mass = places.copy(), weights + 1e-12
    starts, count = np.arange(len(weights)), len(weights)
    removable = count - 1 - barriers.sum()
    order = np.zeros(removable, np.int64)
    for step in range(removable):
        chosen, least = 0, np.inf
        for at in range(count - 1):
            left, right = starts[at], starts[at + 1]
            distance = 0.0
            for dimension in range(centres.shape[1]):
                distance += (centres[left, dimension] - centres[right, dimension]) ** 2
            cost = distance * mass[left] * mass[right] / (mass[left] + mass[right])
            if cost < least and not barriers[right - 1]:
                least, chosen = cost, at
        left, right = starts[chosen], starts[chosen + 1]
        mass[left] += mass[right]
        for dimension in range(centres.shape[1]):
            centres[left, dimension] += (
                (centres[right, dimension] - centres[left, dimension]) * mass[right] / mass[left]
            )
        order[step], count = right - 1, count - 1
        for at in range(chosen + 1, count):
            starts[at] = starts[at + 1]
    return order


def groups_after(size: int, removed: Indices) -> Indices:
    """The group of each of `size` items in a row, once some boundaries between them are removed."""
    boundaries = np.ones(size - 1, np.int64)
    boundaries[removed] = 0
    return np.concatenate([[0], boundaries.cumsum()])


def merged_into(count: int, places: Floats, weights: Floats) -> Indices:
    order = merge_order(np.ascontiguousarray(places), weights, np.zeros(len(weights) - 1, np.bool_))
    return groups_after(len(weights), order[: max(len(weights) - count, 0)])


def group_means(groups: Indices, values: Floats, weights: Floats) -> Floats:
    weights = weights + 1e-12
    return np.bincount(groups, weights * values) / np.maximum(np.bincount(groups, weights), 1e-300)


def inverse(matrix: Floats) -> Floats:
    """Of a symmetric, positive definite matrix."""
    factor, failed = lapack.dpotrf(matrix, lower=True)
    if failed:
        return np.linalg.pinv(matrix, hermitian=True)
    lower = lapack.dpotri(factor, lower=True)[0]
    return np.asarray(lower + np.tril(lower, -1).T)


def shares(weights: NDArray[Any]) -> Floats:
    padded = weights + 1e-12 * (weights.sum() or 1)
    return np.asarray(padded / padded.sum())


def centred_steps(weights: Floats) -> tuple[Floats, Floats]:
    """For ordered bins: [bin, step], the effect of each unit step with its mean removed, and the length of each step.

    Length is measured in normal scores, which gives the tails room, and evened out so that no step is negligible.
    """
    share = shares(weights)
    steps = np.tri(len(share), len(share) - 1, -1)
    lengths = np.diff(ndtri(np.clip(share.cumsum() - share / 2, 1e-6, 1 - 1e-6)))
    return steps - share @ steps, (lengths + lengths.sum() / max(len(lengths), 1)) / 2 + 1e-6
