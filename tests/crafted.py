"""Files built byte by byte, as no writer would make them."""

import io
import struct
import zlib

import numpy as np
from PIL import Image

WIDTH, HEIGHT, BITS, CODEC, ROWS, SAMPLES, FORMAT, KIND = 256, 257, 258, 259, 278, 277, 339, 254
STRIPS, STRIP_BYTES, TILES, TILE_BYTES = 273, 279, 324, 325
TILE_WIDTH, TILE_HEIGHT, DESCRIPTION = 322, 323, 270
DATA = 8  # where `tiff_of` puts its data


def page(height, width, offset, length, more=()):
    """The tags of a grey 8-bit page in one strip."""
    return {
        WIDTH: width,
        HEIGHT: height,
        BITS: 8,
        262: 1,
        STRIPS: offset,
        STRIP_BYTES: length,
    } | dict(more)


def tiled_page(side, tile, offsets, lengths, more=()):
    sizes = {WIDTH: side, HEIGHT: side, BITS: 8, TILE_HEIGHT: tile[0], TILE_WIDTH: tile[1]}
    return sizes | {262: 1, TILES: offsets, TILE_BYTES: lengths} | dict(more)


def tiff_of(data, pages):
    """A TIFF of this data and of pages given as {tag: bytes, a number or numbers}."""
    values, tables = bytearray(data), []
    for tags in pages:
        tables.append(table := bytearray(struct.pack("<H", len(tags))))
        for code, value in sorted(tags.items()):
            is_text = isinstance(value, bytes)
            stored = value if is_text else np.array(value, "<u4").tobytes()
            kind, count = (2, len(stored)) if is_text else (4, len(stored) // 4)
            if len(stored) > 4:
                values += stored
                stored = struct.pack("<I", DATA + len(values) - len(stored))
            table += struct.pack("<HHI4s", code, kind, count, stored)
    file = bytearray(b"II*\0" + struct.pack("<I", DATA + len(values)) + values)
    for table in tables:
        file += table
        file += struct.pack("<I", 0 if table is tables[-1] else len(file) + 4)
    return bytes(file)


def one_strip(strip, sides, codec, more=()):
    return tiff_of(strip, [page(*sides, DATA, len(strip), {CODEC: codec} | dict(more))])


def png_chunk(kind, body=b""):
    return len(body).to_bytes(4) + kind + body + zlib.crc32(kind + body).to_bytes(4)


def png_of(sides, rows, bits=8, colour=0, interlaced=False, extra=b""):
    """A PNG of these filtered rows, with `extra` chunks in front of them."""
    header = png_chunk(b"IHDR", struct.pack(">II5B", *sides[::-1], bits, colour, 0, 0, interlaced))
    pixels = png_chunk(b"IDAT", zlib.compress(rows))
    return b"\x89PNG\r\n\x1a\n" + header + extra + pixels + png_chunk(b"IEND")


def rle_bmp(sides, runs):
    """An 8-bit grey BMP of these run-length codes."""
    palette = bytes(np.arange(256, dtype=np.uint8).repeat(4))
    info = struct.pack("<IiiHHIIiiII", 40, *sides[::-1], 1, 8, 1, len(runs), 0, 0, 256, 0)
    start = 14 + len(info) + len(palette)
    return b"BM" + struct.pack("<III", start + len(runs), 0, start) + info + palette + runs


def by_pillow(values, kind, mode=None, **options):
    image, file = Image.fromarray(values), io.BytesIO()
    (image.convert(mode) if mode else image).save(file, kind, **options)
    return file.getvalue()


def mha_of(shape, pixels, more=""):
    """A compressed 8-bit MHA."""
    sizes = " ".join(map(str, shape[::-1]))
    fields = f"NDims = {len(shape)}\nDimSize = {sizes}\nElementType = MET_UCHAR\n{more}"
    return f"{fields}CompressedData = True\nElementDataFile = LOCAL\n".encode() + pixels


def padded_deflate(data, empty_blocks):
    """A zlib stream of this data that begins with blocks that hold nothing."""
    stream = zlib.compress(data)
    return stream[:2] + b"\0\0\0\xff\xff" * empty_blocks + stream[2:]
