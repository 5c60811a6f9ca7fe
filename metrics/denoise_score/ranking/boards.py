"""A board: the order of the entries, and how much of that order the scores prove."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from denoise_score.arrays import Floats, Indices
from denoise_score.ranking import claims
from denoise_score.ranking.blocks import FEWEST_BLOCKS
from denoise_score.ranking.bootstrap import DRAWS, kendall_tau, resample
from denoise_score.ranking.methods import METHODS, OVERALLS, Scheme, Standing, standing_of
from denoise_score.ranking.paired import Leads, PairedTests
from denoise_score.ranking.ranks import ALPHA, difference
from denoise_score.ranking.table import Column, Scores
from denoise_score.ranking.units import Design, design_of

FEWEST_CASES = 5
_FEWEST_UNITS_TO_RESAMPLE = 6  # one of two equal entries wins all of 5 units 6% of the time
_ENDS = ALPHA / 2, 1 - ALPHA / 2


def _ranking_metrics(scores: Scores) -> dict[str, Column]:
    return {name: scores.columns[name] for name in scores.rank_by}


def _suffices(design: Design, fewest_units: int) -> bool:
    shows_spread = all(len(part.ids) > 1 for part in design.parts)
    return shows_spread and design.count >= fewest_units and design.observations >= FEWEST_CASES


class Stability(NamedTuple):
    """What the bootstrap finds.

    Attributes:
        score_intervals: Each entry's 95% interval.
        rank_shares: By entry and rank, the share of the draws.
        kendall_tau: The mean agreement of the draws' rankings with the full one, unless all tie.
    """

    score_intervals: Floats
    rank_shares: Floats
    kendall_tau: float | None


@dataclass(frozen=True, eq=False)
class Board:
    """The ranking on one dataset or, where `dataset` is empty, on all. Make one with `Board.of`.

    The entries of `scores`, and all arrays, are in the order of rank. What is None on a board
    cannot be known, because the cases are too few.
    """

    scores: Scores
    scheme: Scheme
    dataset: str

    @classmethod
    def of(cls, scores: Scores, scheme: Scheme, dataset: str = "") -> "Board":
        """Rank a table that has at least one entry. Tied entries are listed by name."""
        ranks = cls(scores, scheme, dataset).ranks
        order = sorted(range(len(ranks)), key=lambda at: (ranks[at], scores.entries[at]))
        return cls(scores.in_order(order), scheme, dataset)

    @cached_property
    def design(self) -> Design:
        """The independent units."""
        return design_of(self.scores, self.scores.rank_by)

    @cached_property
    def standing(self) -> Standing:
        """What the entries are ranked by, in one row."""
        return standing_of(self.design, _ranking_metrics(self.scores), self.scheme)

    @cached_property
    def ranks(self) -> Indices:
        """Each entry's rank."""
        return np.asarray(self.standing.ranks[0])

    @property
    def is_by_mean(self) -> bool:
        """Whether the order is that of one metric's mean, which a t-test can judge."""
        pools_means = self.scheme.overall == "mean" or len(self.design.parts) == 1
        return self.scheme.method == "mean" and len(self.scores.rank_by) == 1 and pools_means

    @property
    def fewest_units(self) -> int:
        """How many independent units its test needs."""
        return FEWEST_BLOCKS if self.is_by_mean else _FEWEST_UNITS_TO_RESAMPLE

    @cached_property
    def is_tested(self) -> bool:
        """Whether there are enough cases for tests and intervals."""
        return _suffices(self.design, self.fewest_units)

    @cached_property
    def _drawn(self) -> Standing:
        draws = resample(self.design, self.scheme.seed)
        return standing_of(self.design, _ranking_metrics(self.scores), self.scheme, draws)

    def _resampled_leads(self, entry: int) -> Leads:
        sign = self.standing.column.sign
        observed, drawn = sign * self.standing.values[0], sign * self._drawn.values
        gaps = difference(drawn[:, entry, None], drawn)
        low, high = np.quantile(gaps, _ENDS, axis=0, method="inverted_cdf")
        # However steady a lead, equal entries give a clean sweep of n units 2 times in 2^n.
        p = np.clip(2 * np.mean(gaps <= 0, axis=0), 2.0 ** (1 - self.design.count), 1)
        return Leads(difference(observed[entry], observed), gaps.std(axis=0), low, high, p)

    @cached_property
    def leads(self) -> list[Leads] | None:
        """Each entry's lead in `standing` over those behind it."""
        if not self.is_tested:
            return None
        leads_of = self._resampled_leads
        if self.is_by_mean:
            sign = self.standing.column.sign
            leads_of = PairedTests(self.design, self.scores.rank_by[0], sign).leads_of
        return [leads_of(entry) for entry in range(len(self.ranks))]

    @cached_property
    def p_values(self) -> Floats | None:
        """Adjusted, for "the row's entry beats the column's"."""
        if self.leads is None:
            return None
        ahead = np.triu([leads.p for leads in self.leads], 1)
        return claims.adjusted_p_values(ahead + ahead.T, self.ranks)

    @cached_property
    def rank_intervals(self) -> Indices | None:
        """The best and the worst rank that each entry may truly have, with 95% confidence."""
        return None if self.p_values is None else claims.rank_intervals(self.p_values)

    @property
    def winner(self) -> str | None:
        """The first entry, if there are others and it is shown to beat them all."""
        if self.rank_intervals is None or len(self.ranks) < 2 or self.rank_intervals[0, 1] > 1:
            return None
        return self.scores.entries[0]

    @cached_property
    def stability(self) -> Stability | None:
        """How the scores and the ranks vary when the units are resampled."""
        if not self.is_tested:
            return None
        ranks = self._drawn.ranks
        return Stability(
            np.quantile(self._drawn.values, _ENDS, axis=0).T,
            np.array([np.bincount(own - 1, minlength=len(self.ranks)) for own in ranks.T]) / DRAWS,
            kendall_tau(self.ranks, ranks),
        )

    @cached_property
    def differences(self) -> dict[str, Leads | None]:
        """For each metric, the first entry's mean minus each entry's, by paired t-tests."""
        designs = {name: design_of(self.scores, [name]) for name in self.scores.columns}
        return {
            name: PairedTests(own, name).leads_of(0) if _suffices(own, FEWEST_BLOCKS) else None
            for name, own in designs.items()
        }

    @cached_property
    def ranks_by_method(self) -> dict[str, Indices]:
        """The ranks under each method and, with several datasets, under the other `overall`."""
        methods = list(METHODS) if self.scores.has_cases else ["mean"]
        schemes = {method: self.scheme._replace(method=method) for method in methods}
        if len(self.design.parts) > 1:
            (other,) = set(OVERALLS) - {self.scheme.overall}
            schemes[f"overall {other}"] = self.scheme._replace(overall=other)
        metrics = _ranking_metrics(self.scores)
        return {
            name: self.ranks
            if it == self.scheme
            else standing_of(self.design, metrics, it).ranks[0]
            for name, it in schemes.items()
        }


def boards_of(scores: Scores, scheme: Scheme) -> list[Board]:
    """The overall board and then, if there are several datasets, one for each."""
    names = list(scores.datasets) if len(scores.datasets) > 1 else []
    own = [Board.of(scores.of_dataset(name), scheme, name) for name in names]
    return [Board.of(scores, scheme), *own]
