"""Paired t-tests of the entries' means, in which datasets weigh alike.

With one dataset whose units are of one size, this is Student's test on the units' means. With
several datasets it is Welch's.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from denoise_score.arrays import Floats
from denoise_score.ranking.ranks import ALPHA, difference
from denoise_score.ranking.units import BLOCKS, Design, Observations


class Leads(NamedTuple):
    """How far one entry is ahead of each entry.

    Attributes:
        error: The standard error of `lead`.
        low, high: The ends of its 95% interval.
        p: Two-sided and unadjusted.
    """

    lead: Floats
    error: Floats
    low: Floats
    high: Floats
    p: Floats


def _influences(stratum: list[Observations], metric: str) -> Floats:
    """By entry and unit, how much a mean moves without that unit: the jackknife.

    Their squares add up to the variance of the sum of these datasets' means.
    """
    ids = np.unique(np.concatenate([part.ids for part in stratum]))
    total = np.zeros((len(stratum[0].values[metric]), len(ids)))
    for part in stratum:
        values, shares = part.values[metric], part.shares
        residuals = part.unit_means(values) - values.mean(axis=1, keepdims=True)
        scale = shares / (1 - shares) * np.sqrt(1 - 1 / len(shares))
        total[:, np.searchsorted(ids, part.ids)] += residuals * scale
    return total


def _satterthwaite(variances: Floats, freedoms: Floats) -> Floats:
    """The degrees of freedom of a sum of variances, which lie along the last axis."""
    variances = np.where(variances.any(axis=-1, keepdims=True), variances, 1.0)
    shares = variances / variances.sum(axis=-1, keepdims=True)
    return np.asarray(1 / np.sum(shares**2 / freedoms, axis=-1))


class PairedTests:
    """The tests on one metric. Every dataset needs at least two units."""

    def __init__(self, design: Design, metric: str, sign: int = 1) -> None:
        """With `sign` -1, the entry with the lower mean has the lead."""
        parts = design.parts
        self._means = sign * np.mean([part.values[metric].mean(axis=1) for part in parts], 0)
        influences = [_influences(stratum, metric) / len(parts) for stratum in design.strata]
        self._influences = np.hstack(influences)
        self._starts = np.cumsum([0, *(own.shape[1] for own in influences[:-1])])
        self._freedoms = np.array([min(it.freedom for it in own) for own in design.strata])
        # A small dataset that happens to vary little would borrow the large ones' degrees of
        # freedom. So they are capped at what they would be if all cases varied alike.
        alike = [
            sum(1 / (len(it.units) if BLOCKS in it.kinds else it.freedom + 1) for it in own)
            for own in design.strata
        ]
        self._most_freedom = _satterthwaite(np.array(alike), self._freedoms)

    def leads_of(self, entry: int) -> Leads:
        """The lead of the entry at this position over each entry."""
        squares = (self._influences[entry] - self._influences) ** 2
        variances = np.add.reduceat(squares, self._starts, axis=1)
        freedom = np.minimum(_satterthwaite(variances, self._freedoms), self._most_freedom)
        lead, error = difference(self._means[entry], self._means), np.sqrt(variances.sum(axis=1))
        with np.errstate(divide="ignore", invalid="ignore"):  # a lead that never varies has p = 0
            p = np.where(lead == 0, 1.0, 2 * stdtr(freedom, -np.abs(lead) / error))
        margin = stdtrit(freedom, 1 - ALPHA / 2) * error
        return Leads(lead, error, lead - margin, lead + margin, p)


def units_needed(lead: float, error: float, units: int) -> float:
    """How many units find a lead of this size 4 times in 5, given its error with `units`."""
    # The normal formula, with Guenther's z^2 / 2 for the t-test.
    z, z_power = 1.96, 0.84
    return units * ((z + z_power) * error / lead) ** 2 + z**2 / 2
