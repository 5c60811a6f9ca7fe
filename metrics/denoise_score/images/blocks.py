"""Planes that can only be decoded together, and are then wanted one after another."""

import bisect
import contextlib
import functools
import itertools
import math
import os
import tempfile
import threading
import weakref
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from typing import Any, TypeAlias, TypeVar

import numpy as np

from denoise_score.arrays import Plane
from denoise_score.errors import RefusedError, writing_temporary_files
from denoise_score.images.stack import Shape

# The first of a run of planes, a top, a left, and that rectangle of each plane in the run.
Piece: TypeAlias = tuple[int, int, int, Plane]

FEW_PLANES = 4  # as many as a colour picture has; a block of so few always stays in memory
_BLOCK_BYTES = 32 * 2**20
_KEPT_BYTES, _FEWEST_KEPT, _MOST_KEPT = 48 * 2**20, 4, 64
_KEPT_BYTES_ON_DISK = 2**30
_SMALL_TILE_BYTES = 4096


class _OnDisk:
    """Pieces in a temporary file, from which one plane can be read without the others."""

    def __init__(self, pieces: Iterable[Piece], shape: Shape, dtype: np.dtype[Any]) -> None:
        self._sides, self._dtype, self._lock = shape[1:], dtype, threading.Lock()
        self.nbytes = math.prod(shape) * dtype.itemsize
        self._runs: dict[int, list[Shape]] = {}
        with writing_temporary_files():
            self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        for first, top, left, values in pieces:
            place = self._file.tell(), top, left, *values.shape[1:]
            self._runs.setdefault(first, []).append(place)
            rest = np.ascontiguousarray(values, dtype).data.cast("B")
            with writing_temporary_files():
                while rest:
                    rest = rest[self._file.write(rest) :]
            del values, rest  # before the next piece is decoded
        self._firsts = sorted(self._runs)

    def __getitem__(self, index: int) -> Plane:
        plane = np.empty(self._sides, self._dtype)
        first = self._firsts[bisect.bisect(self._firsts, index) - 1]
        with self._lock:
            for offset, top, left, rows, columns in self._runs[first]:
                size = rows * columns * plane.itemsize
                self._file.seek(offset + (index - first) * size)
                part = np.ndarray((rows, columns), self._dtype, self._file.read(size))
                plane[top : top + rows, left : left + columns] = part
        return plane


Block: TypeAlias = Plane | _OnDisk
_Kept = TypeVar("_Kept")  # a block, or anything else that tells its size as `nbytes`


def gather(pieces: Iterable[Piece], shape: Shape, dtype: np.dtype[Any]) -> Block:
    """The planes that these pieces make up. If they are many and large, they wait on disk."""
    dtype = dtype.newbyteorder("=")
    if shape[0] > FEW_PLANES and math.prod(shape) * dtype.itemsize > _BLOCK_BYTES:
        return _OnDisk(pieces, shape, dtype)
    block = np.empty(shape, dtype)
    for first, top, left, values in pieces:
        planes, rows, columns = values.shape
        block[first : first + planes, top : top + rows, left : left + columns] = values
        del values  # before the next piece is decoded
    return block


@functools.cache
def _turns(_process: int) -> threading.Lock:
    return threading.Lock()  # one for each process, since a fork may copy it while it is held


def in_turn(tile_bytes: int) -> contextlib.AbstractContextManager[object]:
    """Lets one thread at a time decode small tiles.

    Those spend their time in Python, where threads would only slow each other down.
    """
    return _turns(os.getpid()) if tile_bytes <= _SMALL_TILE_BYTES else contextlib.nullcontext()


@dataclass
class _Slot:
    block: Any = None
    refusal: RefusedError | None = None
    last_use: int = 0
    lock: threading.Lock = field(default_factory=threading.Lock)


_Key: TypeAlias = tuple[Hashable, int]  # a decoder, and the number of one of its blocks

_slots: dict[_Key, _Slot] = {}
_in_use: dict[int, list[_Key]] = {}  # each thread's last block of its last two images
_clock = itertools.count()


def _make_room() -> None:
    """Drop the oldest blocks that no thread is reading, or will read next.

    Those in memory never push out one on disk, which takes far longer to decode.
    """
    latest = sorted(_slots.copy().items(), key=lambda item: -item[1].last_use)
    in_use = [key for keys in _in_use.copy().values() for key in keys]
    wanted = {(decode, index + step) for decode, index in in_use for step in (0, 1)}
    for on_disk, room in ((False, _KEPT_BYTES), (True, _KEPT_BYTES_ON_DISK)):
        own = [item for item in latest if isinstance(item[1].block, _OnDisk) == on_disk]
        for rank, (key, slot) in enumerate(own):
            room -= getattr(slot.block, "nbytes", 0)
            if rank >= (_FEWEST_KEPT if room < 0 else _MOST_KEPT) and key not in wanted:
                _slots.pop(key, None)


def recent(decode: Callable[[int], _Kept], index: int) -> _Kept:
    """`decode(index)`, kept for a while. Threads that want the same block wait for the first."""
    thread = threading.get_ident()
    others = [key for key in _in_use.get(thread, ()) if key[0] != decode]
    _in_use[thread] = [(decode, index), *others[:1]]
    slot = _slots.setdefault((decode, index), _Slot())
    slot.last_use = next(_clock)
    with slot.lock:
        if slot.refusal:  # or every plane of a damaged block would decode it again
            raise RefusedError(*slot.refusal.args)
        if slot.block is None:
            _make_room()
            try:
                slot.block = decode(index)
            except RefusedError as refusal:
                slot.refusal = RefusedError(*refusal.args)  # without the frames and their pixels
                raise
        block: _Kept = slot.block
    return block


def recent_of_many(decode: Callable[[int], _Kept], index: int, count: int) -> _Kept:
    """As `recent`, but in place of waiting, a thread decodes the next of `count` blocks."""
    slot = _slots.get((decode, index))
    is_under_way = slot and slot.block is None and not slot.refusal
    if is_under_way and index + 1 < count and (decode, index + 1) not in _slots:
        with contextlib.suppress(RefusedError):  # which is raised again if that block is wanted
            recent(decode, index + 1)
    return recent(decode, index)


def forget_decoded() -> None:
    """Free the blocks that are kept."""
    _slots.clear()
    _in_use.clear()
