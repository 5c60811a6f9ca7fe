"""Splits a target into cases, channels and volumes, as its `axes` say."""

import functools
import math
from dataclasses import dataclass

import numpy as np

from denoise_score.arrays import Indices
from denoise_score.errors import RefusedError
from denoise_score.files.pairing import label
from denoise_score.readers.stack import Shape, Stack
from denoise_score.rules import Rules
from denoise_score.shapes import squeezed

_LEAST_USUAL_SIDE = 16


@dataclass(frozen=True, eq=False)
class Target:
    """One target file, or a noisy input that stands in for it."""

    dataset: str
    name: str
    stack: Stack

    @property
    def label(self) -> str:
        return label(self)


@dataclass(frozen=True, eq=False)
class Case:
    """What gets one score: a file or, with an S axis, one sample of it.

    Attributes:
        rules: The rules of its dataset.
        planes: Which planes of the file are its own, in file order.
        grid: Positions in `planes`, by channel, time and depth.
    """

    target: Target
    name: str
    rules: Rules
    planes: Indices
    grid: Indices

    @property
    def dataset(self) -> str:
        return self.target.dataset

    @property
    def label(self) -> str:
        return label(self)

    @property
    def has_channels(self) -> bool:
        return "C" in (self.rules.axes or "")


def _lengths(stack: Stack, rules: Rules) -> dict[str, int]:
    """The length of each axis in front of Y. Without `axes`, the planes count as a depth."""
    stored: Shape = stack.shape[:-2]
    if rules.volumetric and ("Z" not in rules.axes if rules.axes else len(squeezed(stored)) != 1):
        detail = f'volumetric scoring needs a Z axis, as in axes = "ZYX"; found {stack.shape}'
        raise RefusedError("axes do not fit", detail)
    if rules.axes is None:
        if stored and stack.shape[-1] <= 4 and min(stack.shape[-3:-1]) >= _LEAST_USUAL_SIDE:
            detail = f"a plane is the last two axes of {stack.shape}; move the channels in front"
            raise RefusedError("channels last", f"{detail} of Y or, if there are none, give axes")
        return {"Z": stack.count}
    letters = rules.axes[:-2]
    for lengths in (stored, squeezed(stored), (1,) * len(letters)):
        if len(lengths) == len(letters) and math.prod(lengths) == stack.count:
            return dict(zip(letters, lengths, strict=True))
    detail = f"axes = {rules.axes!r} names {len(rules.axes)} axes, but a target is {stack.shape}"
    raise RefusedError("axes do not fit", detail)


@functools.lru_cache(maxsize=8)
def _samples(*axes: tuple[str, int]) -> list[tuple[Indices, Indices]]:
    """Each sample's `planes` and `grid`, which files of one shape share."""
    lengths = dict(axes) | {letter: 1 for letter in "SCTZ" if letter not in dict(axes)}
    planes = np.arange(math.prod(lengths.values())).reshape(list(lengths.values()))
    samples = planes.transpose([list(lengths).index(letter) for letter in "SCTZ"])
    return [(own := np.sort(sample, axis=None), np.searchsorted(own, sample)) for sample in samples]


def split_cases(target: Target, rules: Rules) -> list[Case]:
    lengths = _lengths(target.stack, rules)
    return [
        Case(target, f"{target.name}[{index}]" if "S" in lengths else target.name, rules, *sample)
        for index, sample in enumerate(_samples(*lengths.items()))
    ]
