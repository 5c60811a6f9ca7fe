"""Otsu's threshold, in exact arithmetic: one rounding could move a whole grey level."""

import math
from collections.abc import Callable
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from denoise_score.arrays import Floats
from denoise_score.engine.layout import BINS

_DIGITS, _LEAST_EXPONENT = 53, -1074  # of float64


def _rounded_up(whole: int, exponent: int) -> float:
    """The least float64 that is at least whole * 2**exponent."""
    shift = max(whole.bit_length() - _DIGITS, _LEAST_EXPONENT - exponent, 0)
    return math.ldexp(-(-whole >> shift), exponent + shift)


def _best_bin(counts: NDArray[np.int64]) -> int:
    """The first bin after which a cut leaves the most variance between the two classes."""
    below, moment = np.cumsum(counts), np.cumsum(counts * np.arange(BINS))
    pixels, total = int(below[-1]), int(moment[-1])
    below, moment = below[:-1], moment[:-1]
    above = pixels - below
    rough = (moment / below - (total - moment) / above) ** 2 * below * above
    close = np.flatnonzero((rough >= rough.max() * (1 - 1e-9)) & (counts[:-1] > 0)).tolist()

    def variance(at: int) -> Fraction:
        gap = int(moment[at]) * pixels - total * int(below[at])
        return Fraction(gap**2, int(below[at]) * int(above[at]))

    return int(close[0] if len(close) == 1 else max(close, key=variance))


def threshold(low: float, high: float, count: Callable[[Floats], NDArray[np.int64]]) -> float:
    """The centre of the best of 256 equal bins from `low` to `high`; foreground lies above it.

    `count` gives the pixels between given edges. Edges are rounded up and the centre down, so
    that comparing a pixel with them gives the same answer as the exact values would.
    """
    (first, first_unit), (last, last_unit) = low.as_integer_ratio(), high.as_integer_ratio()
    unit = max(first_unit, last_unit)
    first, last = first * (unit // first_unit), last * (unit // last_unit)
    # As whole numbers: half a bin is `last - first` steps of 2**exponent.
    start, half, exponent = 2 * BINS * first, last - first, 1 - (2 * BINS * unit).bit_length()
    if 2 * BINS * max(-first, last) < 2**_DIGITS and exponent >= _LEAST_EXPONENT:  # none is rounded
        edges = np.ldexp(start + 2 * half * np.arange(BINS + 1), exponent)
    else:
        edges = np.array([_rounded_up(start + 2 * half * at, exponent) for at in range(BINS + 1)])
    return -_rounded_up(-start - (2 * _best_bin(count(edges)) + 1) * half, exponent)
