"""The table of per-plane scores, and the means that are taken from it."""

import functools
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple, TypeAlias, cast

import numpy as np

from denoise_score.arrays import Floats, Indices
from denoise_score.inputs.names import Named
from denoise_score.metrics import METRICS
from denoise_score.metrics.metric import mean
from denoise_score.rules import Rules

if TYPE_CHECKING:
    import pandas

PLACE_COLUMNS = ("channel", "frame", "slice")


class Advice(NamedTuple):
    """One likely mistake, what shows it, and what to do about it.

    Attributes:
        title: Fixed words for this kind of mistake, which tell nothing of the targets.
        seen_in: The plane of the evidence: its case's number, and its position in that case.
    """

    title: str
    evidence: str
    remedy: str
    seen_in: tuple[int, int] | None = None

    def __str__(self) -> str:
        return f"{self.title}. {self.evidence} {self.remedy}"


class Summary(NamedTuple):
    """The mean over datasets of the mean over cases, and the population deviation over cases."""

    mean: float
    std: float


Summaries: TypeAlias = dict[str, Summary]


class Interval(NamedTuple):
    """Where a mean score against the noise-free images lies, with 95% confidence.

    Attributes:
        at_floor: On how many planes the floor sets the score.
        shots_needed: If the error on some plane cannot be told from none, about how many shots
            would resolve it. That plane's upper end is then the cap of 100 dB.
    """

    low: float
    high: float
    at_floor: int
    shots_needed: int | None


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
        grid: The rows of `planes`, by channel, time and depth.
        rules: The rules of its dataset.
    """

    planes: Floats
    grid: Indices = field(repr=False)
    rules: Rules = field(repr=False)

    @property
    def channels(self) -> Sequence[Indices]:
        """The rows of `planes` that make each channel, if there is a C axis."""
        return list(self.grid) if "C" in (self.rules.axes or "") else []

    @property
    def places(self) -> list[list[float]]:
        """Each plane's channel, frame and slice in its file. Without `axes`, they are unknown."""
        if not self.rules.axes:
            return [[math.nan] * len(PLACE_COLUMNS)] * len(self.planes)
        places = np.column_stack(np.unravel_index(self.grid.argsort(None), self.grid.shape))
        return cast(list[list[float]], np.add(places, (0, *self.rules.crop[:2])).tolist())

    @functools.cached_property
    def means(self) -> list[float]:
        """The case's score under each metric."""
        return column_means(self.planes)


@dataclass(frozen=True, eq=False)
class Result:
    """A scored submission. It holds no pixels.

    Attributes:
        hints: Likely mistakes, such as a flip or a wrong scale. They never change a score.
        baseline: What the noisy inputs score, if they were given.
        intervals: By name, for the metrics that are estimated from repeated shots.
    """

    rules: Rules = field(repr=False)
    cases: Sequence[CaseScores] = field(repr=False)
    notes: Sequence[str] = ()
    hints: Sequence[Advice] = ()
    baseline: "Result | None" = None
    intervals: Mapping[str, Interval] = field(default_factory=dict)

    def __repr__(self) -> str:
        means = ", ".join(f"{name}={it.mean:.4f}" for name, it in self.aggregates.items())
        return f"Result({means}, cases={len(self.cases)})"

    def _repr_html_(self) -> str:
        """What a notebook shows."""
        import html

        lines = [*(f"Hint: {it}" for it in self.hints), *self.notes, self.signature]
        table: str = self.summary.to_html(na_rep="")
        return table + "".join(f"<p>{html.escape(line)}</p>" for line in lines)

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

    @property
    def gain(self) -> dict[str, float]:
        """The gains over its own baseline. Empty if it has none."""
        return self.gains_over(self.baseline) if self.baseline else {}

    @property
    def overview(self) -> list[tuple[str, dict[str, float]]]:
        """Named rows of scores by metric: the means, their deviation, the baseline and the gain."""

        def means(summaries: Summaries) -> dict[str, float]:
            return {name: summary.mean for name, summary in summaries.items()}

        rows = [(name, means(summaries)) for name, summaries in self.parts]
        if len(self.cases) > 1:
            rows.append(("std over cases", {name: it.std for name, it in self.aggregates.items()}))
        for end in ("low", "high") if self.intervals else ():
            ends = {name: getattr(it, end) for name, it in self.intervals.items()}
            rows.append((f"95% interval, {end}", ends))
        if self.baseline:
            rows += [("baseline", means(self.baseline.aggregates)), ("gain", self.gain)]
        return rows

    def worst_cases(self) -> list[CaseScores]:
        """The cases from worst to best under the ranking metric."""
        metric = METRICS[self.rules.rank_by[0]]
        column = self.metrics.index(metric.name)
        return sorted(self.cases, key=lambda case: metric.sign * case.means[column])

    @functools.cached_property
    def _has_places(self) -> bool:
        return any({*(case.rules.axes or "")} & {*"CTZ"} for case in self.cases)

    @property
    def columns(self) -> list[str]:
        """The headings of the table of planes."""
        return ["dataset", "case", "plane", *self.metrics, *PLACE_COLUMNS * self._has_places]

    @property
    def rows(self) -> list[list[str | float]]:
        """The rows of the table of planes."""
        return [
            [case.dataset, case.name, plane, *scores, *place * self._has_places]
            for case in self.cases
            for plane, (scores, place) in enumerate(
                zip(case.planes.tolist(), case.places, strict=True)
            )
        ]

    @property
    def table(self) -> "pandas.DataFrame":
        """One row for each plane: dataset, case, plane and the metrics.

        If `axes` has C, T or Z, the columns channel, frame and slice follow.
        """
        import pandas

        table = pandas.DataFrame(self.rows, columns=self.columns)
        return table.astype(dict.fromkeys(PLACE_COLUMNS * self._has_places, "Int64"))

    @property
    def case_table(self) -> "pandas.DataFrame":
        """One row for each case: dataset, case and the metrics."""
        import pandas

        rows = [[case.dataset, case.name, *case.means] for case in self.cases]
        return pandas.DataFrame(rows, columns=["dataset", "case", *self.metrics])

    @property
    def summary(self) -> "pandas.DataFrame":
        """The table that `denoise-score score` prints, with a column for each metric."""
        import pandas

        names, rows = zip(*self.overview, strict=True)
        return pandas.DataFrame(rows, index=names, columns=self.metrics)
