"""The fast engine's float64 kernels, as functions of planes. SSIM's is in `similarity`."""

from array import array
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from denoise_score.arrays import Floats, Plane
from denoise_score.kernels.layout import BAND_PIXELS, BINS, LANES, PIXEL_TYPES, TOTALS
from denoise_score.workers import Workers, no_fork

KINDS = {np.dtype(kind): index for index, kind in enumerate(PIXEL_TYPES)}
_loaded: dict[str, Callable[..., None]] = {}


def kernel(name: str) -> Callable[..., None]:
    """The compiled kernel of this name. The first call loads them all."""
    if name not in _loaded:
        with no_fork:
            from denoise_score.kernels import loader

            _loaded.update(loader.load(loader.host_family()))
    return _loaded[name]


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


def typical_value(plane: Plane) -> float:
    """A cheap guess at the plane's level. A bad guess costs time, and never accuracy."""
    height, width = plane.shape
    return float(sorted(plane.item(height * i // 4, width * i // 4) for i in (1, 2, 3))[1])


def sums(
    x: Plane, y: Plane, centres: tuple[float, float], scale_y: float, workers: Workers
) -> list[float]:
    """The sums named in TOTALS. The first five are of x and y less their centres, y scaled."""
    planes, shares = array("q", describe(x, y)), workers.shares_for(x.size // 4)
    totals = np.zeros((len(TOTALS), -(-x.size // BAND_PIXELS) * LANES))
    extent, rest = (planes.buffer_info()[0], x.size), (*centres, scale_y, totals.ctypes.data)
    workers.share(lambda share: kernel("sum_bands")(*extent, share, shares, *rest), shares)
    return list(totals.sum(axis=1).tolist())


def histogram(plane: Plane, edges: Floats) -> NDArray[np.int64]:
    """Pixel counts in the BINS equal bins between `edges`, which span the plane's values."""
    planes, counts = array("q", describe(plane)), np.zeros(BINS, np.int64)
    kernel("count_bins")(planes.buffer_info()[0], plane.size, edges.ctypes.data, counts.ctypes.data)
    return counts
