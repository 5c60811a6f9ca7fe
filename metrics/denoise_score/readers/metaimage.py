"""MetaImage: MHA, and MHD with its data file.

SimpleITK is not used. Given compressed pixels that fall short of the header, it reports no error
and leaves the rest of the image as whatever the process last kept there, which may be a target.
"""

import functools
import math
import os
from collections.abc import Callable
from pathlib import Path

import numpy as np

from denoise_score import limits
from denoise_score.arrays import Plane
from denoise_score.errors import RefusedError, damaged
from denoise_score.readers.raw import Inflated, read_raw, require_bytes
from denoise_score.readers.stack import Shape, Stack, split_samples, with_real_sides

_TYPES = {
    "MET_CHAR": "i1",
    "MET_UCHAR": "u1",
    "MET_SHORT": "i2",
    "MET_USHORT": "u2",
    "MET_INT": "i4",
    "MET_UINT": "u4",
    "MET_LONG": "i4",
    "MET_ULONG": "u4",
    "MET_LONG_LONG": "i8",
    "MET_ULONG_LONG": "u8",
    "MET_FLOAT": "f4",
    "MET_DOUBLE": "f8",
}
_REQUIRED = ("NDims", "DimSize", "ElementType")


def _read_header(path: Path) -> tuple[dict[str, str], int]:
    """The fields, and where they end."""
    fields = {}
    with open(path, "rb") as file:
        while "ElementDataFile" not in fields:
            line = file.readline(limits.HEADER_BYTES + 1)
            if not line:
                raise damaged("its header has no ElementDataFile")
            limits.require_at_most(limits.HEADER_BYTES, file.tell(), "bytes in a header")
            key, _, value = os.fsdecode(line).partition("=")
            fields[key.strip()] = value.strip()
        if missing := [key for key in _REQUIRED if key not in fields]:
            raise damaged(f"its header has no {missing[0]}")
        return fields, file.tell()


def _is_set(fields: dict[str, str], key: str, default: str = "False") -> bool:
    return fields.get(key, default).startswith(("T", "t", "1"))


def _unsupported(what: str) -> RefusedError:
    return RefusedError("unsupported MetaImage", f"{what}; save it as one binary .mha or as TIFF")


def open_metaimage(path: Path, admit: Callable[[Path], Path]) -> Stack:
    fields, offset = _read_header(path)
    sizes: Shape = tuple(map(int, fields["DimSize"].split()))[::-1]
    if len(sizes) != int(fields["NDims"]):
        raise damaged("its NDims and DimSize disagree")
    kind = _TYPES.get(fields["ElementType"].removesuffix("_ARRAY"))
    if kind is None or not _is_set(fields, "BinaryData", "True"):
        raise _unsupported("its values are not binary numbers")
    big_endian = _is_set(fields, "BinaryDataByteOrderMSB", fields.get("ElementByteOrderMSB", ""))
    dtype = np.dtype((">" if big_endian else "<") + kind)
    samples = int(fields.get("ElementNumberOfChannels", 1))
    *leading, height, width = with_real_sides(sizes)
    image_bytes = height * width * samples * dtype.itemsize
    all_bytes = math.prod(leading) * image_bytes

    data_file = fields["ElementDataFile"]
    if data_file.startswith("LIST") or ("%" in data_file and len(data_file.split()) > 3):
        raise _unsupported("its pixels are spread over several files")
    is_apart = data_file.upper() != "LOCAL"
    if is_apart:
        path, offset = admit(path.parent / data_file), 0
        if not path.is_file():
            raise RefusedError(
                "missing data file", "the ElementDataFile of its header is not there"
            )
    size = path.stat().st_size
    if skip := int(fields.get("HeaderSize", 0)):
        offset = skip if skip > 0 else max(size - all_bytes, offset)  # -1: the pixels come last

    if _is_set(fields, "CompressedData"):
        require_bytes(offset + int(fields.get("CompressedDataSize", 0)), size)
        read, offset = Inflated(path, offset, all_bytes).read, 0
    else:
        require_bytes(offset + all_bytes, size)
        read = functools.partial(read_raw, path)

    def decode(index: int) -> Plane:
        return read(offset + index * image_bytes, (height, width, samples), dtype)

    shape = (*leading, *[samples] * (samples != 1), height, width)
    planes = split_samples(decode, samples)
    return Stack("MHA", shape, planes, samples, data_file=path if is_apart else None)
