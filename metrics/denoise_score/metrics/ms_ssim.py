"""Multi-scale SSIM."""

import numpy as np

from denoise_score.arrays import Plane
from denoise_score.engine import multiscale
from denoise_score.engine.layout import GAUSSIAN_SIGMA, GAUSSIAN_TAPS
from denoise_score.engine.similarity import Estimate, estimate
from denoise_score.engine.window import Window
from denoise_score.metrics.comparison import Comparison
from denoise_score.metrics.metric import Metric, bounded


def carries_ssim(given: Comparison) -> bool:
    """Whether SSIM is wanted too, and can be had cheaply on the same walk over the plane."""
    is_box = given.rules["ssim_window"] == "box"
    return len(given) == 1 and is_box and {"ssim", "ms_ssim"} <= given.metrics


def shared_walk(given: Comparison) -> list[Estimate]:
    """Box SSIM and then each MS-SSIM scale's term, from one pass. Only if `carries_ssim`."""
    (x, y), window = given.first(), Window(True, given.data_range)
    return estimate(window, [(x, y)], True, multiscale.SCALES, given.workers)


def fast(given: Comparison) -> list[float]:
    """The score of each plane."""
    window = Window(True, given.data_range)
    known = given.shared(shared_walk)[1:] if carries_ssim(given) else None
    return list(given.each(lambda x, y: multiscale.ms_ssim(window, x, y, given.workers, known)))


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


def by_torchmetrics(window: Window, x: Plane, y: Plane) -> float:
    """torchmetrics' MS-SSIM of two planes in float64, after the window's offsets and gain."""
    import torch
    from torchmetrics.functional.image import (
        multiscale_structural_similarity_index_measure as measure,
    )

    target, prediction = (torch.from_numpy(plane)[None, None] for plane in window.applied(x, y))
    return bounded(measure(prediction, target, data_range=window.data_range))


MS_SSIM = Metric(
    "ms_ssim",
    "MS-SSIM",
    "pytorch-msssim",
    fast,
    reference,
    uses_range=True,
    window=lambda _: multiscale.SMALLEST_SIDE,
)
