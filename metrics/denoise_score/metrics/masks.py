"""Dice and overlap: how well the two foregrounds agree."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from denoise_score import kernels
from denoise_score.arrays import Floats, Plane
from denoise_score.kernels.layout import BINS
from denoise_score.metrics.metric import Metric
from denoise_score.metrics.pair import Pair, extremes


class _Areas(NamedTuple):
    target: int
    prediction: int
    both: int


def _areas(x: Plane, y: Plane, cuts: list[float]) -> _Areas:
    # As float64, or NumPy would round the cut to a float32 plane's precision.
    in_x, in_y = x > np.float64(cuts[0]), y > np.float64(cuts[1])
    return _Areas(*(int(np.count_nonzero(mask)) for mask in (in_x, in_y, in_x & in_y)))


def _cut(pair: Pair, low: float, high: float, otsu: Callable[[Floats], float]) -> float:
    """The value that the foreground lies above."""
    if pair.dice_threshold is not None:
        return math.nextafter(pair.dice_threshold, -math.inf)
    if low == high:
        return math.inf if low == 0 else -math.inf
    edges = np.linspace(low, high, BINS + 1)
    # With too few float64 values between the two to make bins of, all but the lowest count.
    return otsu(edges) if np.all(edges[:-1] < edges[1:]) else low


def _otsu(counts: Floats, edges: Floats) -> float:
    """The bin centre that splits a histogram with the most variance between the two classes."""
    weights = counts.astype(np.float32)  # as scikit-image has them, so that near ties fall alike
    centres = (edges[:-1] + edges[1:]) / 2
    below, above = np.cumsum(weights), np.cumsum(weights[::-1])[::-1]
    mean_below = np.cumsum(weights * centres) / below
    mean_above = np.cumsum((weights * centres)[::-1])[::-1] / above
    between = below[:-1] * above[1:] * (mean_below[:-1] - mean_above[1:]) ** 2
    return float(centres[np.argmax(between)])


def _fast_areas(pair: Pair) -> _Areas:
    def cut(side: int) -> float:
        def otsu(edges: Floats) -> float:
            histograms = pair.each(lambda *both: kernels.histogram(both[side], edges))
            return _otsu(np.asarray(sum(histograms)), edges)

        by_plane = list(pair.each(lambda *both: extremes(both[side])))
        return _cut(pair, *extremes(np.array(by_plane)), otsu)

    cuts = [cut(0), cut(1)]
    return _Areas(*map(sum, zip(*pair.each(lambda x, y: _areas(x, y, cuts)), strict=True)))


def _reference_areas(pair: Pair) -> _Areas:
    from skimage.filters import threshold_otsu

    def cut(image: Floats) -> float:
        return _cut(pair, *extremes(image), lambda _: float(threshold_otsu(image.ravel())))

    x, y = pair.arrays
    return _areas(x, y, [cut(x), cut(y)])


def _dice(areas: _Areas) -> float:
    """Dice's coefficient of the foregrounds X and Y: 2 |X ∩ Y| / (|X| + |Y|).

    Foreground lies above each image's own Otsu threshold, or at or above `dice_threshold`.
    Two empty foregrounds give 1.
    """
    return 2 * areas.both / (areas.target + areas.prediction) if any(areas) else 1.0


def _overlap(areas: _Areas) -> float:
    """The share of the target's foreground X that the prediction's Y covers: |X ∩ Y| / |X|.

    Foreground is as for `dice`. Two empty foregrounds give 1, and one gives 0.
    """
    return areas.both / areas.target if areas.target else float(not areas.prediction)


def _metric(name: str, formula: Callable[[_Areas], float]) -> Metric:
    return Metric.from_shared(
        name, name.title(), "scikit-image's Otsu", formula, _fast_areas, _reference_areas
    )


DICE = _metric("dice", _dice)
OVERLAP = _metric("overlap", _overlap)
