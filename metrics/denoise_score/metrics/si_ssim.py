"""Scale-invariant SSIM: SSIM after each side loses its mean, and the prediction gets a gain."""

import math

from denoise_score.engine.window import taps
from denoise_score.metrics import ssim
from denoise_score.metrics.comparison import Comparison
from denoise_score.metrics.fit import least_squares, reference_least_squares
from denoise_score.metrics.metric import Metric


def fast(given: Comparison) -> float:
    """SSIM of x - mean x and a (y - mean y), with a the least-squares gain."""
    count = ssim.window_count(given)
    return ssim.fast(given, least_squares(given, given.data_range, count)) if count else math.nan


def reference(given: Comparison) -> float:
    """By scikit-image, after a fit by NumPy."""
    return ssim.reference(given, reference_least_squares(given))


SI_SSIM = Metric(
    "si_ssim",
    "SI-SSIM",
    "CARE (Weigert et al., 2018)",
    fast,
    reference,
    uses_range=True,
    has_value=Comparison.target_varies,
    window=taps,
    deep_window=True,
    has_masked_form=True,
)
