import numpy as np

from denoise_score.metrics.metric import Metric
from denoise_score.metrics.moments import moments
from denoise_score.metrics.pair import Pair


def fast(pair: Pair) -> float:
    """Mean absolute error, in the target's units. Lower is better."""
    return moments(pair).absolute_error


def reference(pair: Pair) -> float:
    x, y = pair.arrays
    return float(np.abs(x - y).mean())


MAE = Metric("mae", "MAE", "mean of |error|", fast, reference, higher_is_better=False)
