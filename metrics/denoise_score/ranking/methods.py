"""The ways to turn one metric's per-case scores into one number for each entry.

Each takes merits (scores signed so that higher is better) by entry and case, and how often each
case counts in each of some draws. It gives numbers by draw and entry.
"""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from denoise_score.arrays import Floats
from denoise_score.ranking.ranks import Counts, Ranks, ranks_of


def _mean(merits: Floats, counts: Counts) -> Floats:
    # Not a matrix product, whose rounding depends on the number of threads.
    return np.asarray(np.einsum("ec,dc->de", merits, counts.astype(np.float64)) / merits.shape[1])


def _median(merits: Floats, counts: Counts) -> Floats:
    middles = (merits.shape[1] - 1) // 2, merits.shape[1] // 2
    medians = []
    for own in merits:
        order = np.argsort(own)
        reached = np.cumsum(counts[:, order], axis=1, dtype=np.int32)
        low, high = (own[order[np.argmax(reached > middle, axis=1)]] for middle in middles)
        medians.append((low + high) / 2)
    return np.transpose(medians)


def _mean_rank(merits: Floats, counts: Counts) -> Floats:
    return _mean(ranks_of(merits.T).T.astype(np.float64), counts)


def _wins(merits: Floats, counts: Counts) -> Floats:
    from denoise_score.ranking.wilcoxon import ALPHA, pairwise

    wins = np.zeros((len(counts), len(merits)))
    for first, _, p in pairwise([(merits, counts)]):
        wins[:, first] += p < ALPHA
    return wins


class Column(Protocol):
    """What ranking needs to know of a metric."""

    @property
    def title(self) -> str:
        """Its name in a sentence."""

    @property
    def heading(self) -> str:
        """Its title with its unit."""

    @property
    def sign(self) -> int:
        """1 if higher is better, and -1 if lower is."""


class Standing(NamedTuple):
    """What entries are ranked by, by draw and entry. Times `sign`, higher is better."""

    title: str
    values: Floats
    sign: int

    @property
    def ranks(self) -> Ranks:
        """The entries' ranks in each draw."""
        return ranks_of(self.sign * self.values)

    @classmethod
    def mean_rank_of(cls, title: str, standings: list["Standing"]) -> "Standing":
        """The mean of the ranks in several standings."""
        return cls(title, np.mean([standing.ranks for standing in standings], axis=0), -1)


class Method(NamedTuple):
    """A way to rank. `sign` is 1 if higher is better, or None if the metric decides that."""

    title: str
    summarise: Callable[[Floats, Counts], Floats]
    sign: int | None = None

    def standing(self, metric: Column, scores: Floats, counts: Counts) -> Standing:
        """What this method ranks the entries by, in each draw of the cases."""
        values = self.summarise(metric.sign * scores, counts)
        title = self.title.format(metric.title)
        if self.sign is None:
            return Standing(title, metric.sign * values, metric.sign)
        return Standing(title, values, self.sign)


METHODS = {
    "mean": Method("mean {}", _mean),
    "median": Method("median {}", _median),
    "mean-rank": Method("mean rank by {}", _mean_rank, -1),
    "significance": Method("significant wins by {}", _wins, 1),
}
