"""Single planes picked out for a closer look, and small copies of them."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from denoise_score.arrays import Floats, Plane
from denoise_score.images.stack import Stack
from denoise_score.inputs.cases import Case
from denoise_score.inputs.submission import Submission

Item = TypeVar("Item")


@dataclass(frozen=True)
class PickedPlane:
    """One plane of a target, or of a noisy input, and of its prediction."""

    label: str
    target: Stack
    prediction: Stack
    index: int

    @classmethod
    def of(cls, case: Case, submission: Submission, position: int) -> "PickedPlane":
        """The plane at this position within a case."""
        label, prediction = submission.predictions[case.target]
        return cls(label, case.target.stack, prediction, int(case.planes[position]))

    @functools.cached_property
    def planes(self) -> tuple[Plane, Plane]:
        """The target's plane and the prediction's, read when first asked for."""
        return self.target.plane(self.index), self.prediction.plane(self.index)

    @property
    def place(self) -> str:
        """What a hint calls this plane."""
        return self.label if self.target.count == 1 else f"plane {self.index} of {self.label}"


def spread(items: Sequence[Item], most: int) -> list[Item]:
    """At most this many items, evenly spaced from the first."""
    count = min(most, len(items))
    return [items[i * len(items) // count] for i in range(count)]


def centre(plane: Plane, side: int) -> Floats:
    """A float64 copy of the middle of a plane, at most `side` pixels each way."""
    top, left = (max(length - side, 0) // 2 for length in plane.shape)
    return np.array(plane[top : top + side, left : left + side], np.float64, order="C")


def thumbnail(plane: Plane, side: int = 256) -> Floats:
    """A float64 copy of every nth row and column, at most `side` pixels each way."""
    down, across = (math.ceil(length / side) for length in plane.shape)
    return np.array(plane[::down, ::across], np.float64, order="C")
