"""The rule `crop`: stacks seen without their ends. No pixels are copied until a plane is read."""

import contextlib
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from denoise_score.arrays import Plane
from denoise_score.errors import RefusedError
from denoise_score.images.shapes import fit
from denoise_score.images.stack import Shape, Stack, squeezed
from denoise_score.rules import Crop


def _without_ends(stack: Stack, shape: Shape, margins: Shape) -> Stack:
    """The stack, whose planes lie as in `shape`, without so many at both ends of each axis."""
    inner = tuple(length - 2 * margin for length, margin in zip(shape, margins, strict=True))
    (top, left), (height, width) = margins[-2:], inner[-2:]

    def decode(index: int) -> Plane:
        if inner[:-2] != shape[:-2]:
            place = np.add(np.unravel_index(index, inner[:-2]), margins[:-2])
            index = int(np.ravel_multi_index(tuple(place), shape[:-2]))
        return stack.decode(index)[top : top + height, left : left + width]

    return replace(stack, shape=inner, decode=decode)


def likely_crop(image: Stack, target: Stack) -> Crop | None:
    """The crop that would leave of a movie or a plane just what this image has, if there is one."""
    found, expected = squeezed(image.shape), squeezed(target.shape)
    if not len(found) == len(expected) <= 3 or max(image.components, target.components) > 1:
        return None
    lost = dict(zip("XYT", np.subtract(expected, found)[::-1].tolist(), strict=False))
    if any(count < 0 or count % 2 for count in lost.values()):
        return None
    return Crop(**{axis: count // 2 for axis, count in lost.items()})


class Margins(NamedTuple):
    """What is left out of one target.

    Attributes:
        whole: The target as it is stored.
        shape, widths: The length of each axis, and how much goes at each of its ends.
    """

    whole: Stack
    shape: Shape
    widths: Shape

    @classmethod
    def of(cls, whole: Stack, lengths: Mapping[str, int], crop: Crop) -> "Margins":
        """The margins of a target with these axes in front of Y."""
        lengths = {**lengths, **dict(zip("YX", whole.sides, strict=True))}
        widths = crop._asdict()
        for axis, width in widths.items():
            if width and axis not in lengths:
                detail = f"the target, of shape {whole.shape}, has no {axis} axis that is known; "
                raise RefusedError("crop does not fit", f'{detail}give axes such as "{axis}YX"')
            if width and 2 * width >= lengths[axis]:
                detail = f"{width} at both ends of {axis} leaves none of its {lengths[axis]}"
                raise RefusedError("crop does not fit", detail)
        return cls(whole, tuple(lengths.values()), tuple(widths.get(it, 0) for it in lengths))

    @property
    def cropped(self) -> Stack:
        """The part of the target that is scored."""
        return _without_ends(self.whole, self.shape, self.widths)

    def fit(self, stack: Stack, channels_last: bool) -> Stack:
        """The same part of another image, whose frames and whose sides may be cropped already."""
        none = (0,) * len(self.shape)
        try:
            return _without_ends(fit(stack, self.whole, channels_last), self.shape, self.widths)
        except RefusedError as refusal:
            for done in (self.widths, self.widths[:-2] + none[-2:], none[:-2] + self.widths[-2:]):
                like = _without_ends(self.whole, self.shape, done)
                rest = tuple(width - it for width, it in zip(self.widths, done, strict=True))
                with contextlib.suppress(RefusedError):
                    return _without_ends(fit(stack, like, channels_last), like.shape, rest)
            if refusal.cause != "wrong shape":
                raise
            detail = f"{refusal.detail}; under the rule crop, {self.cropped.shape} would do too"
            raise RefusedError(refusal.cause, detail) from refusal
