"""NumPy arrays, in memory or as .npy files."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy_format

from denoise_score.arrays import Plane
from denoise_score.readers.raw import read_raw, require_bytes
from denoise_score.readers.stack import Shape, Stack, recent_block, require_real, with_real_sides

_BLOCK_BYTES = 48 * 2**20


def open_array(array: Plane) -> Stack:
    require_real(array.dtype)
    shape = with_real_sides(array.shape)
    planes = array.reshape(shape)  # only axes of length 1 change, so this is a view
    if len(shape) == 2:
        return Stack("array", shape, lambda _: planes)
    return Stack("array", shape, lambda index: planes[np.unravel_index(index, shape[:-2])])


def open_npy(path: Path) -> Stack:
    with open(path, "rb") as file:
        if npy_format.read_magic(file) == (1, 0):
            stored, fortran_order, dtype = npy_format.read_array_header_1_0(file)
        else:
            stored, fortran_order, dtype = npy_format.read_array_header_2_0(file)
        offset = file.tell()
    require_real(dtype)
    require_bytes(offset + math.prod(stored) * dtype.itemsize, path.stat().st_size)
    shape = with_real_sides(stored)
    if fortran_order:
        return _open_fortran(path, offset, shape, dtype)
    plane_bytes = math.prod(shape[-2:]) * dtype.itemsize
    return Stack(
        "npy", shape, lambda i: read_raw(path, offset + i * plane_bytes, shape[-2:], dtype)
    )


def _open_fortran(path: Path, offset: int, shape: Shape, dtype: np.dtype[Any]) -> Stack:
    """Here every plane is spread over the whole file, so each scan gathers a block of them."""
    *leading, height, width = shape
    count = math.prod(leading)
    per_block = max(1, _BLOCK_BYTES // max(1, height * width * dtype.itemsize))

    def decode_block(block: int) -> Plane:
        stored_at = np.arange(count).reshape(leading, order="F").ravel()
        wanted = stored_at[block * per_block : (block + 1) * per_block]
        columns = np.empty((width, height, len(wanted)), dtype)
        for x in range(width):
            start = offset + x * height * count * dtype.itemsize
            columns[x] = read_raw(path, start, (height, count), dtype)[:, wanted]
        return columns.T

    return Stack("npy", shape, lambda i: recent_block(decode_block, i // per_block)[i % per_block])
