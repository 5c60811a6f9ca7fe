"""MetaImage: MHA, and MHD with its data file.

SimpleITK is not used. Given compressed pixels that fall short of the header, it reports no error
and leaves the rest of the image as whatever the process last kept there, which may be a target.
"""

import math
import re
from pathlib import Path

import numpy as np

from denoise_score import limits
from denoise_score.errors import RefusedError, damaged
from denoise_score.images.formats.inflated import Inflated
from denoise_score.images.formats.raw import planes_of, raw_planes, require_bytes
from denoise_score.images.stack import Stack, Unopened, require_sane, with_real_sides

_TYPES = {"CHAR": "i1", "SHORT": "i2", "INT": "i4", "LONG": "i4", "LONG_LONG": "i8"}
_TYPES |= {f"U{name}": kind.replace("i", "u") for name, kind in _TYPES.items()}
_TYPES |= {"FLOAT": "f4", "DOUBLE": "f8"}


def _read_fields(path: Path, budget: limits.Budget) -> tuple[dict[str, str], int]:
    """The fields, and where they end."""
    fields = {}
    with open(path, "rb") as file:
        while "ElementDataFile" not in fields:
            line = file.readline(min(budget.most(limits.PARSED_BYTES), 2**20))
            if not line:
                raise damaged("its header has no ElementDataFile")
            budget.spend(limits.PARSED_BYTES, max(len(line), 32))
            key, _, value = line.decode(errors="surrogateescape").partition("=")
            fields[key.strip()] = value.strip()
        if "ElementType" not in fields:
            raise damaged("its header has no ElementType")
        return fields, file.tell()


def _is_set(fields: dict[str, str], key: str, default: str = "False") -> bool:
    return fields.get(key, default).startswith(("T", "t", "1"))


def _numbers(fields: dict[str, str], key: str, default: str = "") -> tuple[int, ...]:
    words = fields.get(key, default).split(maxsplit=limits.AXES)
    if not words or not all(re.fullmatch("[+-]?[0-9]{1,18}", word) for word in words):
        raise damaged(f"its header has no valid {key}")
    return tuple(map(int, words))


def _unsupported(what: str) -> RefusedError:
    return RefusedError("unsupported MetaImage", f"{what}; save it as one binary .mha or as TIFF")


def read_header(image: Unopened) -> Stack:
    """An MHA or MHD file."""
    path, (fields, offset) = image.path, _read_fields(image.path, image.budget)
    sizes = _numbers(fields, "DimSize")[::-1]
    if (len(sizes),) != _numbers(fields, "NDims"):
        raise damaged("its NDims and DimSize disagree")
    kind = _TYPES.get(fields["ElementType"].removeprefix("MET_").removesuffix("_ARRAY"))
    if kind is None or not _is_set(fields, "BinaryData", "True"):
        raise _unsupported("its values are not binary numbers")
    big_endian = _is_set(fields, "BinaryDataByteOrderMSB", fields.get("ElementByteOrderMSB", ""))
    dtype = np.dtype((">" if big_endian else "<") + kind)
    components = _numbers(fields, "ElementNumberOfChannels", "1")[0]
    require_sane((components,))
    *leading, height, width = with_real_sides(sizes)
    all_bytes = math.prod(sizes) * components * dtype.itemsize

    data_file = fields["ElementDataFile"]
    if data_file.startswith("LIST") or ("%" in data_file and len(data_file.split()) > 3):
        raise _unsupported("its pixels are spread over several files")
    is_apart = data_file.upper() != "LOCAL"
    if is_apart:
        path, offset = image.locate(data_file), 0
        if not path.is_file():
            raise RefusedError("missing data file", "its header's ElementDataFile is not there")
    size = path.stat().st_size
    if skip := _numbers(fields, "HeaderSize", "0")[0]:
        offset = skip if skip > 0 else max(size - all_bytes, offset)  # -1: the pixels come last

    layout = height, width, components
    if _is_set(fields, "CompressedData"):
        require_bytes(offset + max(0, *_numbers(fields, "CompressedDataSize", "0")), size)
        planes = planes_of(Inflated(path, offset, all_bytes).read, 0, layout, dtype)
    else:
        require_bytes(offset + all_bytes, size)
        planes = raw_planes(path, offset, layout, dtype)

    return Stack(
        image.format,
        (*leading, *[components] * (components != 1), height, width),
        planes,
        components,
        data_file=path if is_apart else None,
        ends_in_one=sizes[-1] == 1,
    )


guess_header = read_header  # since all of the header comes before the pixels
