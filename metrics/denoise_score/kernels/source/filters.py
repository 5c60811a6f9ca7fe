"""The box and the Gaussian along one axis, four neighbouring windows at a time.

The four share their loads. Both filters have outer taps of 1, which saves products: the box is a
plain sum, and the Gaussian a mean divided by GAUSSIAN[0]. The caller makes up for that.
"""

from typing import TypeAlias

from denoise_score.kernels.layout import GAUSSIAN, GAUSSIAN_TAPS, LANES
from denoise_score.kernels.source.lanes import Lanes, Pointer, inlined, load

NO_WRAP = -1
_BELL = tuple(weight / GAUSSIAN[0] for weight in GAUSSIAN)

# Equally spaced Lanes: (buffer, offset, spacing, first position, mask that wraps a position).
Line: TypeAlias = tuple[Pointer, int, int, int, int]
Four: TypeAlias = tuple[Lanes, Lanes, Lanes, Lanes]


@inlined
def _tap(line: Line, position: int) -> Lanes:
    buffer, offset, spacing, first, wrap = line
    within = position % LANES  # wrapping whole groups of four leaves few addresses to hold
    return load(buffer, offset + spacing * ((first + position - within) & wrap) + spacing * within)


@inlined
def _gaussian(line: Line) -> Four:
    """Tap by tap, not window by window: four short chains keep the CPU's pipelines full."""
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
    if taps == GAUSSIAN_TAPS:
        return _gaussian(line)
    middle = (_tap(line, 3) + _tap(line, 4)) + (_tap(line, 5) + _tap(line, 6))
    early = middle + (_tap(line, 1) + _tap(line, 2))
    late = middle + (_tap(line, 7) + _tap(line, 8))
    return early + _tap(line, 0), early + _tap(line, 7), late + _tap(line, 2), late + _tap(line, 9)
