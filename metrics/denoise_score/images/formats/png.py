"""PNG, as a file or as a TIFF's tile.

Pillow leaves missing rows black, and libpng inflates surplus rows and text without a bound. So the
rows are inflated and counted here, and libpng only undoes their filters.
"""

import struct
import zlib
from collections import defaultdict

import imagecodecs
import numpy as np

from denoise_score import limits
from denoise_score.arrays import Plane
from denoise_score.errors import RefusedError, damaged, decoding
from denoise_score.images.formats.raw import most_compressed, require_bytes
from denoise_score.images.stack import Shape

# The first row and column of each interlaced pass, and its steps down and across.
_ADAM7 = [(0, 0, 8, 8), (0, 4, 8, 8), (4, 0, 8, 4), (0, 2, 4, 4), (2, 0, 4, 2), (0, 1, 2, 2)]
_ADAM7 += [(1, 0, 2, 1)]
_GREY, _PALETTE = 0, 3
_COMPONENTS = {_GREY: 1, 2: 3, _PALETTE: 1, 4: 2, 6: 4}  # by colour type


def png_shape(data: bytes) -> Shape:
    """The declared (Y, X, components)."""
    if (
        len(data) < 33
        or data[8:16] != b"\0\0\0\rIHDR"
        or data[25] not in _COMPONENTS
        or data[24] > 16
    ):
        raise damaged("its PNG header is broken")
    width, height = struct.unpack_from(">II", data, 16)
    return height, width, _COMPONENTS[data[25]]


def _chunks(data: bytes, most: int) -> dict[bytes, bytes]:
    """The joined contents of each kind of chunk."""
    found, at, count = defaultdict(list), 8, 0
    while b"IEND" not in found:
        limits.require_at_most(most, count := count + 1, "chunks in a PNG of this size")
        end = at + 8 + int.from_bytes(data[at : at + 4])
        require_bytes(end + 4, len(data))
        chunk = memoryview(data)[at + 4 : end]
        if zlib.crc32(chunk) != int.from_bytes(data[end : end + 4]):
            raise damaged("a PNG chunk fails its checksum")
        found[bytes(chunk[:4])].append(chunk[4:])
        at = end + 4
    return defaultdict(bytes, {kind: b"".join(parts) for kind, parts in found.items()})


def _chunk(kind: bytes, body: bytes) -> bytes:
    checksum = zlib.crc32(body, zlib.crc32(kind))
    return b"".join([len(body).to_bytes(4), kind, body, checksum.to_bytes(4)])


def with_grey_palette(indices: Plane, palette: bytes) -> Plane:
    """The levels if a palette of RGB triples is all grey, and else the stored indices."""
    if not palette[0::3] == palette[1::3] == palette[2::3]:
        return indices
    if indices.max() >= len(palette) // 3:
        raise damaged("a pixel lies outside its palette")
    return np.frombuffer(palette[0::3], np.uint8)[indices]


def _unfiltered(rows: memoryview, sides: Shape, bits: int, colour: int) -> Plane:
    # A palette image is labelled as grey, so that libpng returns its indices and not its colours.
    header = struct.pack(">IIBB3x", *sides[::-1], bits, _GREY if colour == _PALETTE else colour)
    parts = (b"IHDR", header), (b"IDAT", zlib.compress(rows, 0)), (b"IEND", b"")
    bare = b"".join([b"\x89PNG\r\n\x1a\n", *(_chunk(*part) for part in parts)])
    with decoding():
        values = np.atleast_3d(imagecodecs.png_decode(bare))
    return values // (255 // (2**bits - 1)) if bits < 8 else values  # libpng stretches these


def decode_png(data: bytes) -> Plane:
    """The stored values, as (Y, X, components). The caller has checked the declared shape."""
    height, width, components = png_shape(data)
    bits, colour, _, _, is_interlaced = data[24:29]
    values = np.empty((height, width, components), np.uint16 if bits == 16 else np.uint8)
    steps = _ADAM7 if is_interlaced else [(0, 0, 1, 1)]
    passes = [it for y, x, down, across in steps if (it := values[y::down, x::across]).size]
    sizes = [len(it) * (1 + (it[0].size * bits + 7) // 8) for it in passes]
    chunks = _chunks(data, 256 + height + sum(sizes) // 1024)
    if b"fdAT" in chunks:
        raise RefusedError("animated picture", "save a stack as TIFF")
    limits.require_at_most(most_compressed(sum(sizes)), len(chunks[b"IDAT"]), "bytes of pixels")
    with decoding():
        rows = memoryview(imagecodecs.deflate_decode(chunks[b"IDAT"], out=sum(sizes)))
    if len(rows) < sum(sizes):
        raise damaged("its compressed pixels end early")
    for part, size in zip(passes, sizes, strict=True):
        part[...], rows = _unfiltered(rows[:size], part.shape[:2], bits, colour), rows[size:]
    return with_grey_palette(values, chunks[b"PLTE"]) if colour == _PALETTE else values
