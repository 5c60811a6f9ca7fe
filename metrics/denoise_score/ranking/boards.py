"""A board: the order of the entries, and how much of that order the scores prove."""

from collections.abc import Mapping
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


def _differences(scores: Scores) -> dict[str, Leads | None]:
    designs = {name: design_of(scores, [name]) for name in scores.columns}
    return {
        name: PairedTests(own, name).leads_of(0) if _suffices(own, FEWEST_BLOCKS) else None
        for name, own in designs.items()
    }


class Difference(NamedTuple):
    """The first entry's mean minus another's, and the ends of its 95% interval if it has one."""

    difference: float
    low: float | None = None
    high: float | None = None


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

    Attributes:
        scores: Of the entries that compete. No rank or test depends on any others.
        with_baselines: The same table with the baselines added at its end, if there are any.
        teams: The team of each entry that has one, or None if there is no roster.
    """

    scores: Scores
    scheme: Scheme
    dataset: str
    with_baselines: Scores | None = None
    teams: Mapping[str, str] | None = None

    @classmethod
    def of(cls, scores: Scores, scheme: Scheme, dataset: str = "") -> "Board":
        """Rank a table. Tied entries are listed by name."""
        ranks = cls(scores, scheme, dataset).ranks
        order = sorted(range(len(ranks)), key=lambda at: (ranks[at], scores.entries[at]))
        return cls(scores.of_entries([scores.entries[at] for at in order]), scheme, dataset)

    @property
    def shown(self) -> Scores:
        """The table of the ranked entries and then the baselines."""
        return self.with_baselines or self.scores

    @property
    def baselines(self) -> list[str]:
        """The entries that are shown, but do not compete."""
        return list(self.shown.entries[len(self.scores.entries) :])

    @cached_property
    def baseline_scores(self) -> list[float | None]:
        """Each baseline's `standing`, or None where that is made of ranks or wins."""
        if not self.baselines or self.standing.is_relative:
            return [None] * len(self.baselines)
        alone = Board(self.shown.of_entries(self.baselines), self.scheme, self.dataset)
        return list(alone.standing.values[0].tolist())

    def label(self, entry: str) -> str:
        """An entry's name, with its team or the word "baseline" in brackets."""
        remark = "baseline" if entry in self.baselines else (self.teams or {}).get(entry, entry)
        return entry if remark == entry else f"{entry} ({remark})"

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
        return bool(self.scores.entries) and _suffices(self.design, self.fewest_units)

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
        return _differences(self.scores)

    @cached_property
    def shown_differences(self) -> dict[str, list[Difference]]:
        """For each metric, the difference to each entry of `shown` behind the first."""
        found: dict[str, list[Difference]] = {name: [] for name in self.scores.columns}
        if not self.scores.entries:
            return found
        tables = [(self.scores, self.differences)]
        if self.baselines:
            versus = self.shown.of_entries([self.scores.entries[0], *self.baselines])
            tables.append((versus, _differences(versus)))
        for scores, differences in tables:
            for name, leads in differences.items():
                gaps = scores.means[name][0] - scores.means[name]
                marks = np.column_stack([gaps, leads.low, leads.high] if leads else [gaps])
                found[name] += [Difference(*own) for own in marks[1:].tolist()]
        return found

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
