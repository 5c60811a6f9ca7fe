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


def carries_ssim(images: Comparison) -> bool:
    """Whether SSIM is wanted too, and can be had cheaply on the same walk over the plane."""
    is_box = images.rules["ssim_window"] == "box"
    return len(images) == 1 and is_box and {"ssim", "ms_ssim"} <= images.metrics


def _walk(images: Comparison, x: Plane, y: Plane) -> list[Estimate]:
    window = Window(True, images.data_range)
    return estimate(window, [(x, y)], carries_ssim(images), len(_WEIGHTS), images.workers)


def shared_walk(images: Comparison) -> list[Estimate]:
    """SSIM and then each scale's term, for a images that carries SSIM."""
    return _walk(images, *images.first())


def _combine(terms: Iterable[float]) -> float:
    return math.prod(map(math.pow, [max(term, 0.0) for term in terms], _WEIGHTS))


def _exact_terms(images: Comparison, x: Plane, y: Plane) -> Iterator[float]:
    window = Window(True, images.data_range)
    for _ in _WEIGHTS[1:]:
        yield exact.mean_ssim(window, [(x, y)], images.workers, luminance=False)
        x, y = exact.halve(x), exact.halve(y)
    yield exact.mean_ssim(window, [(x, y)], images.workers)


def _plane_score(images: Comparison, x: Plane, y: Plane) -> float:
    terms = images.shared(shared_walk)[1:] if carries_ssim(images) else _walk(images, x, y)
    # The small weights magnify errors near 0: a term of 1e-16 in place of 0 counts as 0.19.
    least = _combine([value - error for value, error in terms])
    is_sure = _combine([value + error for value, error in terms]) - least <= TOLERANCE
    return _combine([value for value, _ in terms] if is_sure else _exact_terms(images, x, y))


def fast(images: Comparison) -> list[float]:
    """The score of each plane."""
    return list(images.each(lambda x, y: _plane_score(images, x, y)))


def reference(images: Comparison) -> list[float]:
    """By pytorch-msssim."""
    import torch
    from pytorch_msssim import ms_ssim

    # The package's own window is float32 and does not sum to 1, which shows on offset data.
    distance = torch.arange(GAUSSIAN_TAPS, dtype=torch.float64) - GAUSSIAN_TAPS // 2
    bell = torch.exp(-(distance**2) / (2 * GAUSSIAN_SIGMA**2))
    window = (bell / bell.sum()).reshape(1, 1, 1, -1)
    data_range = images.data_range

    def score(x: Plane, y: Plane) -> float:
        tensors = (torch.from_numpy(plane.astype(np.float64))[None, None] for plane in (x, y))
        return bounded(ms_ssim(*tensors, data_range=data_range, win=window))

    return list(images.each(score))


MS_SSIM = Metric(
    "ms_ssim",
    "MS-SSIM",
    "pytorch-msssim",
    fast,
    reference,
    uses_range=True,
    window=lambda _: _SMALLEST_SIDE,
)
