"""The windowed kernel, as Python calls it. No result depends on how the rows are shared."""

import functools
import operator
from array import array
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from denoise_score.arrays import Floats, Plane
from denoise_score.kernels import KINDS, describe, kernel, typical_value
from denoise_score.kernels.layout import BOX_TAPS, GAUSSIAN_TAPS, LANES
from denoise_score.workers import Workers


def taps(gaussian: bool) -> int:
    return GAUSSIAN_TAPS if gaussian else BOX_TAPS


def windows(shape: Sequence[int], gaussian: bool) -> int:
    """How many fit inside a plane."""
    return (shape[0] - taps(gaussian) + 1) * (shape[1] - taps(gaussian) + 1)


class Similarity(NamedTuple):
    """SSIM of x - offsets[0] and gain (y - offsets[1]), over the windows that fit inside them.

    The box has sample covariance, and the Gaussian has it if `sample_gaussian` says so.
    """

    gaussian: bool
    data_range: float
    sample_gaussian: bool = False
    offsets: tuple[float, float] = (0.0, 0.0)
    gain: float = 1.0

    def mean(self, slab: Sequence[tuple[Plane, Plane]], workers: Workers) -> float:
        """The mean over one pair of planes or, given a window's depth, over a volume's layer."""
        return self.means(slab, not self.gaussian, self.gaussian, workers)[0]

    def map(self, x: Plane, y: Plane) -> Floats:
        """The value of each window."""
        rows, columns = (side - taps(self.gaussian) + 1 for side in x.shape)
        values = np.empty((-(-rows // LANES), columns, LANES))
        self.means([(x, y)], not self.gaussian, self.gaussian, Workers(), values.ctypes.data)
        return values.transpose(0, 2, 1).reshape(-1, columns)[:rows]

    def _constants(self, slab: Sequence[tuple[Plane, Plane]]) -> tuple[float, ...]:
        centre_x, centre_y = map(typical_value, slab[len(slab) // 2])
        level_x, level_y = centre_x - self.offsets[0], self.gain * (centre_y - self.offsets[1])
        c1, c2 = (0.01 * self.data_range) ** 2, (0.03 * self.data_range) ** 2
        # Sample covariance scales every variance up, which is to scale C2 down.
        box = 1 - 1 / (BOX_TAPS**2 * len(slab))
        gaussian = 1 - self.sample_gaussian / (GAUSSIAN_TAPS**2 * len(slab))
        levels = level_x + level_y, level_x - level_y
        return centre_x, centre_y, self.gain, *levels, 2 * c1, 2 * c2 * box, 2 * c2 * gaussian

    def means(
        self,
        slab: Sequence[tuple[Plane, Plane]],
        with_box: bool,
        scales: int,
        workers: Workers,
        full_map: int = 0,
    ) -> list[float]:
        """In one walk: the box's mean if asked, then the Gaussian's at each scale.

        Each scale is half the last, and only the coarsest includes luminance.
        """
        height, width = slab[0][0].shape
        shapes = [(-(-height >> scale), -(-width >> scale)) for scale in range(max(scales, 1))]
        if min(shapes[-1]) < taps(scales > 0):
            raise ValueError("the kernels check no bounds: the window must fit")
        words = describe(*(plane for pair in slab for plane in pair))
        pyramid = np.empty(2 * sum(rows * columns for rows, columns in shapes[1:]))
        at = pyramid.ctypes.data
        for rows, columns in shapes[1:]:
            for _ in "xy":
                words += at, KINDS[pyramid.dtype]
                at += rows * columns * pyramid.itemsize
        planes, row_sums = array("q", words), np.zeros((1 + scales, height + LANES))
        images = planes.buffer_info()[0], len(slab), height, width, with_box, scales
        rest = *self._constants(slab), row_sums.ctypes.data, full_map

        def work(first_scale: int, shares: int, share: int) -> None:
            kernel("sum_scales")(*images, first_scale, share, shares, *rest)

        # A shared scale must be whole before the next begins. The unshared ones take one call.
        for scale, (rows, columns) in enumerate(shapes):
            shares = workers.shares_for(rows * columns * len(slab))
            workers.share(functools.partial(work, scale, shares), shares)
            if shares == 1:
                break
        counts = [windows(shapes[0], False), *(windows(shape, True) for shape in shapes[:scales])]
        return list(map(operator.truediv, row_sums.sum(axis=1).tolist(), counts))[not with_box :]
