"""Means, variances and errors, nearly always from one pass of sums."""

import math
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from typing import Any, NamedTuple, TypeVar

import numpy as np

from denoise_score import engine
from denoise_score.arrays import Floats, Plane
from denoise_score.engine.workers import Workers
from denoise_score.metrics.comparison import Comparison
from denoise_score.metrics.metric import bounded

Outcome = TypeVar("Outcome")

# A sum passes through about 200 roundings, and r² is made of six such sums.
_ERROR_PER_RATIO = 6 * 200 * 2.0**-53
_LARGEST_ERROR = 2e-11
# Squares of a fainter prediction come near the smallest float64, so it is magnified first.
FAINTEST_SQUARE, MAGNIFICATION = 1e-200, 2.0**600
PIXELS_AT_ONCE = 2**15
FINEST = 1074  # every float64 is a whole multiple of 2**-1074


class Moments(NamedTuple):
    """Population moments of a target x and a prediction y.

    Attributes:
        scale_y: What y was multiplied by for `variance_y` and `covariance`; nearly always 1.
        error: The most by which the squared correlation can be wrong.
        centres: The values that the sums were taken about.
        shifts: How far the means lie from those, with that of y scaled. The two together hold
            digits that `mean_x` and `mean_y` may have no room for.
    """

    mean_x: float
    mean_y: float
    variance_x: float
    variance_y: float
    covariance: float
    squared_error: float
    absolute_error: float
    scale_y: float
    error: float
    centres: tuple[float, float]
    shifts: tuple[float, float]

    @property
    def power_x(self) -> float:
        """The mean of x²."""
        return self.variance_x + self.mean_x**2

    @property
    def correlation(self) -> float:
        """Pearson's r, or 0 if either side is constant."""
        spread = math.sqrt(self.variance_x) * math.sqrt(self.variance_y)
        return bounded(self.covariance / spread) if spread else 0.0

    @property
    def gain(self) -> float:
        """The slope of the least-squares line from scale_y y to x."""
        return self.covariance / self.variance_y if self.variance_y else 0.0


class ExactMoments(NamedTuple):
    """Population moments of a target x and a prediction y, with no rounding."""

    mean_x: Fraction
    mean_y: Fraction
    variance_x: Fraction
    variance_y: Fraction
    covariance: Fraction

    @property
    def gain(self) -> Fraction:
        """The slope of the least-squares line from y to x."""
        return self.covariance / self.variance_y if self.variance_y else Fraction(0)


def _from_sums(
    sums: Sequence[float], pixels: int, centres: tuple[float, float], scale_y: float
) -> Moments:
    dx, dy, xx, yy, xy, squared, absolute = (total / pixels for total in sums)
    vx, vy = max(xx - dx * dx, 0.0), max(yy - dy * dy, 0.0)
    # The further a centre lies from the mean, the more digits those two subtractions cancel.
    ratios = (xx and xx / max(vx, xx * 1e-16, 5e-324)) + (yy and yy / max(vy, yy * 1e-16, 5e-324))
    means, error = (centres[0] + dx, centres[1] + dy / scale_y), _ERROR_PER_RATIO * ratios
    return Moments(
        *means, vx, vy, xy - dx * dy, squared, absolute, scale_y, error, centres, (dx, dy)
    )


def _centres(x: Plane, y: Plane) -> tuple[float, float]:
    return engine.typical_value(x), engine.typical_value(y)


def rough_moments(x: Plane, y: Plane) -> Moments:
    """The moments of two planes from one pass, whatever its error. They serve hints, not scores."""
    centres = _centres(x, y)
    return _from_sums(engine.sums(x, y, centres, 1.0, Workers()), x.size, centres, 1.0)


def _moments(given: Comparison) -> Moments:
    def about(centres: tuple[float, float], scale_y: float) -> Moments:
        sums = list(given.each(lambda x, y: engine.sums(x, y, centres, scale_y, given.workers)))
        totals = sums[0] if len(sums) == 1 else list(map(math.fsum, zip(*sums, strict=True)))
        return _from_sums(totals, given.pixels, centres, scale_y)

    centres = _centres(*given.first())
    found = about(centres, 1.0)
    if found.variance_y + (found.mean_y - centres[1]) ** 2 < FAINTEST_SQUARE:
        found = about(centres, MAGNIFICATION)
    if found.error > _LARGEST_ERROR:
        found = about((found.mean_x, found.mean_y), found.scale_y)
    return found


def moments(given: Comparison) -> Moments:
    """The moments of all the pixels in a comparison, worked out once for all metrics."""
    return given.shared(_moments)


def in_pieces(given: Comparison, work: Callable[[Floats, Floats], Outcome]) -> Iterator[Outcome]:
    """`work` on short runs of the pixels, in float64."""

    def of_plane(*planes: Plane) -> list[Outcome]:
        starts = range(0, planes[0].size, PIXELS_AT_ONCE)
        runs = ((it.ravel()[at : at + PIXELS_AT_ONCE] for it in planes) for at in starts)
        return [work(x.astype(np.float64), y.astype(np.float64)) for x, y in runs]

    for outcomes in given.each(of_plane):
        yield from outcomes


def whole_numbers(values: Plane) -> Plane:
    """A row of pixels as Python's exact integers, in units of 2**-FINEST."""
    ratios = (value.as_integer_ratio() for value in values.tolist())
    return np.array([(above << FINEST) // below for above, below in ratios], object)


def exact_moments(given: Comparison) -> ExactMoments:
    """The moments from sums of whole numbers, which is very slow."""

    def sums(*sides: Floats) -> list[Any]:
        x, y = map(whole_numbers, sides)
        return [x.sum(), y.sum(), x @ x, y @ y, x @ y]

    totals = map(sum, zip(*in_pieces(given, sums), strict=True))
    x, y, xx, yy, xy = (
        Fraction(total, given.pixels << power * FINEST)
        for total, power in zip(totals, (1, 1, 2, 2, 2), strict=True)
    )
    return ExactMoments(x, y, xx - x * x, yy - y * y, xy - x * y)
