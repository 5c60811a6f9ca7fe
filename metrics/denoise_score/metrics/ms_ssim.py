import math
from collections.abc import Iterable, Iterator

import numpy as np

from denoise_score.arrays import Plane
from denoise_score.kernels import exact
from denoise_score.kernels.layout import GAUSSIAN_SIGMA, GAUSSIAN_TAPS
from denoise_score.kernels.similarity import TOLERANCE, Estimate, estimate
from denoise_score.kernels.window import Window
from denoise_score.metrics.metric import Metric, bounded
from denoise_score.metrics.pair import Pair

_WEIGHTS = (0.0448, 0.2856, 0.3001, 0.2363, 0.1333)
_SMALLEST_SIDE = (GAUSSIAN_TAPS - 1) * 2 ** (len(_WEIGHTS) - 1) + 1


def carries_ssim(pair: Pair) -> bool:
    """Whether SSIM is wanted too, and can be had cheaply on the same walk over the plane."""
    return len(pair) == 1 and not pair.gaussian_window and {"ssim", "ms_ssim"} <= pair.metrics


def _walk(pair: Pair, x: Plane, y: Plane) -> list[Estimate]:
    window = Window(True, pair.data_range)
    return estimate(window, [(x, y)], carries_ssim(pair), len(_WEIGHTS), pair.workers)


def shared_walk(pair: Pair) -> list[Estimate]:
    """SSIM and then each scale's term, for a pair that carries SSIM."""
    return _walk(pair, *pair.first_planes)


def _combine(terms: Iterable[float]) -> float:
    weighted = zip(terms, _WEIGHTS, strict=True)
    return math.prod(math.pow(max(term, 0.0), weight) for term, weight in weighted)


def _exact_terms(pair: Pair, x: Plane, y: Plane) -> Iterator[float]:
    window = Window(True, pair.data_range)
    for _ in _WEIGHTS[1:]:
        yield exact.mean_ssim(window, [(x, y)], pair.workers, luminance=False)
        x, y = exact.halve(x), exact.halve(y)
    yield exact.mean_ssim(window, [(x, y)], pair.workers)


def _plane_score(pair: Pair, x: Plane, y: Plane) -> float:
    terms = pair.shared(shared_walk)[1:] if carries_ssim(pair) else _walk(pair, x, y)
    # The small weights magnify errors near 0: a term of 1e-16 in place of 0 counts as 0.19.
    least, most = (_combine(it.value + sign * it.error for it in terms) for sign in (-1, 1))
    is_sure = most - least <= TOLERANCE
    return _combine((term.value for term in terms) if is_sure else _exact_terms(pair, x, y))


def fast(pair: Pair) -> list[float]:
    """Multi-scale SSIM (Wang, Simoncelli and Bovik, 2003), for sides over 160 pixels.

    The weighted geometric mean, over five scales, of SSIM's contrast and structure terms under
    the Gaussian window. Luminance counts at the coarsest scale only; a negative term gives 0.
    """
    return list(pair.each(lambda x, y: _plane_score(pair, x, y)))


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

    return list(pair.each(score))


MS_SSIM = Metric(
    "ms_ssim",
    "MS-SSIM",
    "pytorch-msssim",
    fast,
    reference,
    uses_range=True,
    window=lambda _: _SMALLEST_SIDE,
)
