"""Dice and overlap: how well the two foregrounds agree."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from denoise_score import engine
from denoise_score.arrays import Floats, Plane
from denoise_score.engine.layout import BINS
from denoise_score.metrics import otsu
from denoise_score.metrics.comparison import Comparison, extremes
from denoise_score.metrics.metric import Metric


class _Areas(NamedTuple):
    target: int
    prediction: int
    both: int


def _areas(x: Plane, y: Plane, cuts: list[float]) -> _Areas:
    # As float64, or NumPy would round the cut to a float32 plane's precision.
    in_x, in_y = x > np.float64(cuts[0]), y > np.float64(cuts[1])
    return _Areas(*(int(np.count_nonzero(mask)) for mask in (in_x, in_y, in_x & in_y)))


def _cut(given: Comparison, low: float, high: float, find_threshold: Callable[[], float]) -> float:
    """The value that the foreground lies above."""
    if (level := given.rules["dice_threshold"]) != "otsu":
        return math.nextafter(level, -math.inf)
    if low == high:
        return math.inf if low == 0 else -math.inf
    return find_threshold()


def _fast_areas(given: Comparison) -> _Areas:
    def cut(side: int) -> float:
        def count(edges: Floats) -> NDArray[np.int64]:
            return np.asarray(sum(given.each(lambda *both: engine.histogram(both[side], edges))))

        low, high = extremes(np.array(list(given.each(lambda *both: extremes(both[side])))))
        return _cut(given, low, high, lambda: otsu.threshold(low, high, count))

    cuts = [cut(0), cut(1)]
    return _Areas(*map(sum, zip(*given.each(lambda x, y: _areas(x, y, cuts)), strict=True)))


def _reference_areas(given: Comparison) -> _Areas:
    from skimage.filters import threshold_otsu

    def cut(image: Floats) -> float:
        low, high = extremes(image)
        # NumPy refuses to make bins where there are fewer float64 values than edges.
        has_bins = np.all(np.diff(np.linspace(low, high, BINS + 1)) > 0)
        return _cut(given, low, high, lambda: threshold_otsu(image.ravel()) if has_bins else low)

    x, y = given.arrays
    return _areas(x, y, [cut(x), cut(y)])


def _dice(areas: _Areas) -> float:
    return 2 * areas.both / (areas.target + areas.prediction) if any(areas) else 1.0


def _overlap(areas: _Areas) -> float:
    return areas.both / areas.target if areas.target else float(not areas.prediction)


def _metric(name: str, formula: Callable[[_Areas], float]) -> Metric:
    """Dice and overlap are two formulas over the same areas, which are counted once."""
    fast, reference = (
        lambda given, count=count: formula(given.shared(count))
        for count in (_fast_areas, _reference_areas)
    )
    return Metric(name, name.title(), "scikit-image's Otsu", fast, reference, has_masked_form=True)


DICE = _metric("dice", _dice)
OVERLAP = _metric("overlap", _overlap)
