"""The ways to turn the entries' scores into one number each, by which they are ranked."""

from collections.abc import Callable, Mapping
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from denoise_score.arrays import Floats, Indices
from denoise_score.ranking.bootstrap import Draws
from denoise_score.ranking.ranks import ALPHA, ranks_of
from denoise_score.ranking.table import Column
from denoise_score.ranking.units import Design, Observations
from denoise_score.ranking.wilcoxon import z_scores

OVERALLS = ("mean", "mean-rank")
PER_TEAM = ("best", "last")


def _mean(merits: Floats, part: Observations, draws: Draws | None) -> Floats:
    observed = merits.mean(axis=1)[None]
    if draws is None:
        return np.asarray(observed)
    weights = draws.weights * part.shares
    # Not a matrix product, whose rounding depends on the number of threads.
    sums = np.einsum("eu,du->de", part.unit_means(merits), weights)
    return draws.widened(sums / weights.sum(axis=1, keepdims=True), observed)


def _median(merits: Floats, part: Observations, draws: Draws | None) -> Floats:
    observed = np.median(merits, axis=1)[None]
    if draws is None:
        return np.asarray(observed)
    medians = []
    for own in merits:
        order = np.argsort(own)
        reached = np.cumsum(draws.weights.take(part.units[order], axis=1), axis=1)
        medians.append(own[order[np.argmax(reached >= reached[:, -1:] / 2, axis=1)]])
    return draws.widened(np.transpose(medians), observed)


def _mean_rank(merits: Floats, part: Observations, draws: Draws | None) -> Floats:
    return _mean(ranks_of(merits.T).T.astype(np.float64), part, draws).clip(1, len(merits))


def _wins(merits: Floats, part: Observations, draws: Draws | None) -> Floats:
    means, critical = part.unit_means(merits), NormalDist().inv_cdf(1 - ALPHA)
    wins = np.zeros((1 if draws is None else len(draws.weights), len(merits)))
    for first in range(len(merits) - 1):
        z = z_scores(means[first], means[first + 1 :], draws)
        wins[:, first] += np.count_nonzero(z > critical, axis=1)
        wins[:, first + 1 :] += z < -critical
    return wins


class Method(NamedTuple):
    """A way to rank the entries on one dataset by one metric.

    Attributes:
        summarise: Turns merits (scores signed so that higher is better) by entry and observation
            into numbers by draw and entry. Without draws it gives one row.
        column: What those numbers are, or None if they are scores in the metric's own units.
    """

    title: str
    summarise: Callable[[Floats, Observations, Draws | None], Floats]
    column: Column | None = None


_RANK = Column("rank", sign=-1)
METHODS = {
    "mean": Method("mean {}", _mean),
    "median": Method("median {}", _median),
    "mean-rank": Method("mean rank by {}", _mean_rank, _RANK),
    "significance": Method("significant wins by {}", _wins, Column("wins")),
}


class Scheme(NamedTuple):
    """How to rank: a key of `METHODS`, one of `OVERALLS`, and the bootstrap's seed."""

    method: str = "mean"
    overall: str = "mean"
    seed: int = 0


class Standing(NamedTuple):
    """What entries are ranked by: numbers by draw and entry, and what they are.

    Attributes:
        is_relative: Whether an entry's number depends on the other entries, as a rank does.
    """

    column: Column
    values: Floats
    is_relative: bool = True

    @property
    def ranks(self) -> Indices:
        """The entries' ranks in each draw."""
        return ranks_of(self.column.sign * self.values)


def _mean_of_ranks(title: str, standings: list[Standing]) -> Standing:
    return Standing(_RANK._replace(title=title), np.mean([it.ranks for it in standings], axis=0))


def standing_of(
    design: Design,
    metrics: Mapping[str, Column],
    scheme: Scheme,
    draws: Mapping[Observations, Draws] | None = None,
) -> Standing:
    """What the entries are ranked by: one row for the scores as they are, or one for each draw."""
    method = METHODS[scheme.method]

    def by_metric(parts: list[Observations], name: str, metric: Column) -> Standing:
        summaries = [
            method.summarise(metric.sign * it.values[name], it, draws[it] if draws else None)
            for it in parts
        ]
        column = (method.column or metric)._replace(title=method.title.format(metric.title))
        values = np.mean(summaries, axis=0) * (1 if method.column else metric.sign)
        return Standing(column, values, method.column is not None)

    def by_all_metrics(parts: list[Observations]) -> Standing:
        standings = [by_metric(parts, *metric) for metric in metrics.items()]
        titles = " and ".join(standing.column.title for standing in standings)
        if len(standings) == 1:
            return standings[0]
        return _mean_of_ranks(f"mean of the ranks by {titles}", standings)

    if scheme.overall == "mean" or len(design.parts) == 1:
        return by_all_metrics(design.parts)
    by_dataset = [by_all_metrics([part]) for part in design.parts]
    return _mean_of_ranks("mean rank over datasets", by_dataset)
