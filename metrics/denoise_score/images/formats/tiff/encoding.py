"""How a TIFF page's pixels are coded, and how to decode one strip or tile of them."""

import functools
import io
import math
import re
import struct
from typing import Any, TypeAlias

import imagecodecs
import numpy as np
from tifffile import PHOTOMETRIC, TIFF, TiffFile, TiffPage

from denoise_score import limits
from denoise_score.arrays import Plane
from denoise_score.errors import RefusedError, damaged, decoding
from denoise_score.images.formats.jpeg import NOISE, decode_jpeg, decode_whole, jpeg_shape
from denoise_score.images.formats.png import decode_png, png_shape
from denoise_score.images.formats.raw import most_compressed
from denoise_score.images.stack import Shape, require_real, require_sane, squeezed

Fields: TypeAlias = tuple[tuple[int, tuple[int, ...] | bytes], ...]  # tags' codes and values

# The tags that say what a page's bytes mean: those with one number, and those with several.
SCALAR_TAGS = (254, 255, 256, 257, 259, 262, 266, 277, 284, 292, 317, 322, 323, 32997, 32998)
FORMAT_TAGS = (*SCALAR_TAGS, 258, 278, 338, 339, 530, 65007, 65008, 65009)

_NONE, _LZW = 1, 5
_FAX = {2, 3, 4}
_JPEG = {6, 7, 33007, 34892}
_JPEG_2000 = {33003, 33004, 33005, 34712}
_JPEG_XR = {22610, 34934}
_JPEG_XL = {50002, 52546}
_WEBP = {34927, 50001}
_LERC, _PNG, _JETRAW = 34887, 34933, 48124
# These carry a size of their own, which need not be the tile's.
_PICTURES = {*_JPEG, *_JPEG_2000, *_JPEG_XR, *_JPEG_XL, *_WEBP, _LERC, _PNG}


def _parse(order: str, fields: Fields, strips: int) -> TiffPage:
    """tifffile's reading of a header that holds these tags and no others."""
    table, values = b"", b""
    fields += (273, (0,) * strips), (279, (0,) * strips)  # or tifffile would log their lack
    for code, value in fields:
        if isinstance(value, bytes):
            kind, stored = 2, value
        else:
            numbers = (min(number, 2**32 - 1) for number in value)
            kind, stored = 4, struct.pack(f"{order}{len(value)}I", *numbers)
        if len(stored) > 4:
            stored, values = struct.pack(order + "I", 8 + len(values)), values + stored
        table += struct.pack(order + "HHI4s", code, kind, len(value), stored)
    start = (b"II*\0" if order == "<" else b"MM\0*") + struct.pack(order + "I", 8 + len(values))
    header = start + values + struct.pack(order + "H", len(fields)) + table + bytes(4)
    with decoding():
        return TiffFile(io.BytesIO(header), is_scanimage=False, is_eer=True).pages.first


def _require_small_jpeg_2000(data: bytes, tile: Shape) -> None:
    """OpenJPEG decodes before anyone can ask for the size, so it is read from the SIZ segment."""
    for segment in re.finditer(rb"(?s)(?:^|jp2c|jp2c.{8})(?=\xff\x4f\xff\x51.{4}(.{34}))", data):
        right, bottom, left, top, wide, high, _, _, components = struct.unpack(">8IH", segment[1])
        width, height = right - left, bottom - top
        parts = math.ceil(width / max(wide, 1)) * math.ceil(height / max(high, 1))
        if height * width * components > math.prod(tile) or parts > 4 + height * width // 1024:
            raise damaged("a JPEG 2000 tile is larger, or in more parts, than its page allows")


class Encoding:
    """What pages with the same format tags share.

    Attributes:
        shape: Separate components, depth, Y, X and interleaved components.
        tile: Depth, Y, X and interleaved components of one strip or tile.
        grid: How many of those there are along the first four axes of `shape`.
        is_plain: Whether its strips hold the values as they are.
        is_picture: Whether each tile is an image in a format of its own, such as JPEG.
    """

    def __init__(self, order: str, fields: Fields, strips: int) -> None:
        self._page = page = _parse(order, fields, strips)
        self._codec = int(page.compression)
        # Jetraw's decoder is not distributed, and older versions of tifffile have none for fax.
        lacks_decoder = self._codec in _FAX and self._codec not in TIFF.DECOMPRESSORS
        if page.dtype is None or self._codec == _JETRAW or lacks_decoder:
            raise RefusedError("unsupported TIFF", "its coding is unknown; save it as float32")
        require_real(page.dtype)
        self.dtype: np.dtype[Any] = page.dtype.newbyteorder("<" if order == "<" else ">")
        self.shape: Shape = page.shaped
        require_sane(self.shape)
        limits.require_at_most(limits.PLANE_PIXELS, math.prod(self.shape[2:]), "pixels in a plane")
        self.tile: Shape = (1, page.rowsperstrip, *self.shape[3:])
        if page.is_tiled:
            self.tile = (page.tiledepth, page.tilelength, page.tilewidth, self.shape[4])
        if 0 in self.tile:
            raise damaged("its strips or tiles have no size")
        self.grid = tuple(-(-a // b) for a, b in zip(self.shape[:4], (1, *self.tile), strict=False))
        self.planes = self.shape[0] * self.shape[1] * self.shape[4]
        self.nbytes = math.prod(self.shape) * self.dtype.itemsize
        self.tile_bytes = math.prod(self.tile) * self.dtype.itemsize
        self.is_picture = self._codec in _PICTURES
        self.most_stored = most_compressed(self.tile_bytes) + 4096 * self.is_picture
        # With these two, the time for a tile follows its size, whatever its bytes are.
        self.is_simple = self._codec in (_NONE, _LZW)
        self.is_plain = (
            (self._codec, page.fillorder, page.predictor) == (_NONE, 1, 1)
            and page.bitspersample == 8 * self.dtype.itemsize
            and not (page.is_tiled or page.is_subsampled)
        )
        with decoding():
            self._decompress: Any = TIFF.DECOMPRESSORS[self._codec]
            self._decode: Any = None if self.is_picture else page.decode

    @functools.cached_property
    def strip_bytes(self) -> tuple[int, ...]:
        """The size of each strip of a plain page."""
        height, rows = self.shape[2], self.tile[1]
        sizes = [
            min(rows, height - top) * self.tile_bytes // rows for top in range(0, height, rows)
        ]
        return tuple(sizes) * self.shape[0] * self.shape[1]

    def decode(self, data: bytes, index: int, inside: Shape, tables: bytes | None) -> Plane:
        """The part of a strip or tile that lies in the image, which has the shape `inside`."""
        if self._decode is None:
            values = self._picture(data, inside, tables)
        elif self._codec in _FAX:
            values = decode_whole(lambda it: self._decode(it, index)[0], data, data + NOISE)
        else:
            with decoding():
                values = self._decode(data, index)[0]
        return values[: inside[0], : inside[1], : inside[2]]

    def _shape_as_tile(self, found: Shape, inside: Shape) -> Shape:
        """A picture must be the whole tile, or the tile cut off at the image's edges."""
        for shape in (self.tile, inside, (*inside[:2], *self.tile[2:])):
            if squeezed(shape) == squeezed(found):
                return shape
        raise damaged(f"a strip or tile of {squeezed(self.tile)} holds a picture of {found}")

    def _picture(self, data: bytes, inside: Shape, tables: bytes | None) -> Plane:
        if self._codec in _JPEG:
            self._shape_as_tile(jpeg_shape(data), inside)
            is_rgb = self._page.photometric == PHOTOMETRIC.RGB and self.tile[3] == 3
            values = decode_jpeg(data, tables, "RGB" if is_rgb and data[6:10] != b"JFIF" else None)
        elif self._codec == _PNG:
            self._shape_as_tile(png_shape(data), inside)
            values = decode_png(data)
        elif self._codec in _JPEG_XR:  # which reads on past the end, like JPEG
            values = decode_whole(self._bounded, data + bytes(len(NOISE)), data + NOISE)
        else:
            if self._codec in _JPEG_2000:
                _require_small_jpeg_2000(data, self.tile)
            with decoding():
                values = self._bounded(data)
        if not np.can_cast(values.dtype, self.dtype):
            raise damaged(f"a strip or tile of {self.dtype.name} holds {values.dtype.name}")
        return values.reshape(self._shape_as_tile(values.shape, inside))

    def _bounded(self, data: bytes) -> Any:
        """Decode into a buffer of the tile's size, which a larger picture makes a codec refuse."""
        out = bytearray(self.tile_bytes)
        if self._codec in _WEBP:  # which leaves out an opaque alpha channel
            return self._decompress(data, hasalpha=self.tile[3] == 4, out=out)
        if self._codec != _LERC:
            return self._decompress(data, out=out)
        if not data.startswith((b"Lerc2", b"CntZ")):  # it is compressed once more
            is_zstd = data.startswith(b"\x28\xb5\x2f\xfd")
            unwrap = imagecodecs.zstd_decode if is_zstd else imagecodecs.deflate_decode
            data = bytes(unwrap(data, out=self.most_stored))
        if data.startswith((b"Lerc2", b"CntZ")):
            values, stored = self._decompress(data, masks=True, out=out)
            if stored is None or stored.all():
                return values
        raise damaged("some pixels of a LERC tile are not stored")


# Parsing takes as long as scoring a small plane, and nearly all pages share a few encodings.
encoding_of = functools.lru_cache(maxsize=64)(Encoding)
