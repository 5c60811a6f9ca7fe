"""One-sided paired Wilcoxon signed-rank tests, for many resamplings of the cases at once.

They use the normal approximation with corrections for continuity and ties, and drop zero
differences. A case that is drawn twice is two tied observations.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from denoise_score.kernels import Floats

ALPHA = 0.05


def _one_pair(differences: Floats, counts: NDArray[np.int32]) -> Floats:
    """For each draw, the p-values for "above zero" and for "below zero"."""
    order = np.argsort(np.abs(differences))[np.count_nonzero(differences == 0) :]
    if not len(order):
        return np.ones((2, counts.shape[1]))
    tied = counts[order]
    signed = tied * np.sign(differences[order]).astype(np.int32)[:, None]
    starts = np.flatnonzero(np.diff(np.abs(differences[order]), prepend=0))
    if len(starts) < len(order):
        tied, signed = np.add.reduceat(tied, starts), np.add.reduceat(signed, starts)
    reached = np.cumsum(tied, axis=0, dtype=np.int32)
    n = reached[-1].astype(np.float64)
    twice_rank = 2 * reached - tied + 1
    excess = np.einsum("cd,cd->d", twice_rank, signed, dtype=np.float64) / 4  # of W+ over its mean
    sum_of_cubes = np.einsum("cd,cd,cd->d", tied, tied, tied, dtype=np.float64)
    variance = n * (n + 1) * (2 * n + 1) / 24 - (sum_of_cubes - n) / 48
    with np.errstate(divide="ignore"):  # no variance, with no differences drawn, gives p = 1
        return np.asarray(ndtr((0.5 - np.array([excess, -excess])) / np.sqrt(variance)))


def pairwise(merits: Floats, counts: NDArray[np.int32]) -> Iterator[tuple[int, int, Floats]]:
    """Each ordered pair of entries, with each draw's p-value for "the first is better".

    `merits` is by entry and case, higher being better, and `counts` by draw and case.
    """
    by_case = np.ascontiguousarray(counts.T)
    for first in range(len(merits)):
        for second in range(first):
            above, below = _one_pair(merits[first] - merits[second], by_case)
            yield first, second, above
            yield second, first, below


def holm_adjusted(merits: Floats) -> Floats:
    """By row and column, p for "the row is better", adjusted over all ordered pairs."""
    adjusted = np.ones((len(merits), len(merits)))
    all_cases_once = np.ones((1, merits.shape[1]), np.int32)
    tests = sorted((float(p[0]), i, j) for i, j, p in pairwise(merits, all_cases_once))
    largest = 0.0
    for done, (p, first, second) in enumerate(tests):
        largest = adjusted[first, second] = max(largest, min(p * (len(tests) - done), 1.0))
    return adjusted
