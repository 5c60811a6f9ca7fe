"""Whether a prediction's shape fits its target's, and the likely cause if it does not."""

import math
from dataclasses import replace

import numpy as np

from denoise_score.arrays import Plane
from denoise_score.errors import RefusedError
from denoise_score.readers.stack import Shape, Stack


def squeezed(shape: Shape) -> Shape:
    return tuple(length for length in shape if length != 1)


def _fits(found: Shape, expected: Shape) -> bool:
    """The same planes in the same arrangement, or in none on one of the two sides."""
    ours, theirs = squeezed(found[:-2]), squeezed(expected[:-2])
    is_flat = min(len(ours), len(theirs)) <= 1 and math.prod(ours) == math.prod(theirs)
    return found[-2:] == expected[-2:] and (ours == theirs or is_flat)


def _as_grey(colour: Stack) -> Stack:
    """An RGB or grey image, perhaps with alpha, as the grey that it must turn out to be."""
    samples = colour.samples

    def decode(index: int) -> Plane:
        grey, *others = (colour.decode(index * samples + sample) for sample in range(samples))
        alpha = others.pop() if samples in (2, 4) else np.zeros(1)
        is_grey = all(np.array_equal(grey, other, equal_nan=True) for other in others)
        if not is_grey or alpha.min() != alpha.max():
            raise RefusedError(
                "wrong shape",
                f"expected grey planes of {colour.sides}, found {colour.shape} with channels that "
                "differ; save the values, not a colour picture of them",
            )
        return grey

    return replace(colour, shape=colour.shape[:-3] + colour.sides, decode=decode, samples=1)


def _likely_cause(prediction: Stack, target: Stack) -> str:
    found, expected = squeezed(prediction.shape), squeezed(target.shape)
    if sorted(found) == sorted(expected):
        if prediction.format == "MHA" and prediction.samples == expected[-1]:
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
        if prediction.samples != target.samples:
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


def fit(prediction: Stack, target: Stack) -> Stack:
    """The prediction as a stack with one plane for each of the target's."""
    if _fits(prediction.shape, target.shape):
        return prediction
    is_colour = 2 <= prediction.samples <= 4 and target.samples == 1
    if is_colour and _fits(prediction.shape[:-3] + prediction.sides, target.shape):
        return _as_grey(prediction)
    cause = _likely_cause(prediction, target)
    raise RefusedError("wrong shape", f"expected {target.shape}, found {prediction.shape}: {cause}")
