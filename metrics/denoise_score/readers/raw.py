"""Values that lie in a file one after another, as they are or as one zlib stream."""

import functools
import math
import threading
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from denoise_score.arrays import Plane
from denoise_score.errors import damaged
from denoise_score.readers.stack import Shape

_CHUNK_BYTES = 8 * 2**20
_PIECE_BYTES = 32 * 2**10
_ZLIB_OR_GZIP = 32 + zlib.MAX_WBITS


def require_bytes(needed: int, size: int) -> None:
    if needed > size:
        raise damaged(f"its header calls for {needed:,} bytes, but the file has {size:,}")


def read_raw(path: Path, offset: int, shape: Shape, dtype: np.dtype[Any]) -> Plane:
    values = np.empty(shape, dtype)
    with open(path, "rb") as file:
        file.seek(offset)
        require_bytes(offset + values.nbytes, offset + file.readinto(values.data))
    return values


class Inflated:
    """Reads anywhere in a zlib stream, in bounded memory, by marking the way as it inflates."""

    def __init__(self, path: Path, offset: int, size: int) -> None:
        self._path, self._size = path, size
        self._marks = [(offset, zlib.decompressobj(_ZLIB_OR_GZIP))]  # where each chunk begins
        self._advancing = threading.Lock()

    def read(self, offset: int, shape: Shape, dtype: np.dtype[Any]) -> Plane:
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
                    recent_chunk(self, len(self._marks) - 1)
        return recent_chunk(self, index)

    def inflate(self, index: int) -> Plane:
        position, mark = self._marks[index]
        inflater = mark.copy()
        chunk = np.empty(min(_CHUNK_BYTES, self._size - index * _CHUNK_BYTES), np.uint8)
        is_last = index * _CHUNK_BYTES + chunk.size == self._size
        done = 0
        with open(self._path, "rb") as file:
            # The last chunk reads on to the end of the stream, which holds the checksum.
            while done < chunk.size or (is_last and not inflater.eof):
                file.seek(position)
                piece = b"" if inflater.eof else file.read(_PIECE_BYTES)
                part = inflater.decompress(piece, max(chunk.size - done, 1))
                if not (piece or part) or done + len(part) > chunk.size:
                    raise damaged("its compressed pixels do not match the size in its header")
                chunk[done : done + len(part)] = np.frombuffer(part, np.uint8)
                done += len(part)
                position += len(piece) - len(inflater.unconsumed_tail)
        if len(self._marks) == index + 1:
            self._marks.append((position, inflater))
        return chunk


recent_chunk = functools.lru_cache(maxsize=6)(Inflated.inflate)
