"""Where a TIFF page's pixels are, and how to decode one plane of them."""

import functools
import itertools
import math
import operator
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeAlias

import numpy as np

from denoise_score import limits
from denoise_score.arrays import Plane
from denoise_score.errors import damaged
from denoise_score.images.blocks import FEW_PLANES, Block, Piece, gather, in_turn, recent
from denoise_score.images.formats.raw import require_bytes
from denoise_score.images.formats.tiff.chain import Chain, Page
from denoise_score.images.formats.tiff.encoding import Encoding
from denoise_score.images.stack import Shape

Places: TypeAlias = tuple[Shape, Shape]  # the offsets of strips or tiles, and their lengths

_JPEG_TABLES = 347
_PICTURE_COST = 8  # starting a decoder such as JPEG's takes about as long as so many other tiles


def stored_at(chain: Chain, page: Page, has_counts: bool) -> Places:
    """The offset and length of each strip or tile. A missing length reaches the file's end."""
    tags = page.tags
    starts = tags.get(324) or tags.get(273) or tags.get(513)
    lengths = tags.get(325) or tags.get(279) or tags.get(514)
    if not starts or (lengths and lengths[2] > 2 * starts[2] + 16):
        raise damaged("some of its strips or tiles are not stored")
    chain.budget.spend(limits.TILES, starts[2])
    offsets = chain.numbers(starts)
    if lengths and has_counts:
        return offsets, chain.numbers(lengths)
    return offsets, tuple(max(chain.size - offset, 1) for offset in offsets)


def is_raw(encoding: Encoding, offsets: Shape, lengths: Shape) -> bool:
    """Whether the page's values lie in the file as they are, in one piece."""
    if not (encoding.is_plain and offsets[0]):
        return False
    if len(offsets) == 1:
        return lengths[0] >= encoding.nbytes
    if not len(offsets) == len(lengths) == math.prod(encoding.grid):
        return False
    sizes = encoding.strip_bytes
    adjoin = tuple(map(operator.sub, offsets[1:], offsets)) == sizes[:-1] == lengths[:-1]
    return adjoin and lengths[-1] >= sizes[-1]


class CodedPage:
    """The planes of one page that is stored as separate strips or tiles."""

    def __init__(self, chain: Chain, page: Page, encoding: Encoding, places: Places) -> None:
        self._encoding = encoding
        count = math.prod(encoding.grid)
        offsets, lengths = (numbers[:count] for numbers in places)
        if min(len(offsets), len(lengths)) < count or 0 in offsets or 0 in lengths:
            raise damaged("some of its strips or tiles are not stored")
        require_bytes(max(map(operator.add, offsets, lengths)), chain.size)
        self._places = np.array([offsets, lengths], np.int64).T

        # The planes that share their tiles make a slab: a pixel's components, or a 3-D tile.
        slab = min(encoding.tile[0], encoding.shape[1]) * encoding.tile[3]
        self.is_sequential = slab > FEW_PLANES
        cost = max(_PICTURE_COST * encoding.is_picture, slab * self.is_sequential, 1)
        chain.budget.spend(limits.TILES, count * (cost - 1))
        chain.budget.spend(limits.PADDING_BYTES, count * encoding.tile_bytes - encoding.nbytes)
        if chain.budget.is_limited:
            self._require_modest_tiles(chain)
        self._tables = None
        if encoding.is_picture and (tables := page.tags.get(_JPEG_TABLES)):
            limits.require_at_most(4096, tables[2], "bytes of JPEG tables")
            self._tables = chain.value(tables)[:4096]

    def _require_modest_tiles(self, chain: Chain) -> None:
        encoding = self._encoding
        inside = math.prod(map(min, encoding.tile, encoding.shape[1:])) * encoding.dtype.itemsize
        most = limits.most_tile_bytes(inside, math.prod(encoding.shape[2:4]))
        limits.require_at_most(most, encoding.tile_bytes, "bytes in one strip or tile")
        if not encoding.is_simple:  # only tiles of few bytes, as blank ones are, may share them
            stored = int(self._places[:, 1].clip(max=encoding.most_stored).sum())
            chain.unclaimed -= stored - encoding.nbytes // 16
            if chain.unclaimed < 0:
                raise damaged("its compressed strips or tiles overlap")

    def decoder(self, path: Path) -> Callable[[int], Plane]:
        """A decoder of its planes in the file at `path`."""
        encoding, read_slab = self._encoding, functools.partial(self._slab, path)

        def decode(index: int) -> Plane:
            component, within = divmod(index, encoding.shape[1] * encoding.shape[4])
            slab, within = divmod(within, planes := encoding.tile[0] * encoding.tile[3])
            slab += component * encoding.grid[1]
            return (read_slab(slab) if planes == 1 else recent(read_slab, slab))[within]

        return decode

    def _slab(self, path: Path, slab: int) -> Block:
        encoding = self._encoding
        _, depth, height, width, components = encoding.shape
        deep, high, wide, _ = encoding.tile
        depth = min(deep, depth - slab % encoding.grid[1] * deep)
        first = slab * (count := encoding.grid[2] * encoding.grid[3])

        def pieces() -> Iterator[Piece]:
            corners = itertools.product(range(0, height, high), range(0, width, wide))
            places = zip(corners, self._places[first : first + count].tolist(), strict=True)
            with open(path, "rb") as file:
                for index, ((top, left), (offset, length)) in enumerate(places, first):
                    file.seek(offset)
                    data = file.read(min(length, encoding.most_stored))
                    inside = depth, min(high, height - top), min(wide, width - left), components
                    values = encoding.decode(data, index, inside, self._tables)
                    yield 0, top, left, values.transpose(0, 3, 1, 2).reshape(-1, *inside[1:3])
                    del data, values  # before the next tile is decoded

        with in_turn(encoding.tile_bytes):
            return gather(pieces(), (depth * components, height, width), encoding.dtype)
