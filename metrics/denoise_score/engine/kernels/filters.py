"""The box and the Gaussian along one axis, for several neighbouring windows at a time.

Neighbouring windows overlap, so each value is loaded once for all of them. To save
multiplications, both filters are scaled so that their outermost weights are 1. So they give
weighted sums, which are `total_weight` times the means.
"""

import functools
from collections.abc import Callable, Iterator
from typing import TypeAlias

from denoise_score.engine.kernels.lanes import LANES, inlined
from denoise_score.engine.kernels.tracing import Value
from denoise_score.engine.layout import BOX_TAPS, GAUSSIAN

# From a function that loads value i of a line, the weighted sums of its first so many windows.
Filter: TypeAlias = Callable[[Callable[[int], Value], int], Iterator[Value]]

_FEW_REGISTERS = LANES == 4  # AVX2 has 16, and AVX-512 has 32


@inlined
def total_weight(taps: int) -> float:
    """The sum of a square window's weights."""
    return BOX_TAPS**2 if taps == BOX_TAPS else 1 / (GAUSSIAN[0] * GAUSSIAN[0])


def gaussian(load: Callable[[int], Value], windows: int) -> Iterator[Value]:
    """Each sum is made of two halves, since in one long sum each step waits for the last."""
    tap, w = functools.cache(load), GAUSSIAN
    for i in range(windows):
        some = tap(i) + tap(i + 10) + tap(i + 5).times(w[5] / w[0])
        some += (tap(i + 2) + tap(i + 8)).times(w[2] / w[0], _FEW_REGISTERS)
        rest = tap(i + 1) + tap(i + 9) + (tap(i + 4) + tap(i + 6)).times(w[4] / w[1])
        rest += (tap(i + 3) + tap(i + 7)).times(w[3] / w[1], _FEW_REGISTERS)
        yield some + rest.times(w[1] / w[0], _FEW_REGISTERS)


def box(load: Callable[[int], Value], windows: int) -> Iterator[Value]:
    """Each four windows share the sum of the four values that they all cover."""
    tap = functools.cache(load)
    for i in range(0, windows, 4):
        middle = (tap(i + 3) + tap(i + 4)) + (tap(i + 5) + tap(i + 6))
        early = middle + (tap(i + 1) + tap(i + 2))
        late = middle + (tap(i + 7) + tap(i + 8))
        yield from (early + tap(i), early + tap(i + 7), late + tap(i + 2), late + tap(i + 9))
