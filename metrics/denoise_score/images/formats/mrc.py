"""MRC, the format of electron microscopy.

mrcfile interprets the header. Its `open` is not used, since that reads whatever is declared.
"""

import contextlib
import math

import numpy as np
from mrcfile import utils
from mrcfile.dtypes import HEADER_DTYPE

from denoise_score.errors import RefusedError, damaged, decoding
from denoise_score.images.formats.raw import raw_planes, require_bytes
from denoise_score.images.stack import Stack, Unopened, require_real, with_real_sides

_IMOD_STAMP, _IMOD_STAMP_AT, _IMOD_SIGNED_BYTES = 1146047817, 152, 1


def read_header(image: Unopened) -> Stack:
    """An MRC file, with its axes in the order in which they are stored."""
    require_bytes(HEADER_DTYPE.itemsize, len(image.start))
    order = "<"
    with contextlib.suppress(ValueError):  # many programs leave the machine stamp blank
        order = utils.byte_order_from_machine_stamp(image.start[212:216])
    header = np.frombuffer(image.start, HEADER_DTYPE.newbyteorder(order)).reshape(())
    header = header.view(np.recarray)
    try:
        dtype = utils.data_dtype_from_header(header)
    except ValueError:
        detail = f"expected mode 0, 1, 2, 6 or 12, found {header['mode']}; save it as float32"
        raise RefusedError("unsupported MRC", detail) from None
    require_real(dtype)
    stamp, flags = np.frombuffer(image.start, f"{order}i4", 2, _IMOD_STAMP_AT)
    if dtype == np.int8 and stamp == _IMOD_STAMP and not flags & _IMOD_SIGNED_BYTES:
        dtype = np.dtype(np.uint8)
    with decoding():
        stored = utils.data_shape_from_header(header)
    shape, offset = with_real_sides(stored), HEADER_DTYPE.itemsize + int(header["nsymbt"])
    if header["nsymbt"] < 0 or math.prod(stored[:-2]) != header["nz"]:
        raise damaged("the sizes in its header disagree")
    require_bytes(offset + math.prod(shape) * dtype.itemsize, image.path.stat().st_size)
    planes = raw_planes(image.path, offset, (*shape[-2:], 1), dtype)
    return Stack(image.format, shape, planes, ends_in_one=stored[-1] == 1)


guess_header = read_header  # since all of the header comes before the pixels
