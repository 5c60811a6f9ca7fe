"""Which planes get a closer look, and what they are called."""

import bisect
import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeAlias, TypeVar

import numpy as np

from denoise_score.advice.pair import Pair
from denoise_score.arrays import Plane
from denoise_score.inputs.cases import Case, Target
from denoise_score.inputs.submission import Submission
from denoise_score.metrics import METRICS
from denoise_score.result import Result

Item = TypeVar("Item")
Key: TypeAlias = tuple[int, int]  # a case's number, and a plane's position in that case

_MOST_OTHER_METRICS = 2
_MOST_DATASETS = 4


class Axis(NamedTuple):
    """What one step along an axis is called, the first one's number in the file, and how many."""

    word: str
    first: int
    length: int


def axes_of(case: Case) -> tuple[Axis, Axis, Axis]:
    """The three axes of `Case.grid`. Without the rule `axes`, all planes lie along the last."""
    (channels, frames, depth), crop = case.grid.shape, case.rules.crop
    last = (
        Axis("slice", crop.Z, depth) if case.rules.axes else Axis("plane", crop.T + crop.Z, depth)
    )
    return Axis("channel", 0, channels), Axis("frame", crop.T, frames), last


def place(case: Case, position: int) -> str:
    """Where a plane is in its case, such as "frame 7, channel 1". Empty for a single plane."""
    channel, frame, depth = (
        f"{axis.word} {axis.first + step}" * (axis.length > 1)
        for axis, step in zip(axes_of(case), np.argwhere(case.grid == position)[0], strict=True)
    )
    return ", ".join(filter(None, (frame, depth, channel)))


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

    def moved_to(self, file: Target, index: int) -> "PickedPlane":
        """The plane with this number in a file, whichever case it belongs to."""
        return next(
            replace(self, number=number, position=int(np.searchsorted(case.planes, index)))
            for number, case in enumerate(self.cases)
            if case.target is file and index in case.planes
        )


def spread(items: Sequence[Item], most: int) -> list[Item]:
    """At most this many items, evenly spaced from the first."""
    count = min(most, len(items))
    return [items[i * len(items) // count] for i in range(count)]


def worst_cases(result: Result) -> list[int]:
    """The cases' numbers, from worst to best under the ranking metric."""
    numbers = {case: number for number, case in enumerate(result.cases)}
    return [numbers[case] for case in result.worst_cases()]


def _middle_of_equals(result: Result, key: Key, metric: str) -> Key:
    """The middle one of a case's planes that share this one's score, as a volume's slices do."""
    scores = result.cases[key[0]].planes[:, result.metrics.index(metric)]
    equals = np.flatnonzero(scores == scores[key[1]])
    return key[0], int(equals[len(equals) // 2])


def worst_plane(result: Result, number: int) -> Key:
    """A case's worst plane under the ranking metric."""
    metric = METRICS[result.rules.rank_by[0]]
    scores = metric.sign * result.cases[number].planes[:, result.metrics.index(metric.name)]
    return _middle_of_equals(result, (number, int(np.nanargmin(scores))), metric.name)


def keys_of(result: Result, rows: Iterable[int]) -> list[Key]:
    """The planes with these numbers, counted through all the cases."""
    starts = [0, *itertools.accumulate(len(case.planes) for case in result.cases)]
    return [(number := bisect.bisect(starts, row) - 1, int(row) - starts[number]) for row in rows]


def telling_planes(result: Result) -> dict[Key, str]:
    """The planes that hints examine and the report shows first, each with why it was picked."""
    signs = [METRICS[name].sign for name in result.metrics]
    scores = np.concatenate([case.planes for case in result.cases]) * signs
    ranking = result.rules.rank_by[0]
    ranked = scores[:, result.metrics.index(ranking)]
    rows = np.argsort(ranked, kind="stable")[: np.count_nonzero(~np.isnan(ranked))]
    worst, median, best = (
        _middle_of_equals(result, key, ranking)
        for key in keys_of(result, rows[[0, len(rows) // 2, -1]])
    )
    cases = worst_cases(result)
    picked = {worst_plane(result, cases[0]): "Worst case"} if len(cases) > 1 else {}
    picked.setdefault(worst, "Worst plane" if len(rows) > 1 else "Only plane")
    # A mistake may show in only one metric, or in only one dataset.
    room = len(picked) + _MOST_OTHER_METRICS
    for name, key in zip(result.metrics, keys_of(result, np.nanargmin(scores, 0)), strict=True):
        if len(picked) < room:
            picked.setdefault(
                _middle_of_equals(result, key, name), f"Worst by {METRICS[name].title}"
            )
    worst_of: dict[str, int] = {}
    for number in cases:
        worst_of.setdefault(result.cases[number].dataset, number)
    for dataset, number in list(worst_of.items())[:_MOST_DATASETS]:
        picked.setdefault(worst_plane(result, number), f"Worst case of {dataset}")
    if median != best:
        picked.setdefault(median, "Median plane")
    picked.setdefault(best, "Best plane")
    return picked
