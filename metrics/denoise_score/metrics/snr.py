"""The spatial, temporal and combined SNR by which AI4Life's calcium-imaging challenge ranks."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from denoise_score.arrays import Floats
from denoise_score.metrics.comparison import Comparison
from denoise_score.metrics.metric import MOST_DECIBELS, Metric, Scope, mean

_FRAMES_PER_TASK = 16


class _Ratios(NamedTuple):
    of_frames: list[float]
    mean_of_traces: float


def _decibels(log_signal: Floats, log_noise: Floats) -> Floats:
    """From the natural logarithms of energies. Where there is no signal, NaN."""
    ratios = np.minimum((log_signal - log_noise) * (10 / math.log(10)), MOST_DECIBELS)
    return np.where(log_signal > -math.inf, ratios, math.nan)


def _sum_frames(given: Comparison, frames: range, in_logs: bool) -> tuple[list[Floats], Floats]:
    """The signal and noise energies of each frame, and of each pixel over these frames."""
    of_frames = []
    for frame in frames:
        x, y = given.reads["target"][frame](), given.reads["prediction"][frame]()
        if frame == frames[0]:
            squares = np.empty((2, x.size))
            of_pixels = np.full(squares.shape, -math.inf) if in_logs else np.zeros(squares.shape)
        squares[0], squares[1] = x.ravel(), y.ravel()
        squares[1] -= squares[0]
        with np.errstate(under="ignore" if in_logs else "raise", divide="ignore"):
            if in_logs:
                np.log(np.abs(squares, out=squares), out=squares)
                squares *= 2
                np.logaddexp(of_pixels, squares, out=of_pixels)
                of_frames.append(np.logaddexp.reduce(squares, axis=1))
            else:
                squares *= squares
                of_pixels += squares
                of_frames.append(squares.sum(axis=1))
    return of_frames, of_pixels


def _movie_decibels(given: Comparison, movie: range, in_logs: bool) -> list[Floats]:
    """The SNR of each frame, and of each pixel's trace."""
    tasks = [movie[i : i + _FRAMES_PER_TASK] for i in range(0, len(movie), _FRAMES_PER_TASK)]
    parts = given.workers.map(lambda task: _sum_frames(given, task, in_logs), tasks)
    of_frames, of_pixels = next(parts)
    with np.errstate(all="ignore"):
        for frames, pixels in parts:
            of_frames += frames
            (np.logaddexp if in_logs else np.add)(of_pixels, pixels, out=of_pixels)
        energies = np.transpose(of_frames), of_pixels
        return [_decibels(*(own if in_logs else np.log(own))) for own in energies]


def _fast_ratios(given: Comparison) -> _Ratios:
    of_frames: list[float] = []
    trace_totals, traces = [], 0
    for first in range(0, len(given), given.frames):  # one movie for each depth
        movie = range(first, first + given.frames)
        try:
            frames, of_traces = _movie_decibels(given, movie, in_logs=False)
        except FloatingPointError:  # a square was too small for float64, but no logarithm is
            frames, of_traces = _movie_decibels(given, movie, in_logs=True)
        of_frames += frames.tolist()
        trace_totals.append(np.nansum(of_traces))
        traces += int(np.count_nonzero(~np.isnan(of_traces)))
    return _Ratios(of_frames, math.fsum(trace_totals) / traces if traces else math.nan)


def _reference_ratios(given: Comparison) -> _Ratios:
    x, y = (side.reshape(len(given) // given.frames, given.frames, -1) for side in given.arrays)
    with np.errstate(all="ignore"):
        of_frames, of_traces = (
            _decibels(*np.log([(x**2).sum(axis), ((x - y) ** 2).sum(axis)])).ravel().tolist()
            for axis in (2, 1)
        )
    return _Ratios(of_frames, mean(of_traces))


def _combined(ratios: _Ratios) -> list[float]:
    return [(frame + ratios.mean_of_traces) / 2 for frame in ratios.of_frames]


def _metric(name: str, title: str, formula: Callable[[_Ratios], float | Sequence[float]]) -> Metric:
    """The three SNRs are formulas over the same ratios, which are worked out once."""
    fast, reference = (
        lambda given, find=find: formula(given.shared(find))
        for find in (_fast_ratios, _reference_ratios)
    )
    source = "AI4Life's calcium-imaging challenge"
    return Metric(name, title, source, fast, reference, scope=Scope.MOVIE, unit="dB")


S_SNR = _metric("s_snr", "sSNR", lambda ratios: ratios.of_frames)
T_SNR = _metric("t_snr", "tSNR", lambda ratios: ratios.mean_of_traces)
ST_SNR = _metric("st_snr", "stSNR", _combined)
