"""Which planes get a closer look, and what they are called."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias, TypeVar

import numpy as np

from denoise_score.advice.pair import Pair
from denoise_score.arrays import Plane
from denoise_score.inputs.cases import Case
from denoise_score.inputs.submission import Submission
from denoise_score.metrics import METRICS
from denoise_score.result import Result

Item = TypeVar("Item")
Key: TypeAlias = tuple[int, int]  # a case's number, and a plane's position in that case

_MOST_OTHER_METRICS = 2
_MOST_DATASETS = 4


def axis_words(case: Case) -> tuple[str, str, str]:
    """What one step is called along each axis of `Case.grid`."""
    return "channel", "frame", "slice" if "Z" in (case.rules.axes or "") else "plane"


def place(case: Case, position: int) -> str:
    """Where a plane is in its case, such as "frame 7, channel 1". Empty for a single plane."""
    steps, words = np.argwhere(case.grid == position)[0], axis_words(case)
    return ", ".join(f"{words[i]} {steps[i]}" for i in (1, 2, 0) if case.grid.shape[i] > 1)


@dataclass(frozen=True, eq=False)
class PickedPlane:
    """One plane of a case, and of its prediction. It holds no pixels."""

    cases: Sequence[Case]
    submission: Submission
    number: int
    position: int

    @property
    def key(self) -> Key:
        """The case's number and the plane's position."""
        return self.number, self.position

    @property
    def case(self) -> Case:
        """The case that the plane belongs to."""
        return self.cases[self.number]

    @property
    def index(self) -> int:
        """The plane's number in its file."""
        return int(self.case.planes[self.position])

    @property
    def name(self) -> str:
        """What hints and pages call this plane."""
        where = place(self.case, self.position)
        return f"{self.case.label} ({where})" if where else self.case.label

    def target(self) -> Plane:
        """Read the target's plane."""
        return self.case.target.stack.plane(self.index)

    def read_from(self, submission: Submission) -> Plane:
        """Read this plane of any submission, such as the noisy inputs."""
        return submission.predictions[self.case.target].stack.plane(self.index)

    def read(self) -> Pair:
        """Read the target's plane, the prediction's and any mask's."""
        mask = self.case.target.companions.get("mask")
        counted = mask.plane(self.index) != 0 if mask else None
        return Pair(self.target(), self.read_from(self.submission), counted)

    def in_same_file(self, index: int) -> "PickedPlane":
        """Another plane of this file, which may belong to another of its cases."""
        return next(
            replace(self, number=number, position=int(np.searchsorted(case.planes, index)))
            for number, case in enumerate(self.cases)
            if case.target is self.case.target and index in case.planes
        )


def spread(items: Sequence[Item], most: int) -> list[Item]:
    """At most this many items, evenly spaced from the first."""
    count = min(most, len(items))
    return [items[i * len(items) // count] for i in range(count)]


def telling_planes(result: Result) -> dict[Key, str]:
    """The planes that hints examine and the report shows first, each with why it was picked."""
    ranking = METRICS[result.rules.rank_by[0]]
    signs = [METRICS[name].sign for name in result.metrics]
    scores = np.concatenate([case.planes for case in result.cases]) * signs
    starts = np.cumsum([0, *(len(case.planes) for case in result.cases)])
    ranked = scores[:, result.metrics.index(ranking.name)]
    picked: dict[Key, str] = {}

    def pick(row: int, reason: str) -> None:
        number = int(np.searchsorted(starts, row, "right")) - 1
        picked.setdefault((number, int(row - starts[number])), reason)

    def worst_row(number: int) -> int:
        return int(starts[number] + np.nanargmin(ranked[starts[number] : starts[number + 1]]))

    numbers = {case: number for number, case in enumerate(result.cases)}
    worst_first = [numbers[case] for case in result.worst_cases()]
    rows = np.argsort(ranked, kind="stable")[: np.count_nonzero(~np.isnan(ranked))].tolist()
    if len(result.cases) > 1:
        pick(worst_row(worst_first[0]), "Worst case")
    pick(rows[0], "Worst plane" if len(rows) > 1 else "Only plane")
    pick(rows[-1], "Best plane")
    pick(rows[len(rows) // 2], "Median plane")
    # A mistake may show in only one metric, or in only one dataset.
    room = len(picked) + _MOST_OTHER_METRICS
    for name, column in zip(result.metrics, scores.T, strict=True):
        if len(picked) < room:
            pick(int(np.nanargmin(column)), f"Worst by {METRICS[name].title}")
    worst_of = {result.cases[number].dataset: number for number in reversed(worst_first)}
    for dataset, number in list(worst_of.items())[:_MOST_DATASETS]:
        pick(worst_row(number), f"Worst case of {dataset}")
    last = {"Median plane": 1, "Best plane": 2}
    return dict(sorted(picked.items(), key=lambda item: last.get(item[1], 0)))
