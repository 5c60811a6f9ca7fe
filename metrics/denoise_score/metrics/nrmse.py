"""Normalised root mean squared error."""

import math

from denoise_score.metrics.comparison import Comparison
from denoise_score.metrics.metric import Metric
from denoise_score.metrics.moments import moments


def fast(images: Comparison) -> float:
    """The root of mean (x - y)² / mean x²."""
    return math.sqrt(moments(images).squared_error / moments(images).power_x)


def reference(images: Comparison) -> float:
    """By scikit-image."""
    from skimage.metrics import normalized_root_mse

    return float(normalized_root_mse(*images.arrays))


NRMSE = Metric(
    "nrmse",
    "NRMSE",
    "scikit-image",
    fast,
    reference,
    higher_is_better=False,
    has_value=Comparison.target_is_lit,
)
