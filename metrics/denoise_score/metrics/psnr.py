"""Peak signal-to-noise ratio."""

import numpy as np

from denoise_score.metrics.comparison import Comparison
from denoise_score.metrics.metric import MOST_DECIBELS, Metric, decibels
from denoise_score.metrics.moments import moments


def fast(given: Comparison) -> float:
    """10 log10(R² / mean squared error), from the sums that all pixel metrics share."""
    return decibels(given.data_range**2, moments(given).squared_error)


def reference(given: Comparison) -> float:
    """By scikit-image."""
    from skimage.metrics import peak_signal_noise_ratio

    with np.errstate(divide="ignore", over="ignore"):
        score = peak_signal_noise_ratio(*given.arrays, data_range=given.data_range)
    return min(float(score), MOST_DECIBELS)


PSNR = Metric(
    "psnr",
    "PSNR",
    "scikit-image",
    fast,
    reference,
    unit="dB",
    uses_range=True,
    has_masked_form=True,
)
