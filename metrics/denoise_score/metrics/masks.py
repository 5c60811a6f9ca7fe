"""Dice and overlap: how well the two foregrounds agree."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from denoise_score import kernels
from denoise_score.arrays import Floats, Plane
from denoise_score.kernels.layout import BINS
from denoise_score.metrics import otsu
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


def _cut(pair: Pair, low: float, high: float, find_threshold: Callable[[], float]) -> float:
    """The value that the foreground lies above."""
    if pair.dice_threshold is not None:
        return math.nextafter(pair.dice_threshold, -math.inf)
    if low == high:
        return math.inf if low == 0 else -math.inf
    return find_threshold()


def _fast_areas(pair: Pair) -> _Areas:
    def cut(side: int) -> float:
        def count(edges: Floats) -> NDArray[np.int64]:
            return np.asarray(sum(pair.each(lambda *both: kernels.histogram(both[side], edges))))

        low, high = extremes(np.array(list(pair.each(lambda *both: extremes(both[side])))))
        return _cut(pair, low, high, lambda: otsu.threshold(low, high, count))

    cuts = [cut(0), cut(1)]
    return _Areas(*map(sum, zip(*pair.each(lambda x, y: _areas(x, y, cuts)), strict=True)))


def _reference_areas(pair: Pair) -> _Areas:
    from skimage.filters import threshold_otsu

    def cut(image: Floats) -> float:
        low, high = extremes(image)
        # NumPy refuses to make bins where there are fewer float64 values than edges.
        has_bins = np.all(np.diff(np.linspace(low, high, BINS + 1)) > 0)
        return _cut(pair, low, high, lambda: threshold_otsu(image.ravel()) if has_bins else low)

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
