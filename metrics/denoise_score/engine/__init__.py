"""The fast engine: compiled float64 kernels, their exact counterparts, and threads.

This module runs the kernels that need no window. SSIM's is run by `similarity`.
"""

import logging
from array import array
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from denoise_score.arrays import Floats, Plane
from denoise_score.engine.layout import BAND_PIXELS, BINS, MOST_LANES, PIXEL_TYPES, TOTALS
from denoise_score.engine.window import Mask
from denoise_score.engine.workers import Workers, no_fork

KINDS = {np.dtype(kind): index for index, kind in enumerate(PIXEL_TYPES)}
_NO_KERNELS = (
    "the fast kernels do not work with this Numba (%s), so scores are right but up to 40 times "
    "slower; the versions in denoise-score's requirements.txt are known to work"
)
_loaded: dict[str, Callable[..., None]] | None = None


def compiled() -> dict[str, Callable[..., None]]:
    """The compiled kernels by name, or none if they cannot be had. The first call loads them."""
    global _loaded
    if _loaded is not None:
        return _loaded
    with no_fork:
        if _loaded is None:
            try:
                from denoise_score.engine import loader

                _loaded = loader.load(loader.host_family())
            except Exception as error:  # the compiler uses private parts of Numba, which may change
                logging.getLogger(__name__).warning(_NO_KERNELS, str(error).strip().split("\n")[-1])
                _loaded = {}
    return _loaded


def as_readable(plane: Plane) -> Plane:
    """The same values in a form that the kernels read. Most planes are that already."""
    if plane.dtype in KINDS and plane.flags.c_contiguous and plane.flags.aligned:
        return plane
    native = plane.dtype.newbyteorder("=")
    if native not in KINDS:
        native = next((kind for kind in KINDS if np.can_cast(native, kind)), np.dtype(np.float64))
    return np.require(plane, native, ["C_CONTIGUOUS", "ALIGNED"])


def describe(*planes: Plane) -> list[int]:
    """Planes as the kernels take them. They must be kept alive for as long as this is used."""
    words: list[int] = []
    for plane in planes:
        if plane.shape != planes[0].shape or not plane.flags.c_contiguous:
            raise ValueError("the kernels check no bounds: give contiguous planes of one shape")
        words += plane.ctypes.data, KINDS[plane.dtype]
    return words


def typical_value(plane: Plane, counted: Mask | None = None) -> float:
    """A cheap guess at the plane's level. A bad guess costs time, and never accuracy.

    Given `counted`, it looks only at pixels of the windows that count.
    """
    height, width = (plane if counted is None else counted).shape
    places = [(height * i // 4, width * i // 4) for i in (1, 2, 3)]
    if counted is not None:
        flat, starts = counted.ravel(), (row * width + column for row, column in places)
        nexts = (start + int(flat[start:].argmax()) for start in starts)
        places = [divmod(at if flat[at] else int(flat.argmax()), width) for at in nexts]
    return float(sorted(map(plane.item, places))[1])


def largest_magnitude(plane: Plane) -> Any:
    """The largest magnitude in a readable plane of floats, in its own type, or NaN if it has one.

    The kernel takes one pass to NumPy's two, which is not worth loading it for.
    """
    if not _loaded:
        return max(-plane.min(), plane.max())
    result = array(plane.dtype.char, [0])
    _loaded["find_largest"](plane.ctypes.data, plane.size, plane.itemsize, result.buffer_info()[0])
    return plane.dtype.type(result[0])


def sums(
    x: Plane, y: Plane, centres: tuple[float, float], scale_y: float, workers: Workers
) -> list[float]:
    """The sums named in TOTALS. The first five are of x and y less their centres, y scaled."""
    if not compiled():
        dx, dy = x - np.float64(centres[0]), (y - np.float64(centres[1])) * scale_y
        error = np.abs(np.subtract(x, y, dtype=np.float64))
        return [float(it.sum()) for it in (dx, dy, dx * dx, dy * dy, dx * dy, error**2, error)]
    planes, shares = array("q", describe(x, y)), workers.shares_for(x.size // 4)
    totals = np.zeros((len(TOTALS), -(-x.size // BAND_PIXELS) * MOST_LANES))
    extent, rest = (planes.buffer_info()[0], x.size), (*centres, scale_y, totals.ctypes.data)
    workers.share(lambda share: compiled()["sum_bands"](*extent, share, shares, *rest), shares)
    return list(totals.sum(axis=1).tolist())


def histogram(plane: Plane, edges: Floats) -> NDArray[np.int64]:
    """Pixel counts in the BINS equal bins between `edges`, which span the plane's values."""
    if not compiled():
        return np.bincount(np.searchsorted(edges[1:-1], plane.ravel(), "right"), minlength=BINS)
    planes, counts = array("q", describe(plane)), np.zeros(BINS, np.int64)
    count_bins = compiled()["count_bins"]
    count_bins(planes.buffer_info()[0], plane.size, edges.ctypes.data, counts.ctypes.data)
    return counts
