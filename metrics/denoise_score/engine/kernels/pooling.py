"""The step from one scale of MS-SSIM to the next."""

import numpy as np

from denoise_score.engine.kernels.lanes import Pointer, called, inlined, pointer_to
from denoise_score.engine.kernels.pixels import with_pixels


@inlined
def _halve_rows(source: Pointer, job: tuple[Pointer, int, int, int, int]) -> None:
    out, height, width, first_row, last_row = job
    odd = width % 2
    for row in range(first_row, last_row):
        below = (2 * row + 1 - height % 2) * width
        # An odd height pairs row 0 with zeros. Adding it to itself at half weight does the same.
        above, weight = (below - width, 0.25) if below else (below, 0.125)
        at = row * ((width + 1) // 2) + odd
        if odd:
            out[at - 1] = weight * (np.float64(source[above]) + source[below])
        for i in range(width // 2):
            left = np.float64(source[above + odd + 2 * i]) + source[below + odd + 2 * i]
            right = np.float64(source[above + odd + 2 * i + 1]) + source[below + odd + 2 * i + 1]
            out[at + i] = weight * (left + right)


@called
def halve(planes: int, height: int, width: int, first_row: int, last_row: int, halves: int) -> None:
    """Write the 2 x 2 means of two planes. An odd side gets one zero in front, as in PyTorch."""
    for plane in range(2):
        out = pointer_to(pointer_to(halves, np.int64)[2 * plane], np.float64)
        with_pixels(planes, plane, _halve_rows, (out, height, width, first_row, last_row))
