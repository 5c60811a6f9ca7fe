"""Splits a target into cases, channels and volumes, as its `axes` say."""

import contextlib
import functools
import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from denoise_score.arrays import Indices
from denoise_score.errors import RefusedError
from denoise_score.images.shapes import channels_in_front, fit
from denoise_score.images.stack import Shape, Stack, squeezed
from denoise_score.inputs.crop import Margins, likely_crop
from denoise_score.inputs.names import Named
from denoise_score.inputs.shots import FIRST_AXIS, mean_of, split_shots, without_shots
from denoise_score.metrics.comparison import Role
from denoise_score.rules import Rules

_LEAST_USUAL_SIDE = 8
_LEAST_SIDE_OF_ANY_CHANNELS = 32  # a smaller image has at most half as many channels as its side


@dataclass(frozen=True, eq=False)
class Target(Named):
    """One target image, or a noisy input that stands in for it.

    Attributes:
        companions: The organiser's images in other roles, such as a mask, with the same planes.
        margins: What the rule `crop` has left out of `stack`, if anything.
        shots: With an R axis, each noisy shot, with the planes of `stack`, which is their mean.
    """

    stack: Stack
    channels_last: bool = False
    companions: Mapping[Role, Stack] = field(default_factory=dict)
    margins: Margins | None = None
    shots: Sequence[Stack] = ()

    @classmethod
    def of(cls, dataset: str, name: str, stack: Stack, axes: str | None) -> "Target":
        """A target whose channels stand in front of Y, even if `axes` has them last."""
        is_last = (axes or "").endswith("C")
        target = cls(dataset, name, channels_in_front(stack) if is_last else stack, is_last)
        if not axes or "R" not in axes:
            return target
        if axes == FIRST_AXIS:
            return target.with_shots(split_shots(stack, stack.shape[:-2], 0))
        lengths = _named_lengths(target, axes)
        axis = list(lengths).index("R")
        return target.with_shots(split_shots(target.stack, tuple(lengths.values()), axis))

    @classmethod
    def of_input(cls, dataset: str, name: str, stack: Stack, axes: str | None) -> "Target":
        """A noisy input in a target's place. It need not have the R axis that `axes` may name."""
        with contextlib.suppress(RefusedError):
            return cls.of(dataset, name, stack, axes)
        return cls.of(dataset, name, stack, without_shots(axes))

    def with_shots(self, shots: Sequence[Stack]) -> "Target":
        """The target as the mean of these shots."""
        return replace(self, stack=mean_of(shots), shots=shots)

    @property
    def whole(self) -> Stack:
        """The target before any crop."""
        return self.margins.whole if self.margins else self.stack

    @property
    def stored_shape(self) -> Shape:
        """The shape before any crop, in the order of `axes`."""
        shape = self.whole.shape
        return (*shape[:-3], *shape[-2:], shape[-3]) if self.channels_last else shape

    def cropped(self, rules: Rules) -> "Target":
        """The target without what these rules leave out."""
        if not any(crop := rules.crop):
            return self
        lengths = _lengths(self, rules)
        if rules.axes is None:
            long = squeezed(self.stack.shape[:-2])
            if len(long) == 1 and self.stack.components == 1:  # T or Z can only mean this axis
                lengths = {"T" if crop.T else "Z": long[0]}
            else:
                lengths = {f"axis {at}": length for at, length in enumerate(long)}
        margins = Margins.of(self.stack, lengths, crop)
        shots = [margins._replace(whole=shot).cropped for shot in self.shots]
        cropped = replace(self, stack=margins.cropped, margins=margins)
        return cropped.with_shots(shots) if shots else cropped

    def fit(self, image: Stack) -> Stack:
        """A prediction or a mask, as a stack with this target's planes and sides."""
        if self.margins:
            return self.margins.fit(image, self.channels_last)
        try:
            return fit(image, self.stack, self.channels_last)
        except RefusedError as refusal:
            if refusal.cause != "wrong shape" or not (crop := likely_crop(image, self.stack)):
                raise
            detail = f"{refusal.detail} (or, if both ends are meant to go, use --crop {crop})"
            raise RefusedError(refusal.cause, detail) from refusal


@dataclass(frozen=True, eq=False)
class Case(Named):
    """What gets one score: a file or, with an S axis, one sample of it.

    Attributes:
        rules: The rules of its dataset.
        planes: Which planes of the file are its own, in file order.
        grid: Positions in `planes`, by channel, time and depth.
    """

    target: Target
    rules: Rules
    planes: Indices
    grid: Indices


def _may_be_channels_last(stack: Stack, is_volume: bool) -> bool:
    """Whether the last three axes could as well be Y, X and channels as planes, Y and X."""
    if len(stack.shape) < 3 or stack.components > 1 or stack.ends_in_one:
        return False
    if stack.labels.endswith("C"):
        return True
    a, b, c = stack.shape[-3:]
    if min(a, b) < _LEAST_USUAL_SIDE:
        return False
    if c <= 4:
        return True
    # Writers that invent labels call the axis in front of Y a channel, so T or Z is meant.
    if is_volume or stack.labels.endswith(("TYX", "ZYX")):
        return False
    if min(a, b) < min(2 * c, _LEAST_SIDE_OF_ANY_CHANNELS):
        return False
    is_tall = b / c > min(max(a / b, b / a), 3) and (c <= 64 or b >= 2 * c)
    return a == b != c or (c <= a and is_tall)


def _lengths(target: Target, rules: Rules) -> dict[str, int]:
    """The length of each axis in front of Y. Without `axes`, the planes count as a depth."""
    stack = target.stack
    stored = stack.shape[:-2]
    if rules.volumetric and ("Z" not in rules.axes if rules.axes else len(squeezed(stored)) != 1):
        detail = f'volumetric scoring needs a Z axis, as in axes = "ZYX"; found {stack.shape}'
        raise RefusedError("axes do not fit", detail)
    if rules.axes is None:
        if not target.margins and _may_be_channels_last(stack, rules.volumetric):
            front = "STZ"[max(0, 6 - len(stack.shape)) :]
            raise RefusedError(
                "channels last",
                f"the last axis of {stack.shape} may hold channels; if it does, give axes such as "
                f'"{front}YXC", and if a plane is {stack.sides}, such as "{front}CYX" or "TYX"',
            )
        return {"Z": stack.count}
    return _named_lengths(target, rules.axes.replace("R", ""))


def _named_lengths(target: Target, axes: str) -> dict[str, int]:
    stack, letters = target.stack, axes.replace("YX", "")
    stored = stack.shape[:-2]
    for lengths in (stored, squeezed(stored), (1,) * len(letters)):
        if len(lengths) == len(letters) and math.prod(lengths) == stack.count:
            return dict(zip(letters, lengths, strict=True))
    detail = f"axes = {axes!r} names {len(axes)} axes, but a target is "
    detail += str(target.stored_shape)
    raise RefusedError("axes do not fit", detail)


@functools.lru_cache(maxsize=8)
def _samples(*axes: tuple[str, int]) -> list[tuple[Indices, Indices]]:
    """Each sample's `planes` and `grid`, which files of one shape share."""
    lengths = dict(axes) | {letter: 1 for letter in "SCTZ" if letter not in dict(axes)}
    planes = np.arange(math.prod(lengths.values())).reshape(list(lengths.values()))
    samples = planes.transpose([list(lengths).index(letter) for letter in "SCTZ"])
    return [(own := np.sort(sample, axis=None), np.searchsorted(own, sample)) for sample in samples]


def split_cases(target: Target, rules: Rules) -> list[Case]:
    """The cases of one target file."""
    lengths = _lengths(target, rules)
    names = (f"{target.name}[{at}]" if "S" in lengths else target.name for at in itertools.count())
    samples = _samples(*lengths.items())
    return [Case(target.dataset, next(names), target, rules, *sample) for sample in samples]
