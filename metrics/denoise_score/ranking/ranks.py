"""Ranks, what counts as a tie, and what counts as significant."""

import numpy as np

from denoise_score.arrays import Floats, Indices

ALPHA = 0.05
ROUNDING = 1e-10  # scores that differ by a smaller share differ by rounding alone, and tie


def ranks_of(merits: Floats) -> Indices:
    """Ranks along the last axis, 1 for the highest. Ties share the lowest: 1, 2, 2, 4."""
    order = np.argsort(-merits, axis=-1)
    ordered = np.take_along_axis(merits, order, -1)
    drops = -np.diff(ordered, prepend=np.inf) > ROUNDING * np.abs(ordered)
    places = np.maximum.accumulate(drops * np.arange(1, merits.shape[-1] + 1), axis=-1)
    ranks = np.empty_like(order)
    np.put_along_axis(ranks, order, places, -1)
    return ranks


def difference(first: Floats, second: Floats) -> Floats:
    """`first` minus `second`, and exactly 0 where they tie."""
    gap = first - second
    return np.where(np.abs(gap) > ROUNDING * np.abs(second), gap, 0.0)
