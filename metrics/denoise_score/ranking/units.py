"""Sorts a table's scores into independent units, which are what is tested and resampled.

A unit is a declared group, a block of neighbours in one file, or a single case.
"""

import functools
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from denoise_score.arrays import Floats, Indices
from denoise_score.ranking.blocks import blocks_of, neighbour_correlation
from denoise_score.ranking.ranks import difference
from denoise_score.ranking.table import Case, Scores

BLOCKS = "blocks of neighbours"


@dataclass(frozen=True, eq=False)
class Observations:
    """One dataset's observations: its cases or, if it is one stack, the frames of that.

    Attributes:
        values: For each metric, scores by entry and observation.
        units: The unit of each observation, as a position in `ids`.
        ids: Each unit's number among those of all datasets. A group has one number in all.
        kinds: What the units are, such as "cases" or "groups".
        is_one_stack: Whether all the observations come from one file.
    """

    dataset: str
    values: dict[str, Floats]
    units: Indices
    ids: Indices
    kinds: frozenset[str]
    is_one_stack: bool

    @functools.cached_property
    def shares(self) -> Floats:
        """Each unit's share of the observations."""
        return np.bincount(self.units) / len(self.units)

    @property
    def freedom(self) -> float:
        """Degrees of freedom: one less than the units, and fewer if they differ in size (Kish)."""
        return max(1 / float(np.sum(self.shares**2)) - 1, 1.0)

    def unit_means(self, values: Floats) -> Floats:
        """Means by row and unit, of values by row and observation."""
        sizes = np.bincount(self.units)
        ordered = values[:, np.argsort(self.units, kind="stable")]
        return np.asarray(np.add.reduceat(ordered, np.cumsum(sizes) - sizes, axis=1) / sizes)


@dataclass(frozen=True, eq=False)
class Design:
    """The observations of all the datasets on a board."""

    parts: list[Observations]

    @functools.cached_property
    def count(self) -> int:
        """The number of independent units."""
        return max(int(part.ids.max()) for part in self.parts) + 1

    @property
    def observations(self) -> int:
        """The number of cases, or of frames where they stand in for a case."""
        return sum(len(part.units) for part in self.parts)

    @property
    def kinds(self) -> list[str]:
        """What the units are."""
        return sorted({kind for part in self.parts for kind in part.kinds})

    @functools.cached_property
    def strata(self) -> list[list[Observations]]:
        """Independent sets of datasets: those that share groups together, and each other alone."""
        uses = np.bincount(np.concatenate([part.ids for part in self.parts]))
        linked = [part for part in self.parts if uses[part.ids].max() > 1]
        alone = [[part] for part in self.parts if uses[part.ids].max() == 1]
        return [linked, *alone] if linked else alone


def _frames(scores: Scores, dataset: str, columns: list[int]) -> Floats | None:
    """The frames that have all these scores, unless a metric gives the stack one score only."""
    if dataset not in scores.frames:
        return None
    frames = scores.frames[dataset][:, :, columns]
    frames = frames[:, np.isfinite(frames).all(axis=(0, 2))]
    if not difference(frames, frames[:, :1]).any(axis=(0, 1)).all():
        return None
    # Whichever frames were left out, the mean stays the case's score.
    whole = scores.values[:, scores.datasets[dataset]][:, :, columns]
    return np.asarray(frames - frames.mean(axis=1, keepdims=True) + whole)


def _unit_names(cases: list[Case], values: Floats, noun: str) -> list[tuple[str, Hashable]]:
    """For each observation, the kind of its unit and a name for that."""
    dataset = cases[0].dataset
    names: list[tuple[str, Hashable]] = [
        ("groups", case.group) if case.group else (noun, (dataset, at))
        for at, case in enumerate(cases)
    ]
    split = [at for at, case in enumerate(cases) if not case.group and case.origin[1] >= 0]
    if split:
        lengths = list(Counter(cases[at].origin[0] for at in split).values())
        by_metric = values[:, split].transpose(2, 0, 1)
        blocks = blocks_of(lengths, max(neighbour_correlation(it, lengths) for it in by_metric))
        if blocks[-1] + 1 < len(split):
            for at, block in zip(split, blocks.tolist(), strict=True):
                names[at] = BLOCKS, (dataset, block)
    return names


def design_of(scores: Scores, metrics: Sequence[str]) -> Design:
    """The independent units of a table, as far as these metrics show."""
    columns = [list(scores.columns).index(name) for name in metrics]
    datasets_of = Counter(group for group, _ in {(it.group, it.dataset) for it in scores.cases})
    numbers: dict[tuple[str, Hashable], int] = {}
    parts = []
    for dataset, own in scores.datasets.items():
        cases, values = [scores.cases[at] for at in own], scores.values[:, own][:, :, columns]
        noun, group = "cases", cases[0].group
        # A group that is just this one file says no more than the file's name does.
        is_one_stack = len({(case.origin[0], case.group) for case in cases}) == 1
        if is_one_stack and (not group or datasets_of[group] == 1):
            cases = [Case(dataset, case.name) for case in cases]
            if (frames := _frames(scores, dataset, columns)) is not None:
                cases = [Case(dataset, f"[{at}]") for at in range(frames.shape[1])]
                noun, values = "frames", frames
        names = _unit_names(cases, values, noun)
        numbered = [numbers.setdefault(name, len(numbers)) for name in names]
        ids, units = np.unique(numbered, return_inverse=True)
        by_metric = dict(zip(metrics, values.transpose(2, 0, 1).copy(), strict=True))
        kinds = frozenset(kind for kind, _ in names)
        parts.append(Observations(dataset, by_metric, units, ids, kinds, is_one_stack))
    return Design(parts)
