"""HDF5 with one image in it.

h5py says where the pixels lie, and they are then read from that one file. So no link, plugin or
other file takes part, and threads need not wait for h5py's lock.
"""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from denoise_score import limits
from denoise_score.arrays import Plane
from denoise_score.errors import RefusedError, damaged, leaves_submission
from denoise_score.images.formats import codecs
from denoise_score.images.formats.chunks import Opener, chunked_stack, grid_of, spend_on_chunks
from denoise_score.images.formats.hdf5.process import Description, describe
from denoise_score.images.formats.npy import open_array
from denoise_score.images.formats.raw import raw_planes, require_bytes
from denoise_score.images.stack import (
    Stack,
    Unopened,
    labels_of,
    not_one_image,
    require_real,
    with_real_sides,
)

_SHUFFLE, _FLETCHER32 = 2, 3
_COMPRESSORS = {1: "deflate", 32000: "lzf"}
_OTHER_FILTERS = {4: "szip", 5: "nbit", 6: "scaleoffset"}


def _refusal(reason: str) -> RefusedError:
    if reason == "damaged":
        return damaged("h5py cannot read its header")
    if reason == "objects":
        detail = f"at most {limits.HDF5_OBJECTS:,} groups, datasets and links are allowed"
        return RefusedError("over a limit", detail)
    if reason == "type":
        return RefusedError("unsupported HDF5", "its type is none of NumPy's; save it as float32")
    return leaves_submission(f"it uses {reason}, but an HDF5 file's pixels")


def _step(number: int, settings: list[int]) -> codecs.Step:
    if number in _COMPRESSORS:
        return codecs.compressor(_COMPRESSORS[number])
    if number == _SHUFFLE:
        return codecs.shuffle(settings[0] if settings else 0)
    if number == _FLETCHER32:
        return codecs.fletcher32()
    raise codecs.unsupported_codec(_OTHER_FILTERS.get(number, f"the filter plugin {number}"))


def _chunked(image: Unopened, found: Description, table: bytes, dtype: np.dtype[Any]) -> Stack:
    spend_on_chunks(image.budget, found.shape, found.chunk, dtype.itemsize)
    steps = [_step(*it) for it in found.filters]
    codecs.require_modest(steps)
    if len(table) != 24 * math.prod(grid_of(found.shape, found.chunk)):
        raise damaged("its chunks do not fit its shape")
    places, size = np.frombuffer(table, np.int64).reshape(-1, 3), image.path.stat().st_size
    offsets, lengths = places[:, 0], places[:, 1]
    if not (found.fill or lengths.all()):
        raise damaged("some of its chunks were never written, and it sets no fill value")
    if places.min() < 0 or (offsets > size - lengths).any() or lengths.sum() > size:
        raise damaged("its chunks overlap, or lie outside the file")
    path, chunk_bytes = str(image.path), math.prod(found.chunk) * dtype.itemsize

    def read(number: int, opener: Opener) -> Plane:
        offset, length, skipped = places[number].tolist()
        if not length:
            return np.broadcast_to(np.frombuffer(bytes.fromhex(found.fill), dtype), found.chunk)
        own = [step for bit, step in enumerate(steps) if not skipped >> bit & 1]
        data = codecs.read_chunk(opener(path), offset, length, own, chunk_bytes)
        return data.view(dtype).reshape(found.chunk)

    return chunked_stack(image, found.shape, found.chunk, dtype, read, found.labels)


def read_header(image: Unopened) -> Stack:
    """The one dataset of numbers that has two or more axes longer than 1."""
    found, table = describe(image.path, image.budget)
    if found.refusal:
        raise _refusal(found.refusal)
    if len(found.names) != 1:
        raise not_one_image(found.names)
    require_real(dtype := np.dtype(found.dtype))
    shape, labels = with_real_sides(found.shape), labels_of(found.labels, found.shape)
    if found.chunk:
        return _chunked(image, found, table, dtype)
    if found.is_compact:
        require_bytes(math.prod(shape) * dtype.itemsize, len(table))
        values = np.frombuffer(table, dtype).reshape(found.shape)
        return replace(open_array(values), format=image.format, labels=labels)
    if found.offset is None:
        raise damaged("its pixels were never written")
    require_bytes(found.offset + math.prod(shape) * dtype.itemsize, image.path.stat().st_size)
    planes = raw_planes(image.path, found.offset, (*shape[-2:], 1), dtype)
    return Stack(image.format, shape, planes, labels=labels, ends_in_one=found.shape[-1] == 1)
