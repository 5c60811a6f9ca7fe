"""Box SSIM of one plane under many gains on the prediction."""

import math
from array import array
from collections.abc import Sequence

import numpy as np

from denoise_score.arrays import Plane
from denoise_score.engine import compiled, describe
from denoise_score.engine.layout import BOX_TAPS, GAIN_BOUNDS, MOST_LANES
from denoise_score.engine.memory import workspace
from denoise_score.engine.similarity import TOLERANCE, Estimate, centred, flags_at, mean_ssim
from denoise_score.engine.window import Mask, Window, windows
from denoise_score.engine.workers import Workers


def estimate_gains(
    window: Window,
    x: Plane,
    y: Plane,
    factors: Sequence[float],
    workers: Workers,
    counted: Mask | None = None,
) -> list[Estimate]:
    """From one walk over the plane, the box's mean with the window's gain times each factor."""
    if not compiled():
        return [Estimate(0.0, math.inf)] * len(factors)
    if min(x.shape) < BOX_TAPS:
        raise ValueError("the kernels check no bounds: the window must fit")
    (centres, levels), c2 = centred(window, x, y, counted), window.c2(False, 1)
    planes, shares = array("q", describe(x, y)), workers.shares_for(x.size)
    numbers = array("d", [*centres, window.gain, *levels, window.c1, c2, max(factors)])
    numbers.extend(power for g in factors for power in (g, g * g))
    row_sums = np.zeros((len(GAIN_BOUNDS) + len(factors), len(x) + MOST_LANES))
    images, flags = (planes.buffer_info()[0], *x.shape), flags_at(counted, x.shape, False)
    rest = numbers.buffer_info()[0], len(factors), row_sums.ctypes.data, flags
    sum_gains = compiled()["sum_gains"]
    workers.share(lambda share: sum_gains(*images, share, shares, *rest, workspace()), shares)

    with np.errstate(all="ignore"):  # a sum that overflows gives a bound that is not trusted
        means = row_sums[:, : len(x) - BOX_TAPS + 1].sum(axis=1) / windows(x.shape, False, counted)
    squares_x, squares_y, ratios_y, *values = means.tolist()
    # Variances are not negative, so each of these bounds a window's mean squares / variances.
    ratios = (squares_x / c2 + min(g * g * squares_y / c2, ratios_y) for g in factors)
    sizes = (math.sqrt(2 * (squares_x + g * g * squares_y)) for g in factors)
    return [
        Estimate.of(value, ratio, size / window.data_range)
        for value, ratio, size in zip(values, ratios, sizes, strict=True)
    ]


def ssim_at_gains(
    window: Window,
    x: Plane,
    y: Plane,
    factors: Sequence[float],
    workers: Workers,
    counted: Mask | None = None,
) -> list[float]:
    """The same means. Any whose bound is too wide is worked out again by itself."""
    estimates = estimate_gains(window, x, y, factors, workers, counted)
    return [
        value
        if error <= TOLERANCE
        else mean_ssim(window.amplified(factor), [(x, y)], workers, counted=counted)
        for factor, (value, error) in zip(factors, estimates, strict=True)
    ]
