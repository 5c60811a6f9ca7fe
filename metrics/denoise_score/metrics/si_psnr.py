import math

import numpy as np

from denoise_score.arrays import Plane
from denoise_score.metrics.metric import MOST_DECIBELS, Metric, decibels, mean
from denoise_score.metrics.moments import moments, plane_moments
from denoise_score.metrics.pair import Pair

_FEWEST_DIGITS_LEFT = 1e-5  # a smaller 1 - r² has lost too many digits to cancellation


def fast(pair: Pair) -> float:
    """Scale-invariant PSNR: PSNR after the best gain and offset are applied to the prediction.

    That is 10 log10(R² / (var(target) (1 - r²))), with r Pearson's correlation, at most 100 dB.
    """
    fit = moments(pair)
    unexplained = 1 - fit.correlation**2
    if unexplained > _FEWEST_DIGITS_LEFT:
        return decibels(pair.data_range**2, fit.variance_x * unexplained)

    def error_after_fit(x: Plane, y: Plane) -> float:
        fitted = np.subtract(y, fit.mean_y, dtype=np.float64)
        fitted *= fit.gain
        fitted += fit.mean_x
        return plane_moments(x, fitted, pair.workers).squared_error

    return decibels(pair.data_range**2, mean(list(pair.each(error_after_fit))))


def reference(pair: Pair) -> float:
    from careamics.metrics.metrics import scale_invariant_psnr

    x, y = pair.arrays
    if np.ptp(y) == 0:  # careamics would divide by zero
        return decibels(pair.data_range**2, float(x.var()))
    with np.errstate(divide="ignore", over="ignore"):
        score = float(scale_invariant_psnr(x, y))
    # careamics always takes the target's own range.
    return min(score + 20 * math.log10(pair.data_range / np.ptp(x)), MOST_DECIBELS)


SI_PSNR = Metric("si_psnr", "SI-PSNR", "careamics", fast, reference, unit="dB")
