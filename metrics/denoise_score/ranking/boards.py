"""Leaderboards, with the uncertainty that a bootstrap over cases finds in them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np
from scipy.special import ndtr, stdtrit

from denoise_score.arrays import Floats
from denoise_score.errors import SubmissionError
from denoise_score.ranking.methods import METHODS, Column, Standing
from denoise_score.ranking.ranks import Counts, Ranks, ranks_of
from denoise_score.ranking.wilcoxon import holm_adjusted

DRAWS = 1000
FEWEST_CASES = 5  # with fewer, not even a clean sweep is significant
_TAIL = 0.025


@dataclass(frozen=True)
class Row:
    """One entry on one board. `cases` is what each case adds to its standing."""

    entry: str
    rank: int
    score: float
    means: dict[str, float]
    cases: Floats


@dataclass(frozen=True)
class Uncertainty:
    """Arrays are in the order of the board's rows.

    Attributes:
        rank_shares: By entry and rank, the share of the draws.
        kendall_tau: The mean agreement of the draws' rankings with the full one, unless all tie.
        p_values: Holm-adjusted, for "the row's entry is better than the column's".
        lead_shares: The share of the draws in which the first entry is ahead of each.
    """

    score_intervals: Floats
    rank_intervals: Ranks
    rank_shares: Floats
    kendall_tau: float | None
    p_values: Floats
    lead_shares: Floats


@dataclass(frozen=True)
class Board:
    """The ranking on one dataset or, where `dataset` is empty, on all."""

    dataset: str
    ranked_by: str
    case_measure: str
    cases: int
    rows: list[Row]
    uncertainty: Uncertainty | None


def draw_counts(cases: int, random: np.random.Generator) -> Counts:
    """How often each case is drawn in each sample, below a first row that takes each once."""
    draws = random.multinomial(cases, np.full(cases, 1 / cases), DRAWS * (cases >= FEWEST_CASES))
    return np.vstack([np.ones(cases), draws]).astype(np.int32)


def _kendall_tau(full: Ranks, drawn: Ranks) -> float | None:
    """The mean of tau-b over the draws in which it is defined."""
    first, second = np.triu_indices(len(full), 1)
    ours = np.sign(full[first] - full[second])
    taus = []
    for ranks in drawn:
        theirs = np.sign(ranks[first] - ranks[second])
        if untied := np.count_nonzero(ours) * np.count_nonzero(theirs):
            taus.append(int(ours @ theirs) / math.sqrt(untied))
    return math.fsum(taus) / len(taus) if taus else None


def _uncertainty(standing: Standing, case_merits: list[Floats]) -> Uncertainty:
    cases = sum(merits.shape[1] for merits in case_merits)
    ranks = standing.ranks
    full, drawn = ranks[0], ranks[1:]
    # Plain percentiles are too narrow with few cases. These are widened as Student's t is.
    tail = float(ndtr(math.sqrt(cases / (cases - 1)) * stdtrit(cases - 1, _TAIL)))
    return Uncertainty(
        np.quantile(standing.values[1:], [tail, 1 - tail], axis=0).T,
        np.quantile(drawn, [_TAIL, 1 - _TAIL], axis=0, method="inverted_cdf").T.astype(np.intp),
        np.array([np.bincount(own - 1, minlength=len(full)) for own in drawn.T]) / DRAWS,
        _kendall_tau(full, drawn),
        holm_adjusted(case_merits),
        np.mean(drawn[:, :1] < drawn, axis=0),
    )


@dataclass(frozen=True)
class Scores:
    """The entries' scores by entry, case and metric, each case's dataset, and the metrics."""

    entries: Sequence[str]
    values: Floats
    datasets: Sequence[str]
    columns: Mapping[str, Column]
    rank_by: Sequence[str]

    def cases_of(self, dataset: str) -> list[int]:
        """The positions of one dataset's cases."""
        return [index for index, own in enumerate(self.datasets) if own == dataset]

    def of_dataset(self, name: str) -> "Scores":
        """The table of one dataset alone."""
        own = self.cases_of(name)
        return replace(self, values=self.values[:, own], datasets=[name] * len(own))

    def of_metric(self, name: str) -> Floats:
        """One metric's scores, by entry and case."""
        return self.values[:, :, list(self.columns).index(name)]

    def standing(self, method: str, counts: Counts) -> Standing:
        """What the entries are ranked by in each draw: one metric, or the mean rank by several."""
        standings = [
            METHODS[method].standing(self.columns[name], self.of_metric(name), counts)
            for name in self.rank_by
        ]
        if len(standings) == 1:
            return standings[0]
        titles = " and ".join(standing.title for standing in standings)
        return Standing.mean_rank_of(f"mean of the ranks by {titles}", standings)

    def by_case(self) -> Standing:
        """The ranking metric on each case or, for several, the mean of their ranks on it."""
        standings = [
            Standing(self.columns[name].heading, self.of_metric(name).T, self.columns[name].sign)
            for name in self.rank_by
        ]
        if len(standings) == 1:
            return standings[0]
        return Standing.mean_rank_of("The metrics' mean rank", standings)


def _board(dataset: str, scores: Scores, standing: Standing) -> Board:
    ranks = ranks_of(standing.sign * standing.values[0])
    order = sorted(range(len(ranks)), key=lambda index: (ranks[index], scores.entries[index]))
    by_case = scores.by_case()
    parts = [scores.cases_of(name) for name in sorted(set(scores.datasets))]
    rows = [
        Row(
            scores.entries[index],
            int(ranks[index]),
            float(standing.values[0, index]),
            {n: fmean(fmean(scores.of_metric(n)[index, c]) for c in parts) for n in scores.columns},
            by_case.values[:, index],
        )
        for index in order
    ]
    uncertainty = None
    if len(standing.values) > 1:
        in_order = standing._replace(values=standing.values[:, order])
        merits = by_case.sign * by_case.values.T[order]
        uncertainty = _uncertainty(in_order, [merits[:, cases] for cases in parts])
    return Board(dataset, standing.title, by_case.title, len(scores.datasets), rows, uncertainty)


def boards(scores: Scores, method: str, seed: int) -> list[Board]:
    """The overall board and then, if there are several datasets, one for each."""
    if not scores.entries:
        return [Board("", "", "", len(scores.datasets), [], None)]
    random = np.random.default_rng(seed)
    parts = {name: scores.of_dataset(name) for name in sorted(set(scores.datasets))}
    standings = [
        part.standing(method, draw_counts(len(part.datasets), random)) for part in parts.values()
    ]
    if len(parts) == 1:
        return [_board("", scores, standings[0])]
    draws = min(len(standing.values) for standing in standings)
    alike = [standing._replace(values=standing.values[:draws]) for standing in standings]
    overall = Standing.mean_rank_of("mean rank over datasets", alike)
    return [_board("", scores, overall), *map(_board, parts, parts.values(), standings)]


@dataclass(frozen=True)
class Leaderboard:
    """The whole result of a ranking. `boards` begins with the overall one."""

    scores: Scores
    signature: str
    method: str
    seed: int
    boards: list[Board]
    unranked: dict[str, SubmissionError]
