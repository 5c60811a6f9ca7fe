"""Runs the windowed kernel down a pyramid, so that all of MS-SSIM is one call from Python."""

from denoise_score.kernels.layout import LANES
from denoise_score.kernels.source.lanes import inlined
from denoise_score.kernels.source.pooling import halve
from denoise_score.kernels.source.windows import sum_similarity

_PAIR_BYTES = 32  # two planes' addresses and types


@inlined
def _share_of(rows: int, share: int, shares: int) -> tuple[int, int]:
    """A share's first and last row. It begins on whole Lanes."""
    groups = (rows + LANES - 1) // LANES
    return LANES * (groups * share // shares), min(LANES * (groups * (share + 1) // shares), rows)


def sum_scales(
    planes: int,
    depth: int,
    height: int,
    width: int,
    scales: int,
    taps: int,
    first_scale: int,
    share: int,
    shares: int,
    centre_x: float,
    centre_y: float,
    gain: float,
    level_s: float,
    level_d: float,
    twice_c1: float,
    twice_c2: float,
    row_sums: int,
    full_map: int,
) -> None:
    """Do one share of `first_scale` or, if it is not shared, all of it and of the coarser ones.

    `planes` goes on to list room for each coarser scale's two planes. `row_sums` has
    a line of `height` + LANES values for each scale.
    """
    constants = centre_x, centre_y, gain, level_s, level_d, twice_c1, twice_c2
    for scale in range(first_scale, scales if shares == 1 else first_scale + 1):
        rows, columns = -(-height >> scale), -(-width >> scale)
        own, sums = planes + scale * _PAIR_BYTES, row_sums + scale * (height + LANES) * 8
        is_last = scale == scales - 1
        first, last = _share_of(rows - taps + 1, share, shares)
        sum_similarity(
            own, depth, rows, columns, first, last, taps, is_last, constants, sums, full_map
        )
        if not is_last:
            first, last = _share_of((rows + 1) // 2, share, shares)
            halve(own, rows, columns, first, last, own + _PAIR_BYTES)
