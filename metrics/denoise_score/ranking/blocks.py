"""Joins neighbours in a stack into blocks that are long enough to be nearly independent."""

import math
from collections.abc import Sequence

import numpy as np

from denoise_score.arrays import Floats, Indices
from denoise_score.ranking.ranks import ROUNDING

FEWEST_BLOCKS = 3
_MOST_BLOCKS = 5000  # more would add no power, and the bootstrap's memory grows with them
_NEGLIGIBLE_CORRELATION = 0.1
_CHANCE = 3.5  # standard errors that the largest of many pairs' correlations reaches by chance


def neighbour_correlation(scores: Floats, lengths: Sequence[int]) -> float:
    """The lag-1 autocorrelation of the differences between entries.

    It is the mean over all pairs of entries, unless one pair is far more correlated than chance
    explains: many erratic entries must not hide two that drift.

    Args:
        scores: By entry and position, stack after stack.
        lengths: The length of each stack.
    """
    count = scores.shape[1]
    is_linked = np.diff(np.repeat(np.arange(len(lengths)), lengths)) == 0
    centred = scores - scores.mean(axis=1, keepdims=True)
    noise = (ROUNDING * np.abs(scores).max(axis=1)) ** 2
    found: list[float] = []
    for first in range(len(scores) - 1 if is_linked.any() else 0):
        gaps = centred[first] - centred[first + 1 :]
        variances = np.mean(gaps**2, axis=1)
        covariances = np.mean((gaps[:, 1:] * gaps[:, :-1])[:, is_linked], axis=1)
        varies = variances > noise[first]
        found += (covariances[varies] / variances[varies]).tolist()
    if not found:
        return 0.0
    largest = math.atanh(np.clip(max(found), 0, 0.999))
    beyond_chance = math.tanh(largest - _CHANCE / math.sqrt(count))
    # The estimate is too low by about (1 + 3 r) / n.
    return min((count * max(float(np.mean(found)), beyond_chance) + 1) / max(count - 3, 1), 1.0)


def blocks_of(lengths: Sequence[int], correlation: float) -> Indices:
    """The block of each position, numbered from 0. No block spans two stacks."""
    # n neighbours are worth n (1 - r) / (1 + r) independent ones. A block holds two of those.
    share = 1.0
    if correlation >= _NEGLIGIBLE_CORRELATION:
        share = (1 - correlation) / (2 * (1 + correlation))
    share = min(share, _MOST_BLOCKS / sum(lengths))
    fewest = math.ceil(FEWEST_BLOCKS / len(lengths))
    blocks, start = [], 0
    for length in lengths:
        count = min(max(int(length * share), fewest), length)
        blocks.append(start + np.arange(length) * count // length)
        start += count
    return np.concatenate(blocks)
