"""The R axis: one file of repeated shots as a stack for each shot, and their mean as the target."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from denoise_score.arrays import Floats, Plane
from denoise_score.errors import RefusedError
from denoise_score.images.stack import Shape, Stack, squeezed

FIRST_AXIS = "R"  # in place of `axes`: the shots lie along the first axis, and the rest is unknown


def without_shots(axes: str | None) -> str | None:
    """The axes of a prediction or an input, given those of its target."""
    return (axes or "").replace("R", "") or None


def split_shots(stack: Stack, lengths: Shape, axis: int) -> list[Stack]:
    """A view of each shot. `lengths` are those of the axes in front of Y, of which `axis` is R."""
    if not lengths or lengths[axis] < 2:
        detail = f"expected 2 or more along R, in one stack or one folder; found {stack.shape}"
        raise RefusedError("too few shots", detail)
    count, run = lengths[axis], math.prod(lengths[axis + 1 :])
    letter = len(squeezed(lengths[:axis]))
    like = replace(
        stack,
        shape=(*lengths[:axis], *lengths[axis + 1 :], *stack.sides),
        labels=stack.labels[:letter] + stack.labels[letter + 1 :],
        components=stack.components if run > 1 else 1,  # writers take 3 or 4 shots for colours
    )

    def view(shot: int) -> Stack:
        return replace(
            like, decode=lambda at: stack.decode((at // run * count + shot) * run + at % run)
        )

    return [view(shot) for shot in range(count)]


def average(shots: Iterable[Plane]) -> Floats:
    """The mean of some planes, which are taken one at a time. Equal planes give exactly that."""
    planes, count = iter(shots), 1
    first = next(planes)
    is_wide = first.dtype == np.float64  # then a sum would be rounded, so differences are added
    total = np.zeros(first.shape) if is_wide else first.astype(np.float64)
    for plane in planes:
        total += plane - first if is_wide else plane
        count += 1
    total /= count
    return np.add(total, first, out=total) if is_wide else total


def mean_of(shots: Sequence[Stack]) -> Stack:
    """The shots' mean, as a float64 image."""
    return replace(shots[0], decode=lambda at: average(shot.plane(at) for shot in shots))
