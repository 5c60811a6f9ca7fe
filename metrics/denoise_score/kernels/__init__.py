"""The fast engine's float64 kernels, as functions of planes.

A result does not depend on how the rows are shared among workers.
"""

import ctypes
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from denoise_score.kernels.layout import BAND_ROWS, BINS, LANES, PIXEL_TYPES, TOTALS
from denoise_score.workers import Workers

Plane: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.float64]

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
    native = plane.dtype.newbyteorder("=")
    if native not in _KINDS:
        native = next((kind for kind in _KINDS if np.can_cast(native, kind)), np.dtype(np.float64))
    return np.require(plane, native, ["C_CONTIGUOUS", "ALIGNED"])


class _Planes:
    """Planes as a kernel takes them. Holding this keeps their memory alive."""

    def __init__(self, *planes: Plane) -> None:
        # The kernels check no bounds.
        if any(plane.shape != planes[0].shape or not plane.flags.c_contiguous for plane in planes):
            raise ValueError("kernels take contiguous planes of one shape")
        words = [word for plane in planes for word in (plane.ctypes.data, _KINDS[plane.dtype])]
        self._held = planes, (ctypes.c_int64 * len(words))(*words)
        self.address = ctypes.addressof(self._held[1])


def typical_value(plane: Plane) -> float:
    """The middle one of three pixels: near the plane's level, whatever a hot pixel holds."""
    height, width = plane.shape
    return float(sorted(plane.item(height * i // 4, width * i // 4) for i in (1, 2, 3))[1])


def sums(x: Plane, y: Plane, centres: tuple[float, float], workers: Workers) -> list[float]:
    """The sums named in TOTALS, the first five of x and y less their centres."""
    planes, bands = _Planes(x, y), -(-x.shape[0] // BAND_ROWS)
    totals = np.empty((bands, len(TOTALS), LANES))

    def work(first: int, last: int) -> None:
        _kernel("sum_bands")(planes.address, *x.shape, first, last, *centres, totals.ctypes.data)

    workers.share(work, bands, x.size // 4)
    return list(totals.sum(axis=(0, 2)).tolist())


def halve(x: Plane, y: Plane, workers: Workers) -> tuple[Plane, Plane]:
    """Both planes at half their size, as `avg_pool2d` gives them when odd sides are padded."""
    planes = _Planes(x, y)
    halves = np.empty((2, (x.shape[0] + 1) // 2, (x.shape[1] + 1) // 2))

    def work(first: int, last: int) -> None:
        _kernel("halve")(planes.address, *x.shape, first, last, halves.ctypes.data)

    workers.share(work, halves.shape[1], x.size // 4)
    return halves[0], halves[1]


def histogram(plane: Plane, edges: Floats) -> NDArray[np.int64]:
    """Pixel counts in the BINS equal bins between `edges`, which span the plane's values."""
    planes, counts = _Planes(plane), np.zeros(BINS, np.int64)
    _kernel("count_bins")(planes.address, plane.size, edges.ctypes.data, counts.ctypes.data)
    return counts


@dataclass(frozen=True)
class Similarity:
    """SSIM of x - offsets[0] and gain (y - offsets[1]), over the windows that fit inside them.

    Attributes:
        taps: BOX_TAPS or GAUSSIAN_TAPS, which also says the window's kind.
        luminance: False leaves the contrast and structure terms, as MS-SSIM needs.
    """

    taps: int
    data_range: float
    sample_covariance: bool = False
    luminance: bool = True
    offsets: tuple[float, float] = (0.0, 0.0)
    gain: float = 1.0

    def mean(self, slab: Sequence[tuple[Plane, Plane]], workers: Workers) -> float:
        """The mean over one pair of planes or, given `taps` pairs, over one layer of a volume."""
        rows, columns = (side - self.taps + 1 for side in slab[0][0].shape)
        return float(self._row_sums(slab, workers, 0)[:rows].sum() / (rows * columns))

    def map(self, x: Plane, y: Plane) -> Floats:
        """The value of each window."""
        rows, columns = (side - self.taps + 1 for side in x.shape)
        values = np.empty((-(-rows // LANES), columns, LANES))
        self._row_sums([(x, y)], Workers(), values.ctypes.data)
        return values.transpose(0, 2, 1).reshape(-1, columns)[:rows]

    def _row_sums(
        self, slab: Sequence[tuple[Plane, Plane]], workers: Workers, map_address: int
    ) -> Floats:
        planes = _Planes(*(plane for pair in slab for plane in pair))
        x, y = slab[len(slab) // 2]
        centres = typical_value(x), typical_value(y)
        level_x, level_y = centres[0] - self.offsets[0], self.gain * (centres[1] - self.offsets[1])
        c1, c2 = (0.01 * self.data_range) ** 2, (0.03 * self.data_range) ** 2
        if self.sample_covariance:  # scaling every variance up is scaling C2 down
            c2 *= 1 - 1 / self.taps ** (2 if len(slab) == 1 else 3)
        window = self.taps, self.luminance
        constants = *centres, self.gain, level_x + level_y, level_x - level_y, 2 * c1, 2 * c2
        rows = x.shape[0] - self.taps + 1
        row_sums = np.zeros(rows + LANES)

        def work(first: int, last: int) -> None:
            extent = len(slab), *x.shape, first, last
            _kernel("sum_similarity")(
                planes.address, *extent, *window, *constants, row_sums.ctypes.data, map_address
            )

        workers.share(work, rows, x.size * len(slab), LANES)
        return row_sums
