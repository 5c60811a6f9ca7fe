"""Multi-scale SSIM."""

import math
from collections.abc import Iterable, Iterator

import numpy as np

from denoise_score.arrays import Plane
from denoise_score.engine import exact
from denoise_score.engine.layout import GAUSSIAN_SIGMA, GAUSSIAN_TAPS
from denoise_score.engine.similarity import TOLERANCE, Estimate, estimate
from denoise_score.engine.window import Window
from denoise_score.metrics.comparison import Comparison
from denoise_score.metrics.metric import Metric, bounded

_WEIGHTS = (0.0448, 0.2856, 0.3001, 0.2363, 0.1333)
_SMALLEST_SIDE = (GAUSSIAN_TAPS - 1) * 2 ** (len(_WEIGHTS) - 1) + 1


def carries_ssim(given: Comparison) -> bool:
    """Whether SSIM is wanted too, and can be had cheaply on the same walk over the plane."""
    is_box = given.rules["ssim_window"] == "box"
    return len(given) == 1 and is_box and {"ssim", "ms_ssim"} <= given.metrics


def _walk(given: Comparison, x: Plane, y: Plane) -> list[Estimate]:
    window = Window(True, given.data_range)
    return estimate(window, [(x, y)], carries_ssim(given), len(_WEIGHTS), given.workers)


def shared_walk(given: Comparison) -> list[Estimate]:
    """Box SSIM and then each MS-SSIM scale's term, from one pass. Only if `carries_ssim`."""
    return _walk(given, *given.first())


def _combine(terms: Iterable[float]) -> float:
    return math.prod(map(math.pow, [max(term, 0.0) for term in terms], _WEIGHTS))


def _exact_terms(given: Comparison, x: Plane, y: Plane) -> Iterator[float]:
    window = Window(True, given.data_range)
    for _ in _WEIGHTS[1:]:
        yield exact.mean_ssim(window, [(x, y)], given.workers, luminance=False)
        x, y = exact.halve(x), exact.halve(y)
    yield exact.mean_ssim(window, [(x, y)], given.workers)


def _plane_score(given: Comparison, x: Plane, y: Plane) -> float:
    terms = given.shared(shared_walk)[1:] if carries_ssim(given) else _walk(given, x, y)
    # The small exponents magnify errors near 0: 1e-16 ** 0.0448 is 0.19, not 0.
    least = _combine([value - error for value, error in terms])
    is_sure = _combine([value + error for value, error in terms]) - least <= TOLERANCE
    return _combine([value for value, _ in terms] if is_sure else _exact_terms(given, x, y))


def fast(given: Comparison) -> list[float]:
    """The score of each plane."""
    return list(given.each(lambda x, y: _plane_score(given, x, y)))


def reference(given: Comparison) -> list[float]:
    """By pytorch-msssim."""
    import torch
    from pytorch_msssim import ms_ssim

    # The package's own window is float32 and does not sum to 1, which shows on offset data.
    distance = torch.arange(GAUSSIAN_TAPS, dtype=torch.float64) - GAUSSIAN_TAPS // 2
    bell = torch.exp(-(distance**2) / (2 * GAUSSIAN_SIGMA**2))
    window = (bell / bell.sum()).reshape(1, 1, 1, -1)
    data_range = given.data_range

    def score(x: Plane, y: Plane) -> float:
        tensors = (torch.from_numpy(plane.astype(np.float64))[None, None] for plane in (x, y))
        return bounded(ms_ssim(*tensors, data_range=data_range, win=window))

    return list(given.each(score))


MS_SSIM = Metric(
    "ms_ssim",
    "MS-SSIM",
    "pytorch-msssim",
    fast,
    reference,
    uses_range=True,
    window=lambda _: _SMALLEST_SIDE,
)
