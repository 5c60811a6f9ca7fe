"""The fast engine's float64 kernels, as functions of planes.

A result does not depend on how the rows are shared among workers.
"""

import functools
import operator
import threading
from array import array
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from denoise_score.arrays import Floats, Plane
from denoise_score.kernels.layout import BAND_ROWS, BINS, LANES, PIXEL_TYPES, TOTALS
from denoise_score.workers import Workers

_KINDS = {np.dtype(kind): index for index, kind in enumerate(PIXEL_TYPES)}
_loaded: dict[str, Callable[..., None]] = {}
_loading = threading.Lock()


def _kernel(name: str) -> Callable[..., None]:
    if not _loaded:
        with _loading:
            from denoise_score.kernels import loader

            _loaded.update(loader.load(loader.host_family()))
    return _loaded[name]


def as_readable(plane: Plane) -> Plane:
    """The same values in a form that the kernels read. Most planes are that already."""
    if plane.dtype in _KINDS and plane.flags.c_contiguous and plane.flags.aligned:
        return plane
    native = plane.dtype.newbyteorder("=")
    if native not in _KINDS:
        native = next((kind for kind in _KINDS if np.can_cast(native, kind)), np.dtype(np.float64))
    return np.require(plane, native, ["C_CONTIGUOUS", "ALIGNED"])


def _address(values: NDArray[Any]) -> int:
    return values.ctypes.data


def _describe(*planes: Plane) -> list[int]:
    """Planes as the kernels take them. They must be kept alive for as long as this is used."""
    words: list[int] = []
    for plane in planes:
        if plane.shape != planes[0].shape or not plane.flags.c_contiguous:
            raise ValueError("the kernels check no bounds: give contiguous planes of one shape")
        words += _address(plane), _KINDS[plane.dtype]
    return words


def typical_value(plane: Plane) -> float:
    """The middle one of three pixels: near the plane's level, whatever a hot pixel holds."""
    height, width = plane.shape
    return float(sorted(plane.item(height * i // 4, width * i // 4) for i in (1, 2, 3))[1])


def sums(x: Plane, y: Plane, centres: tuple[float, float], workers: Workers) -> list[float]:
    """The sums named in TOTALS, the first five of x and y less their centres."""
    planes, shares = array("q", _describe(x, y)), workers.shares_for(x.size // 4)
    totals = np.empty((-(-x.shape[0] // BAND_ROWS), len(TOTALS), LANES))
    extent, results = (planes.buffer_info()[0], *x.shape), (*centres, _address(totals))
    workers.share(lambda share: _kernel("sum_bands")(*extent, share, shares, *results), shares)
    return list(totals.sum(axis=(0, 2)).tolist())


def histogram(plane: Plane, edges: Floats) -> NDArray[np.int64]:
    """Pixel counts in the BINS equal bins between `edges`, which span the plane's values."""
    planes, counts = array("q", _describe(plane)), np.zeros(BINS, np.int64)
    _kernel("count_bins")(planes.buffer_info()[0], plane.size, _address(edges), _address(counts))
    return counts


class Similarity(NamedTuple):
    """SSIM of x - offsets[0] and gain (y - offsets[1]), over the windows that fit inside them.

    `taps` is BOX_TAPS or GAUSSIAN_TAPS, and so also says the window's kind.
    """

    taps: int
    data_range: float
    sample_covariance: bool = False
    offsets: tuple[float, float] = (0.0, 0.0)
    gain: float = 1.0

    def mean(self, slab: Sequence[tuple[Plane, Plane]], workers: Workers) -> float:
        """The mean over one pair of planes or, given `taps` pairs, over one layer of a volume."""
        return self._means(slab, 1, workers)[0]

    def by_scale(self, x: Plane, y: Plane, scales: int, workers: Workers) -> list[float]:
        """The mean at each scale, each half the last. Only the coarsest includes luminance."""
        return self._means([(x, y)], scales, workers)

    def map(self, x: Plane, y: Plane) -> Floats:
        """The value of each window."""
        rows, columns = (side - self.taps + 1 for side in x.shape)
        values = np.empty((-(-rows // LANES), columns, LANES))
        self._means([(x, y)], 1, Workers(), _address(values))
        return values.transpose(0, 2, 1).reshape(-1, columns)[:rows]

    def _constants(self, slab: Sequence[tuple[Plane, Plane]]) -> tuple[float, ...]:
        centre_x, centre_y = map(typical_value, slab[len(slab) // 2])
        level_x, level_y = centre_x - self.offsets[0], self.gain * (centre_y - self.offsets[1])
        c1, c2 = (0.01 * self.data_range) ** 2, (0.03 * self.data_range) ** 2
        if self.sample_covariance:  # scaling every variance up is scaling C2 down
            c2 *= 1 - 1 / self.taps ** (2 if len(slab) == 1 else 3)
        return centre_x, centre_y, self.gain, level_x + level_y, level_x - level_y, 2 * c1, 2 * c2

    def _means(
        self, slab: Sequence[tuple[Plane, Plane]], scales: int, workers: Workers, full_map: int = 0
    ) -> list[float]:
        height, width = slab[0][0].shape
        shapes = [(-(-height >> scale), -(-width >> scale)) for scale in range(scales)]
        if min(shapes[-1]) < self.taps:
            raise ValueError("the kernels check no bounds: the window must fit")
        words = _describe(*(plane for pair in slab for plane in pair))
        pyramid = np.empty(2 * sum(rows * columns for rows, columns in shapes[1:]))
        at = _address(pyramid)
        for rows, columns in shapes[1:]:
            for _ in "xy":
                words += at, _KINDS[pyramid.dtype]
                at += rows * columns * pyramid.itemsize
        planes, row_sums = array("q", words), np.zeros((scales, height + LANES))
        images = planes.buffer_info()[0], len(slab), height, width, scales, self.taps
        rest = *self._constants(slab), _address(row_sums), full_map

        def work(first_scale: int, shares: int, share: int) -> None:
            _kernel("sum_scales")(*images, first_scale, share, shares, *rest)

        # A shared scale must be whole before the next begins. The unshared ones take one call.
        for scale, (rows, columns) in enumerate(shapes):
            shares = workers.shares_for(rows * columns * len(slab))
            workers.share(functools.partial(work, scale, shares), shares)
            if shares == 1:
                break
        windows = [(rows - self.taps + 1) * (columns - self.taps + 1) for rows, columns in shapes]
        return list(map(operator.truediv, row_sums.sum(axis=1).tolist(), windows))
