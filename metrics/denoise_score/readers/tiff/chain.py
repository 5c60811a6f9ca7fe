"""Checks a TIFF's chain of page headers before tifffile sees it.

Where the chain is cut or a tag is broken, tifffile logs a line and reads on with fewer pages or a
default value. A long loop in the chain would hang it.
"""

import struct
from typing import BinaryIO

from tifffile import TIFF

from denoise_score import limits
from denoise_score.errors import damaged

_VALUE_BYTES = {kind: struct.calcsize("<" + form) for kind, form in TIFF.DATA_FORMATS.items()}
# The tags that say where the pixels are and what they mean.
_VITAL_TAGS = frozenset(
    {254, 256, 257, 258, 259, 262, 266, 270, 273, 277, 278, 279, 284, 317, 339, 347}
    | {322, 323, 324, 325}
)
_MOST_TAGS = 4096
_SHARED_VALUES_PER_PAGE = 4096  # pages may share a few values, such as a colour table


def count_pages(file: BinaryIO, size: int) -> int:
    """How many pages the file has, if every one's header is whole."""
    start = file.read(16)
    order = "<" if start[:2] == b"II" else ">"
    is_big = b"+" in start[2:4]
    forms = ("Q", "HHQQ", "Q") if is_big else ("H", "HHII", "I")
    length, entry, pointer = (struct.Struct(order + form) for form in forms)

    def read(count: int) -> bytes:
        if len(data := file.read(count)) < count:
            raise damaged(f"it ends within the header of page {len(seen) - 1}")
        return data

    seen: set[int] = set()
    values = 0
    (offset,) = pointer.unpack_from(start, pointer.size)
    while offset:
        if offset in seen or offset >= size:
            raise damaged(f"page {len(seen)} is announced but is not in the file")
        seen.add(offset)
        limits.require_at_most(limits.PLANES_PER_FILE, len(seen), "pages in a file")
        file.seek(offset)
        (tags,) = length.unpack(read(length.size))
        if not 0 < tags <= _MOST_TAGS:
            raise damaged(f"page {len(seen) - 1} claims {tags} tags")
        for code, kind, count, at in entry.iter_unpack(read(tags * entry.size)):
            extent = count * _VALUE_BYTES.get(kind, 0)
            if kind in _VALUE_BYTES and (extent <= pointer.size or 8 <= at <= size - extent):
                values += count
            elif code in _VITAL_TAGS:
                raise damaged(f"tag {code} of page {len(seen) - 1} is broken or past the end")
        if values > 4 * size + _SHARED_VALUES_PER_PAGE * len(seen):
            raise damaged("its tags claim far more values than the file holds")
        (offset,) = pointer.unpack(read(pointer.size))
    if not seen:
        raise damaged("it has no pages")
    return len(seen)
