"""Where a TIFF page's pixels are, and how to decode one plane of them."""

import itertools
import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from tifffile import TiffFrame, TiffPage

from denoise_score import limits
from denoise_score.arrays import Plane
from denoise_score.errors import RefusedError, damaged
from denoise_score.readers.raw import read_raw, require_bytes
from denoise_score.readers.stack import recent_block, require_real

_ROOMY_TILE_PIXELS = 4096 * 4096  # a small image may sit in one tile of the writer's usual size


def keyframe(page: TiffPage | TiffFrame) -> TiffPage:
    """The page that describes this one's pixels. Only in LSM files is that another page."""
    assert page.keyframe is not None
    return page.keyframe


@dataclass(frozen=True)
class RawLayers:
    """Layers of shape (Y, X, interleaved samples) that lie uncompressed, one after another."""

    offset: int
    count: int
    shape: tuple[int, int, int]
    dtype: np.dtype[np.generic]

    @property
    def layer_bytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize

    def decode(self, path: Path, layer: int) -> Plane:
        return read_raw(path, self.offset + layer * self.layer_bytes, self.shape, self.dtype)


class CodedLayers:
    """The layers of one page that is stored as separate strips or tiles."""

    def __init__(self, page: TiffPage | TiffFrame, size: int) -> None:
        key = keyframe(page)
        separate, self._depth, *self._shape = key.shaped
        self.count = separate * self._depth
        self._dtype, self._tile_depth = key.dtype, key.tiledepth
        self._decode, self._tables = key.decode, page.jpegtables
        height, width, _ = self._shape
        rows, columns = (
            (key.tilelength, key.tilewidth) if key.is_tiled else (key.rowsperstrip, width)
        )
        room = max(4 * math.prod(key.shaped), _ROOMY_TILE_PIXELS)
        limits.require_at_most(room, math.prod(key.chunks), "pixels in a tile of this image")
        self._per_layer = math.ceil(height / rows) * math.ceil(width / columns)
        self._slabs = math.ceil(self._depth / self._tile_depth)
        segments = list(zip(page.dataoffsets, page.databytecounts, strict=False))
        if len(segments) < separate * self._slabs * self._per_layer or not all(map(all, segments)):
            raise damaged("some of its strips or tiles are not stored")
        require_bytes(max(map(sum, segments)), size)
        self._segments = np.array(segments, np.int64)

    def decode(self, path: Path, layer: int) -> Plane:
        sample, z = divmod(layer, self._depth)
        slab, within = divmod(z, self._tile_depth)
        if self._tile_depth == 1:
            return np.asarray(self._decode_slab(path, sample, slab)[0])
        return np.asarray(recent_block(self._decode_slab, path, sample, slab)[within])

    def _decode_slab(self, path: Path, sample: int, slab: int) -> Plane:
        """The layers that lie in the same tiles: one, unless the tiles are 3-D."""
        first = (sample * self._slabs + slab) * self._per_layer
        depth = min(self._tile_depth, self._depth - slab * self._tile_depth)
        values = np.empty((depth, *self._shape), self._dtype)
        with open(path, "rb") as file:
            for index in range(first, first + self._per_layer):
                offset, length = self._segments[index].tolist()
                file.seek(offset)
                part, at, shape = self._decode(file.read(length), index, jpegtables=self._tables)
                assert part is not None  # only a segment that is not stored decodes to None
                _, _, top, left, _ = at
                room = values[:, top : top + shape[1], left : left + shape[2]]
                # The reshape refuses a short part, which assignment might broadcast.
                room[...] = part[:depth, : room.shape[1], : room.shape[2]].reshape(room.shape)
        return values


def is_raw(page: TiffPage | TiffFrame) -> bool:
    key = keyframe(page)
    ends = [sum(strip) for strip in zip(page.dataoffsets, page.databytecounts, strict=False)]
    adjoin = all(map(int.__eq__, ends, itertools.islice(page.dataoffsets, 1, None)))
    return key.is_final and adjoin and sum(page.databytecounts) >= key.nbytes


def layers_of(page: TiffPage | TiffFrame, size: int, pages: int = 1) -> RawLayers | CodedLayers:
    """The layers of a page and, if it is raw, of the `pages` - 1 that follow it directly."""
    key = keyframe(page)
    if key.dtype is None:
        raise RefusedError("unsupported TIFF", "its pixel type is unknown; save it as float32")
    require_real(key.dtype)
    separate, depth, height, width, samples = key.shaped
    limits.require_at_most(limits.PLANE_PIXELS, height * width * samples, "pixels in a plane")
    if not is_raw(page) or not page.dataoffsets[0]:
        return CodedLayers(page, size)
    dtype = key.dtype.newbyteorder(key.parent.byteorder)
    count = pages * separate * depth
    layers = RawLayers(page.dataoffsets[0], count, (height, width, samples), dtype)
    require_bytes(layers.offset + count * layers.layer_bytes, size)
    return layers
