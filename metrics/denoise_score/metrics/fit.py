"""Offsets and a gain that bring a prediction to its target's scale before SSIM looks at them."""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from denoise_score.arrays import Plane
from denoise_score.engine.similarity import TOLERANCE
from denoise_score.metrics.comparison import Comparison
from denoise_score.metrics.moments import exact_moments, moments

_LARGEST_GAIN = 1e60
# Past this, a scaled prediction is so far from any target that its windows score 0 anyway.
_LARGEST_PIXEL = 1e65
# The most that SSIM moves when pixels move by R: 1 / 0.01 for each mean, and 2 / 0.03.
_STEEPEST_SLOPE = 300


class Fit(NamedTuple):
    """SSIM compares x - offsets[0] with gain (magnified(y) - offsets[1])."""

    offsets: tuple[Fraction, Fraction]
    gain: float
    doublings: int

    @classmethod
    def of(cls, offset_x: Fraction, offset_y: Fraction, gain: Fraction) -> "Fit":
        """A gain too large for float64 is applied to the pixels beforehand, as a power of two."""
        doublings = int(gain).bit_length() if abs(gain) > _LARGEST_GAIN else 0
        return cls((offset_x, offset_y * 2**doublings), float(gain / 2**doublings), doublings)

    def magnified(self, y: Plane) -> Plane:
        """The prediction after the doublings. Nearly always there are none."""
        if not self.doublings:
            return y
        with np.errstate(over="ignore"):
            y = np.ldexp(y, self.doublings, dtype=np.float64)
        return np.clip(y, -_LARGEST_PIXEL, _LARGEST_PIXEL, out=y)


def least_squares(given: Comparison, data_range: float, windows: int) -> Fit:
    """Each side's mean and the least-squares gain, of the pixels that count.

    They are exact enough for the mean SSIM of so many windows under this range.
    """
    inside = given.inside
    found = moments(inside)
    # At worst, all of the fit's error lies in the pixels that the windows cover.
    error = found.error * math.sqrt(found.variance_x * inside.pixels / windows)
    if _STEEPEST_SLOPE * error > TOLERANCE * data_range:
        exact = exact_moments(inside)
        return Fit.of(exact.mean_x, exact.mean_y, exact.gain)
    centre_x, centre_y, shift_x, shift_y, scale_y, gain = map(
        Fraction, (*found.centres, *found.shifts, found.scale_y, found.gain)
    )
    return Fit.of(centre_x + shift_x, centre_y + shift_y / scale_y, gain * scale_y)


def reference_least_squares(given: Comparison) -> Fit:
    """The same by NumPy. careamics would divide by zero for a constant prediction."""
    x, y = given.inside.arrays
    dx, dy = x - x.mean(), y - y.mean()
    gain = np.sum(dx * dy) / power if np.ptp(y) and (power := np.sum(dy * dy)) else 0.0
    return Fit.of(Fraction(x.mean()), Fraction(y.mean()), Fraction(gain))
