"""Smooths maps of two images, such as their sum and its square, within the CPU's cache.

An image is walked in strips, from top to bottom, LANES rows of windows at a time. Each step adds
the maps of its new rows of pixels to a ring. Then it smooths each map down, transposes it so that
a lane is a row, and smooths it across. The caller scores the windows from those sums.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from denoise_score.engine.kernels import filters
from denoise_score.engine.kernels.lanes import (
    LANES,
    Lanes,
    Pointer,
    advanced,
    called,
    inlined,
    load,
    pointer_to,
    store,
)
from denoise_score.engine.kernels.pixels import expect_run, fill, read_run
from denoise_score.engine.kernels.tracing import Memory, Value, traced, transposed
from denoise_score.engine.layout import BOX_TAPS, GAUSSIAN, GAUSSIAN_TAPS, MOST_LANES, WORKSPACE

STRIP = 256  # windows across
_SPAN = STRIP + 2 * MOST_LANES  # the pixels that they cover, in whole Lanes
LINE = _SPAN * LANES  # one value for each window of a step, as (column, row)
_MOST_MAPS, _MOST_LINES = 5, 6
_ACROSS = 8  # windows that are smoothed across together

_ROW = _MOST_MAPS * _SPAN + 8  # 8 spare values keep rows from evicting each other from the cache
_RING_ROWS = LANES * math.ceil((LANES + GAUSSIAN_TAPS - 1) / LANES)
_RING = _RING_ROWS * _ROW
assert 2 * _SPAN + (2 + _MOST_LINES) * LINE + _RING <= WORKSPACE

# The address of a list of target and prediction in turn, and their depth, height and width.
Images: TypeAlias = tuple[int, int, int, int]
# From Lanes of x, Lanes of y and the kernel's constants, a tuple of Lanes.
MapsOf: TypeAlias = Callable[[Lanes, Lanes, Any], tuple[Lanes, ...]]


class Buffers(NamedTuple):
    """A thread's working memory."""

    pixels: Pointer  # a row of x and one of y, as float64
    ring: Pointer  # the latest rows of the maps, as (row, map, column)
    columns: Pointer  # a LINE of one map, smoothed down
    flags: Pointer  # a LINE that is 0 for each window that does not count
    sums: Pointer  # a LINE for each map, smoothed both ways


@inlined
def buffers_in(workspace: int) -> Buffers:
    """The buffers within the WORKSPACE values at this address."""
    pixels = pointer_to(workspace, np.float64)
    fill(pixels, 0, 2 * _SPAN, 0.0)
    ring = advanced(pixels, 2 * _SPAN)
    lines = advanced(ring, _RING)
    return Buffers(pixels, ring, lines, advanced(lines, LINE), advanced(lines, 2 * LINE))


@inlined
def share_of(rows: int, share: int, shares: int) -> tuple[int, int]:
    """The first row of one thread's share, a multiple of LANES, and the row after its last."""
    steps = (rows + LANES - 1) // LANES
    return LANES * (steps * share // shares), min(LANES * (steps * (share + 1) // shares), rows)


@inlined
def add_to(buffer: Pointer, at: int, value: Lanes) -> None:
    """Add to `buffer[at : at + LANES]`."""
    store(buffer, at, load(buffer, at) + value)


@inlined
def _put_maps(
    row: tuple[Pointer, Pointer, int], maps_of: MapsOf, constants: Any, weight: float, add: bool
) -> None:
    ring_row, pixels, count = row
    for column in range(0, count, LANES):
        maps = maps_of(load(pixels, column), load(pixels, _SPAN + column), constants)
        for m in range(len(maps)):
            at, value = m * _SPAN + column, weight * maps[m]
            store(ring_row, at, load(ring_row, at) + value if add else value)


@inlined
def load_rows(
    buffers: Buffers, images: Images, rows: range, left: int, maps_of: MapsOf, constants: Any
) -> None:
    """Put the maps of these rows of a strip in the ring. A volume's are means over its depth."""
    planes, depth, height, width = images
    count = min(STRIP + GAUSSIAN_TAPS - 1, width - left)
    for at in rows:
        start = min(at, height - 1) * width + left
        row = advanced(buffers.ring, at % _RING_ROWS * _ROW), buffers.pixels, count
        for z in range(depth):
            for side in range(2):
                read_run(planes, 2 * z + side, start, count, advanced(buffers.pixels, side * _SPAN))
                expect_run(planes, 2 * z + side, start + LANES * width, count)
            if depth == 1:  # a call of its own, from which the compiler drops the weight
                _put_maps(row, maps_of, constants, 1.0, False)
            else:
                # z is always in range. The % shows Numba that, so it adds no check.
                weight = GAUSSIAN[z % GAUSSIAN_TAPS] if depth == GAUSSIAN_TAPS else 1 / depth
                _put_maps(row, maps_of, constants, weight, z > 0)


@inlined
def new_rows(top: int, first_top: int, taps: int) -> range:
    """The rows of pixels that the step at `top` needs, and that no earlier step has loaded."""
    return range(top if top == first_top else top + taps - 1, top + taps - 1 + LANES)


def _down(smooth: filters.Filter, columns: Memory, *blocks: Memory) -> None:
    """Smooth LANES columns of one map. Each block is the next LANES rows of the ring."""

    def load_row(row: int) -> Value:
        return blocks[row // LANES][row % LANES * _ROW // LANES]

    for i, column in enumerate(transposed(list(smooth(load_row, LANES)))):
        columns[i] = column


def _across(smooth: filters.Filter, sums: Memory, columns: Memory) -> None:
    for i, total in enumerate(smooth(lambda column: columns[column], _ACROSS)):
        sums[i] = total


_box_down, _gaussian_down = traced(_down, filters.box), traced(_down, filters.gaussian)
_box_across, _gaussian_across = traced(_across, filters.box), traced(_across, filters.gaussian)


@inlined
def smooth(buffers: Buffers, top: int, windows: int, maps: int, taps: int) -> None:
    """Fill `buffers.sums` for so many windows in each of the rows from `top`."""
    ring, columns = buffers.ring, buffers.columns
    a, b = top % _RING_ROWS * _ROW, (top + LANES) % _RING_ROWS * _ROW
    c, d = (top + 2 * LANES) % _RING_ROWS * _ROW, (top + 3 * LANES) % _RING_ROWS * _ROW
    for m in range(maps):
        for column in range(0, windows + taps - 1, LANES):
            at, out = advanced(ring, m * _SPAN + column), advanced(columns, column * LANES)
            down = out, advanced(at, a), advanced(at, b), advanced(at, c), advanced(at, d)
            _box_down(down) if taps == BOX_TAPS else _gaussian_down(down)
        for i in range(0, windows * LANES, _ACROSS * LANES):
            across = advanced(buffers.sums, m * LINE + i), advanced(columns, i)
            _box_across(across) if taps == BOX_TAPS else _gaussian_across(across)


@called
def load_flags(flags: Pointer, first: int, across: int, rows: int, windows: int) -> None:
    """Copy a step's flags from the bytes at `first`, which has so many rows of `across` left."""
    counted = pointer_to(first, np.uint8)
    for lane in range(LANES):
        row = min(lane, rows - 1) * across
        for i in range(windows):
            flags[i * LANES + lane] = counted[row + i]
