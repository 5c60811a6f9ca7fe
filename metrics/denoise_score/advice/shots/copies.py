"""Finds the shots of a plane that are one exposure, even in another type or scale.

Rescaling, rounding and clipping never put two pixels in the opposite order. Fresh noise does.
"""

from typing import NamedTuple

import numpy as np

from denoise_score.arrays import Floats, Plane
from denoise_score.engine.window import Mask

_MOST_PIXELS, _FEWEST_PIXELS, _MOST_VALUES = 4096, 512, 2**17  # in a shot's sample, and in all
# Saturated or nearly empty shots can be in one order by chance. These have too much in them.
_FEWEST_PEAKS, _FEWEST_LEVELS, _FEWEST_FOR_LEVELS = 16, 32, 256
_PEAKS_OF_NOISE = 0.08  # a share of the pixels; white noise has 0.2


class Copies(NamedTuple):
    """What one plane repeats.

    Attributes:
        plane: Its position in its image.
        pair: Two shots that are the same, if there are any.
        may_be_clean: Whether it is blank, or its shots are all equal and too smooth to show noise.
        of_input: The shot that is the input, if there is one.
    """

    plane: int
    pair: tuple[int, int] | None
    may_be_clean: bool
    of_input: int | None


class _Sample(NamedTuple):
    values: Floats
    is_peak: Mask


def _are_one(a: _Sample, b: _Sample) -> bool:
    order = np.lexsort((b.values, a.values))
    steps_a, steps_b = np.diff(a.values[order]), np.diff(b.values[order])
    if (steps_b < 0).any():
        return False
    levels = np.count_nonzero((steps_a > 0) & (steps_b > 0))
    is_rich = levels >= _FEWEST_LEVELS and len(order) >= _FEWEST_FOR_LEVELS
    return bool(is_rich or np.count_nonzero(a.is_peak & b.is_peak) >= _FEWEST_PEAKS)


class Sampler:
    """Keeps the same few pixels of each shot, from where the image is not flat."""

    def __init__(self, mean: Floats, mask: Mask | None, count: int) -> None:
        varies = mean != np.roll(mean, 1, axis=1)
        places = np.flatnonzero(varies if mask is None else varies & mask)
        most = min(max(_MOST_VALUES // count, _FEWEST_PIXELS), _MOST_PIXELS)
        if len(places) > most:
            places = np.random.default_rng(0).choice(places, most, replace=False)
        width = mean.shape[1]
        self._places = (places + np.array([[0], [-1], [1], [-width], [width]])) % mean.size
        self._samples: list[_Sample] = []

    def _sample(self, plane: Plane) -> _Sample:
        around = plane.ravel()[self._places].astype(np.float64)
        return _Sample(around[0].copy(), (around[0] > around[1:]).all(axis=0))

    def add(self, shot: Plane) -> None:
        """Take in the next shot."""
        self._samples.append(self._sample(shot))

    def copies(self, noisy: Plane | None, plane: int) -> Copies:
        """Compare each shot, and the input, with the shot that is most like it."""
        count, first = len(self._samples), self._samples[0]
        if len(first.values) < _FEWEST_PEAKS:
            return Copies(plane, None, True, None)
        samples = self._samples + ([] if noisy is None else [self._sample(noisy)])
        rows = np.array([it.values - it.values.mean() for it in samples])
        rows /= np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-300)
        twins = {}
        for at, row in enumerate(rows):
            likeness = np.where(np.arange(count) == at, -np.inf, rows[:count] @ row)
            if _are_one(samples[at], samples[nearest := int(likeness.argmax())]):
                twins[at] = nearest
        of_input = twins.pop(count, None)
        pair = min(((min(it), max(it)) for it in twins.items()), default=None)
        are_equal = all(np.array_equal(first.values, it.values) for it in self._samples)
        is_smooth = bool(first.is_peak.mean() < _PEAKS_OF_NOISE)
        return Copies(plane, pair, are_equal and is_smooth, of_input)
