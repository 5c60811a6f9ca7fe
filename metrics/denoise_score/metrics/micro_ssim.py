"""MicroSSIM. The paper also divides both sides by the target's maximum, which cancels in SSIM."""

import functools
import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import TypeAlias

import numpy as np

from denoise_score.arrays import Plane
from denoise_score.engine.layout import GAUSSIAN_TAPS
from denoise_score.engine.similarity import mean_ssim
from denoise_score.engine.window import Offset, Window, windows
from denoise_score.engine.workers import no_fork
from denoise_score.metrics.comparison import Comparison, Read, own_range, span
from denoise_score.metrics.metric import Metric, Scope, bounded
from denoise_score.metrics.percentiles import percentiles

_BACKGROUND = 3
_PERCENTS = (0, _BACKGROUND, 100 - _BACKGROUND, 100)
_FARTHEST_OCTAVE, _OCTAVES_APART = 10, 2.5  # gains are tried around the first guess
_OCTAVES = np.arange(-_FARTHEST_OCTAVE, _FARTHEST_OCTAVE + 1, _OCTAVES_APART).tolist()
# Past this, a scaled prediction is so far from any target that its windows score 0 anyway.
_LARGEST_PIXEL = 1e65
_LARGEST_GAIN = 1e60

Percentiles: TypeAlias = Callable[[Sequence[Read]], list[Fraction]]
MeanSimilarity: TypeAlias = Callable[[Window, Plane, Plane], float]


def _first_guess(x: list[Fraction], y: list[Fraction]) -> Fraction:
    """A first gain: the target's 3rd to 97th percentile range over the prediction's."""
    (x_low, x_dim, x_bright, x_high), (y_low, y_dim, y_bright, y_high) = x, y
    if x_bright > x_dim and y_bright > y_dim:
        return (x_bright - x_dim) / (y_bright - y_dim)
    return (x_high - x_low) / (y_high - y_low) if y_high > y_low else Fraction(1)


def _best_gain(totals: Callable[[Sequence[float]], list[float]], guess: float) -> float:
    """Try gains on a coarse grid, and climb each peak that could be the highest."""
    with no_fork:
        from scipy.optimize import minimize_scalar

    heights = [-math.inf, *totals([guess * 2.0**octave for octave in _OCTAVES]), -math.inf]
    # The grid sees over half of any peak's height, so peaks below half the best are skipped.
    least = min(max(heights), max(heights) / 2)
    peaks = [
        minimize_scalar(
            lambda octave: -totals([guess * 2.0**octave])[0],
            bounds=(
                max(start - _OCTAVES_APART, _OCTAVES[0]),
                min(start + _OCTAVES_APART, _OCTAVES[-1]),
            ),
            method="bounded",
            options={"xatol": 1e-6},
        )
        for at, start in enumerate(_OCTAVES, 1)
        if heights[at - 1] < heights[at] >= max(heights[at + 1], least)
    ]
    return float(guess * 2.0 ** min(peaks, key=lambda peak: peak.fun).x)


def _offset(value: Fraction) -> Offset:
    return float(value), float(value - Fraction(float(value)))


def _micro_ssim(given: Comparison, find: Percentiles, similarity: MeanSimilarity) -> list[float]:
    kept = [i for i, ends in enumerate(given.target_extremes) if span([ends])]
    if not kept:
        return [math.nan] * len(given)
    planes = given.select(kept)
    levels_x, levels_y = find(planes.reads["target"]), find(planes.reads["prediction"])
    guess = _first_guess(levels_x, levels_y)
    # A gain too large for float64 is applied to the pixels beforehand, as a power of two.
    doublings = int(guess).bit_length() if guess > _LARGEST_GAIN else 0
    offsets = _offset(levels_x[1]), _offset(levels_y[1] * 2**doublings)

    def scores(x: Plane, y: Plane, gaussian: bool, gains: Sequence[float]) -> list[float]:
        if doublings:
            with np.errstate(over="ignore"):
                y = np.ldexp(y, doublings, dtype=np.float64)
            np.clip(y, -_LARGEST_PIXEL, _LARGEST_PIXEL, out=y)
        data_range = own_range(x)
        return [similarity(Window(gaussian, data_range, True, offsets, g), x, y) for g in gains]

    def box_totals(gains: Sequence[float]) -> list[float]:
        def of_plane(x: Plane, y: Plane) -> list[float]:
            return [windows(x.shape, False) * score for score in scores(x, y, False, gains)]

        return [math.fsum(by_plane) for by_plane in zip(*planes.each(of_plane), strict=True)]

    gain = _best_gain(box_totals, float(guess / 2**doublings))
    final = planes.each(lambda x, y: scores(x, y, True, [gain])[0])
    by_plane = dict(zip(kept, final, strict=True))
    return [by_plane.get(i, math.nan) for i in range(len(given))]


def fast(given: Comparison) -> list[float]:
    """The score of each plane, under the one gain that is fitted to them all."""
    find = functools.partial(percentiles, wanted=_PERCENTS, workers=given.workers)
    return _micro_ssim(given, find, lambda it, x, y: mean_ssim(it, [(x, y)], given.workers))


def reference(given: Comparison) -> list[float]:
    """The microssim package's own fit depends on the order of the frames, so it is not used."""
    from skimage.metrics import structural_similarity

    def find(planes: Sequence[Read]) -> list[Fraction]:
        pixels = np.concatenate([read().ravel() for read in planes], dtype=np.float64)
        return list(map(Fraction, np.percentile(pixels, _PERCENTS).tolist()))

    def similarity(window: Window, x: Plane, y: Plane) -> float:
        (offset_x, _), (offset_y, _) = window.offsets
        x, y = x - np.float64(offset_x), (y - np.float64(offset_y)) * window.gain
        options = {"data_range": window.data_range, "gaussian_weights": window.gaussian}
        return bounded(structural_similarity(x, y, **options))

    return _micro_ssim(given, find, similarity)


MICRO_SSIM = Metric(
    "micro_ssim",
    "MicroSSIM",
    "Ashesh, Deschamps and Jug, 2024",
    fast,
    reference,
    scope=Scope.DATASET,
    window=lambda _: GAUSSIAN_TAPS,
)
