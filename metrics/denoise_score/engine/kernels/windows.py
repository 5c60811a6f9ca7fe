"""The windowed kernel behind SSIM in 2-D and 3-D, MS-SSIM and MicroSSIM.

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
"""

from typing import TypeAlias

import numpy as np

from denoise_score.engine.kernels import lanes, walk
from denoise_score.engine.kernels.filters import total_weight
from denoise_score.engine.kernels.lanes import LANES, Lanes, Pointer, called, inlined, load, store
from denoise_score.engine.kernels.pixels import fill
from denoise_score.engine.kernels.walk import LINE, STRIP, Buffers, Images
from denoise_score.engine.layout import BOX_TAPS, GAUSSIAN_TAPS, MOST_LANES

_MAPS = 4

# The centres of x and y, the gain on y, the levels of s and d, 2 C1, and 2 C2 for each window.
Constants: TypeAlias = tuple[float, float, float, float, float, float, float, float]


@inlined
def _maps(x: Lanes, y: Lanes, constants: Constants) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    centre_x, centre_y, gain = constants[:3]
    x, y = x - centre_x, gain * (y - centre_y)
    s, d = x + y, x - y
    return s, d, s * s, d * d


@inlined
def _window(
    sums: Pointer, at: int, taps: int, constants: Constants, luminance: bool
) -> tuple[Lanes, Lanes, Lanes]:
    """The ROW_TOTALS of one column of windows. Without luminance, SSIM is 1 - 2 vd / (V + vd).

    Sums stand in for means, so each mean is n times too large and each variance n² times. That
    cancels in SSIM. The other two totals are left for the caller to scale.
    """
    _, _, _, level_s, level_d, twice_c1, box_c2, gaussian_c2 = constants
    n = total_weight(taps)
    twice_c2 = n * n * (box_c2 if taps == BOX_TAPS else gaussian_c2)
    ms, md = load(sums, at), load(sums, LINE + at)
    ss, dd = load(sums, 2 * LINE + at), load(sums, 3 * LINE + at)
    vs, vd, squares = (n * ss + twice_c2) - ms * ms, n * dd - md * md, ss + dd
    spread = max(vs + vd, twice_c2)  # only rounding could make it less
    if not luminance:
        inverse = 1.0 / spread
        return vd * inverse, squares * inverse, squares
    ms, md = ms + n * level_s, md + n * level_d
    bright, apart = ms * ms + n * n * twice_c1, md * md
    inverse = 1.0 / ((bright + apart) * spread)
    return (bright * vd + apart * vs) * inverse, squares * (bright + apart) * inverse, squares


@inlined
def _totals(
    buffers: Buffers, windows: int, taps: int, constants: Constants, luminance: bool
) -> tuple[Lanes, Lanes, Lanes]:
    losses = ratios = squares = lanes.splat(0.0)
    for at in range(0, windows * LANES, LANES):
        loss, ratio, square = _window(buffers.sums, at, taps, constants, luminance)
        losses, ratios, squares = losses + loss, ratios + ratio, squares + square
    return losses, ratios, squares


@called
def _counted_totals(
    buffers: Buffers, windows: int, taps: int, constants: Constants
) -> tuple[Lanes, Lanes, Lanes]:
    losses = ratios = squares = lanes.splat(0.0)
    for at in range(0, windows * LANES, LANES):
        loss, ratio, square = _window(buffers.sums, at, taps, constants, True)
        counts = load(buffers.flags, at)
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
    """Score one strip of the LANES rows of windows from `top`, if the image has room for any."""
    (top, left, height, width), (row_sums, line, full_map, counted) = extent, outputs
    rows, across, n = height - taps + 1, width - taps + 1, total_weight(taps)
    windows = min(STRIP, across - left)
    if top >= rows or windows <= 0:
        return
    walk.smooth(buffers, top, windows, _MAPS, taps)
    if counted:
        walk.load_flags(buffers.flags, counted + top * across + left, across, rows - top, windows)
        losses, ratios, squares = _counted_totals(buffers, windows, taps, constants)
    elif luminance:  # two calls, so that neither loop has to test for it
        losses, ratios, squares = _totals(buffers, windows, taps, constants, True)
    else:
        losses, ratios, squares = _totals(buffers, windows, taps, constants, False)

    totals, values = lanes.pointer_to(row_sums, np.float64), lanes.pointer_to(full_map, np.float64)
    for i, total in enumerate((losses, n * ratios, (1 / n) * squares)):
        walk.add_to(totals, i * line + top, total)
        fill(totals, i * line + rows, i * line + top + LANES, 0.0)  # any lanes past the last row
    within = top % MOST_LANES
    for i in range(windows if full_map else 0):
        loss = _window(buffers.sums, i * LANES, taps, constants, True)[0]
        store(values, (top - within) * across + (left + i) * MOST_LANES + within, 1.0 - 2.0 * loss)


@called
def sum_similarity(
    images: Images,
    rows: tuple[int, int],
    constants: Constants,
    gaussian_luminance: bool,
    sums: tuple[int, int, int],
    full_map: int,
    counted: int,
    workspace: int,
) -> None:
    """Add up the ROW_TOTALS of each of these rows of windows.

    `sums` is the address of the box's totals, that of the Gaussian's, and the length of one
    total's line. A window whose address is 0 is skipped.
    The maps are made of x - centre_x and gain (y - centre_y), which keeps the digits of
    offset data; the levels put back what that took from the means. If `full_map` is not 0,
    each window's value goes there too, laid out as (row // 8, column, row % 8).
    If `counted` is not 0, it has a byte for each window, and a 0 keeps it out of the totals.
    """
    (_, _, height, width), (box_sums, gaussian_sums, line) = images, sums
    buffers = walk.buffers_in(workspace)
    for left in range(0, width - (BOX_TAPS if box_sums else GAUSSIAN_TAPS) + 1, STRIP):
        for top in range(rows[0], rows[1], LANES):
            new = walk.new_rows(top, rows[0], GAUSSIAN_TAPS if gaussian_sums else BOX_TAPS)
            walk.load_rows(buffers, images, new, left, _maps, constants)
            extent = top, left, height, width
            if box_sums:
                outputs = box_sums, line, full_map, counted
                _score_rows(buffers, extent, BOX_TAPS, constants, True, outputs)
            if gaussian_sums:
                outputs = gaussian_sums, line, full_map, counted
                _score_rows(buffers, extent, GAUSSIAN_TAPS, constants, gaussian_luminance, outputs)
