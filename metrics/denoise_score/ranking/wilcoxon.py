"""One-sided paired Wilcoxon signed-rank tests, for many resamplings of the cases at once.

They use the normal approximation with corrections for continuity and ties, and drop zero
differences. A case that is drawn twice is two tied observations.
"""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.special import ndtr

from denoise_score.arrays import Floats
from denoise_score.ranking.ranks import ROUNDING, Counts

ALPHA = 0.05


def _statistic(first: Floats, second: Floats, counts: Counts) -> Floats:
    """For each draw, how far W+ is above its mean, and its variance. `counts` is by case."""
    differences, noise = first - second, ROUNDING * np.maximum(np.abs(first), np.abs(second))
    order = np.argsort(np.abs(differences))
    order = order[np.abs(differences[order]) > noise[order]]
    if not len(order):
        return np.zeros((2, counts.shape[1]))
    tied = counts[order]
    signed = tied * np.sign(differences[order]).astype(np.int32)[:, None]
    starts = np.flatnonzero(np.diff(np.abs(differences[order]), prepend=0) > noise[order])
    if len(starts) < len(order):
        tied, signed = np.add.reduceat(tied, starts), np.add.reduceat(signed, starts)
    reached = np.cumsum(tied, axis=0, dtype=np.int32)
    n = reached[-1].astype(np.float64)
    twice_rank = 2 * reached - tied + 1
    excess = np.einsum("cd,cd->d", twice_rank, signed, dtype=np.float64) / 4
    sum_of_cubes = np.einsum("cd,cd,cd->d", tied, tied, tied, dtype=np.float64)
    return np.array([excess, n * (n + 1) * (2 * n + 1) / 24 - (sum_of_cubes - n) / 48])


def pairwise(datasets: Sequence[tuple[Floats, Counts]]) -> Iterator[tuple[int, int, Floats]]:
    """Each ordered pair of entries, with each draw's p-value for "the first is better".

    A dataset is its merits by entry and case, and its counts by draw and case. Each one's
    statistic is divided by the most it can be, so that datasets weigh alike, as in the ranking.
    """
    strata = [(merits, np.ascontiguousarray(counts.T)) for merits, counts in datasets]
    weights = np.array([1 / (len(counts) * (len(counts) + 1)) for _, counts in strata])
    for first, second in itertools.combinations(range(len(strata[0][0])), 2):
        parts = np.array([_statistic(it[first], it[second], counts) for it, counts in strata])
        excess, deviation = weights @ parts[:, 0], np.sqrt(weights**2 @ parts[:, 1])
        with np.errstate(divide="ignore"):  # no variance, with no differences drawn, gives p = 1
            above, below = ndtr((0.5 * weights.min() - np.array([excess, -excess])) / deviation)
        yield first, second, above
        yield second, first, below


def holm_adjusted(datasets: Sequence[Floats]) -> Floats:
    """By row and column, p for "the row is better", adjusted over all ordered pairs."""
    adjusted = np.ones((len(datasets[0]),) * 2)
    each_case_once = [(merits, np.ones((1, merits.shape[1]), np.int32)) for merits in datasets]
    tests = sorted((float(p[0]), i, j) for i, j, p in pairwise(each_case_once))
    largest = 0.0
    for done, (p, first, second) in enumerate(tests):
        largest = adjusted[first, second] = max(largest, min(p * (len(tests) - done), 1.0))
    return adjusted
