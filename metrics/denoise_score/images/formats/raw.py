"""Values that lie in a file one after another."""

import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from denoise_score.arrays import Plane
from denoise_score.errors import damaged
from denoise_score.images.blocks import Block, Piece, gather, recent
from denoise_score.images.stack import Shape

Read: TypeAlias = Callable[[int, Shape, np.dtype[Any]], Plane]  # the values at an offset

_CHUNK_BYTES = 8 * 2**20


def require_bytes(needed: int, size: int) -> None:
    """Refuse a file that is shorter than its header says."""
    if needed > size:
        raise damaged(f"its header calls for {needed:,} bytes, but the file has {size:,}")


def most_compressed(size: int) -> int:
    """More bytes than any honest encoder makes of so many. Padding past this is never read."""
    return 2 * size + 256


def read_raw(path: Path, offset: int, shape: Shape, dtype: np.dtype[Any]) -> Plane:
    """The values that lie at this offset of a file."""
    values = np.empty(shape, dtype)
    with open(path, "rb") as file:
        file.seek(offset)
        require_bytes(offset + values.nbytes, offset + file.readinto(values.data))
    return values


def planes_of(
    read: Read, offset: int, shape: Shape, dtype: np.dtype[Any]
) -> Callable[[int], Plane]:
    """A decoder of planes, for images of shape (Y, X, components) that follow each other."""
    height, width, components = shape
    row_bytes = width * components * dtype.itemsize
    if components == 1:
        return lambda index: read(offset + index * height * row_bytes, (height, width), dtype)

    def bands(image: int) -> Iterator[Piece]:
        step = max(1, _CHUNK_BYTES // row_bytes)
        for top in range(0, height, step):
            start, rows = offset + (image * height + top) * row_bytes, min(step, height - top)
            yield 0, top, 0, read(start, (rows, width, components), dtype).transpose(2, 0, 1)

    def block(image: int) -> Block:
        return gather(bands(image), (components, height, width), dtype)

    return lambda index: recent(block, index // components)[index % components]


@dataclass(frozen=True)
class RawPlanes:
    """A decoder of planes that follow each other in a file. Equal ones give equal planes."""

    path: Path
    offset: int
    sides: Shape
    dtype: np.dtype[Any]

    def start(self, index: int) -> int:
        """Where a plane starts in the file, and the one before it ends."""
        return self.offset + index * self.sides[0] * self.sides[1] * self.dtype.itemsize

    def __call__(self, index: int) -> Plane:
        """Read one plane."""
        return read_raw(self.path, self.start(index), self.sides, self.dtype)


def raw_planes(
    path: Path, offset: int, shape: Shape, dtype: np.dtype[Any]
) -> Callable[[int], Plane]:
    """As `planes_of`, for values that lie in this file as they are."""
    if shape[2] == 1:
        return RawPlanes(path, offset, shape[:2], dtype)
    return planes_of(functools.partial(read_raw, path), offset, shape, dtype)
