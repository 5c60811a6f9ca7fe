"""The table of per-plane scores, and the means that are taken from it."""

import functools
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from denoise_score.arrays import Floats, Indices
from denoise_score.inputs.names import Named
from denoise_score.metrics import METRICS
from denoise_score.metrics.metric import mean
from denoise_score.rules import Rules

if TYPE_CHECKING:
    import pandas


class Summary(NamedTuple):
    """The mean over datasets of the mean over cases, and the population deviation over cases."""

    mean: float
    std: float


Summaries: TypeAlias = dict[str, Summary]


def column_means(scores: Floats) -> list[float]:
    """Each metric's mean over the planes that were not left out."""
    return [mean(column) for column in scores.T.tolist()]


def summarise(datasets: Sequence[str], scores: Sequence[float]) -> Summary:
    """One metric's scores of some cases, given the dataset of each."""
    by_dataset = defaultdict(list)
    for dataset, score in zip(datasets, scores, strict=True):
        by_dataset[dataset].append(score)
    centre = mean(scores)
    gaps = sorted(score - centre for score in scores if not math.isnan(score))
    deviation = math.hypot(*gaps) / math.sqrt(len(gaps)) if gaps else math.nan
    return Summary(mean([mean(own) for own in by_dataset.values()]), deviation)


@dataclass(frozen=True, eq=False)
class CaseScores(Named):
    """One case's scores.

    Attributes:
        planes: By plane and metric. NaN marks a plane that is left out.
        channels: The rows of `planes` that make each channel, if there is a C axis.
    """

    planes: Floats
    channels: Sequence[Indices] = ()

    @functools.cached_property
    def means(self) -> list[float]:
        """The case's score under each metric."""
        return column_means(self.planes)


@dataclass(frozen=True, eq=False)
class Result:
    """A scored submission. It holds no pixels."""

    rules: Rules = field(repr=False)
    cases: Sequence[CaseScores] = field(repr=False)
    notes: Sequence[str] = ()

    def __repr__(self) -> str:
        means = ", ".join(f"{name}={it.mean:.4f}" for name, it in self.aggregates.items())
        return f"Result({means}, cases={len(self.cases)})"

    @property
    def metrics(self) -> tuple[str, ...]:
        """The names of the metrics that were scored, in order."""
        return self.rules.metrics

    @property
    def signature(self) -> str:
        """One line that names the rules. Compare only results whose signatures are equal."""
        return self.rules.signature

    @property
    def plane_count(self) -> int:
        """How many planes there are, with those that were left out."""
        return sum(len(case.planes) for case in self.cases)

    def _summaries(self, rows: Iterable[tuple[str, list[float]]]) -> Summaries:
        datasets, means = zip(*rows, strict=True)
        columns = zip(self.metrics, zip(*means, strict=True), strict=True)
        summaries = {name: summarise(datasets, column) for name, column in columns}
        return {name: it for name, it in summaries.items() if not math.isnan(it.mean)}

    @functools.cached_property
    def aggregates(self) -> Summaries:
        """The submission's score under each metric."""
        return self._summaries((case.dataset, case.means) for case in self.cases)

    @functools.cached_property
    def datasets(self) -> dict[str, Summaries]:
        """Each dataset's scores, by its name. Empty if the challenge has no datasets."""
        rows = defaultdict(list)
        for case in self.cases:
            rows[case.dataset].append((case.dataset, case.means))
        return {name: self._summaries(own) for name, own in rows.items() if name}

    @functools.cached_property
    def channels(self) -> dict[int, Summaries]:
        """By index on the C axis. A channel that is constant throughout lacks those metrics."""
        rows = defaultdict(list)
        for case in self.cases:
            for channel, planes in enumerate(case.channels):
                rows[channel].append((case.dataset, column_means(case.planes[planes.ravel()])))
        return {channel: self._summaries(own) for channel, own in rows.items()}

    @property
    def parts(self) -> list[tuple[str, Summaries]]:
        """The whole submission, each dataset and each channel, by name."""
        channels = [(f"channel {index}", summaries) for index, summaries in self.channels.items()]
        return [("submission", self.aggregates), *self.datasets.items(), *channels]

    def gains_over(self, baseline: "Result") -> dict[str, float]:
        """How much better each mean is than the baseline's, whichever way is better."""
        return {
            name: METRICS[name].sign * (summary.mean - baseline.aggregates[name].mean)
            for name, summary in self.aggregates.items()
        }

    def worst_cases(self) -> list[CaseScores]:
        """The cases from worst to best under the ranking metric."""
        metric = METRICS[self.rules.rank_by[0]]
        column = self.metrics.index(metric.name)
        return sorted(self.cases, key=lambda case: metric.sign * case.means[column])

    @property
    def columns(self) -> list[str]:
        """The headings of the table of planes."""
        return ["dataset", "case", "plane", *self.metrics]

    @property
    def rows(self) -> list[list[str | float]]:
        """The rows of the table of planes."""
        return [
            [case.dataset, case.name, plane, *scores]
            for case in self.cases
            for plane, scores in enumerate(case.planes.tolist())
        ]

    @property
    def table(self) -> "pandas.DataFrame":
        """One row for each plane: dataset, case, plane, and then the metrics."""
        import pandas

        return pandas.DataFrame(self.rows, columns=self.columns)
