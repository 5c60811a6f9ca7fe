"""Root mean squared error."""

import math

import numpy as np

from denoise_score.metrics.comparison import Comparison
from denoise_score.metrics.metric import Metric
from denoise_score.metrics.moments import moments


def fast(given: Comparison) -> float:
    """The root of mean (x - y)², from the sums that all pixel metrics share."""
    return math.sqrt(moments(given).squared_error)


def reference(given: Comparison) -> float:
    """By NumPy."""
    x, y = given.arrays
    return float(np.sqrt(np.mean((x - y) ** 2)))


RMSE = Metric(
    "rmse",
    "RMSE",
    "root of mean error²",
    fast,
    reference,
    higher_is_better=False,
    has_masked_form=True,
)
