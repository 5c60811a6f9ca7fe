"""The one windowed kernel, behind SSIM in 2-D and 3-D, MS-SSIM and MicroSSIM.

Wang's formula, for the means m, variances v and covariance of x and y in one window, is

                 (2 mx my + C1) (2 cov + C2)
    SSIM  =  -------------------------------
             (mx² + my² + C1) (vx + vy + C2)

With s = x + y and d = x - y, and with B = ms² + 2 C1 and V = vs + 2 C2, that is

                       B vd + md² V
    SSIM  =  1 - 2 ------------------
                   (B + md²) (V + vd)

So four maps need smoothing: s, d, s² and d². Equal images give exactly 1.

A variance is taken as a mean square less a squared mean, which loses digits where the mean square
is far larger than the variance. So the kernel also adds up their ratio, and the mean squares
themselves. From those its caller knows how far the result can be trusted.

The image is walked in strips that fit the CPU's cache, four rows at a time: load the new rows of
the maps into a ring, smooth down, transpose so that a lane is a row, smooth across, and add up.
"""

from typing import TypeAlias

import numpy as np

from denoise_score.engine.kernels import lanes
from denoise_score.engine.kernels.filters import NO_WRAP, Four, smooth
from denoise_score.engine.kernels.lanes import Lanes, Pointer, called, inlined, load, store
from denoise_score.engine.kernels.pixels import expect_run, fill, read_run
from denoise_score.engine.layout import BOX_TAPS, GAUSSIAN, GAUSSIAN_TAPS, LANES, WORKSPACE

_STRIP = 256  # windows across
_SPAN = _STRIP + 3 * LANES  # the pixels that they cover, in whole Lanes
_MAPS = 4
_ROW = _MAPS * _SPAN + 8  # 8 spare values keep the rows from evicting each other from the cache
_RING_ROWS = 16
_RING = _RING_ROWS * _ROW
_COLUMNS = _SPAN * LANES
_MEANS = _MAPS * _COLUMNS
assert _RING + _COLUMNS + _MEANS <= WORKSPACE
_MAP_SCALE = GAUSSIAN[0] ** 2  # makes the Gaussian down and across a mean
_BOX_SCALE = 1 / (BOX_TAPS**2 * _MAP_SCALE)

# The centres of x and y, the gain on y, the levels of s and d, 2 C1, and 2 C2 for each window.
Constants: TypeAlias = tuple[float, float, float, float, float, float, float, float]
Buffers: TypeAlias = tuple[Pointer, Pointer, Pointer]


@inlined
def _store_four(buffer: Pointer, at: int, four: Four) -> None:
    for i, value in enumerate(four):
        store(buffer, at + i * LANES, value)


@inlined
def _put(ring: Pointer, at: int, value: Lanes, add: bool) -> None:
    store(ring, at, load(ring, at) + value if add else value)


@inlined
def _window(
    means: Pointer, i: int, taps: int, constants: Constants, luminance: bool
) -> tuple[Lanes, Lanes, Lanes]:
    """The ROW_TOTALS of one column of windows. Without luminance, SSIM is 1 - 2 vd / (V + vd)."""
    _, _, _, level_s, level_d, twice_c1, box_c2, gaussian_c2 = constants
    ms, md = load(means, i * LANES), load(means, (_SPAN + i) * LANES)
    ss, dd = load(means, (2 * _SPAN + i) * LANES), load(means, (3 * _SPAN + i) * LANES)
    vs = max(ss - ms * ms, 0.0) + (box_c2 if taps == BOX_TAPS else gaussian_c2)
    vd, squares = max(dd - md * md, 0.0), ss + dd
    if not luminance:
        inverse = 1.0 / (vs + vd)
        return vd * inverse, squares * inverse, squares
    ms, md = ms + level_s, md + level_d
    bright, apart = ms * ms + twice_c1, md * md
    inverse = 1.0 / ((bright + apart) * (vs + vd))
    return (bright * vd + apart * vs) * inverse, squares * (bright + apart) * inverse, squares


@called
def _counted_totals(
    buffers: Buffers, strip: tuple[int, int, int, int], taps: int, constants: Constants
) -> tuple[Lanes, Lanes, Lanes]:
    """The ROW_TOTALS of those windows of a strip that count.

    `strip` is the address of its first window's byte in `counted`, the length of a row there, and
    how many rows and columns of windows are left.
    """
    (_, flags, means), (first, across, rows, windows) = buffers, strip
    counted = lanes.pointer_to(first, np.uint8)
    for lane in range(LANES):
        row = min(lane, rows - 1) * across
        for i in range(windows):
            flags[i * LANES + lane] = counted[row + i]
    losses = ratios = squares = lanes.splat(0.0)
    for i in range(windows):
        loss, ratio, square = _window(means, i, taps, constants, True)
        counts = load(flags, i * LANES)
        losses += lanes.only_where(counts, loss)
        ratios += lanes.only_where(counts, ratio)
        squares += lanes.only_where(counts, square)
    return losses, ratios, squares


@inlined
def _score_rows(
    buffers: Buffers,
    extent: tuple[int, int, int, int],
    taps: int,
    constants: Constants,
    luminance: bool,
    outputs: tuple[int, int, int, int],
) -> None:
    """Score one strip of the four rows of windows from `top`, if the image has room for any."""
    (ring, columns, means), (top, left, height, width) = buffers, extent
    rows, across = height - taps + 1, width - taps + 1
    windows = min(_STRIP, across - left)
    if top >= rows or windows <= 0:
        return
    for m in range(0, _MAPS * _SPAN, _SPAN):
        for i in range(0, windows + (-windows) % LANES + taps - 1, LANES):
            down = smooth((ring, m + i, _ROW, top, _RING_ROWS - 1), taps)
            _store_four(columns, i * LANES, lanes.transpose(down))
        for i in range(0, windows, LANES):
            a, b, c, d = smooth((columns, 0, LANES, i, NO_WRAP), taps)
            scale = _BOX_SCALE if taps == BOX_TAPS else 1.0
            _store_four(means, (m + i) * LANES, (scale * a, scale * b, scale * c, scale * d))

    sums, values = (
        lanes.pointer_to(outputs[0], np.float64),
        lanes.pointer_to(outputs[1], np.float64),
    )
    losses = ratios = squares = lanes.splat(0.0)
    if outputs[3]:
        strip = outputs[3] + top * across + left, across, rows - top, windows
        losses, ratios, squares = _counted_totals(buffers, strip, taps, constants)
    else:
        for i in range(windows):
            loss, ratio, square = _window(means, i, taps, constants, luminance)
            losses, ratios, squares = losses + loss, ratios + ratio, squares + square
    for i, total in enumerate((losses, ratios, squares)):
        line = i * outputs[2]
        _put(sums, line + top, total, True)
        fill(sums, line + rows, line + top + LANES, 0.0)  # any lanes past the last row
    for i in range(windows if outputs[1] else 0):
        loss = _window(means, i, taps, constants, True)[0]
        store(values, top * across + (left + i) * LANES, 1.0 - 2.0 * loss)


@called
def sum_similarity(
    planes: int,
    shape: tuple[int, int, int],
    rows: tuple[int, int],
    constants: Constants,
    gaussian_luminance: bool,
    sums: tuple[int, int, int],
    full_map: int,
    counted: int,
    workspace: int,
) -> None:
    """Add up the ROW_TOTALS of each row of windows.

    `sums` is the address of the box's totals, that of the Gaussian's, and the length of one
    total's line. A window whose address is 0 is skipped.
    `planes` lists target and prediction in turn, for one plane or for a window's depth of them.
    The maps are made of x - centre_x and gain (y - centre_y), which keeps the digits of
    offset data; the levels put back what that took from the means. If `full_map` is not 0,
    each window's value goes there too, laid out as (row // LANES, column, row % LANES).
    If `counted` is not 0, it has a byte for each window, and a 0 keeps it out of the totals.
    """
    (depth, height, width), (centre_x, centre_y, gain) = shape, constants[:3]
    box_sums, gaussian_sums, line = sums
    run_x, run_y, ring = (
        lanes.scratch(_SPAN),
        lanes.scratch(_SPAN),
        lanes.pointer_to(workspace, np.float64),
    )
    columns = lanes.pointer_to(workspace + 8 * _RING, np.float64)
    buffers = ring, columns, lanes.pointer_to(workspace + 8 * (_RING + _COLUMNS), np.float64)
    fill(run_x, 0, _SPAN, centre_x)
    fill(run_y, 0, _SPAN, centre_y)
    taps = GAUSSIAN_TAPS if gaussian_sums else BOX_TAPS
    for left in range(0, width - BOX_TAPS + 1, _STRIP):
        pixels = min(_STRIP + taps - 1, width - left)
        loaded = rows[0]
        for top in range(rows[0], rows[1], LANES):
            while loaded < top + taps + LANES - 1:
                start = min(loaded, height - 1) * width + left
                row = (loaded % _RING_ROWS) * _ROW
                for z in range(depth):
                    # z is always in range. The % shows Numba that, so it adds no check.
                    weight = GAUSSIAN[z % GAUSSIAN_TAPS] if depth == GAUSSIAN_TAPS else 1 / depth
                    weight *= _MAP_SCALE
                    read_run(planes, 2 * z, start, pixels, run_x)
                    read_run(planes, 2 * z + 1, start, pixels, run_y)
                    expect_run(planes, 2 * z, start + LANES * width, pixels)
                    expect_run(planes, 2 * z + 1, start + LANES * width, pixels)
                    for i in range(0, min(pixels + LANES - 1, _SPAN), LANES):
                        x, y = load(run_x, i) - centre_x, gain * (load(run_y, i) - centre_y)
                        s, d = x + y, x - y
                        _put(ring, row + i, weight * s, z > 0)
                        _put(ring, row + _SPAN + i, weight * d, z > 0)
                        _put(ring, row + 2 * _SPAN + i, weight * s * s, z > 0)
                        _put(ring, row + 3 * _SPAN + i, weight * d * d, z > 0)
                loaded += 1
            extent = top, left, height, width
            if box_sums:
                outputs = box_sums, full_map, line, counted
                _score_rows(buffers, extent, BOX_TAPS, constants, True, outputs)
            if gaussian_sums:
                outputs = gaussian_sums, full_map, line, counted
                _score_rows(buffers, extent, GAUSSIAN_TAPS, constants, gaussian_luminance, outputs)
