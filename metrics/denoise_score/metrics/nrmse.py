"""Normalised root mean squared error."""

import math

from denoise_score.metrics.comparison import Comparison
from denoise_score.metrics.metric import Metric
from denoise_score.metrics.moments import moments


def fast(given: Comparison) -> float:
    """The root of mean (x - y)² / mean x²."""
    return math.sqrt(moments(given).squared_error / moments(given).power_x)


def reference(given: Comparison) -> float:
    """By scikit-image."""
    from skimage.metrics import normalized_root_mse

    return float(normalized_root_mse(*given.arrays))


NRMSE = Metric(
    "nrmse",
    "NRMSE",
    "scikit-image",
    fast,
    reference,
    higher_is_better=False,
    has_value=Comparison.target_is_lit,
    has_masked_form=True,
)
