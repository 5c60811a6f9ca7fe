"""Planes that can only be decoded together, and are then wanted one after another."""

import itertools
import math
import tempfile
import threading
import weakref
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from typing import Any, TypeAlias, TypeVar

import numpy as np

from denoise_score.arrays import Plane
from denoise_score.errors import writing_temporary_files
from denoise_score.images.stack import Shape

Piece: TypeAlias = tuple[int, int, Plane]  # top, left, and that rectangle of every plane

FEW_PLANES = 4  # as many as a colour picture has; a block of so few always stays in memory
_BLOCK_BYTES = 32 * 2**20
_KEPT_BYTES, _FEWEST_KEPT, _MOST_KEPT = 48 * 2**20, 4, 64


class _OnDisk:
    """Pieces in a temporary file, from which one plane can be read without the others."""

    nbytes = 0  # of memory

    def __init__(self, pieces: Iterable[Piece], shape: Shape, dtype: np.dtype[Any]) -> None:
        self._sides, self._dtype, self._lock = shape[1:], dtype, threading.Lock()
        self._places = []
        with writing_temporary_files():
            self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        for top, left, values in pieces:
            self._places.append((self._file.tell(), top, left, *values.shape[1:]))
            rest = np.ascontiguousarray(values, dtype).data.cast("B")
            with writing_temporary_files():
                while rest:
                    rest = rest[self._file.write(rest) :]
            del values, rest  # before the next piece is decoded

    def __getitem__(self, index: int) -> Plane:
        plane = np.empty(self._sides, self._dtype)
        with self._lock:
            for offset, top, left, rows, columns in self._places:
                size = rows * columns * plane.itemsize
                self._file.seek(offset + index * size)
                part = np.ndarray((rows, columns), self._dtype, self._file.read(size))
                plane[top : top + rows, left : left + columns] = part
        return plane


Block: TypeAlias = Plane | _OnDisk
_Kept = TypeVar("_Kept", bound=Block)


def gather(pieces: Iterable[Piece], shape: Shape, dtype: np.dtype[Any]) -> Block:
    """The planes that these pieces make up. If they are many and large, they wait on disk."""
    dtype = dtype.newbyteorder("=")
    if shape[0] > FEW_PLANES and math.prod(shape) * dtype.itemsize > _BLOCK_BYTES:
        return _OnDisk(pieces, shape, dtype)
    block = np.empty(shape, dtype)
    for top, left, values in pieces:
        block[:, top : top + values.shape[1], left : left + values.shape[2]] = values
    return block


@dataclass
class _Slot:
    block: Any = None
    last_use: int = 0
    lock: threading.Lock = field(default_factory=threading.Lock)


_slots: dict[Hashable, _Slot] = {}
_clock = itertools.count()


def _make_room() -> None:
    size = 0
    latest = sorted(_slots.copy().items(), key=lambda item: -item[1].last_use)
    for rank, (key, slot) in enumerate(latest):
        size += getattr(slot.block, "nbytes", 0)
        if rank >= (_FEWEST_KEPT if size > _KEPT_BYTES else _MOST_KEPT):
            _slots.pop(key, None)


def recent(decode: Callable[[int], _Kept], index: int) -> _Kept:
    """`decode(index)`, kept for a while. Threads that want the same block wait for the first."""
    slot = _slots.setdefault((decode, index), _Slot())
    slot.last_use = next(_clock)
    with slot.lock:
        if slot.block is None:
            _make_room()
            slot.block = decode(index)
        block: _Kept = slot.block
    return block


def forget_decoded() -> None:
    """Free the blocks that are kept."""
    _slots.clear()
