"""Scale-invariant PSNR: PSNR after the best gain and offset are applied to the prediction."""

import math

import numpy as np

from denoise_score.arrays import Floats
from denoise_score.metrics.comparison import Comparison
from denoise_score.metrics.metric import MOST_DECIBELS, Metric, decibels
from denoise_score.metrics.moments import Moments, exact_moments, in_pieces, moments

_RELATIVE_ERROR = 1e-7  # allowed in the residual's variance; it equals 4e-7 dB


def fast(given: Comparison) -> float:
    """10 log10(R² / (var x (1 - r²))), with r Pearson's correlation."""
    fit, peak = moments(given), given.data_range**2
    unexplained = 1 - fit.correlation**2
    if unexplained * _RELATIVE_ERROR > fit.error:
        return decibels(peak, fit.variance_x * unexplained)
    # The fit is so close that 1 - r² has lost its digits.
    most = min(fit.variance_x * (unexplained + fit.error), fit.squared_error)
    if decibels(peak, most) == MOST_DECIBELS:
        return MOST_DECIBELS
    return decibels(peak, residual_variance(given, fit) or _exact_residual_variance(given))


def residual_variance(given: Comparison, fit: Moments) -> float | None:
    """From the residuals themselves, or None if even they are lost in float64's rounding."""

    def sums(x: Floats, y: Floats) -> tuple[float, float]:
        residual = (x - fit.mean_x) - (y - fit.mean_y) * fit.scale_y * fit.gain
        return residual.sum(), np.square(residual).sum()

    totals = zip(*in_pieces(given, sums), strict=True)
    mean, square = (math.fsum(total) / given.pixels for total in totals)
    variance = square - mean**2
    return variance if variance > 1e-14 * fit.variance_x + 1e-6 * square else None


def _exact_residual_variance(given: Comparison) -> float:
    """Only a data range far below the target's own spread leads here."""
    exact = exact_moments(given)
    return float(exact.variance_x - exact.gain * exact.covariance)


def reference(given: Comparison) -> float:
    """By careamics."""
    from careamics.metrics.metrics import scale_invariant_psnr

    x, y = given.arrays
    if np.ptp(y) == 0:  # careamics would divide by zero
        return decibels(given.data_range**2, float(x.var()))
    with np.errstate(divide="ignore", over="ignore"):
        score = float(scale_invariant_psnr(x, y))
    # careamics always takes the target's own range.
    return min(score + 20 * math.log10(given.data_range / np.ptp(x)), MOST_DECIBELS)


SI_PSNR = Metric(
    "si_psnr",
    "SI-PSNR",
    "careamics",
    fast,
    reference,
    unit="dB",
    uses_range=True,
    has_value=Comparison.target_varies,
    has_masked_form=True,
)
