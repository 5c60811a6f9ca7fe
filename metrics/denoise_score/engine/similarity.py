"""SSIM from the fast kernel where its rounding is provably small, and else window by window.

No result depends on how the rows are shared between threads.
"""

import functools
import math
import threading
from array import array
from typing import NamedTuple

import numpy as np

from denoise_score.arrays import Floats, Plane
from denoise_score.engine import KINDS, compiled, describe, exact, typical_value
from denoise_score.engine.layout import LANES, ROW_TOTALS, WORKSPACE
from denoise_score.engine.window import Slab, Window, taps, windows
from denoise_score.engine.workers import Workers

TOLERANCE = 2e-7

# Bounds on the kernel's error, from counting its roundings (see docs/metrics.md).
_ERROR_PER_RATIO = 2e-14  # for each unit of mean square / variance
_ERROR_PER_RANGE = 4e-13  # in means and pooling, for each unit of pixel size / data range
_ERROR_OF_SUMS = 1e-12

_FLOAT64 = KINDS[np.dtype(np.float64)]
_LARGEST_KEPT = 2**22  # values; a larger pyramid is freed after use
_this_thread = threading.local()


class Estimate(NamedTuple):
    """A mean from the fast kernel, and the most by which it can be wrong."""

    value: float
    error: float


def mean_ssim(window: Window, slab: Slab, workers: Workers, known: Estimate | None = None) -> float:
    """The mean over the windows that fit. `known` is the kernel's estimate, if it has been run."""
    value, error = known or estimate(window, slab, not window.gaussian, window.gaussian, workers)[0]
    return value if error <= TOLERANCE else exact.mean_ssim(window, slab, workers)


def ssim_map(window: Window, x: Plane, y: Plane) -> Floats:
    """The SSIM of each window."""
    rows, columns = (side - taps(window.gaussian) + 1 for side in x.shape)
    values = np.empty((-(-rows // LANES), columns, LANES))
    wanted = not window.gaussian, window.gaussian, Workers(), values.ctypes.data
    if estimate(window, [(x, y)], *wanted)[0].error > TOLERANCE:
        return exact.ssim_map(window, x, y)
    return values.transpose(0, 2, 1).reshape(-1, columns)[:rows]


def _memory(purpose: str, size: int) -> int:
    """The address of `size` float64 values that this thread keeps, at the start of a cache line.

    Fresh memory is slow to touch, so using the same again saves up to a fifth of a run.
    """
    kept = vars(_this_thread)
    if purpose not in kept or kept[purpose][0].size < size + 8:
        kept[purpose] = (values := np.empty(size + 8)), -(-values.ctypes.data // 64) * 64
    return int(kept[purpose][1])


def _constants(window: Window, slab: Slab) -> tuple[float, ...]:
    centre_x, centre_y = map(typical_value, slab[len(slab) // 2])
    (offset_x, rest_x), (offset_y, rest_y) = window.offsets
    level_x, level_y = centre_x - offset_x - rest_x, window.gain * (centre_y - offset_y - rest_y)
    c2 = 2 * window.c2(False, len(slab)), 2 * window.c2(True, len(slab))
    return centre_x, centre_y, window.gain, level_x + level_y, level_x - level_y, 2 * window.c1, *c2


def estimate(
    window: Window, slab: Slab, with_box: bool, scales: int, workers: Workers, full_map: int = 0
) -> list[Estimate]:
    """From one walk over the image: the box's mean if asked, then the Gaussian's at each scale.

    Each scale is half the last, and only the coarsest includes luminance.
    """
    if not compiled():
        return [Estimate(0.0, math.inf)] * (with_box + scales)
    height, width = slab[0][0].shape
    shapes = [(-(-height >> scale), -(-width >> scale)) for scale in range(max(scales, 1))]
    if min(shapes[-1]) < taps(scales > 0):
        raise ValueError("the kernels check no bounds: the window must fit")
    words = describe(*(plane for planes in slab for plane in planes))
    sizes = [rows * columns for rows, columns in shapes[1:] for _ in "xy"]
    at = _memory("pyramid", sum(sizes))
    for size in sizes:
        words += at, _FLOAT64
        at += 8 * size
    planes, row_sums = array("q", words), np.zeros((1 + scales, len(ROW_TOTALS), height + LANES))
    images = planes.buffer_info()[0], len(slab), height, width, with_box, scales
    constants = array("d", _constants(window, slab))
    rest = constants.buffer_info()[0], row_sums.ctypes.data, full_map

    def work(first_scale: int, shares: int, share: int) -> None:
        compiled()["sum_scales"](
            *images, first_scale, share, shares, *rest, _memory("ring", WORKSPACE)
        )

    # Threads must finish one scale before the next is begun. Once a scale is small enough for one
    # thread, a single call does it and all the smaller ones.
    for scale, (rows, columns) in enumerate(shapes):
        shares = workers.shares_for(rows * columns * len(slab))
        workers.share(functools.partial(work, scale, shares), shares)
        if shares == 1:
            break
    if sum(sizes) > _LARGEST_KEPT:
        del _this_thread.pyramid

    estimates, inherited = [], 0.0
    for line, (losses, ratios, squares) in enumerate(row_sums.sum(axis=2).tolist()):
        if line or with_box:
            count = windows(shapes[max(line - 1, 0)], line > 0)
            size = max(math.sqrt(squares / count), inherited)
            error = _ERROR_PER_RATIO * ratios / count + _ERROR_PER_RANGE * size / window.data_range
            estimates.append(Estimate(max(1 - 2 * losses / count, -1.0), error + _ERROR_OF_SUMS))
            if line:  # the next scale was pooled from these pixels, centres included
                inherited = size + abs(constants[0]) + abs(constants[1])
    return estimates
