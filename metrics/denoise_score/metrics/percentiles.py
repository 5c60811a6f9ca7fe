"""Exact percentiles of more pixels than memory holds.

Each pass cuts the interval that holds a wanted rank into thousands of bins, counts the pixels in
each, and keeps the bin with that rank, until it holds one value. The bins are even steps through
the float64 values themselves, so no outlier can make it take more than six passes.

Only the pixels in an interval are sorted. So the first interval is a narrow one, guessed from a
sample. A wrong guess costs one more pass.
"""

import math
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from denoise_score.arrays import Floats, Plane
from denoise_score.engine.workers import Workers
from denoise_score.metrics.comparison import Read, extremes

_BINS = 4096
_SAMPLE = 2**16  # pixels, from all the planes together
_PIXELS_AT_ONCE = 2**20
_GOLDEN = (math.sqrt(5) - 1) / 2  # steps of this part of a plane follow no pattern in it
_SIGN = np.int64(-(2**63))


class _Interval(NamedTuple):
    low: float
    high: float


class _Census(NamedTuple):
    """The pixels below an interval, and for each bin its pixels, their least and their greatest."""

    below: int
    counts: Floats
    least: Floats
    greatest: Floats


def _lower_edges(interval: _Interval) -> Floats:
    bits = np.array(interval).view(np.int64)
    low, high = np.where(bits < 0, -(bits ^ _SIGN), bits).tolist()  # integers in the floats' order
    steps = np.array(range(low, high + 1, (high - low) // _BINS + 1), np.int64)
    return np.where(steps < 0, -steps ^ _SIGN, steps).view(np.float64)


def _census(values: Plane, interval: _Interval, edges: Floats) -> _Census:
    # A bound may come from a float64 plane and be rounded here. The search below is exact.
    is_below = values < interval.low
    inside = np.sort(values.compress((values <= interval.high) ^ is_below))
    ordered = np.concatenate([[-math.inf], inside, [math.inf]])
    starts = np.searchsorted(ordered, np.append(edges, math.nextafter(interval.high, math.inf)))
    below, counts = int(np.count_nonzero(is_below) + starts[0] - 1), np.diff(starts)
    least = np.where(counts > 0, ordered[starts[:-1]], math.inf)
    return _Census(below, counts, least, np.where(counts > 0, ordered[starts[1:] - 1], -math.inf))


def _merged(parts: Iterable[dict[_Interval, _Census]]) -> dict[_Interval, _Census]:
    totals: dict[_Interval, _Census] = {}
    for censuses in parts:
        for interval, part in censuses.items():
            if (total := totals.setdefault(interval, part)) is not part:
                totals[interval] = _Census(
                    total.below + part.below,
                    total.counts + part.counts,
                    np.minimum(total.least, part.least),
                    np.maximum(total.greatest, part.greatest),
                )
    return totals


def _count(
    planes: Sequence[Read], intervals: set[_Interval], workers: Workers
) -> dict[_Interval, _Census]:
    edges = {interval: _lower_edges(interval) for interval in intervals}

    def count_run(run: Plane) -> dict[_Interval, _Census]:
        values = run.astype(np.result_type(run, np.float32), copy=False)  # which sorts fast
        return {interval: _census(values, interval, edges[interval]) for interval in intervals}

    def count_plane(read: Read) -> dict[_Interval, _Census]:
        pixels = read().ravel()
        runs = [pixels[at : at + _PIXELS_AT_ONCE] for at in range(0, pixels.size, _PIXELS_AT_ONCE)]
        return _merged(workers.map(count_run, runs))

    return _merged(workers.map(count_plane, planes))


def _bin_of(rank: int, census: _Census) -> _Interval | None:
    """The bin that holds this rank, unless it lies outside them all."""
    at = np.searchsorted(census.below + np.cumsum(census.counts), rank, side="right")
    if rank < census.below or at == len(census.counts):
        return None
    return _Interval(float(census.least[at]), float(census.greatest[at]))


def _guesses(
    samples: Sequence[Plane], sizes: Sequence[int], shares: Iterable[float]
) -> list[_Interval]:
    """For each share of the pixels, an interval in which it very likely ends."""
    values, counts = np.concatenate(samples, dtype=np.float64), [len(it) for it in samples]
    order = np.argsort(values)
    weights = np.repeat(np.divide(sizes, np.maximum(counts, 1)), counts)
    reached = np.cumsum(weights[order]) / sum(sizes)

    def around(share: float) -> _Interval:
        margin = 5 * math.sqrt(share * (1 - share) / len(values)) + 5 / len(values)  # 5 sigmas
        ends = np.searchsorted(reached, [share - margin, share + margin]).clip(max=len(values) - 1)
        return _Interval(*values[order[ends]].tolist())

    return [around(share) for share in shares]


def percentiles(
    planes: Sequence[Read], wanted: Sequence[float], workers: Workers
) -> list[Fraction]:
    """The percentiles of all the planes' pixels together, as NumPy defines them but unrounded.

    They are 0 if there is no pixel.
    """
    inner = [percent for percent in wanted if 0 < percent < 100]
    spots = np.arange(math.ceil(_SAMPLE / len(planes)) if inner else 0) * _GOLDEN % 1

    def survey(read: Read) -> tuple[float, float, int, Plane]:
        plane = read()
        sample = plane.take((spots[: plane.size] * plane.size).astype(np.intp))
        return *extremes(plane), plane.size, sample

    lows, highs, sizes, samples = zip(*workers.map(survey, planes), strict=True)
    if not any(sizes):
        return [Fraction(0)] * len(wanted)
    last, everything = sum(sizes) - 1, _Interval(min(lows), max(highs))
    positions = {percent: last * Fraction(str(percent)) / 100 for percent in wanted}
    ranks = {percent: (math.floor(at), math.ceil(at)) for percent, at in positions.items()}
    guesses = _guesses(samples, sizes, (percent / 100 for percent in inner))
    search = {rank: it for at, it in zip(inner, guesses, strict=True) for rank in ranks[at]}
    found = {0: everything.low, last: everything.high}
    while search := {rank: it for rank, it in search.items() if rank not in found}:
        censuses = _count(planes, set(search.values()), workers)
        search = {rank: _bin_of(rank, censuses[it]) or everything for rank, it in search.items()}
        found |= {rank: it.low for rank, it in search.items() if it.low == it.high}

    def between_ranks(percent: float) -> Fraction:
        below, above = (Fraction(found[rank]) for rank in ranks[percent])
        return below + (above - below) * (positions[percent] % 1)

    return list(map(between_ranks, wanted))
