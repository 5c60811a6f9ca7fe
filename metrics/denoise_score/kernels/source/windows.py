"""The one windowed kernel, behind SSIM in 2-D and 3-D, MS-SSIM and MicroSSIM.

With s = x + y and d = x - y, the local means m and variances v turn Wang's formula

      (2 mx my + C1) (2 cov + C2)          (ms² - md² + 2 C1) (vs - vd + 2 C2)
    -------------------------------  into  -----------------------------------
    (mx² + my² + C1) (vx + vy + C2)        (ms² + md² + 2 C1) (vs + vd + 2 C2)

So four maps need smoothing: s, d, s² and d². Equal images give exactly 1, and no rounding can
take a score outside [-1, 1].

The image is walked in strips that fit the CPU's cache, four rows at a time: load the new rows of
the maps into a ring, smooth down, transpose so that a lane is a row, smooth across, and add up.
"""

from typing import TypeAlias

import numpy as np

from denoise_score.kernels.layout import BOX_TAPS, GAUSSIAN, GAUSSIAN_TAPS, LANES
from denoise_score.kernels.source.lanes import (
    Lanes,
    Pointer,
    called,
    inlined,
    load,
    pointer_to,
    scratch,
    splat,
    store,
    transpose,
)
from denoise_score.kernels.source.pixels import expect_run, fill, read_run

_STRIP = 256  # windows across
_SPAN = _STRIP + 3 * LANES  # the pixels that they cover, in whole Lanes
_MAPS = 4
_ROW = _MAPS * _SPAN + 8  # the spare cache line spreads the ring's rows over the cache's sets
_RING_ROWS = 16
_RING = _RING_ROWS * _ROW
_COLUMNS = _SPAN * LANES
_MEANS = _MAPS * _COLUMNS
_NO_WRAP = -1
# Both windows have outer taps of 1, which saves products. The maps are scaled to make up for it.
_BELL = tuple(weight / GAUSSIAN[0] for weight in GAUSSIAN)

# Equally spaced Lanes: (buffer, offset, spacing, first position, mask that wraps a position).
Line: TypeAlias = tuple[Pointer, int, int, int, int]
Constants: TypeAlias = tuple[float, float, float, float, float, float, float]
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
def _smooth(line: Line, taps: int) -> Four:
    """Four neighbouring windows at once, which share their loads. The box is a plain sum."""
    if taps == GAUSSIAN_TAPS:
        return _gaussian(line)
    middle = (_tap(line, 3) + _tap(line, 4)) + (_tap(line, 5) + _tap(line, 6))
    early = middle + (_tap(line, 1) + _tap(line, 2))
    late = middle + (_tap(line, 7) + _tap(line, 8))
    return early + _tap(line, 0), early + _tap(line, 7), late + _tap(line, 2), late + _tap(line, 9)


@inlined
def _store_four(buffer: Pointer, at: int, four: Four) -> None:
    store(buffer, at, four[0])
    store(buffer, at + LANES, four[1])
    store(buffer, at + 2 * LANES, four[2])
    store(buffer, at + 3 * LANES, four[3])


@inlined
def _put(ring: Pointer, at: int, value: Lanes, add: bool) -> None:
    store(ring, at, load(ring, at) + value if add else value)


@inlined
def _window(means: Pointer, i: int, constants: Constants, with_luminance: bool) -> Lanes:
    """The formula, for one column of windows."""
    _, _, _, level_s, level_d, twice_c1, twice_c2 = constants
    ms, md = load(means, i * LANES), load(means, (_SPAN + i) * LANES)
    vs = max(load(means, (2 * _SPAN + i) * LANES) - ms * ms, 0.0) + twice_c2
    vd = max(load(means, (3 * _SPAN + i) * LANES) - md * md, 0.0)
    if not with_luminance:
        return (vs - vd) / (vs + vd)
    ms, md = ms + level_s, md + level_d
    bright = ms * ms + twice_c1
    return (bright - md * md) * (vs - vd) / ((bright + md * md) * (vs + vd))


@inlined
def _add_up(means: Pointer, windows: int, constants: Constants, with_luminance: bool) -> Lanes:
    total = splat(0.0)
    for i in range(windows):
        total += _window(means, i, constants, with_luminance)
    return total


@called
def sum_similarity(
    planes: int,
    depth: int,
    height: int,
    width: int,
    first_row: int,
    last_row: int,
    taps: int,
    with_luminance: bool,
    constants: Constants,
    row_sums: int,
    full_map: int,
) -> None:
    """Add the similarity of each row of windows to `row_sums`, which is padded to whole Lanes.

    `planes` lists target and prediction in turn, for one plane or for a window's depth of them.
    The maps are made of x - centre_x and gain (y - centre_y), which keeps variances exact on
    offset data; the levels put back what that took from the means. If `full_map` is not 0,
    each window's value goes there too, laid out as (row // LANES, column, row % LANES).
    """
    centre_x, centre_y, gain = constants[:3]
    sums, values = pointer_to(row_sums, np.float64), pointer_to(full_map, np.float64)
    run_x, run_y = scratch(_SPAN), scratch(_SPAN)
    ring, columns, means = scratch(_RING), scratch(_COLUMNS), scratch(_MEANS)
    fill(run_x, 0, _SPAN, centre_x)
    fill(run_y, 0, _SPAN, centre_y)
    across = width - taps + 1
    for left in range(0, across, _STRIP):
        windows = min(_STRIP, across - left)
        pixels = windows + taps - 1
        span = pixels + (-windows) % LANES
        loaded = first_row
        for top in range(first_row, last_row, LANES):
            while loaded < top + taps + LANES - 1:
                start = min(loaded, height - 1) * width + left
                row = (loaded % _RING_ROWS) * _ROW
                for z in range(depth):
                    if taps == BOX_TAPS:
                        weight = 1 / (BOX_TAPS * BOX_TAPS * depth)
                    else:
                        # The remainder spares Numba a bounds check, which could raise.
                        weight = GAUSSIAN[z % GAUSSIAN_TAPS] if depth > 1 else 1.0
                        weight *= GAUSSIAN[0] * GAUSSIAN[0]
                    read_run(planes, 2 * z, start, pixels, run_x)
                    read_run(planes, 2 * z + 1, start, pixels, run_y)
                    expect_run(planes, 2 * z, start + LANES * width, pixels)
                    expect_run(planes, 2 * z + 1, start + LANES * width, pixels)
                    for i in range(0, span, LANES):
                        x, y = load(run_x, i) - centre_x, gain * (load(run_y, i) - centre_y)
                        s, d = x + y, x - y
                        _put(ring, row + i, weight * s, z > 0)
                        _put(ring, row + _SPAN + i, weight * d, z > 0)
                        _put(ring, row + 2 * _SPAN + i, weight * s * s, z > 0)
                        _put(ring, row + 3 * _SPAN + i, weight * d * d, z > 0)
                loaded += 1

            for m in range(0, _MAPS * _SPAN, _SPAN):
                for i in range(0, span, LANES):
                    down = _smooth((ring, m + i, _ROW, top, _RING_ROWS - 1), taps)
                    _store_four(columns, i * LANES, transpose(down))
                for i in range(0, windows, LANES):
                    along = _smooth((columns, 0, LANES, i, _NO_WRAP), taps)
                    _store_four(means, (m + i) * LANES, along)

            if with_luminance:
                total = _add_up(means, windows, constants, True)
            else:
                total = _add_up(means, windows, constants, False)
            for i in range(windows if full_map else 0):
                store(values, top * across + (left + i) * LANES, _window(means, i, constants, True))
            store(sums, top, load(sums, top) + total)
    if last_row > first_row:
        fill(sums, last_row, last_row + -last_row % LANES, 0.0)  # lanes that were past the last row
