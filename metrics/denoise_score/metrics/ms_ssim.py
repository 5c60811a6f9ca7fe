import math

import numpy as np

from denoise_score.arrays import Plane
from denoise_score.kernels.layout import GAUSSIAN_SIGMA, GAUSSIAN_TAPS
from denoise_score.kernels.similarity import Similarity
from denoise_score.metrics.metric import Metric, bounded
from denoise_score.metrics.pair import Pair, own_range

_WEIGHTS = (0.0448, 0.2856, 0.3001, 0.2363, 0.1333)
_SMALLEST_SIDE = (GAUSSIAN_TAPS - 1) * 2 ** (len(_WEIGHTS) - 1) + 1


def _counts(pair: Pair, target: Plane) -> bool:
    """A volume that has a range may still hold constant planes, which are left out."""
    return len(pair) == 1 or own_range(target) > 0


def carries_ssim(pair: Pair) -> bool:
    """Whether SSIM is wanted too, and can be had cheaply on the same walk over the plane."""
    return len(pair) == 1 and not pair.gaussian_window and {"ssim", "ms_ssim"} <= pair.metrics


def walks(pair: Pair) -> list[list[float]]:
    """For each plane that counts: SSIM if it is carried, and then each scale's term."""
    window = Similarity(True, pair.data_range)
    wanted = carries_ssim(pair), len(_WEIGHTS), pair.workers
    return list(pair.each(lambda x, y: window.means([(x, y)], *wanted) if _counts(pair, x) else []))


def _combine(terms: list[float]) -> float:
    weighted = zip(terms[-len(_WEIGHTS) :], _WEIGHTS, strict=True)
    return math.prod(math.pow(max(term, 0.0), weight) for term, weight in weighted)


def fast(pair: Pair) -> list[float]:
    """Multi-scale SSIM (Wang, Simoncelli and Bovik, 2003), for sides over 160 pixels.

    The weighted geometric mean, over five scales, of SSIM's contrast and structure terms under
    the Gaussian window. Luminance counts at the coarsest scale only; a negative term gives 0.
    """
    return [_combine(terms) if terms else math.nan for terms in pair.shared(walks)]


def reference(pair: Pair) -> list[float]:
    import torch
    from pytorch_msssim import ms_ssim

    # The package's own window is float32 and does not sum to 1, which shows on offset data.
    distance = torch.arange(GAUSSIAN_TAPS, dtype=torch.float64) - GAUSSIAN_TAPS // 2
    bell = torch.exp(-(distance**2) / (2 * GAUSSIAN_SIGMA**2))
    window = (bell / bell.sum()).reshape(1, 1, 1, -1)
    data_range = pair.data_range

    def score(x: Plane, y: Plane) -> float:
        tensors = (torch.from_numpy(plane.astype(np.float64))[None, None] for plane in (x, y))
        return bounded(ms_ssim(*tensors, data_range=data_range, win=window))

    return list(pair.each(lambda x, y: score(x, y) if _counts(pair, x) else math.nan))


MS_SSIM = Metric(
    "ms_ssim", "MS-SSIM", "pytorch-msssim", fast, reference, window=lambda _: _SMALLEST_SIDE
)
