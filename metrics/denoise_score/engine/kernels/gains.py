"""Box SSIM under many gains on the prediction, from one walk over the plane, for MicroSSIM's fit.

A gain g changes no window's moments, only how they are combined:

                   (2 g mx my + C1) (2 g cov + C2)
    SSIM(g)  =  --------------------------------------
                (mx² + g² my² + C1) (vx + g² vy + C2)

So five maps are smoothed once: x, y, x², y² and x y. As in `windows`, sums stand in for means.
"""

from typing import TypeAlias

import numpy as np

from denoise_score.engine.kernels import walk
from denoise_score.engine.kernels.filters import total_weight
from denoise_score.engine.kernels.lanes import (
    LANES,
    Lanes,
    Pointer,
    advanced,
    inlined,
    load,
    only_where,
    pointer_to,
    splat,
)
from denoise_score.engine.kernels.pixels import fill
from denoise_score.engine.kernels.walk import LINE, STRIP, Buffers
from denoise_score.engine.layout import BOX_TAPS, GAIN_BOUNDS, MOST_LANES

_MAPS, _BOUNDS = 5, len(GAIN_BOUNDS)

# The centres of x and y, a first gain on y, the levels of x and y, C1, C2, and the greatest g.
Constants: TypeAlias = tuple[float, float, float, float, float, float, float, float]


@inlined
def _maps(x: Lanes, y: Lanes, constants: Constants) -> tuple[Lanes, ...]:
    centre_x, centre_y, gain = constants[:3]
    x, y = x - centre_x, gain * (y - centre_y)
    return x, y, x * x, y * y, x * y


@inlined
def _score_rows(
    buffers: Buffers,
    windows: int,
    constants: Constants,
    gains: tuple[Pointer, int],
    outputs: tuple[Pointer, int],
) -> None:
    """Add one strip of LANES rows to the totals, which lie a `line` apart."""
    (pairs, count), (totals, line), sums, n = gains, outputs, buffers.sums, total_weight(BOX_TAPS)
    _, _, _, level_x, level_y, c1, c2, greatest = constants
    level_x, level_y, c1, c2 = n * level_x, n * level_y, n * n * c1, n * n * c2
    squares_x = squares_y = ratios_y = splat(0.0)
    for at in range(0, windows * LANES, LANES):
        mx, my, counts = load(sums, at), load(sums, LINE + at), load(buffers.flags, at)
        xx, yy = n * load(sums, 2 * LINE + at), n * load(sums, 3 * LINE + at)
        vx, vy = max(xx - mx * mx, 0.0), max(yy - my * my, 0.0)
        cov = n * load(sums, 4 * LINE + at) - mx * my
        mx, my = mx + level_x, my + level_y
        for i in range(count):
            g, g_squared = pairs[2 * i], pairs[2 * i + 1]
            above = (g * (2.0 * mx * my) + c1) * (g * (2.0 * cov) + c2)
            below = (g_squared * (my * my) + (mx * mx + c1)) * (g_squared * vy + (vx + c2))
            walk.add_to(totals, (_BOUNDS + i) * line, only_where(counts, above / below))
        squares_x += only_where(counts, xx)
        squares_y += only_where(counts, yy)
        ratios_y += only_where(counts, yy / (vy + c2 / (greatest * greatest)))
    for i, bound in enumerate((squares_x / (n * n), squares_y / (n * n), ratios_y)):
        walk.add_to(totals, i * line, bound)


def sum_gains(
    planes: int,
    height: int,
    width: int,
    share: int,
    shares: int,
    numbers: int,
    gains: int,
    row_sums: int,
    counted: int,
    workspace: int,
) -> None:
    """Add up this thread's share of the rows of windows, each row by itself.

    `numbers` is the address of the Constants, and behind them of g and g² for so many `gains`.
    `row_sums` has a line of `height` + MOST_LANES values for each of the GAIN_BOUNDS, and then one
    for each gain's SSIM. Those past the last row of windows mean nothing.
    If `counted` is not 0, it has a byte for each window, and a 0 keeps it out of the totals.
    """
    it, totals = pointer_to(numbers, np.float64), pointer_to(row_sums, np.float64)
    constants = it[0], it[1], it[2], it[3], it[4], it[5], it[6], it[7]
    pairs, line = advanced(it, len(constants)), height + MOST_LANES
    rows, across = height - BOX_TAPS + 1, width - BOX_TAPS + 1
    buffers, (first, last) = walk.buffers_in(workspace), walk.share_of(rows, share, shares)
    fill(buffers.flags, 0, LINE, 1.0)
    for left in range(0, across, STRIP):
        windows = min(STRIP, across - left)
        for top in range(first, last, LANES):
            new = walk.new_rows(top, first, BOX_TAPS)
            walk.load_rows(buffers, (planes, 1, height, width), new, left, _maps, constants)
            walk.smooth(buffers, top, windows, _MAPS, BOX_TAPS)
            if counted:
                flags = counted + top * across + left
                walk.load_flags(buffers.flags, flags, across, rows - top, windows)
            _score_rows(buffers, windows, constants, (pairs, gains), (advanced(totals, top), line))
