"""MS-SSIM of one plane, as pytorch-msssim defines it or as torchmetrics does."""

import math
from collections.abc import Iterable, Iterator, Sequence

from denoise_score.arrays import Plane
from denoise_score.engine import exact
from denoise_score.engine.layout import GAUSSIAN_TAPS
from denoise_score.engine.similarity import TOLERANCE, Estimate, estimate
from denoise_score.engine.window import Window, mirrored
from denoise_score.engine.workers import Workers

_WEIGHTS = (0.0448, 0.2856, 0.3001, 0.2363, 0.1333)
SCALES = len(_WEIGHTS)

# The coarsest scale must hold a window. An odd side is rounded up, but by torchmetrics down.
SMALLEST_SIDE: int = (GAUSSIAN_TAPS - 1) * 2 ** (SCALES - 1) + 1
SMALLEST_TORCHMETRICS_SIDE: int = GAUSSIAN_TAPS * 2 ** (SCALES - 1)


def _combine(terms: Iterable[float]) -> float:
    return math.prod(map(math.pow, [max(term, 0.0) for term in terms], _WEIGHTS))


def _exact_terms(
    window: Window, x: Plane, y: Plane, workers: Workers, as_torchmetrics: bool
) -> Iterator[float]:
    for _ in range(SCALES - 1):
        yield exact.mean_ssim(window, [(x, y)], workers, luminance=False)
        if as_torchmetrics:
            even = tuple(slice(side - side % 2) for side in x.shape)
            x, y = x[even], y[even]
        # The offsets go before the means are rounded, so that a far level costs no digits.
        x, y = map(exact.halve, (x, y), window.offsets)
        window = window._replace(offsets=(0, 0))
    if as_torchmetrics:
        x, y = mirrored(x), mirrored(y)
    yield exact.mean_ssim(window, [(x, y)], workers)


def ms_ssim(
    window: Window,
    x: Plane,
    y: Plane,
    workers: Workers,
    known: Sequence[Estimate] | None = None,
    as_torchmetrics: bool = False,
) -> float:
    """The weighted geometric mean of the scales. `known` is the kernel's terms, if it has run."""
    terms = known or estimate(
        window, [(x, y)], False, SCALES, workers, as_torchmetrics=as_torchmetrics
    )
    # The small exponents magnify errors near 0: 1e-16 ** 0.0448 is 0.19, not 0.
    least = _combine([value - error for value, error in terms])
    if _combine([value + error for value, error in terms]) - least <= TOLERANCE:
        return _combine([value for value, _ in terms])
    return _combine(_exact_terms(window, x, y, workers, as_torchmetrics))
