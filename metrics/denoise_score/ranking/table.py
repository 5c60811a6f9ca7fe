"""The table of scores that is ranked."""

import functools
import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from denoise_score.arrays import Floats

BY_FRAME = " by frame"  # after a metric's name, this heads a column of `Scores.frames` in a file


class Column(NamedTuple):
    """A metric in the table.

    Attributes:
        sign: 1 if higher is better, and -1 if lower is.
        format: Writes a score for people to read.
    """

    title: str
    unit: str = ""
    sign: int = 1
    format: Callable[[float], str] = "{:.5g}".format

    @property
    def heading(self) -> str:
        """The title with the unit."""
        return f"{self.title} ({self.unit})" if self.unit else self.title


class Case(NamedTuple):
    """A case in the table.

    Attributes:
        name: Empty if the scores are means over a whole dataset.
        group: The specimen that it comes from, if that was declared.
    """

    dataset: str
    name: str
    group: str = ""

    @property
    def label(self) -> str:
        """What messages call it."""
        return "/".join(filter(None, (self.dataset, self.name))) or "the mean"

    @property
    def origin(self) -> tuple[str, int]:
        """The file and the place in it: ("stack", 3) for "stack[3]", and else the name and -1."""
        split = re.fullmatch(r"(.*)\[(\d{1,9})\]", self.name, re.DOTALL)
        return (split[1], int(split[2])) if split else (self.name, -1)


class Unranked(NamedTuple):
    """Why an entry is not ranked.

    Attributes:
        cause: It can be published, unlike `reason`, which may name cases.
        status: "disqualified", "late" or "superseded", if the roster is why.
    """

    cause: str
    reason: str
    status: str = ""


NOT_ENTERED = Unranked("not entered", "not entered")  # in a dataset of which it has no case


@dataclass(frozen=True, eq=False)
class Scores:
    """Every entry's scores on every case.

    Attributes:
        cases: Those that were split from one file are in the file's order.
        columns: The metrics, by name.
        values: By entry, case and metric. All are finite, except in `gaps`.
        rank_by: The names of the metrics that decide the order.
        frames: For a dataset that is one stack, scores by entry, frame and metric. NaN marks a
            frame that is left out.
        unranked: The entries that have no place in `values`.
        signature: The rules under which the scores were made, if known.
        targets: A digest of the targets, if known.
        gaps: By entry and dataset, why it has no scores there. No board's entries have any.
    """

    entries: Sequence[str]
    cases: Sequence[Case]
    columns: Mapping[str, Column]
    values: Floats
    rank_by: Sequence[str]
    frames: Mapping[str, Floats] = field(default_factory=dict)
    unranked: Mapping[str, Unranked] = field(default_factory=dict)
    signature: str | None = None
    targets: str | None = None
    gaps: Mapping[tuple[str, str], Unranked] = field(default_factory=dict)

    @functools.cached_property
    def datasets(self) -> dict[str, list[int]]:
        """The positions of each dataset's cases."""
        positions = defaultdict(list)
        for at, case in enumerate(self.cases):
            positions[case.dataset].append(at)
        return dict(positions)

    @property
    def has_cases(self) -> bool:
        """False if the table holds only means over whole datasets."""
        return bool(self.cases[0].name)

    @functools.cached_property
    def means(self) -> dict[str, Floats]:
        """For each metric, every entry's mean over the datasets of its mean over the cases."""
        means = np.mean([self.values[:, own].mean(axis=1) for own in self.datasets.values()], 0)
        return dict(zip(self.columns, means.T, strict=True))

    @functools.cached_property
    def deviations(self) -> dict[str, Floats]:
        """For each metric, every entry's population standard deviation over the cases."""
        return dict(zip(self.columns, self.values.std(axis=1).T, strict=True))

    def of_dataset(self, name: str) -> "Scores":
        """The table of one dataset alone."""
        own = self.datasets[name]
        frames = {name: self.frames[name]} if name in self.frames else {}
        cases = [self.cases[at] for at in own]
        return replace(self, cases=cases, values=self.values[:, own], frames=frames)

    def of_entries(self, names: Sequence[str]) -> "Scores":
        """The table of these entries alone, in this order."""
        positions = {name: at for at, name in enumerate(self.entries)}
        order = [positions[name] for name in names]
        frames = {dataset: own[order] for dataset, own in self.frames.items()}
        return replace(self, entries=list(names), values=self.values[order], frames=frames)
