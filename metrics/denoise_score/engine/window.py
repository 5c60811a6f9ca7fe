"""SSIM's window, and what is done to the two images before it looks at them."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from denoise_score.arrays import Floats, Plane
from denoise_score.engine.layout import BOX_TAPS, GAUSSIAN_TAPS

# One target plane and its prediction or, in a volume, as many as a window is deep.
Slab: TypeAlias = Sequence[tuple[Plane, Plane]]

# An offset may need more digits than a float has.
Offset: TypeAlias = Fraction | int

# True for each pixel that counts, or for each window that does, by its top left corner.
Mask: TypeAlias = NDArray[np.bool_]


def in_two_floats(offset: Offset) -> tuple[float, float]:
    """The nearest float, and what is left."""
    return (float(offset), float(offset - Fraction(float(offset)))) if offset else (0.0, 0.0)


def taps(gaussian: bool) -> int:
    """The length of a side of the Gaussian window, or of the box."""
    return GAUSSIAN_TAPS if gaussian else BOX_TAPS


def windows(shape: Sequence[int], gaussian: bool, counted: Mask | None = None) -> int:
    """How many windows fit inside a plane or, given `counted`, how many of them count."""
    if counted is not None:
        return int(np.count_nonzero(counted))
    return (shape[0] - taps(gaussian) + 1) * (shape[1] - taps(gaussian) + 1)


def windows_inside(mask: Mask | None, gaussian: bool) -> Mask | None:
    """Which windows lie wholly inside a plane's mask. With no mask, None."""
    if mask is None:
        return None
    side = 1
    while step := min(side, taps(gaussian) - side):  # four squares make one up to twice as wide
        rows = mask[step:] & mask[:-step]
        mask, side = rows[:, step:] & rows[:, :-step], side + step
    return np.ascontiguousarray(mask)


def mirrored(plane: Plane) -> Plane:
    """The plane with a mirrored border, so that a Gaussian window fits around every pixel."""
    return np.pad(plane, GAUSSIAN_TAPS // 2, "reflect")


class Window(NamedTuple):
    """The settings for SSIM of x - offsets[0] and gain (y - offsets[1]).

    The box has sample covariance, and the Gaussian has it if `sample_gaussian` says so.
    """

    gaussian: bool
    data_range: float
    sample_gaussian: bool = False
    offsets: tuple[Offset, Offset] = (0, 0)
    gain: float = 1.0

    def applied(self, x: Plane, y: Plane) -> tuple[Floats, Floats]:
        """The two images after the offsets and the gain, for the reference packages."""
        return x - np.float64(self.offsets[0]), (y - np.float64(self.offsets[1])) * self.gain

    def amplified(self, factor: float) -> "Window":
        """The same with so many times the gain."""
        return self._replace(gain=self.gain * factor)

    @property
    def c1(self) -> float:
        """Wang's constant for the luminance term."""
        return (0.01 * self.data_range) ** 2

    def c2(self, gaussian: bool, depth: int) -> float:
        """SSIM's C2. Scaling it by (n - 1) / n has the effect of using sample covariance."""
        is_sample = self.sample_gaussian or not gaussian
        return (0.03 * self.data_range) ** 2 * (1 - is_sample / (taps(gaussian) ** 2 * depth))
