"""Values that lie in a file one after another, as they are or as one zlib stream."""

import math
import threading
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from denoise_score.arrays import Plane
from denoise_score.errors import damaged, decoding
from denoise_score.images.blocks import Block, Piece, gather, recent
from denoise_score.images.stack import Shape

Read: TypeAlias = Callable[[int, Shape, np.dtype[Any]], Plane]  # the values at an offset

_CHUNK_BYTES = 8 * 2**20
_PIECE_BYTES = 32 * 2**10
_ZLIB_OR_GZIP = 32 + zlib.MAX_WBITS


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


class Inflated:
    """Reads any part of a zlib stream in little memory, by saving its state every 8 MiB."""

    def __init__(self, path: Path, offset: int, size: int) -> None:
        self._path, self._size = path, size
        # Each chunk's offset and zlib's state there (40 kB). None is kept at the start or the end.
        self._marks: list[tuple[int, Any]] = [(offset, None)]
        self._advancing = threading.Lock()

    def read(self, offset: int, shape: Shape, dtype: np.dtype[Any]) -> Plane:
        """The values that lie at this offset of the inflated stream."""
        values = np.empty(math.prod(shape) * dtype.itemsize, np.uint8)
        done = 0
        while done < values.size:
            index, start = divmod(offset + done, _CHUNK_BYTES)
            part = self._chunk(index)[start : start + values.size - done]
            values[done : done + part.size] = part
            done += part.size
        return values.view(dtype).reshape(shape)

    def _chunk(self, index: int) -> Plane:
        while len(self._marks) <= index + 1:
            with self._advancing:
                if len(self._marks) <= index + 1:
                    recent(self._inflate, len(self._marks) - 1)
        return recent(self._inflate, index)

    def _inflate(self, index: int) -> Plane:
        position, mark = self._marks[index]
        inflater = mark.copy() if mark else zlib.decompressobj(_ZLIB_OR_GZIP)
        chunk = np.empty(min(_CHUNK_BYTES, self._size - index * _CHUNK_BYTES), np.uint8)
        is_last = index * _CHUNK_BYTES + chunk.size == self._size
        done, end = 0, position + most_compressed(chunk.size) + 1024  # and a block's tables
        with open(self._path, "rb") as file:
            # The last chunk reads on to the end of the stream, which holds the checksum.
            while done < chunk.size or (is_last and not inflater.eof):
                file.seek(position)
                piece = b"" if inflater.eof else file.read(min(_PIECE_BYTES, end - position))
                with decoding():
                    part = inflater.decompress(piece, max(chunk.size - done, 1))
                if not (piece or part) or done + len(part) > chunk.size:
                    raise damaged("its compressed pixels do not match the size in its header")
                chunk[done : done + len(part)] = np.frombuffer(part, np.uint8)
                done += len(part)
                position += len(piece) - len(inflater.unconsumed_tail)
        if len(self._marks) == index + 1:
            self._marks.append((position, None if is_last else inflater))
        return chunk
