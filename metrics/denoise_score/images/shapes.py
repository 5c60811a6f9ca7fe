"""Whether a prediction's shape fits its target's, and the likely cause if it does not."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from denoise_score.arrays import Plane
from denoise_score.errors import RefusedError
from denoise_score.images.blocks import FEW_PLANES, recent
from denoise_score.images.stack import Shape, Stack, squeezed

_MOST_PIXELS_TO_TURN = 2**23


def _fits(found: Shape, expected: Shape) -> bool:
    """Whether the shapes agree. A flat stack agrees with any shape that has as many planes."""
    ours, theirs = squeezed(found[:-2]), squeezed(expected[:-2])
    is_flat = min(len(ours), len(theirs)) <= 1 and math.prod(ours) == math.prod(theirs)
    return found[-2:] == expected[-2:] and (ours == theirs or is_flat)


def _as_grey(colour: Stack) -> Stack:
    """A colour image read as grey. A plane whose channels differ is refused when it is read."""
    components = colour.components

    def decode(index: int) -> Plane:
        grey, *others = (
            colour.decode(index * components + component) for component in range(components)
        )
        alpha = others.pop() if components in (2, 4) else np.zeros(1)
        is_grey = all(np.array_equal(grey, other, equal_nan=True) for other in others)
        if not is_grey or alpha.min() != alpha.max():
            raise RefusedError(
                "wrong shape",
                f"expected grey planes of {colour.sides}, found {colour.shape} with channels that "
                "differ; save the values, not a colour picture of them",
            )
        return grey

    shape, labels = colour.shape[:-3] + colour.sides, colour.labels[:-3] + colour.labels[-2:]
    return replace(colour, shape=shape, decode=decode, components=1, labels=labels)


def _transposed(stack: Stack, order: Sequence[int], stored: Shape) -> Stack:
    """The stack, whose shape is `stored` but for axes of length 1, with its axes in this order."""
    # The axes from `split` on hold the new sides, and so are read together.
    split = min(order[-2:])
    shape, count = tuple(stored[axis] for axis in order), math.prod(stored[split:-2])

    def block(index: int) -> Plane:
        return np.stack([stack.decode(index * count + at) for at in range(count)])

    def decode(index: int) -> Plane:
        at = dict(zip(order, map(int, np.unravel_index(index, shape[:-2] or 1)), strict=False))
        at = {axis: at[axis] for axis in order[:-2]}
        outer = sum(at[axis] * math.prod(stored[axis + 1 : split]) for axis in range(split))
        values = recent(block, outer) if count > 1 else stack.decode(outer)
        inner = tuple(at.get(axis, slice(None)) for axis in range(split, len(stored)))
        plane = values.reshape(stored[split:])[inner]
        return plane if order[-2] < order[-1] else plane.T

    long = [axis for axis, length in enumerate(stored) if length > 1]
    letters = dict(zip(long, stack.labels, strict=False))
    labels = "".join(letters.get(axis, "") for axis in order)
    return replace(stack, shape=shape, decode=decode, labels=labels)


def channels_in_front(stack: Stack) -> Stack:
    """A stack that is stored channels-last, with its channels moved in front of Y."""
    if stack.components > 1:  # the file said so itself
        return stack
    if stack.ends_in_one or len(stack.shape) == 2:
        return replace(stack, shape=(*stack.shape[:-2], 1, *stack.sides))
    *leading, y, x, channels = range(len(stack.shape))
    return _transposed(stack, (*leading, channels, y, x), stack.shape)


def _by_labels(prediction: Stack, target: Stack) -> Stack:
    """The prediction in the order of the target's labels, if only that order fits its lengths."""
    ours, theirs = prediction.labels, target.labels
    if ours == theirs or sorted(ours) != sorted(theirs) or len(ours) < 2:
        return prediction
    stored, order = squeezed(prediction.shape), [ours.index(letter) for letter in theirs]
    if tuple(stored[axis] for axis in order) != squeezed(target.shape):
        return prediction
    together = math.prod(stored[min(order[-2:]) :])
    is_costly = together > max(_MOST_PIXELS_TO_TURN, FEW_PLANES * math.prod(target.sides))
    if stored == squeezed(target.shape) or is_costly or prediction.is_sequential:
        raise RefusedError(
            "axes in another order",
            f"the target's axes are labelled {theirs}, but these are labelled {ours}, with "
            f"lengths {stored}; save it in the order {theirs}, and label it so or not at all",
        )
    return _transposed(prediction, order, stored)


def _likely_cause(prediction: Stack, target: Stack) -> str:
    found, expected = squeezed(prediction.shape), squeezed(target.shape)
    if sorted(found) == sorted(expected):
        if prediction.format == "MetaImage" and prediction.components == expected[-1]:
            return "X was saved as vector components; give SimpleITK isVector=False"
        if len(found) > 2 and found[-3:-1] == target.sides:
            return "the channels or frames are last; move them in front of Y"
        if prediction.sides == target.sides:
            return "the axes in front of Y are in another order; put them in the target's"
        return "it is transposed; keep the axes in the order of the input"
    if prediction.sides == target.sides:
        extra = prediction.count - target.count
        if extra == 0:
            return "the frames are grouped differently; reshape it"
        if prediction.components != target.components:
            return "its colour channels are not the target's; save the same ones, without alpha"
        frames = "a frame" if abs(extra) == 1 else f"{abs(extra):,} frames"
        return (
            f"it is {frames} {'too long' if extra > 0 else 'short'}; give one for each input frame"
        )
    if found[:-1] == expected:
        return "it has extra channels last; save one value for each pixel"
    growth = [ours - theirs for ours, theirs in zip(prediction.sides, target.sides, strict=True)]
    if max(growth) <= 0:
        return "it is cropped or downscaled; keep the input's full size"
    if min(growth) >= 0:
        return "it is padded or upscaled; crop it back to the input's size"
    return "it may be another image; check the file's name"


def _fitted(prediction: Stack, target: Stack) -> Stack | None:
    ordered = _by_labels(prediction, target)
    if _fits(ordered.shape, target.shape):
        return ordered
    if 2 <= prediction.components <= 4 and target.components == 1:
        return _fitted(_as_grey(prediction), target)
    return None


def fit(prediction: Stack, target: Stack, channels_last: bool = False) -> Stack:
    """The prediction as a stack with one plane for each of the target's.

    `channels_last` means that files end in YXC. The target's C axis is already in front of Y.
    """
    *leading, height, width = squeezed(prediction.shape[:-2]) + prediction.sides
    is_last = channels_last and (*leading[-1:], height) == target.sides
    if is_last and width == target.shape[-3]:
        prediction = channels_in_front(prediction)
    if fitted := _fitted(prediction, target):
        return fitted
    cause = _likely_cause(prediction, target)
    raise RefusedError("wrong shape", f"expected {target.shape}, found {prediction.shape}: {cause}")
