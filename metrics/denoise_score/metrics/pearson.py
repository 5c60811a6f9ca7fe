"""Pearson's correlation."""

import numpy as np

from denoise_score.metrics.comparison import Comparison
from denoise_score.metrics.metric import Metric
from denoise_score.metrics.moments import moments


def fast(given: Comparison) -> float:
    """From the sums that all pixel metrics share."""
    return moments(given).correlation


def reference(given: Comparison) -> float:
    """By NumPy, except that a constant prediction gives 0."""
    x, y = given.arrays
    return float(np.corrcoef(x.ravel(), y.ravel())[0, 1]) if np.ptp(y) else 0.0


PEARSON = Metric(
    "pearson",
    "Pearson",
    "numpy.corrcoef",
    fast,
    reference,
    has_value=Comparison.target_varies,
    has_masked_form=True,
)
