"""Means, variances and errors, all from one pass of sums."""

import math
from collections.abc import Callable
from typing import NamedTuple

from denoise_score import kernels
from denoise_score.arrays import Plane
from denoise_score.metrics.metric import bounded
from denoise_score.metrics.pair import Pair
from denoise_score.workers import Workers


class Moments(NamedTuple):
    """Population moments of a target x and a prediction y."""

    mean_x: float
    mean_y: float
    variance_x: float
    variance_y: float
    covariance: float
    squared_error: float
    absolute_error: float

    @property
    def power_x(self) -> float:
        return self.variance_x + self.mean_x**2

    @property
    def correlation(self) -> float:
        """Pearson's r, or 0 if either side is constant."""
        spread = math.sqrt(self.variance_x) * math.sqrt(self.variance_y)
        return bounded(self.covariance / spread) if spread else 0.0

    @property
    def gain(self) -> float:
        """The slope of the least-squares line from y to x."""
        return self.covariance / self.variance_y if self.variance_y else 0.0


def plane_moments(x: Plane, y: Plane, workers: Workers) -> Moments:
    centres = kernels.typical_value(x), kernels.typical_value(y)
    dx, dy, xx, yy, xy, *errors = (total / x.size for total in kernels.sums(x, y, centres, workers))
    variances = max(xx - dx * dx, 0.0), max(yy - dy * dy, 0.0)
    return Moments(centres[0] + dx, centres[1] + dy, *variances, xy - dx * dy, *errors)


def _moments(pair: Pair) -> Moments:
    planes = list(pair.each(lambda x, y: plane_moments(x, y, pair.workers)))
    if len(planes) == 1:
        return planes[0]

    def average(term: Callable[[Moments], float]) -> float:
        return math.fsum(map(term, planes)) / len(planes)

    # Taken from the first plane's, so that equal means give exactly that mean.
    first = planes[0]
    mean_x = first.mean_x + average(lambda plane: plane.mean_x - first.mean_x)
    mean_y = first.mean_y + average(lambda plane: plane.mean_y - first.mean_y)
    return Moments(
        mean_x,
        mean_y,
        average(lambda plane: plane.variance_x + (plane.mean_x - mean_x) ** 2),
        average(lambda plane: plane.variance_y + (plane.mean_y - mean_y) ** 2),
        average(lambda plane: plane.covariance + (plane.mean_x - mean_x) * (plane.mean_y - mean_y)),
        average(lambda plane: plane.squared_error),
        average(lambda plane: plane.absolute_error),
    )


def moments(pair: Pair) -> Moments:
    return pair.shared(_moments)
