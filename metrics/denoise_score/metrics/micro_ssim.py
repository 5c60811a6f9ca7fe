"""MicroSSIM and its multi-scale form, which share one fit.

The paper also divides both sides by the target's maximum, which cancels in SSIM.
"""

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple, TypeAlias

import numpy as np

from denoise_score.arrays import Plane
from denoise_score.engine import multiscale
from denoise_score.engine.gains import ssim_at_gains
from denoise_score.engine.layout import GAUSSIAN_TAPS
from denoise_score.engine.similarity import mean_ssim
from denoise_score.engine.window import Mask, Window, windows, windows_inside
from denoise_score.metrics.comparison import Comparison, Read, own_range
from denoise_score.metrics.fit import Fit
from denoise_score.metrics.metric import Measure, Metric, Scope
from denoise_score.metrics.ms_ssim import by_torchmetrics
from denoise_score.metrics.peak_search import best_octave
from denoise_score.metrics.percentiles import percentiles
from denoise_score.metrics.ssim import by_scikit_image

_BACKGROUND = 3
_PERCENTS = (0, _BACKGROUND, 100 - _BACKGROUND, 100)
_ONE_IN = 32  # a search of so few of the planes tells the search of them all where to look
_SOURCE = "Ashesh, Deschamps and Jug, 2024"

Percentiles: TypeAlias = Callable[[Sequence[Read]], list[Fraction]]
# One plane's score, from the window, the target, the prediction and the mask.
Similarity: TypeAlias = Callable[[Comparison, Window, Plane, Plane, Mask | None], float]
# The same under the box, with the window's gain times each of some factors.
Trials: TypeAlias = Callable[
    [Comparison, Window, Plane, Plane, Mask | None, Sequence[float]], list[float]
]


class _Fitted(NamedTuple):
    """The fit, and the range of each plane that is not left out, by its position."""

    fit: Fit
    ranges: dict[int, float]


def _first_guess(x: list[Fraction], y: list[Fraction]) -> Fraction:
    """A first gain: the target's 3rd to 97th percentile range over the prediction's."""
    (x_low, x_dim, x_bright, x_high), (y_low, y_dim, y_bright, y_high) = x, y
    if x_bright > x_dim and y_bright > y_dim:
        return (x_bright - x_dim) / (y_bright - y_dim)
    return (x_high - x_low) / (y_high - y_low) if y_high > y_low else Fraction(1)


def _range_inside(x: Plane, _: Plane, mask: Mask | None) -> float:
    """The target's range, or 0 if the plane is left out."""
    if mask is None:
        return own_range(x)
    return own_range(x[mask]) if windows(x.shape, True, windows_inside(mask, True)) else 0.0


def _only(given: Comparison, positions: Sequence[int]) -> Comparison:
    """These planes alone. A lone plane is in memory already, and is not read a second time."""
    if len(given) > 1:
        return given.select(positions)
    return replace(given, reads={role: [given.first([role])[0].view] for role in given.reads})


def _each_kept(
    given: Comparison, ranges: dict[int, float], work: Callable[..., list[float]]
) -> list[list[float]]:
    """`work(data_range, target, prediction, mask)` for each plane that is not left out."""

    def of_plane(at: int) -> list[float]:
        return next(_only(given, [at]).each_with_mask(functools.partial(work, ranges[at])))

    return list(given.workers.map(of_plane, list(ranges)))


def _fitted(given: Comparison, find: Percentiles, trials: Trials) -> _Fitted | None:
    ranges = {at: it for at, it in enumerate(given.each_with_mask(_range_inside)) if it}
    if not ranges:
        return None
    reads = _only(given, list(ranges)).inside.reads
    levels_x, levels_y = find(reads["target"]), find(reads["prediction"])
    guess = Fit.of(levels_x[1], levels_y[1], _first_guess(levels_x, levels_y))

    def box_totals(kept: dict[int, float], octaves: Sequence[float]) -> list[float]:
        factors = [2.0**octave for octave in octaves]

        def of_plane(data_range: float, x: Plane, y: Plane, mask: Mask | None) -> list[float]:
            count = windows(x.shape, False, windows_inside(mask, False))
            window = Window(False, data_range, True, guess.offsets, guess.gain)
            return [
                count * it for it in trials(given, window, x, guess.magnified(y), mask, factors)
            ]

        return list(map(math.fsum, zip(*_each_kept(given, kept, of_plane), strict=True)))

    few = dict(list(ranges.items())[_ONE_IN // 4 :: _ONE_IN])
    expected = best_octave(functools.partial(box_totals, few)) if few else 0.0
    octave = best_octave(functools.partial(box_totals, ranges), expected)
    return _Fitted(guess._replace(gain=guess.gain * 2.0**octave), ranges)


def _fast_trials(
    given: Comparison,
    window: Window,
    x: Plane,
    y: Plane,
    mask: Mask | None,
    factors: Sequence[float],
) -> list[float]:
    return ssim_at_gains(window, x, y, factors, given.workers, windows_inside(mask, False))


def _reference_trials(
    _: Comparison, window: Window, x: Plane, y: Plane, mask: Mask | None, factors: Sequence[float]
) -> list[float]:
    return [by_scikit_image(window.amplified(factor), x, y, mask) for factor in factors]


def _fast_ssim(given: Comparison, window: Window, x: Plane, y: Plane, mask: Mask | None) -> float:
    return mean_ssim(window, [(x, y)], given.workers, counted=windows_inside(mask, window.gaussian))


def _reference_ssim(_: Comparison, window: Window, x: Plane, y: Plane, mask: Mask | None) -> float:
    return by_scikit_image(window, x, y, mask)


def _fast_ms_ssim(given: Comparison, window: Window, x: Plane, y: Plane, _: Mask | None) -> float:
    return multiscale.ms_ssim(window, x, y, given.workers, as_torchmetrics=True)


def _fast_fit(given: Comparison) -> _Fitted | None:
    find = functools.partial(percentiles, wanted=_PERCENTS, workers=given.workers)
    return _fitted(given, find, _fast_trials)


def _reference_fit(given: Comparison) -> _Fitted | None:
    """The microssim package's own fit depends on the order of the frames, so it is not used."""

    def find(planes: Sequence[Read]) -> list[Fraction]:
        pixels = np.concatenate([read().ravel() for read in planes], dtype=np.float64)
        return list(map(Fraction, np.percentile(pixels, _PERCENTS).tolist()))

    return _fitted(given, find, _reference_trials)


def _after_fit(
    find_fit: Callable[[Comparison], _Fitted | None], similarity: Similarity, is_sample: bool
) -> Measure:
    """A measure that scores each plane under the one gain that is fitted to them all."""

    def measure(given: Comparison) -> float | list[float]:
        if (fitted := given.shared(find_fit)) is None:
            return math.nan
        fit, ranges = fitted

        def of_plane(data_range: float, x: Plane, y: Plane, mask: Mask | None) -> list[float]:
            window = Window(True, data_range, is_sample, fit.offsets, fit.gain)
            return [similarity(given, window, x, fit.magnified(y), mask)]

        scores = dict(zip(ranges, _each_kept(given, ranges, of_plane), strict=True))
        return [scores[at][0] if at in scores else math.nan for at in range(len(given))]

    return measure


MICRO_SSIM = Metric(
    "micro_ssim",
    "MicroSSIM",
    _SOURCE,
    _after_fit(_fast_fit, _fast_ssim, is_sample=True),
    _after_fit(_reference_fit, _reference_ssim, is_sample=True),
    scope=Scope.DATASET,
    window=lambda _: GAUSSIAN_TAPS,
    has_masked_form=True,
)
MICRO_MS_SSIM = Metric(
    "micro_ms_ssim",
    "MicroMS3IM",
    _SOURCE,
    _after_fit(_fast_fit, _fast_ms_ssim, is_sample=False),
    _after_fit(_reference_fit, lambda _, it, x, y, __: by_torchmetrics(it, x, y), is_sample=False),
    scope=Scope.DATASET,
    window=lambda _: multiscale.SMALLEST_TORCHMETRICS_SIDE,
)
