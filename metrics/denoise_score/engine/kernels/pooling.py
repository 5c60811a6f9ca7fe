"""The step from one scale of MS-SSIM to the next."""

import numpy as np

from denoise_score.engine.kernels.lanes import Pointer, called, inlined, pointer_to
from denoise_score.engine.kernels.pixels import with_pixels


@inlined
def _halve_rows(source: Pointer, job: tuple[Pointer, int, int, int, int, int]) -> None:
    out, width, odd_height, odd, first_row, last_row = job
    for row in range(first_row, last_row):
        below = (2 * row + 1 - odd_height) * width
        # An odd height pairs row 0 with zeros. Adding it to itself at half weight does the same.
        above, weight = (below - width, 0.25) if below else (below, 0.125)
        at = row * (width // 2 + odd) + odd
        if odd:
            out[at - 1] = weight * (np.float64(source[above]) + source[below])
        for i in range(width // 2):
            left = np.float64(source[above + odd + 2 * i]) + source[below + odd + 2 * i]
            right = np.float64(source[above + odd + 2 * i + 1]) + source[below + odd + 2 * i + 1]
            out[at + i] = weight * (left + right)


@called
def halve(
    planes: int, height: int, width: int, pads: int, rows: tuple[int, int], halves: int
) -> None:
    """Write these rows of the 2 x 2 means of two planes.

    An odd side gets one zero in front if `pads` is 1, and loses its last pixel if that is 0.
    """
    for plane in range(2):
        out = pointer_to(pointer_to(halves, np.int64)[2 * plane], np.float64)
        job = out, width, height % 2 * pads, width % 2 * pads, rows[0], rows[1]
        with_pixels(planes, plane, _halve_rows, job)
