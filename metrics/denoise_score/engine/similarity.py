"""SSIM from the fast kernel where its rounding is provably small, and else window by window.

No result depends on how the rows are shared between threads.
"""

import functools
import itertools
import math
from array import array
from typing import NamedTuple

import numpy as np

from denoise_score.arrays import Floats, Plane
from denoise_score.engine import KINDS, compiled, describe, exact, typical_value
from denoise_score.engine.layout import MOST_LANES, ROW_TOTALS
from denoise_score.engine.memory import room_for, workspace
from denoise_score.engine.window import Mask, Slab, Window, in_two_floats, mirrored, taps, windows
from denoise_score.engine.workers import Workers

TOLERANCE = 2e-7

# Bounds on the kernel's error, from counting its roundings (see docs/metrics.md).
_ERROR_PER_RATIO = 2e-14  # for each unit of mean square / variance
_ERROR_PER_RANGE = 4e-13  # in means and pooling, for each unit of pixel size / data range
_ERROR_OF_SUMS = 1e-12

_FLOAT64 = KINDS[np.dtype(np.float64)]


class Estimate(NamedTuple):
    """A mean from the fast kernel, and the most by which it can be wrong."""

    value: float
    error: float

    @classmethod
    def of(cls, value: float, ratio: float, size: float) -> "Estimate":
        """From the mean of mean squares / variances, and the pixels' size in data ranges."""
        error = _ERROR_PER_RATIO * ratio + _ERROR_PER_RANGE * size + _ERROR_OF_SUMS
        return cls(min(max(value, -1.0), 1.0), error)


def mean_ssim(
    window: Window,
    slab: Slab,
    workers: Workers,
    known: Estimate | None = None,
    counted: Mask | None = None,
) -> float:
    """The mean over the windows that fit or, given `counted`, over those that count.

    `known` is the kernel's estimate, if it has been run.
    """
    wanted = not window.gaussian, window.gaussian
    value, error = known or estimate(window, slab, *wanted, workers, counted=counted)[0]
    return value if error <= TOLERANCE else exact.mean_ssim(window, slab, workers, True, counted)


def mean_of_patches(window: Window, x: Plane, y: Plane, workers: Workers) -> float | None:
    """The mean SSIM of many small planes from one call, or None if its rounding may be too large.

    They are scored as one tall plane, in which no window counts that spans two of them.
    """
    (height, width), overlap = x.shape[-2:], taps(window.gaussian) - 1
    x, y = x.reshape(-1, width), y.reshape(-1, width)
    is_whole = np.arange(len(x) - overlap) % height < height - overlap
    counted = np.repeat(is_whole, width - overlap).reshape(len(is_whole), -1)
    wanted = not window.gaussian, window.gaussian
    value, error = estimate(window, [(x, y)], *wanted, workers, counted=counted)[0]
    return value if error <= TOLERANCE else None


def slab_map(window: Window, slab: Slab, workers: Workers, counted: Mask | None = None) -> Floats:
    """The SSIM of each window. One that does not count may get any value."""
    rows, columns = (side - taps(window.gaussian) + 1 for side in slab[0][0].shape)
    values = np.empty((-(-rows // MOST_LANES), columns, MOST_LANES))
    wanted = not window.gaussian, window.gaussian, workers, values.ctypes.data
    if not estimate(window, slab, *wanted, counted=counted)[0].error <= TOLERANCE:
        return exact.ssim_map(window, slab, counted)
    return values.transpose(0, 2, 1).reshape(-1, columns)[:rows]


def ssim_map(window: Window, x: Plane, y: Plane) -> Floats:
    """The SSIM of each window of one plane."""
    return slab_map(window, [(x, y)], Workers())


def centred(
    window: Window, x: Plane, y: Plane, counted: Mask | None
) -> tuple[tuple[float, float], tuple[float, float]]:
    """What a kernel takes off x and y, and the levels that it then adds to the windows' means."""
    centre_x, centre_y = centres = typical_value(x, counted), typical_value(y, counted)
    (offset_x, rest_x), (offset_y, rest_y) = map(in_two_floats, window.offsets)
    return centres, (centre_x - offset_x - rest_x, window.gain * (centre_y - offset_y - rest_y))


def flags_at(counted: Mask | None, shape: tuple[int, ...], gaussian: bool) -> int:
    """The address of the flags for a plane of this shape, or 0 if all windows count."""
    if counted is None:
        return 0
    fitting = tuple(side - taps(gaussian) + 1 for side in shape)
    if counted.shape != fitting or not counted.flags.c_contiguous:
        raise ValueError("the kernels check no bounds: give one flag for each window")
    return int(counted.ctypes.data)


def _constants(window: Window, slab: Slab, counted: Mask | None) -> tuple[float, ...]:
    centres, (level_x, level_y) = centred(window, *slab[len(slab) // 2], counted)
    c2 = 2 * window.c2(False, len(slab)), 2 * window.c2(True, len(slab))
    return *centres, window.gain, level_x + level_y, level_x - level_y, 2 * window.c1, *c2


class _Pyramid(NamedTuple):
    """The shape of each scale, and where each coarser plane starts in memory, and the last ends."""

    shapes: tuple[tuple[int, int], ...]
    starts: tuple[int, ...]


@functools.lru_cache(maxsize=64)
def _pyramid(height: int, width: int, scales: int, pads: bool) -> _Pyramid:
    shapes = [(height, width)]
    for _ in range(scales - 1):
        shapes.append(((shapes[-1][0] + pads) // 2, (shapes[-1][1] + pads) // 2))
    if min(shapes[-1]) < taps(scales > 0):
        raise ValueError("the kernels check no bounds: the window must fit")
    sizes = [rows * columns for rows, columns in shapes[1:] for _ in "xy"]
    return _Pyramid(tuple(shapes), (0, *itertools.accumulate(sizes)))


def estimate(
    window: Window,
    slab: Slab,
    with_box: bool,
    scales: int,
    workers: Workers,
    full_map: int = 0,
    *,
    counted: Mask | None = None,
    as_torchmetrics: bool = False,
) -> list[Estimate]:
    """From one walk over the image: the box's mean if asked, then the Gaussian's at each scale.

    Each scale is half the last, and only the coarsest includes luminance.

    Args:
        full_map: The address to write each window's SSIM to, or 0 if no map is wanted.
        counted: Which windows count, where just one mean is asked for.
        as_torchmetrics: Whether an odd side loses a pixel as it is halved, and the coarsest scale
            is mirrored at its edges. Otherwise an odd side gains a zero, as in pytorch-msssim.
    """
    if not compiled():
        return [Estimate(0.0, math.inf)] * (with_box + scales)
    (height, width), pads = slab[0][0].shape, not as_torchmetrics
    shapes, starts = _pyramid(height, width, scales, pads)
    if counted is not None and with_box + scales > 1:
        raise ValueError("the kernels check no bounds: flags serve just one window")
    flags = flags_at(counted, shapes[0], scales > 0)
    planes = array("q", describe(*itertools.chain(*slab)))
    coarser, address = room_for("pyramid", starts[-1])
    for start in starts[:-1]:
        planes.extend((address + 8 * start, _FLOAT64))
    row_sums = np.zeros((1 + scales, len(ROW_TOTALS), height + MOST_LANES))
    images = planes.buffer_info()[0], len(slab), height, width, with_box, scales, pads
    constants = array("d", _constants(window, slab, counted))
    rest = constants.buffer_info()[0], row_sums.ctypes.data, full_map, flags

    def work(first_scale: int, shares: int, share: int) -> None:
        compiled()["sum_scales"](*images, first_scale, share, shares, *rest, workspace())

    # Threads must finish one scale before the next is begun. Once a scale is small enough for one
    # thread, a single call does it and all the smaller ones.
    for scale, (rows, columns) in enumerate(shapes):
        shares = workers.shares_for(rows * columns * len(slab))
        workers.share(functools.partial(work, scale, shares), shares)
        if shares == 1:
            break

    # The size of what was taken off the pixels. A coarser scale was pooled with it still on.
    (offset_x, offset_y), gain = map(float, window.offsets), abs(window.gain)
    taken_off = abs(constants[0]) + abs(offset_x) + gain * (abs(constants[1]) + abs(offset_y))
    estimates, inherited = [], 0.0
    for line, (losses, ratios, squares) in enumerate(row_sums.sum(axis=2).tolist()):
        if line or with_box:
            count = windows(shapes[max(line - 1, 0)], line > 0, counted)
            size = max(math.sqrt(squares / count), inherited)
            value = 1 - 2 * losses / count
            estimates.append(Estimate.of(value, ratios / count, size / window.data_range))
            if line:
                inherited = size + taken_off
    if as_torchmetrics:
        x, y = coarser[starts[-3] : starts[-1]].reshape(2, *shapes[-1])
        ((value, error),) = estimate(window, [(mirrored(x), mirrored(y))], False, 1, workers)
        estimates[-1] = Estimate(value, error + estimates[-1].error)  # that has the pooling's error
    return estimates
