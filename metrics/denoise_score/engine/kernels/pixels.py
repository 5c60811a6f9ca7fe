"""Reads pixels of any supported type."""

from collections.abc import Callable
from typing import Any

import numpy as np

from denoise_score.engine.kernels.lanes import Pointer, called, inlined, pointer_to, prefetch
from denoise_score.engine.layout import PIXEL_TYPES

_UINT8, _UINT16, _INT16, _FLOAT32, _FLOAT64 = range(len(PIXEL_TYPES))  # in that tuple's order


@inlined
def with_pixels(planes: int, index: int, work: Callable[[Pointer, Any], None], job: Any) -> None:
    """Call `work` on one plane's pixels. `planes` is the address of a list of (address, type)."""
    described = pointer_to(planes, np.int64)
    address, kind = described[2 * index], described[2 * index + 1]
    if kind == _UINT8:
        work(pointer_to(address, np.uint8), job)
    elif kind == _UINT16:
        work(pointer_to(address, np.uint16), job)
    elif kind == _INT16:
        work(pointer_to(address, np.int16), job)
    elif kind == _FLOAT32:
        work(pointer_to(address, np.float32), job)
    else:
        work(pointer_to(address, np.float64), job)


@inlined
def _copy(source: Pointer, job: tuple[int, int, Pointer]) -> None:
    start, count, run = job
    for i in range(count):
        run[i] = source[start + i]


@called
def read_run(planes: int, index: int, start: int, count: int, run: Pointer) -> None:
    """Fill `run` with some of one plane's pixels, as float64."""
    with_pixels(planes, index, _copy, (start, count, run))


@inlined
def fill(run: Pointer, start: int, stop: int, value: float) -> None:
    """Set `run[start:stop]` to one value."""
    for i in range(start, stop):
        run[i] = value


@called
def expect_run(planes: int, index: int, start: int, count: int) -> None:
    """Have a run fetched ahead of its use. The CPU does not foresee the jump from row to row."""
    described = pointer_to(planes, np.int64)
    address, kind = described[2 * index], described[2 * index + 1]
    size = 1 if kind == _UINT8 else 4 if kind == _FLOAT32 else 8 if kind == _FLOAT64 else 2
    for offset in range(0, count * size, 64):
        prefetch(address + start * size + offset)
