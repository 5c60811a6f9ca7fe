"""Spatio-temporal SI-PSNR: the mean of SI-PSNR over frames and over pixel traces.

Each trace has a gain and an offset of its own. They come from sums that are kept for every pixel
while the frames go by, so the movie is never held in memory.
"""

import functools
import itertools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from denoise_score.arrays import Floats, Plane
from denoise_score.engine.window import Mask
from denoise_score.metrics import movies
from denoise_score.metrics.comparison import SMALLEST_RANGE, Comparison
from denoise_score.metrics.metric import MOST_DECIBELS, Metric, Scope
from denoise_score.metrics.moments import FAINTEST_SQUARE, MAGNIFICATION
from denoise_score.metrics.si_psnr import SI_PSNR

_PIXELS_IN_MEMORY, _MOST_FRAMES = 2**23, 64
_BLOCK = 2**15  # values of each side, few enough for the CPU's cache
_ROUNDING = 2.0**-53
_TOLERANCE = 4e-7  # dB


class _Traces(NamedTuple):
    """For each pixel: the middle of x and of y, what y is multiplied by, and whether x varies."""

    centres: Floats
    scale_y: Floats
    varies: Mask


class _Line(NamedTuple):
    """For each pixel, a line from y to x. `slip` bounds the rounding in taking it off x."""

    gain: Floats
    level: Floats
    slip: Floats


def _frames_at_once(movie: Comparison) -> int:
    return max(1, min(_PIXELS_IN_MEMORY * len(movie) // movie.pixels, _MOST_FRAMES, len(movie)))


def _runs(movie: Comparison, length: int) -> list[slice]:
    return [slice(at, at + length) for at in range(0, movie.pixels // len(movie), length)]


def _walk(movie: Comparison, add: Callable[[slice, Floats, Mask | None], None]) -> None:
    """Call `add` on every block of the movie: a few frames of a run of pixels.

    It gets the run, the values by side, frame and pixel, and the mask by frame and pixel. Each
    pixel's frames come in order, so no sum depends on the number of threads.
    """
    depth = _frames_at_once(movie)
    runs = _runs(movie, _BLOCK // depth)
    shares = movie.workers.shares_for(depth * movie.pixels // len(movie))

    def add_share(batch: list[list[Plane]], share: int) -> None:
        for run in runs[len(runs) * share // shares : len(runs) * (share + 1) // shares]:
            values = np.array([[frame[side][run] for frame in batch] for side in (0, 1)], float)
            mask = np.array([frame[2][run] for frame in batch]) if movie.is_masked else None
            add(run, values, mask)

    frames = movie.each_with_mask(lambda *planes: [it.ravel() for it in planes if it is not None])
    while batch := list(itertools.islice(frames, depth)):
        movie.workers.share(functools.partial(add_share, batch), shares)
        batch.clear()


def _survey(movie: Comparison) -> _Traces:
    low = np.full((2, movie.pixels // len(movie)), math.inf)
    high = -low

    def add(run: slice, values: Floats, mask: Mask | None) -> None:
        if mask is not None:
            values = np.where(mask, values, math.nan)  # which fmin and fmax pass over
        np.fmin(low[:, run], np.fmin.reduce(values, axis=1), out=low[:, run])
        np.fmax(high[:, run], np.fmax.reduce(values, axis=1), out=high[:, run])

    _walk(movie, add)
    never_counts = np.isinf(low)
    low[never_counts] = high[never_counts] = 0
    spans = np.subtract(high, low, out=high)
    scale_y = np.where(spans[1] < math.sqrt(FAINTEST_SQUARE), MAGNIFICATION, 1.0)
    return _Traces(np.add(low, spans / 2, out=low), scale_y, spans[0] >= SMALLEST_RANGE)


def _sums(movie: Comparison, traces: _Traces, line: _Line | None) -> Floats:
    """For each trace, the count and the sums of x, y, x², y² and xy. x may first lose a line."""
    sums = np.zeros((6, len(traces.varies)))

    def add(run: slice, values: Floats, mask: Mask | None) -> None:
        values -= traces.centres[:, None, run]
        if mask is not None:
            values *= mask
        x, y = values
        y *= traces.scale_y[run]
        if line:
            x -= line.gain[run] * y + line.level[run] * (1 if mask is None else mask)
        sums[0, run] += len(x) if mask is None else mask.sum(axis=0)
        sums[1:3, run] += values.sum(axis=1)
        sums[3:5, run] += np.einsum("sfp,sfp->sp", values, values)
        sums[5, run] += np.einsum("fp,fp->p", x, y)

    _walk(movie, add)
    return sums


def _fit(movie: Comparison, traces: _Traces, line: _Line | None) -> tuple[Floats, _Line]:
    """Each trace's score, or NaN if rounding leaves it in doubt; and its least-squares line."""
    sums, depth = _sums(movie, traces, line), _frames_at_once(movie)
    roundings = depth + len(movie) / depth + 8
    scores = np.empty(len(traces.varies))

    def decibels(deviation: Floats) -> Floats:
        return np.asarray(np.minimum(20 * np.log10(movie.data_range / deviation), MOST_DECIBELS))

    for run in _runs(movie, _BLOCK):
        x, y, xx, yy, xy = sums[1:, run] / np.maximum(sums[0, run], 1)
        variance_x, covariance = xx - x * x, xy - x * y
        variance_y = np.where(yy > 0, yy - y * y, 1.0)  # a constant prediction has no covariance
        gain = covariance / variance_y
        residual = variance_x - gain * covariance
        # As for a plane: r² is made of six sums, whose centres cost digits by lying off the mean.
        error = 6 * roundings * _ROUNDING * (xx + np.abs(variance_x) * yy / variance_y)
        slip = line.slip[run] if line else 0.0
        with np.errstate(divide="ignore", over="ignore"):
            least = decibels(np.sqrt(np.abs(residual) + error) + slip)
            most = decibels(np.maximum(np.sqrt(np.maximum(residual - error, 0)) - slip, 0))
        scores[run] = np.where(most - least <= _TOLERANCE, (least + most) / 2, math.nan)
        # These sums are done with, so their memory takes the line.
        sums[:3, run] = gain, x - gain * y, 4 * _ROUNDING * (np.sqrt(xx) + abs(gain) * np.sqrt(yy))
    return scores, _Line(*sums[:3])


def _trace_scores(movie: Comparison) -> Floats:
    traces = _survey(movie)
    scores, line = _fit(movie, traces, None)
    if np.any(traces.varies & np.isnan(scores)):
        # A very close fit has lost the digits of its residuals, so they are summed themselves.
        scores = np.where(np.isnan(scores), _fit(movie, traces, line)[0], scores)
        in_doubt = np.flatnonzero(traces.varies & np.isnan(scores))
        scores[in_doubt] = movies.trace_scores(SI_PSNR, movie, "fast", in_doubt)
    return np.where(traces.varies, scores, math.nan)


def fast(given: Comparison) -> list[float]:
    """For each frame, the mean of its SI-PSNR and the mean SI-PSNR of the traces that vary."""
    parts = [
        movies.Parts.of(movies.frame_scores(SI_PSNR, movie, "fast"), _trace_scores(movie))
        for movie in movies.movies(given)
    ]
    return movies.spatiotemporal(parts)


ST_SI_PSNR = Metric(
    "st_si_psnr",
    "stSI-PSNR",
    movies.SOURCE,
    fast,
    functools.partial(movies.by_package, SI_PSNR),
    scope=Scope.MOVIE,
    unit="dB",
    uses_range=True,
    has_masked_form=True,
)
