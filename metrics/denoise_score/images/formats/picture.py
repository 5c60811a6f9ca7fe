"""PNG, JPEG and BMP files."""

import io
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from denoise_score import limits
from denoise_score.arrays import Plane
from denoise_score.errors import damaged, decoding
from denoise_score.images.blocks import recent
from denoise_score.images.formats.jpeg import decode_jpeg, jpeg_shape
from denoise_score.images.formats.png import decode_png, png_shape, with_grey_palette
from denoise_score.images.stack import Shape, Stack, Unopened


def _open_bmp(data: bytes) -> Any:
    from PIL.BmpImagePlugin import BmpImageFile  # Image.open's limit on size is below ours

    with decoding():
        return BmpImageFile(io.BytesIO(data))


def _bmp_shape(data: bytes) -> Shape:
    image = _open_bmp(data)
    return image.height, image.width, len(image.getbands())


def _require_all_runs(data: bytes, at: int, height: int, width: int, per_byte: int) -> None:
    """Run-length coding can skip pixels, which Pillow would leave black."""
    for _ in range(height):
        done = 0
        while at + 1 < len(data) and (data[at] or data[at + 1] > 2) and done < width + 8:
            done += data[at] or data[at + 1]
            at += 2 if data[at] else 2 + 2 * math.ceil(data[at + 1] / per_byte / 2)
        if done < width or data[at : at + 2] not in (b"\0\0", b"\0\1", b""):
            raise damaged("its runs of pixels do not fill its rows")
        at += 2


def _decode_bmp(data: bytes) -> Plane:
    image = _open_bmp(data)
    if (per_byte := image.info["compression"]) in (1, 2):  # RLE8 and RLE4
        _require_all_runs(data, image.tile[0].offset, image.height, image.width, per_byte)
    with decoding():
        # "1" is Pillow's name for a black and white palette.
        values = np.atleast_3d(np.asarray(image.convert("L") if image.mode == "1" else image))
        palette = image.getpalette() if image.mode == "P" else None
    return with_grey_palette(values, bytes(palette)) if palette else values


def _decode_jpeg(data: bytes) -> Plane:
    values = decode_jpeg(data)
    return ~values if values.shape[-1] == 4 else values  # files hold CMYK inverted


_FORMATS: dict[str, tuple[Callable[[bytes], Shape], Callable[[bytes], Plane]]] = {
    "PNG": (png_shape, decode_png),
    "JPEG": (jpeg_shape, _decode_jpeg),
    "BMP": (_bmp_shape, _decode_bmp),
}


def read_header(image: Unopened) -> Stack:
    """A PNG, JPEG or BMP file."""
    kind, path, _, budget, _ = image
    read_shape, decode = _FORMATS[kind]
    size = path.stat().st_size
    # Only a JPEG may have its metadata in front of its size.
    header_bytes = budget.most(limits.METADATA_BYTES) if kind == "JPEG" else 2**12
    with open(path, "rb") as file:
        height, width, components = read_shape(file.read(min(size, header_bytes)))
    budget.spend(limits.METADATA_BYTES, max(0, size - 4 * height * width * components))

    def planes(_: int) -> Plane:
        return decode(path.read_bytes()).transpose(2, 0, 1)

    if components == 1:
        return Stack(kind, (height, width), lambda _: planes(0)[0])
    return Stack(
        kind, (components, height, width), lambda index: recent(planes, 0)[index], components
    )
