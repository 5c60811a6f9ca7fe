"""Mean absolute error."""

import numpy as np

from denoise_score.metrics.comparison import Comparison
from denoise_score.metrics.metric import Metric
from denoise_score.metrics.moments import moments


def fast(given: Comparison) -> float:
    """The mean of |x - y|, from the sums that all pixel metrics share."""
    return moments(given).absolute_error


def reference(given: Comparison) -> float:
    """By NumPy."""
    x, y = given.arrays
    return float(np.abs(x - y).mean())


MAE = Metric(
    "mae", "MAE", "mean of |error|", fast, reference, higher_is_better=False, has_masked_form=True
)
