"""Single planes picked out for a closer look, and small copies of them."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from denoise_score.arrays import Floats, Plane
from denoise_score.cases import Case
from denoise_score.readers.stack import Stack
from denoise_score.submission import Submission

Item = TypeVar("Item")


@dataclass(frozen=True)
class Sample:
    """One plane of a target, or of a noisy input, and of its prediction."""

    label: str
    target: Stack
    prediction: Stack
    index: int

    @classmethod
    def of(cls, case: Case, submission: Submission, position: int) -> "Sample":
        label, prediction = submission.predictions[case.target]
        return cls(label, case.target.stack, prediction, int(case.planes[position]))

    @functools.cached_property
    def planes(self) -> tuple[Plane, Plane]:
        return self.target.plane(self.index), self.prediction.plane(self.index)

    @property
    def place(self) -> str:
        return self.label if self.target.count == 1 else f"plane {self.index} of {self.label}"


def spread(items: Sequence[Item], most: int) -> list[Item]:
    """At most this many items, evenly spaced from the first."""
    count = min(most, len(items))
    return [items[i * len(items) // count] for i in range(count)]


def centre(plane: Plane, side: int) -> Floats:
    top, left = (max(length - side, 0) // 2 for length in plane.shape)
    return np.array(plane[top : top + side, left : left + side], np.float64, order="C")


def thumbnail(plane: Plane, side: int = 256) -> Floats:
    down, across = (math.ceil(length / side) for length in plane.shape)
    return np.array(plane[::down, ::across], np.float64, order="C")
