"""Exact percentiles of more pixels than memory holds.

Each pass cuts the interval that holds a wanted rank into thousands of bins, counts the pixels in
each, and keeps the bin with that rank, until it holds one value. The bins are even steps through
the float64 values themselves, so no outlier can make it take more than six passes.
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from denoise_score.arrays import Floats, Plane
from denoise_score.engine.workers import Workers
from denoise_score.metrics.comparison import Read, extremes

_BINS = 4096
_SIGN = np.int64(-(2**63))


class _Interval(NamedTuple):
    low: float
    high: float
    pixels_below: int


class _Census(NamedTuple):
    """For each bin: how many pixels it holds, the least of them and the greatest."""

    counts: Floats
    least: Floats
    greatest: Floats


def _lower_edges(interval: _Interval) -> Floats:
    bits = np.array(interval[:2]).view(np.int64)
    low, high = np.where(bits < 0, -(bits ^ _SIGN), bits).tolist()  # integers in the floats' order
    steps = np.array(range(low, high + 1, (high - low) // _BINS + 1), np.int64)
    return np.where(steps < 0, -steps ^ _SIGN, steps).view(np.float64)


def _census(plane: Plane, interval: _Interval, edges: Floats) -> _Census:
    values = plane.astype(np.result_type(plane, np.float32), copy=False)  # which sorts fast
    # A bound may come from a float64 plane and be rounded here. The search below is exact.
    inside = np.sort(values[(values >= interval.low) & (values <= interval.high)])
    ordered = np.concatenate([[-math.inf], inside, [math.inf]])
    starts = np.searchsorted(ordered, np.append(edges, math.nextafter(interval.high, math.inf)))
    counts = np.diff(starts)
    least = np.where(counts > 0, ordered[starts[:-1]], math.inf)
    return _Census(counts, least, np.where(counts > 0, ordered[starts[1:] - 1], -math.inf))


def _count(
    planes: Sequence[Read], intervals: set[_Interval], workers: Workers
) -> dict[_Interval, _Census]:
    edges = {interval: _lower_edges(interval) for interval in intervals}

    def count_plane(read: Read) -> dict[_Interval, _Census]:
        plane = read()
        return {interval: _census(plane, interval, edges[interval]) for interval in intervals}

    totals: dict[_Interval, _Census] = {}
    for censuses in workers.map(count_plane, planes):
        for interval, part in censuses.items():
            total = totals.setdefault(interval, part)
            if total is not part:
                np.add(total.counts, part.counts, out=total.counts)
                np.minimum(total.least, part.least, out=total.least)
                np.maximum(total.greatest, part.greatest, out=total.greatest)
    return totals


def _narrow(interval: _Interval, census: _Census, rank: int) -> _Interval:
    reached = interval.pixels_below + np.cumsum(census.counts)
    at = np.searchsorted(reached, rank, side="right")
    below = int(reached[at] - census.counts[at])
    return _Interval(float(census.least[at]), float(census.greatest[at]), below)


def percentiles(
    planes: Sequence[Read], wanted: Sequence[float], workers: Workers
) -> list[Fraction]:
    """The percentiles of all the planes' pixels together, as NumPy defines them but unrounded.

    They are 0 if there is no pixel.
    """

    def survey(read: Read) -> tuple[float, float, int]:
        plane = read()
        return *extremes(plane), plane.size

    lows, highs, sizes = zip(*workers.map(survey, planes), strict=True)
    if not any(sizes):
        return [Fraction(0)] * len(wanted)
    last = sum(sizes) - 1
    positions = [last * Fraction(str(percent)) / 100 for percent in wanted]
    everything = _Interval(min(lows), max(highs), 0)
    search = {rank: everything for at in positions for rank in (math.floor(at), math.ceil(at))}
    search[0], search[last] = (_Interval(end, end, 0) for end in everything[:2])
    while unsettled := {interval for interval in search.values() if interval.low < interval.high}:
        censuses = _count(planes, unsettled, workers)
        for rank, interval in search.items():
            if interval in unsettled:
                search[rank] = _narrow(interval, censuses[interval], rank)
    neighbours = [
        [Fraction(search[near(at)].low) for near in (math.floor, math.ceil)] for at in positions
    ]
    return [a + (b - a) * (at % 1) for (a, b), at in zip(neighbours, positions, strict=True)]
