"""SSIM's window, and what is done to the two images before it looks at them."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from denoise_score.arrays import Plane
from denoise_score.engine.layout import BOX_TAPS, GAUSSIAN_TAPS

# One target plane and its prediction or, in a volume, as many as a window is deep.
Slab: TypeAlias = Sequence[tuple[Plane, Plane]]

# A number held as the sum of two floats. An offset may need more digits than one float has.
Offset: TypeAlias = tuple[float, float]


def taps(gaussian: bool) -> int:
    """The length of a side of the Gaussian window, or of the box."""
    return GAUSSIAN_TAPS if gaussian else BOX_TAPS


def windows(shape: Sequence[int], gaussian: bool) -> int:
    """How many windows fit inside a plane."""
    return (shape[0] - taps(gaussian) + 1) * (shape[1] - taps(gaussian) + 1)


class Window(NamedTuple):
    """The settings for SSIM of x - offsets[0] and gain (y - offsets[1]).

    The box has sample covariance, and the Gaussian has it if `sample_gaussian` says so.
    """

    gaussian: bool
    data_range: float
    sample_gaussian: bool = False
    offsets: tuple[Offset, Offset] = ((0.0, 0.0), (0.0, 0.0))
    gain: float = 1.0

    @property
    def c1(self) -> float:
        """Wang's constant for the luminance term."""
        return (0.01 * self.data_range) ** 2

    def c2(self, gaussian: bool, depth: int) -> float:
        """SSIM's C2. Scaling it by (n - 1) / n has the effect of using sample covariance."""
        is_sample = self.sample_gaussian or not gaussian
        return (0.03 * self.data_range) ** 2 * (1 - is_sample / (taps(gaussian) ** 2 * depth))
