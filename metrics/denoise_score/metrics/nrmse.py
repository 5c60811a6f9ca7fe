import math

from denoise_score.metrics.metric import Metric
from denoise_score.metrics.moments import moments
from denoise_score.metrics.pair import Pair


def fast(pair: Pair) -> float:
    """Normalised root mean squared error: sqrt(sum error² / sum target²). Lower is better."""
    return math.sqrt(moments(pair).squared_error / moments(pair).power_x)


def reference(pair: Pair) -> float:
    from skimage.metrics import normalized_root_mse

    return float(normalized_root_mse(*pair.arrays))


NRMSE = Metric(
    "nrmse",
    "NRMSE",
    "scikit-image",
    fast,
    reference,
    higher_is_better=False,
    has_value=Pair.target_is_lit,
)
