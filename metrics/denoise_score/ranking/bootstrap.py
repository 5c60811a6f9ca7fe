"""Resamples the independent units, in the same way for all entries.

This is the Bayesian bootstrap, which gives each unit a random weight. Unlike drawing with
replacement, it never leaves a dataset empty when groups span datasets.
"""

from typing import NamedTuple

import numpy as np

from denoise_score.arrays import Floats, Indices
from denoise_score.ranking.units import Design, Observations

DRAWS = 1000


class Draws(NamedTuple):
    """The resamples of one dataset.

    Attributes:
        weights: By draw and unit, with a mean of 1 in each draw.
        stretch: For each draw, the factor that `widened` applies.
    """

    weights: Floats
    stretch: Floats

    def widened(self, drawn: Floats, observed: Floats) -> Floats:
        """A statistic by draw and entry, spread out as Student's t is against the normal.

        A plain bootstrap is too sure of itself when the units are few.
        """
        return observed + (drawn - observed) * self.stretch[:, None]


def resample(design: Design, seed: int) -> dict[Observations, Draws]:
    """The draws of each dataset. A group has the same weight in all that it spans."""
    from scipy.special import chdtri

    random = np.random.default_rng(seed)
    weights = random.exponential(size=(DRAWS, design.count))
    draws = {}
    for stratum in design.strata:
        quantiles = random.permutation((np.arange(DRAWS) + 0.5) / DRAWS)
        for part in stratum:
            own, freedom = weights[:, part.ids], part.freedom
            # The weights give (n - 1) / (n + 1) of a mean's variance, and t is z / sqrt(chi2 / df).
            stretch = np.sqrt((freedom + 2) / chdtri(freedom, quantiles))
            draws[part] = Draws(own / own.mean(axis=1, keepdims=True), stretch)
    return draws


def kendall_tau(full: Indices, drawn: Indices) -> float | None:
    """The mean tau-b of rankings by draw against the full one, over the draws that define it."""
    agreement, untied = np.zeros((2, len(drawn)))
    untied_in_full = 0
    for first in range(len(full) - 1):
        ours = np.sign(full[first] - full[first + 1 :])
        theirs = np.sign(drawn[:, first, None] - drawn[:, first + 1 :])
        agreement += theirs @ ours
        untied += np.count_nonzero(theirs, axis=1)
        untied_in_full += int(np.count_nonzero(ours))
    scale = np.sqrt(untied * untied_in_full)
    return float(np.mean(agreement[scale > 0] / scale[scale > 0])) if scale.any() else None
