"""The step from one scale of MS-SSIM to the next."""

import numpy as np

from denoise_score.kernels.source.lanes import called, pointer_to, scratch
from denoise_score.kernels.source.pixels import fill, read_run

_RUN = 512


@called
def halve(planes: int, height: int, width: int, first_row: int, last_row: int, halves: int) -> None:
    """Write the 2 x 2 means of two planes. An odd side gets one zero in front, as in PyTorch."""
    upper, lower = scratch(_RUN), scratch(_RUN)
    for plane in range(2):
        out = pointer_to(pointer_to(halves, np.int64)[2 * plane], np.float64)
        for row in range(first_row, last_row):
            below = (2 * row + 1 - height % 2) * width
            at = row * ((width + 1) // 2)
            column = 0
            while column < width:
                alone = column == 0 and width % 2 == 1
                count = 1 if alone else min(_RUN, width - column)
                read_run(planes, plane, below + column, count, lower)
                if below > 0:
                    read_run(planes, plane, below - width + column, count, upper)
                else:
                    fill(upper, 0, count, 0.0)
                if alone:
                    upper[1] = lower[1] = 0.0
                means = (count + 1) // 2
                for i in range(means):
                    left, right = upper[2 * i] + lower[2 * i], upper[2 * i + 1] + lower[2 * i + 1]
                    out[at + i] = 0.25 * (left + right)
                at += means
                column += count
