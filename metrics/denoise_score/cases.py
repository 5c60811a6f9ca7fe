"""Splits a target into cases, channels and volumes, as its `axes` say."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from denoise_score.errors import RefusedError
from denoise_score.files.pairing import label
from denoise_score.readers.stack import Shape, Stack
from denoise_score.rules import Rules
from denoise_score.shapes import squeezed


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
    planes: NDArray[np.intp]
    grid: NDArray[np.intp]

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
        return {"Z": stack.count}
    letters = rules.axes[:-2]
    for lengths in (stored, squeezed(stored), (1,) * len(letters)):
        if len(lengths) == len(letters) and math.prod(lengths) == stack.count:
            return dict(zip(letters, lengths, strict=True))
    detail = f"axes = {rules.axes!r} names {len(rules.axes)} axes, but a target is {stack.shape}"
    raise RefusedError("axes do not fit", detail)


def split_cases(target: Target, rules: Rules) -> list[Case]:
    lengths = _lengths(target.stack, rules)
    letters = [*lengths, *(letter for letter in "SCTZ" if letter not in lengths)]
    planes = np.arange(target.stack.count).reshape([lengths.get(letter, 1) for letter in letters])
    cases = []
    for index, sample in enumerate(planes.transpose([letters.index(letter) for letter in "SCTZ"])):
        name = f"{target.name}[{index}]" if "S" in lengths else target.name
        own = np.sort(sample, axis=None)
        cases.append(Case(target, name, rules, own, np.searchsorted(own, sample)))
    return cases
