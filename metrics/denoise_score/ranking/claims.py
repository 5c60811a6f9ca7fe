"""Decides which entries are shown to beat which.

The winner, the rank intervals and the significance map are all read from one table of adjusted
p-values, so they cannot contradict each other.
"""

import numpy as np

from denoise_score.arrays import Floats, Indices
from denoise_score.ranking.ranks import ALPHA


def holm(p: Floats) -> Floats:
    """Holm's adjustment of each row of a square table, in which the diagonal is no test."""
    p = np.where(np.eye(len(p), dtype=bool), np.inf, p)
    order = np.argsort(p, axis=1)
    factors = np.arange(len(p) - 1, -1, -1).clip(1)
    rising = np.maximum.accumulate(np.take_along_axis(p, order, 1) * factors, axis=1)
    np.put_along_axis(p, order, rising, 1)
    return p.clip(max=1)


def adjusted_p_values(p: Floats, ranks: Indices) -> Floats:
    """By row and column, p for "the row beats the column". It is 1 unless the row is ahead.

    Args:
        p: Two-sided and unadjusted, for each pair of entries, best entry first.
        ranks: The entries' ranks.
    """
    p = np.where(ranks[:, None] == ranks, 1.0, p)
    # A claim moves the rank intervals of both entries, so it must hold among the tests of each.
    own = holm(p)
    adjusted = np.where(ranks[:, None] < ranks, np.maximum(own, own.T), 1.0)
    if len(p) > 1:
        # "The first beats all others" fails if any one test fails, and needs no adjustment.
        closest = 1 + int(np.argmax(p[0, 1:]))
        adjusted[0, 1:] = adjusted[0, 1:].clip(max=p[0, closest])
        if p[0, closest] >= ALPHA and (adjusted[:, 1:] < ALPHA).any(axis=0).all():
            # Without a winner, someone else must still be able to come first.
            adjusted[:, closest] = adjusted[:, closest].clip(min=p[0, closest])
    return adjusted


def rank_intervals(adjusted: Floats) -> Indices:
    """Each entry's best and worst rank: behind all that beat it, and ahead of all that it beats."""
    beats = adjusted < ALPHA
    return np.column_stack([1 + beats.sum(axis=0), len(beats) - beats.sum(axis=1)])
