"""careamics' range-invariant MS-SSIM: one fit and one range for a whole channel of a case."""

import functools
from collections.abc import Callable

from denoise_score.arrays import Plane
from denoise_score.engine import multiscale
from denoise_score.engine.window import Window, windows
from denoise_score.metrics.comparison import Comparison
from denoise_score.metrics.fit import Fit, least_squares, reference_least_squares
from denoise_score.metrics.metric import Metric, Scope
from denoise_score.metrics.ms_ssim import by_torchmetrics


def _scores(
    given: Comparison, fit: Fit, ms_ssim: Callable[[Window, Plane, Plane], float]
) -> list[float]:
    window = Window(True, given.target_range, offsets=fit.offsets, gain=fit.gain)
    return list(given.each(lambda x, y: ms_ssim(window, x, fit.magnified(y))))


def fast(given: Comparison) -> list[float]:
    """The score of each plane."""
    fit = least_squares(
        given, given.target_range, len(given) * windows(given.first()[0].shape, True)
    )
    ms_ssim = functools.partial(multiscale.ms_ssim, workers=given.workers, as_torchmetrics=True)
    return _scores(given, fit, ms_ssim)


def reference(given: Comparison) -> list[float]:
    """By torchmetrics, after a fit by NumPy. careamics' own function would round to float32."""
    return _scores(given, reference_least_squares(given), by_torchmetrics)


RI_MS_SSIM = Metric(
    "ri_ms_ssim",
    "RI-MS-SSIM",
    "careamics",
    fast,
    reference,
    scope=Scope.CHANNEL,
    has_value=Comparison.target_varies,
    window=lambda _: multiscale.SMALLEST_TORCHMETRICS_SIDE,
)
