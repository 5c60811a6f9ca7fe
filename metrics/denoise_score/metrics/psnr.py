import numpy as np

from denoise_score.metrics.metric import MOST_DECIBELS, Metric, decibels
from denoise_score.metrics.moments import moments
from denoise_score.metrics.pair import Pair


def fast(pair: Pair) -> float:
    """Peak signal-to-noise ratio: 10 log10(R² / mean squared error), at most 100 dB."""
    return decibels(pair.data_range**2, moments(pair).squared_error)


def reference(pair: Pair) -> float:
    from skimage.metrics import peak_signal_noise_ratio

    with np.errstate(divide="ignore", over="ignore"):
        score = peak_signal_noise_ratio(*pair.arrays, data_range=pair.data_range)
    return min(float(score), MOST_DECIBELS)


PSNR = Metric("psnr", "PSNR", "scikit-image", fast, reference, unit="dB", uses_range=True)
