"""Wilcoxon signed-rank statistics of many pairs at once, for the method "significance".

They use the normal approximation with corrections for continuity and ties, and drop zero
differences.
"""

import numpy as np

from denoise_score.arrays import Floats
from denoise_score.ranking.bootstrap import Draws
from denoise_score.ranking.ranks import ROUNDING, difference


def z_scores(first: Floats, others: Floats, draws: Draws | None = None) -> Floats:
    """By draw and other entry, z for "`first` is higher". Without draws there is one row.

    Args:
        first: By unit.
        others: By entry and unit.
        draws: The statistic of each is taken to first order in its weights. That is one matrix
            product, where ranking every draw anew takes 15 times as long.
    """
    gaps = difference(first, others)
    order = np.argsort(np.abs(gaps), axis=1)
    gaps = np.take_along_axis(gaps, order, 1)
    signs, places = np.sign(gaps), np.arange(gaps.shape[1])
    # Equal sizes form a run from `start` to `end`, and share its middle rank.
    steps = np.diff(np.abs(gaps), axis=1) > ROUNDING * np.abs(first)[order[:, 1:]]
    steps |= (signs[:, :-1] == 0) & (signs[:, 1:] != 0)
    start = np.maximum.accumulate(np.pad(steps, ((0, 0), (1, 0))) * places, axis=1)
    ends = np.where(np.pad(steps, ((0, 0), (0, 1))), places, places[-1])
    end = np.minimum.accumulate(ends[:, ::-1], axis=1)[:, ::-1]
    zeros = np.count_nonzero(signs == 0, axis=1, keepdims=True)
    signed_ranks = signs * ((start + end) / 2 + 1 - zeros)
    excess = signed_ranks.sum(axis=1)[None] / 2  # of W+ over its mean
    deviation = np.sqrt(np.einsum("eu,eu->e", signed_ranks, signed_ranks)) / 2
    if draws is not None:
        # W+ counts the pairs of units whose differences have a positive sum. So a unit's
        # weight acts through its own sign on smaller ones, and through the larger ones' signs.
        reached = np.cumsum(signs, axis=1)
        before = np.take_along_axis(reached - signs, start, 1)
        larger = reached[:, -1:] - (before + np.take_along_axis(reached, end, 1)) / 2
        slopes = np.empty_like(gaps)
        np.put_along_axis(slopes, order, (signed_ranks - signs / 2 + larger) * signs**2 / 2, 1)
        excess = draws.widened(excess + (draws.weights - 1) @ slopes.T, excess)
    corrected = np.sign(excess) * np.maximum(np.abs(excess) - 0.5, 0)
    return np.asarray(corrected / np.where(deviation > 0, deviation, 1))
