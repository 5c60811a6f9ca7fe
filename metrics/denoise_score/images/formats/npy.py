"""NumPy arrays, in memory or as .npy files."""

import io
import math
from typing import Any

import numpy as np
from numpy.lib import format as npy_format
from numpy.typing import ArrayLike

from denoise_score.arrays import Plane
from denoise_score.errors import RefusedError, decoding
from denoise_score.images.formats.raw import raw_planes, require_bytes
from denoise_score.images.stack import Stack, Unopened, require_real, with_real_sides


def _detached(values: Any) -> Any:
    """Tensors in a form that NumPy takes: without gradients, and not bfloat16."""
    if isinstance(values, list | tuple) and values and not isinstance(values[0], int | float):
        return [_detached(value) for value in values]
    if not hasattr(values, "detach"):
        return values
    tensor = values.detach().cpu()
    return tensor.float() if tensor.is_floating_point() and tensor.element_size() < 4 else tensor


def open_array(values: ArrayLike) -> Stack:
    """A list, an array or a tensor as a stack. An array is not copied."""
    try:
        array = np.asarray(_detached(values))
    except ValueError as error:
        raise RefusedError("not an array", str(error)) from error
    require_real(array.dtype)
    shape = with_real_sides(array.shape)
    planes = array.reshape(shape)  # only axes of length 1 change, so this is a view

    def decode(index: int) -> Plane:
        return planes[np.unravel_index(index, shape[:-2])] if shape[:-2] else planes

    return Stack("array", shape, decode, ends_in_one=array.shape[-1:] == (1,))


def read_header(image: Unopened) -> Stack:
    """A .npy file, whose header must lie within its first bytes."""
    path, header = image.path, io.BytesIO(image.start)
    with decoding():
        if npy_format.read_magic(header) == (1, 0):
            stored, is_fortran, dtype = npy_format.read_array_header_1_0(header)
        else:
            stored, is_fortran, dtype = npy_format.read_array_header_2_0(header)
    require_real(dtype)
    *leading, height, width = shape = with_real_sides(tuple(map(int, stored)))
    require_bytes(header.tell() + math.prod(shape) * dtype.itemsize, path.stat().st_size)
    # In Fortran order, the planes lie like the interleaved components of one transposed image.
    layout = (width, height, math.prod(leading)) if is_fortran else (height, width, 1)
    planes = raw_planes(path, header.tell(), layout, dtype)

    def transposed(index: int) -> Plane:
        place = np.unravel_index(index, leading or [1])
        return planes(int(np.ravel_multi_index(place, leading or [1], order="F"))).T

    return Stack(
        image.format, shape, transposed if is_fortran else planes, ends_in_one=stored[-1:] == (1,)
    )


guess_header = read_header  # since all of the header comes before the pixels
