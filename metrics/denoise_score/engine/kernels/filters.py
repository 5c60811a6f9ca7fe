"""The box and the Gaussian along one axis, four neighbouring windows at a time.

Neighbouring windows overlap, so each value is loaded once for all four. To save multiplications,
both filters are scaled so that their outermost weights are 1: the box is a plain sum, and the
Gaussian is a mean divided by GAUSSIAN[0]. The caller scales the result back.
"""

from typing import TypeAlias

from denoise_score.engine.kernels.lanes import Lanes, Pointer, inlined, load
from denoise_score.engine.layout import GAUSSIAN, GAUSSIAN_TAPS, LANES

NO_WRAP = -1
_BELL = tuple(weight / GAUSSIAN[0] for weight in GAUSSIAN)

# Equally spaced Lanes: (buffer, offset, spacing, first position, mask that wraps a position).
Line: TypeAlias = tuple[Pointer, int, int, int, int]
Four: TypeAlias = tuple[Lanes, Lanes, Lanes, Lanes]


@inlined
def _tap(line: Line, position: int) -> Lanes:
    buffer, offset, spacing, first, wrap = line
    within = position % LANES  # positions wrap in groups of four, so few addresses are needed
    return load(buffer, offset + spacing * ((first + position - within) & wrap) + spacing * within)


@inlined
def _gaussian(line: Line) -> Four:
    """The four windows advance together, so the CPU never waits for one sum to finish."""
    a, b = _tap(line, 0) + _tap(line, 10), _tap(line, 1) + _tap(line, 11)
    c, d = _tap(line, 2) + _tap(line, 12), _tap(line, 3) + _tap(line, 13)
    for near in range(1, 5):
        far, weight = 10 - near, _BELL[near]
        a += weight * (_tap(line, near) + _tap(line, far))
        b += weight * (_tap(line, near + 1) + _tap(line, far + 1))
        c += weight * (_tap(line, near + 2) + _tap(line, far + 2))
        d += weight * (_tap(line, near + 3) + _tap(line, far + 3))
    weight = _BELL[5]
    a, b = a + weight * _tap(line, 5), b + weight * _tap(line, 6)
    return a, b, c + weight * _tap(line, 7), d + weight * _tap(line, 8)


@inlined
def smooth(line: Line, taps: int) -> Four:
    """The weighted sums of the four windows that begin at the start of this line."""
    if taps == GAUSSIAN_TAPS:
        return _gaussian(line)
    middle = (_tap(line, 3) + _tap(line, 4)) + (_tap(line, 5) + _tap(line, 6))
    early = middle + (_tap(line, 1) + _tap(line, 2))
    late = middle + (_tap(line, 7) + _tap(line, 8))
    return early + _tap(line, 0), early + _tap(line, 7), late + _tap(line, 2), late + _tap(line, 9)
