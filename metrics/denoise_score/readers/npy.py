"""NumPy arrays, in memory or as .npy files."""

import functools
import io
import math
from pathlib import Path

import numpy as np
from numpy.lib import format as npy_format

from denoise_score.arrays import Plane
from denoise_score.errors import decoding
from denoise_score.readers.raw import planes_of, read_raw, require_bytes
from denoise_score.readers.stack import Stack, require_real, with_real_sides


def open_array(array: Plane) -> Stack:
    """An array as a stack, without a copy."""
    require_real(array.dtype)
    shape = with_real_sides(array.shape)
    planes = array.reshape(shape)  # only axes of length 1 change, so this is a view

    def decode(index: int) -> Plane:
        return planes[np.unravel_index(index, shape[:-2])] if shape[:-2] else planes

    return Stack("array", shape, decode, ends_in_one=array.shape[-1:] == (1,))


def open_npy(path: Path, start: bytes) -> Stack:
    """A .npy file, whose header must lie within its first bytes, `start`."""
    header = io.BytesIO(start)
    with decoding():
        if npy_format.read_magic(header) == (1, 0):
            stored, is_fortran, dtype = npy_format.read_array_header_1_0(header)
        else:
            stored, is_fortran, dtype = npy_format.read_array_header_2_0(header)
    require_real(dtype)
    *leading, height, width = shape = with_real_sides(tuple(map(int, stored)))
    require_bytes(header.tell() + math.prod(shape) * dtype.itemsize, path.stat().st_size)
    # In Fortran order, the planes lie like the interleaved samples of one transposed image.
    image = (width, height, math.prod(leading)) if is_fortran else (height, width, 1)
    planes = planes_of(functools.partial(read_raw, path), header.tell(), image, dtype)

    def transposed(index: int) -> Plane:
        place = np.unravel_index(index, leading or [1])
        return planes(int(np.ravel_multi_index(place, leading or [1], order="F"))).T

    return Stack(
        "npy", shape, transposed if is_fortran else planes, ends_in_one=stored[-1:] == (1,)
    )
