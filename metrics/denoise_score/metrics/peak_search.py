"""Finds MicroSSIM's best gain, in few passes over the planes.

A pass costs far more than one more gain within it, so gains are tried in batches. SSIM is a very
smooth function of the gain's logarithm: its poles lie 2.27 octaves off the real axis. So over one
octave, the polynomial through 11 Chebyshev points follows it to about 1e-10.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from denoise_score.engine.workers import no_fork

# From one pass, the height at each of these octaves from the first guess.
Heights: TypeAlias = Callable[[Sequence[float]], list[float]]

_FARTHEST, _APART, _NEAR = 10, 2.5, 0.5  # in octaves
_GRID = np.arange(-_FARTHEST, _FARTHEST + 1, _APART).tolist()
_NODES = np.sin(np.pi * np.arange(-5, 6) / 11)  # Chebyshev's, between -1 and 1


class _Peak(NamedTuple):
    height: float
    octave: float


def _around(octave: float, reach: float) -> tuple[float, float]:
    return max(octave - reach, -_FARTHEST), min(octave + reach, _FARTHEST)


def _nodes(low: float, high: float) -> list[float]:
    return list(((low + high) / 2 + (high - low) / 2 * _NODES).tolist())


def _top(low: float, high: float, heights: Sequence[float]) -> _Peak:
    """The highest point of the polynomial through the heights at `_nodes(low, high)`."""
    with no_fork:
        from numpy.polynomial import Chebyshev

    unit = max(map(abs, heights)) or 1.0
    curve = Chebyshev.fit(_nodes(low, high), np.divide(heights, unit), len(_NODES) - 1, (low, high))
    places = [low, high, *curve.trim(1e-15).deriv().roots().real.clip(low, high).tolist()]
    return max(_Peak(unit * float(curve(place)), place) for place in places)


def _climb(heights_at: Heights, start: float) -> _Peak:
    """The top between a grid point's neighbours: roughly from one pass, and finely from another."""
    octave = start
    for reach in (_APART, _NEAR):
        low, high = _around(octave, reach)
        height, octave = _top(low, high, heights_at(_nodes(low, high)))
    return _Peak(height, octave)


def best_octave(heights_at: Heights, expected: float = 0.0) -> float:
    """Try a coarse grid, and climb each peak that could be the highest.

    The first pass also looks closely around `expected`, so a peak there needs no other pass.
    """
    low, high = _around(expected, _NEAR)
    found = heights_at([*_GRID, *_nodes(low, high)])
    heights = [-math.inf, *found[: len(_GRID)], -math.inf]
    near = _top(low, high, found[len(_GRID) :])

    def peak_by(start: float, height: float) -> _Peak:
        is_near = low < near.octave < high and abs(near.octave - start) < _APART
        return near if is_near and near.height >= height else _climb(heights_at, start)

    # The grid sees over half of any peak's height, so peaks below half the best are skipped.
    least = min(max(heights), max(heights) / 2)
    return max(
        peak_by(start, heights[at])
        for at, start in enumerate(_GRID, 1)
        if heights[at - 1] < heights[at] >= max(heights[at + 1], least)
    ).octave
