"""An array that is stored as a grid of equal chunks, as in Zarr and HDF5, read plane by plane."""

import contextlib
import functools
import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, BinaryIO, TypeAlias

import numpy as np

from denoise_score import limits
from denoise_score.arrays import Plane
from denoise_score.errors import damaged
from denoise_score.images.blocks import FEW_PLANES, Block, Piece, gather, in_turn, recent_of_many
from denoise_score.images.stack import (
    Shape,
    Stack,
    Unopened,
    labels_of,
    require_real,
    require_sane,
    with_real_sides,
)

Opener: TypeAlias = Callable[[str], BinaryIO]  # keeps a file open until another is asked for
ReadChunk: TypeAlias = Callable[[int, Opener], Plane]

_PIECE_BYTES = 16 * 2**20


def grid_of(shape: Shape, chunk: Shape) -> Shape:
    """How many chunks it takes to cover each axis."""
    require_sane(shape)
    if len(chunk) != len(shape) or not all(0 < length < 2**63 for length in chunk):
        raise damaged("its chunks do not fit its shape")
    return tuple(-(-whole // part) for whole, part in zip(shape, chunk, strict=True))


def spend_on_chunks(budget: limits.Budget, shape: Shape, chunk: Shape, item_bytes: int) -> None:
    """Refuse chunks that are too many or too large, or lie too far outside the image."""
    count, size = math.prod(grid_of(shape, chunk)), math.prod(chunk) * item_bytes
    budget.spend(limits.TILES, count)
    budget.spend(limits.PADDING_BYTES, count * size - math.prod(shape) * item_bytes)
    if budget.is_limited:
        inside = math.prod(map(min, shape, chunk)) * item_bytes
        most = limits.most_tile_bytes(inside, math.prod(with_real_sides(shape)[-2:]))
        limits.require_at_most(most, size, "bytes in one chunk")


def flat_index(place: Iterable[int], lengths: Iterable[int]) -> int:
    """Where a place comes in an array of these lengths, with the last axis running fastest."""
    index = 0
    for at, length in zip(place, lengths, strict=True):
        index = index * length + at
    return index


class _Planes:
    """Puts planes together from chunks, so that reading them in order decodes each chunk once.

    The planes that share their chunks make a slab. Slabs interleave in file order if the chunks
    are deep along one axis and do not span a later one. So the block that is decoded at once holds
    one chunk's depth along the first deep axis, and the whole of each later axis. In it, the planes
    lie slab after slab.
    """

    def __init__(self, shape: Shape, chunk: Shape, dtype: np.dtype[Any], read: ReadChunk) -> None:
        # Axes of length 1 are dropped, but two axes are always left.
        long = [axis for axis, length in enumerate(shape) if length > 1]
        spare = max(0, 2 - len(long))
        self._long_axes: Any = (None,) * spare + tuple(slice(n) if n > 1 else 0 for n in shape)
        self._shape = (1,) * spare + tuple(shape[axis] for axis in long)
        self._chunk = (1,) * spare + tuple(min(chunk[axis], shape[axis]) for axis in long)
        self._grid, self._dtype, self._read = grid_of(self._shape, self._chunk), dtype, read
        self._chunk_bytes = math.prod(chunk) * dtype.itemsize
        leading = len(self._shape) - 2
        self._split = next((at + 1 for at in range(leading) if self._chunk[at] > 1), leading)
        self.together = math.prod(self._chunk[: self._split] + self._shape[self._split : -2])

    def _inside(self, corner: Shape) -> Shape:
        """The lengths that lie within the image, of the chunk or slab that starts here."""
        return tuple(
            min(c, n - at) for at, c, n in zip(corner, self._chunk, self._shape, strict=False)
        )

    def _number(self, corner: Shape) -> int:
        """The number of the chunk, slab or block that starts here."""
        place = (at // length for at, length in zip(corner, self._chunk, strict=False))
        return flat_index(place, self._grid[: len(corner)])

    def _first(self, slab: Shape) -> int:
        """Where the planes of the slab that starts here begin in its block."""
        inside = self._inside(slab)
        return sum(
            math.prod(inside[:axis]) * slab[axis] * math.prod(self._shape[axis + 1 : -2])
            for axis in range(self._split, len(slab))
        )

    def _joined(self, slab: Shape, rows: range, columns: range, opener: Opener) -> Plane:
        """The chunks of a slab that start at these rows and columns, as one piece."""
        inside = self._inside(slab)
        height, width = rows.stop - rows.start, columns.stop - columns.start
        crop = tuple(map(slice, inside))
        corner = self._number((*slab, rows.start, columns.start))

        def values(row: int, column: int) -> Plane:
            whole: Plane = self._read(corner + row * self._grid[-1] + column, opener)[
                self._long_axes
            ]
            high, wide = height - row * rows.step, width - column * columns.step
            return whole[(*crop, slice(high), slice(wide))]

        if len(rows) == len(columns) == 1:
            return values(0, 0).reshape(-1, height, width)
        piece = np.empty((*inside, height, width), self._dtype)
        for row, top in enumerate(range(0, height, rows.step)):
            band = piece[..., top : top + rows.step, :]
            for column, left in enumerate(range(0, width, columns.step)):
                band[..., left : left + columns.step] = values(row, column)
        return piece.reshape(-1, height, width)

    def _pieces(self, start: Shape, opener: Opener) -> Iterator[Piece]:
        """The block that starts here. Small chunks are joined, since each piece has its cost."""
        (height, width), (high, wide) = self._shape[-2:], self._chunk[-2:]
        joins = max(1, _PIECE_BYTES // self._chunk_bytes)
        down, across = high * max(1, joins // self._grid[-1]), wide * joins
        later = zip(self._shape[self._split : -2], self._chunk[self._split : -2], strict=True)
        for rest in itertools.product(*(range(0, length, step) for length, step in later)):
            first = self._first(slab := start + rest)
            for top, left in itertools.product(range(0, height, down), range(0, width, across)):
                rows = range(top, min(top + down, height), high)
                columns = range(left, min(left + across, width), wide)
                yield first, top, left, self._joined(slab, rows, columns, opener)

    def _block(self, number: int) -> Block:
        place = np.unravel_index(number, self._grid[: self._split])
        start = tuple(int(at) * length for at, length in zip(place, self._chunk, strict=False))
        count = math.prod(self._inside(start) + self._shape[self._split : -2])
        with in_turn(self._chunk_bytes), contextlib.ExitStack() as cleanup:

            @functools.lru_cache(maxsize=1)
            def opener(path: str) -> BinaryIO:
                cleanup.close()  # the file before this one
                return cleanup.enter_context(open(path, "rb"))

            return gather(self._pieces(start, opener), (count, *self._shape[-2:]), self._dtype)

    def plane(self, index: int) -> Plane:
        """One plane, counted in file order."""
        if self.together == 1:
            return self._block(index)[0]
        place = [int(at) for at in np.unravel_index(index, self._shape[:-2])]
        within = [at % length for at, length in zip(place, self._chunk, strict=False)]
        slab = tuple(at - more for at, more in zip(place, within, strict=True))
        number, count = self._number(slab[: self._split]), math.prod(self._grid[: self._split])
        block = recent_of_many(self._block, number, count)
        return block[self._first(slab) + flat_index(within, self._inside(slab))]


def chunked_stack(
    image: Unopened,
    stored: Shape,
    chunk: Shape,
    dtype: np.dtype[Any],
    read: ReadChunk,
    axis_names: Sequence[object],
) -> Stack:
    """The stack whose chunks `read` gives by number, each whole even at the image's edge."""
    require_real(dtype)
    shape, planes = with_real_sides(stored), _Planes(stored, chunk, dtype, read)
    return Stack(
        image.format,
        shape,
        lambda index: planes.plane(index).reshape(shape[-2:]),
        labels=labels_of(axis_names, stored),
        ends_in_one=stored[-1:] == (1,),
        is_sequential=planes.together > FEW_PLANES,
    )
