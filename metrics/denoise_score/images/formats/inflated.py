"""Values that lie in a file as one zlib stream, which only one thread at a time can inflate.

A thread inflates no further than the plane that it needs. So while it scores that plane, the next
thread inflates the next one. zlib-ng is 1.4 times as fast as zlib on noisy pixels.
"""

import math
import threading
import weakref
from collections import deque
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from zlib_ng import zlib_ng

from denoise_score.arrays import Plane
from denoise_score.errors import RefusedError, damaged, decoding
from denoise_score.images.blocks import recent
from denoise_score.images.formats.raw import most_compressed
from denoise_score.images.stack import Shape

_CHUNK_BYTES = 8 * 2**20
_PIECE_BYTES, _MOST_INFLATED_BYTES, _LAST_PIECE_BYTES = 2**18, 2**20, 2**12  # at a time
_WAIT_SECONDS = 0.001  # about as long as a piece takes
_ZLIB_OR_GZIP = 32 + zlib_ng.MAX_WBITS

# Buffers are used again, or glibc would keep a whole set of them for each thread.
_BUFFER_BYTES = _CHUNK_BYTES
_spare_buffers: deque[Plane] = deque(maxlen=2)


def _buffer_for(owner: object, size: int) -> Plane:
    """Room for some bytes, for as long as their owner lives."""
    if size != _BUFFER_BYTES:
        return np.empty(size, np.uint8)
    try:
        buffer = _spare_buffers.pop()
    except IndexError:
        buffer = np.empty(size, np.uint8)
    weakref.finalize(owner, _spare_buffers.append, buffer)
    return buffer


class _Mark(NamedTuple):
    """Where a chunk starts in the file, and the inflater's state there (40 kB), if it has begun."""

    position: int
    inflater: Any = None


class _Chunk:
    """A part of the stream, which is inflated piece by piece as its bytes are asked for.

    The pieces are the same whoever asks, so a fault does not depend on the threads' timing.
    """

    def __init__(self, path: Path, start: _Mark, nbytes: int, is_last: bool) -> None:
        self._path, self.nbytes, self._is_last = path, nbytes, is_last
        self._position = start.position
        self._end = start.position + most_compressed(nbytes) + 1024  # and a block's tables
        saved = start.inflater
        self._inflater: Any = saved.copy() if saved else zlib_ng.decompressobj(_ZLIB_OR_GZIP)
        self._values, self._done = _buffer_for(self, nbytes), 0
        self._refusal: RefusedError | None = None
        self._lock = threading.Lock()

    def read_into(self, values: Plane, start: int) -> int:
        """Fill `values` from this byte on, as far as the chunk reaches, and say how far that is."""
        stop = min(start + values.size, self.nbytes)
        self._inflate_up_to(stop)
        values[: stop - start] = self._values[start:stop]
        return stop - start

    def end(self) -> _Mark:
        """Where the next chunk starts."""
        self._inflate_up_to(self.nbytes)
        return _Mark(self._position, self._inflater)

    def _inflate_up_to(self, stop: int) -> None:
        while self._lacks(stop):
            # Another thread may inflate far past `stop`, so look again while waiting for it.
            if self._lock.acquire(timeout=_WAIT_SECONDS):
                try:
                    while self._lacks(stop):
                        self._inflate_piece()
                except RefusedError as refusal:
                    self._refusal = RefusedError(*refusal.args)  # without the frames
                    raise
                finally:
                    self._lock.release()

    def _lacks(self, stop: int) -> bool:
        # The last chunk is read to the end of the stream, which holds the checksum.
        return self._inflater is not None if self._is_last else self._done < stop

    def _inflate_piece(self) -> None:
        if self._refusal:
            raise RefusedError(*self._refusal.args)
        inflater, room = self._inflater, self.nbytes - self._done
        # A mark keeps what is left of the last piece, so the last byte gets a small one of its own.
        size = min(_PIECE_BYTES, room + _LAST_PIECE_BYTES, self._end - self._position)
        with open(self._path, "rb") as file:
            file.seek(self._position)
            piece = b"" if inflater.eof else file.read(size)
        with decoding():
            part = inflater.decompress(piece, min(max(room - 1, 1), _MOST_INFLATED_BYTES))
        if not (piece or part) or len(part) > room:
            raise damaged("its compressed pixels do not match the size in its header")
        self._values[self._done : self._done + len(part)] = np.frombuffer(part, np.uint8)
        self._position += len(piece) - len(inflater.unconsumed_tail)
        self._done += len(part)
        if self._is_last and inflater.eof and self._done == self.nbytes:
            self._inflater = None


class Inflated:
    """Reads any part of a zlib stream in little memory, by saving its state every 8 MiB."""

    def __init__(self, path: Path, offset: int, size: int) -> None:
        self._path, self._size = path, size
        self._marks = {0: _Mark(offset)}

    def read(self, offset: int, shape: Shape, dtype: np.dtype[Any]) -> Plane:
        """The values that lie at this offset of the inflated stream."""
        values = np.empty(math.prod(shape) * dtype.itemsize, np.uint8)
        done = 0
        while done < values.size:
            index, start = divmod(offset + done, _CHUNK_BYTES)
            while (known := len(self._marks)) <= index:
                self._marks[known] = recent(self._chunk, known - 1).end()
            done += recent(self._chunk, index).read_into(values[done:], start)
        return values.view(dtype).reshape(shape)

    def _chunk(self, index: int) -> _Chunk:
        left = self._size - index * _CHUNK_BYTES
        return _Chunk(self._path, self._marks[index], min(left, _CHUNK_BYTES), left <= _CHUNK_BYTES)
