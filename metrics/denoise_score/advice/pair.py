"""Two planes side by side, and the small copies of them that make a look at them cheap."""

import functools
import math
from dataclasses import dataclass, replace

import numpy as np

from denoise_score.arrays import Floats, Indices, Plane
from denoise_score.engine.window import Mask
from denoise_score.metrics.comparison import SMALLEST_RANGE
from denoise_score.metrics.moments import Moments, rough_moments

_SAMPLE_SIDE = 128
_THUMBNAIL_SIDE = 64
_LEAST_UNEXPLAINED = 1e-10  # as SI-PSNR stops at 100 dB


def sample_steps(length: int, step: int) -> Indices:
    """One index from each run of `step`, odd and even in turn, or stripes could be missed."""
    starts = np.arange(0, length, step)
    starts[1::2] += step % 2 == 0
    return np.minimum(starts, length - 1)


def sample(plane: Plane) -> Plane:
    """Single pixels on a coarse grid."""
    rows, columns = (sample_steps(side, math.ceil(side / _SAMPLE_SIDE)) for side in plane.shape)
    return plane[rows][:, columns]


def thumbnail(plane: Plane) -> Floats:
    """The means of square blocks, which hold little noise. A flip flips them too."""
    step = min(math.ceil(max(plane.shape) / _THUMBNAIL_SIDE), *plane.shape)
    (rows, spare_rows), (columns, spare_columns) = (divmod(side, step) for side in plane.shape)
    inner = plane[spare_rows // 2 :][: rows * step, spare_columns // 2 :][:, : columns * step]
    bands = inner.reshape(rows, step, -1).sum(axis=1, dtype=np.float64)
    return np.asarray(bands.reshape(rows, columns, step).sum(axis=2) / step**2)


def fit(x: Plane, y: Plane, counted: Mask | None = None) -> Moments:
    """The moments of the pixels that count. All are 0 if none does."""
    if counted is not None:
        x, y = (x[counted], y[counted]) if counted.any() else (np.zeros(1), np.zeros(1))
    moments = rough_moments(*(np.ascontiguousarray(it).reshape(1, -1) for it in (x, y)))
    # What scoring calls constant is constant here too, which keeps slopes and gains finite.
    if moments.variance_x < SMALLEST_RANGE**2:
        moments = moments._replace(variance_x=0.0, covariance=0.0)
    if moments.variance_y < SMALLEST_RANGE**2:
        moments = moments._replace(variance_y=0.0, covariance=0.0)
    return moments


def error_after_fit(moments: Moments) -> float:
    """The mean squared error that is left after the best gain and offset."""
    return moments.variance_x * max(1 - moments.correlation**2, _LEAST_UNEXPLAINED)


def offset(moments: Moments) -> float:
    """The best offset, to go with the best gain."""
    return moments.mean_x - moments.gain * moments.mean_y


def slope(moments: Moments) -> float:
    """The slope of y against x. Unlike the best gain, noise in y does not shrink it."""
    return moments.covariance / moments.variance_x if moments.variance_x else 1.0


def scatter(moments: Moments) -> float:
    """The variance of y that x does not explain."""
    return moments.variance_y * max(1 - moments.correlation**2, _LEAST_UNEXPLAINED)


def is_off_scale(moments: Moments, decibels: float) -> bool:
    """Whether most of the error is in y's gain and offset, and a fit would gain this much."""
    is_far = moments.squared_error > error_after_fit(moments) * 10 ** (decibels / 10)
    return is_far and scatter(moments) < moments.squared_error / 2


@dataclass(frozen=True, eq=False)
class Pair:
    """A plane x of a target or a noisy input, and its prediction y.

    Attributes:
        counted: The pixels that count, if not all do.
    """

    x: Plane
    y: Plane
    counted: Mask | None = None

    @functools.cached_property
    def moments(self) -> Moments:
        """The moments of all the pixels that count."""
        return fit(self.x, self.y, self.counted)

    @functools.cached_property
    def samples(self) -> tuple[Floats, Floats]:
        """The values of x and y at some thousands of the pixels that count."""
        kept = ... if self.counted is None else sample(self.counted)
        x, y = (sample(it)[kept].ravel().astype(np.float64) for it in (self.x, self.y))
        return x, y

    @functools.cached_property
    def thumbnails(self) -> "Pair":
        """The pair's block means. A block counts if all its pixels do."""
        counted = None if self.counted is None else thumbnail(self.counted) == 1
        return Pair(thumbnail(self.x), thumbnail(self.y), counted)

    @property
    def likeness(self) -> float:
        """The correlation of the block means, which noise hardly lowers."""
        return self.thumbnails.moments.correlation

    @property
    def pixels(self) -> int:
        """How many pixels count."""
        return self.x.size if self.counted is None else int(np.count_nonzero(self.counted))

    @property
    def transposed(self) -> "Pair":
        """The pair with rows for columns."""
        return Pair(self.x.T, self.y.T, None if self.counted is None else self.counted.T)

    def values(self, plane: Plane) -> Plane:
        """The pixels that count, of any plane of this shape."""
        return plane if self.counted is None else plane[self.counted]

    def without(self, pixels: Mask) -> "Pair":
        """The pair in which these pixels no longer count."""
        return replace(self, counted=~pixels if self.counted is None else self.counted & ~pixels)

    def __getitem__(self, part: tuple[slice, ...]) -> "Pair":
        counted = None if self.counted is None else self.counted[part]
        return Pair(self.x[part], self.y[part], counted)
