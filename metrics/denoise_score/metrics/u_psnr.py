"""PSNR and SI-PSNR with no clean target, from K noisy shots of the same field.

The error against the shots' mean m is the true error plus the noise that is left in m. The shots'
scatter says how much that is, and it is taken off.
"""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from denoise_score import engine
from denoise_score.arrays import Plane
from denoise_score.metrics.comparison import USUAL_ROLES, Comparison, Read
from denoise_score.metrics.metric import MOST_DECIBELS, Metric, decibels
from denoise_score.metrics.moments import FINEST, PIXELS_AT_ONCE, moments, whole_numbers
from denoise_score.metrics.si_psnr import residual_variance

_RELATIVE_ERROR = 1e-7  # allowed in the estimate and in R²; it equals 4e-7 dB
_ROUNDING = 2.0**-52  # of m, relative to its size
_ROUNDING_OF_SUMS = 1e-13


class Estimate(NamedTuple):
    """An estimate of the mean squared error against the noise-free image.

    Attributes:
        unbiased: By chance, it may be less than 0.
        floor: Its standard error for a perfect prediction.
        peak: The square of the data range.
    """

    unbiased: float
    floor: float
    peak: float

    @property
    def error(self) -> float:
        """The error that is scored."""
        return max(self.unbiased, self.floor)

    @property
    def is_at_floor(self) -> bool:
        """Whether the floor sets the score, and the prediction does not."""
        return self.unbiased < self.floor and self.score < MOST_DECIBELS

    @property
    def score(self) -> float:
        """In decibels."""
        return decibels(self.peak, self.error)


class _Noise(NamedTuple):
    """The variance v of the noise in m, and the part of it that the shots' own means make."""

    variance: float
    of_levels: float


def _noise(given: Comparison) -> _Noise:
    centres = (moments(given).mean_x,) * 2

    def of_plane(shots: Sequence[Read], mean: Plane, _: Plane) -> list[tuple[float, float]]:
        sums = (engine.sums(read(), mean, centres, 1.0, given.workers) for read in shots)
        return [(squared, own - of_mean) for own, of_mean, *_, squared, _ in sums]

    squares, levels = np.sum(list(given.each_with_shots(of_plane)), axis=0).T / given.pixels
    pairs = len(squares) * (len(squares) - 1)
    return _Noise(math.fsum(squares) / pairs, math.fsum(levels**2) / pairs)


def _floor(given: Comparison, variance: float) -> float:
    count = len(given.shots[0])
    return variance * math.sqrt(2 * count / ((count - 1) * given.pixels))


def _if_sure(given: Comparison, squared: float, noise: float, doubt: float) -> Estimate | None:
    """A squared error against m less the noise, unless rounding may have cost the score digits.

    `doubt` bounds the rounding in the two. That of m itself is added here.
    """
    variance = given.shared(_noise).variance
    step = _ROUNDING * math.sqrt(moments(given).power_x) if variance else 0.0
    if step and not given.fixed_range:
        largest = max(abs(value) for ends in given.target_extremes for value in ends)
        if 2 * _ROUNDING * largest > _RELATIVE_ERROR * given.data_range:
            return None
    doubt += 2 * step * (math.sqrt(squared) + step)
    least, found, most = (
        Estimate(
            squared - noise + sign * doubt,
            _floor(given, variance + sign * step**2),
            given.data_range**2,
        )
        for sign in (-1, 0, 1)
    )
    is_close = most.error - least.error <= _RELATIVE_ERROR * found.error
    return found if is_close or most.score == MOST_DECIBELS else None


def plain_estimate(given: Comparison) -> Estimate:
    """mean (y - m)² - v."""
    found = _if_sure(given, moments(given).squared_error, given.shared(_noise).variance, 0.0)
    return found or given.shared(_exact_estimates)[0]


def fitted_estimate(given: Comparison) -> Estimate:
    """var m - v' - cov(m, y)² / var y."""
    fit, noise = moments(given), given.shared(_noise)
    centred = noise.variance - noise.of_levels
    doubt = 2 * _ROUNDING_OF_SUMS * math.sqrt(noise.of_levels * fit.variance_x)
    residual: float | None
    residual = fit.variance_x * (1 - fit.correlation**2)
    found = _if_sure(given, residual, centred, doubt + fit.variance_x * fit.error)
    # The fit may be so close that 1 - r² has lost its digits.
    if not found and (residual := residual_variance(given, fit)):
        doubt += 4 * _ROUNDING * math.sqrt(residual * fit.variance_x)
        found = _if_sure(given, residual, centred, doubt)
    return found or given.shared(_exact_estimates)[1]


def _exact_estimates(given: Comparison) -> tuple[Estimate, Estimate]:
    """Both estimates from sums of whole numbers, which is very slow.

    Only shots whose noise is lost in the last digits of their values lead here.
    """
    count = len(given.shots[0])
    ends: list[int] = []

    def sums(shots: Sequence[Read], _: Plane, prediction: Plane) -> list[list[int]]:
        rows = []
        for start in range(0, prediction.size, PIXELS_AT_ONCE):
            run = slice(start, start + PIXELS_AT_ONCE)
            y = whole_numbers(prediction.ravel()[run]) * count
            total, squares, levels = y * 0, 0, []
            for read in shots:
                shot = whole_numbers(read().ravel()[run])
                total, squares = total + shot, squares + shot @ shot
                levels.append(shot.sum())
            ends.extend((total.min(), total.max()))
            rows.append([total @ total, y @ y, total @ y, squares, y.sum(), *levels])
        return rows

    rows = [row for own in given.each_with_shots(sums) for row in own]
    totals = list(map(sum, zip(*rows, strict=True)))
    unit = count << FINEST  # of the shots' total and of y
    mm, yy, my, squares = (Fraction(it, given.pixels * unit**2) for it in totals[:4])
    y, *levels = (Fraction(it, given.pixels * unit) for it in totals[4:])
    m = sum(levels, Fraction())
    variance = (count * squares - mm) / (count - 1)
    of_levels = (count * sum(it**2 for it in levels) - m**2) / (count - 1)
    explained = (my - m * y) ** 2 / (yy - y * y) if yy - y * y else 0
    peak = (given.fixed_range or (max(ends) - min(ends)) / unit) ** 2
    floor = _floor(given, float(variance))
    return (
        Estimate(float(mm - 2 * my + yy - variance), floor, peak),
        Estimate(float(mm - m * m - explained - variance + of_levels), floor, peak),
    )


def _reference(given: Comparison, is_fitted: bool) -> float:
    """By NumPy, straight from the definition. No package has these metrics."""
    m, y = (side.ravel() for side in given.arrays)
    planes = (np.array([read().ravel() for read in own], np.float64) for own in given.shots)
    shots = np.hstack(list(planes)) - m
    count, pixels = shots.shape
    variance = shots.var(axis=0, ddof=1).mean() / count
    floor = variance * math.sqrt(2 * count / ((count - 1) * pixels))
    if is_fitted:
        variance = (shots - shots.mean(axis=1, keepdims=True)).var(axis=0, ddof=1).mean() / count
        m, y = m - m.mean(), (y - y.mean()) / np.ptp(y) if np.ptp(y) else y * 0
        y = y * (m @ y / (y @ y or 1))
    return decibels(given.data_range**2, max(float(np.mean((y - m) ** 2) - variance), floor))


U_PSNR = Metric(
    "u_psnr",
    "uPSNR",
    "Marcos-Morales et al. (2023)",
    lambda given: plain_estimate(given).score,
    lambda given: _reference(given, is_fitted=False),
    roles=(*USUAL_ROLES, "shots"),
    unit="dB",
    uses_range=True,
    has_masked_form=True,
)

U_SI_PSNR = Metric(
    "u_si_psnr",
    "uSI-PSNR",
    "this package",
    lambda given: fitted_estimate(given).score,
    lambda given: _reference(given, is_fitted=True),
    roles=(*USUAL_ROLES, "shots"),
    unit="dB",
    uses_range=True,
    has_value=Comparison.target_varies,
    has_masked_form=True,
)

ESTIMATES: dict[str, Callable[[Comparison], Estimate]] = {
    U_PSNR.name: plain_estimate,
    U_SI_PSNR.name: fitted_estimate,
}
