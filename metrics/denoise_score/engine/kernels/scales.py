"""Runs the windowed kernel down a pyramid, so that all of MS-SSIM is one call from Python."""

import numpy as np

from denoise_score.engine.kernels.lanes import pointer_to
from denoise_score.engine.kernels.pooling import halve
from denoise_score.engine.kernels.walk import share_of
from denoise_score.engine.kernels.windows import sum_similarity
from denoise_score.engine.layout import BOX_TAPS, MOST_LANES, ROW_TOTALS

_PAIR_BYTES = 32  # two planes' addresses and types
_TOTAL_BYTES = 8 * len(ROW_TOTALS)


def sum_scales(
    planes: int,
    depth: int,
    height: int,
    width: int,
    with_box: int,
    scales: int,
    pads: int,
    first_scale: int,
    share: int,
    shares: int,
    numbers: int,
    row_sums: int,
    full_map: int,
    counted: int,
    workspace: int,
) -> None:
    """Score this thread's share of `first_scale`. A thread that works alone does the rest too.

    `numbers` is the address of the windowed kernel's Constants.
    The Gaussian runs at `scales` scales, perhaps none, and the box may run at the first. `planes`
    goes on to list room for each coarser scale's two planes. `row_sums` has a line of `height` +
    MOST_LANES values for each of the box's ROW_TOTALS, and then the same for each scale.
    `pads` is as in `halve`, and `full_map` and `counted` are as in `sum_similarity`.
    """
    it = pointer_to(numbers, np.float64)
    constants = it[0], it[1], it[2], it[3], it[4], it[5], it[6], it[7]
    for scale in range(first_scale, max(scales, 1) if shares == 1 else first_scale + 1):
        spare = pads * ((1 << scale) - 1)
        rows, columns = (height + spare) >> scale, (width + spare) >> scale
        own, is_last = planes + scale * _PAIR_BYTES, scale >= scales - 1
        box = row_sums if with_box and scale == 0 else 0
        gaussian = row_sums + (1 + scale) * (height + MOST_LANES) * _TOTAL_BYTES if scales else 0
        images, band = (own, depth, rows, columns), share_of(rows - BOX_TAPS + 1, share, shares)
        sums = box, gaussian, height + MOST_LANES
        sum_similarity(images, band, constants, is_last, sums, full_map, counted, workspace)
        if not is_last:
            halved = share_of((rows + pads) // 2, share, shares)
            halve(own, rows, columns, pads, halved, own + _PAIR_BYTES)
