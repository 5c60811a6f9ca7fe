import numpy as np

from denoise_score.metrics.metric import Metric
from denoise_score.metrics.moments import moments
from denoise_score.metrics.pair import Pair


def fast(pair: Pair) -> float:
    """Pearson's correlation of the pixels. It is 0 for a constant prediction."""
    return moments(pair).correlation


def reference(pair: Pair) -> float:
    x, y = pair.arrays
    return float(np.corrcoef(x.ravel(), y.ravel())[0, 1]) if np.ptp(y) else 0.0


PEARSON = Metric(
    "pearson", "Pearson", "numpy.corrcoef", fast, reference, has_value=Pair.target_varies
)
