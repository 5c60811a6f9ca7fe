"""The spatial, temporal and combined SNR by which AI4Life's calcium-imaging challenge ranks."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from denoise_score.arrays import Floats
from denoise_score.metrics.metric import MOST_DECIBELS, Metric, Scope, decibels, mean
from denoise_score.metrics.pair import Pair, own_range

_FRAMES_PER_TASK = 16


class _Ratios(NamedTuple):
    of_frames: list[float]
    mean_of_traces: float


def _trace_decibels(signal: Floats, noise: Floats) -> Floats:
    lit = signal > 0
    with np.errstate(divide="ignore"):
        ratios: Floats = 10 * (np.log10(signal[lit]) - np.log10(noise[lit]))
    return ratios.clip(max=MOST_DECIBELS)


def _sum_frames(pair: Pair, frames: range) -> tuple[list[float], Floats]:
    """Each frame's SNR, and each pixel's signal and noise energy over these frames."""
    of_frames = []
    for frame in frames:
        x, y = pair.target[frame](), pair.prediction[frame]()
        if frame == frames[0]:
            energies, squares = np.zeros((2, *x.shape)), np.empty((2, *x.shape))
        squares[0], squares[1] = x, y
        squares[1] -= squares[0]
        squares *= squares
        energies += squares
        of_frames.append(decibels(*squares.sum(axis=(1, 2))) if own_range(x) else math.nan)
    return of_frames, energies


def _fast_ratios(pair: Pair) -> _Ratios:
    of_frames: list[float] = []
    trace_totals, traces = [], 0
    for first in range(0, len(pair), pair.frames):  # one movie for each depth
        movie = range(first, first + pair.frames)
        tasks = [movie[i : i + _FRAMES_PER_TASK] for i in range(0, len(movie), _FRAMES_PER_TASK)]
        energies = np.zeros(())
        for ratios, part in pair.workers.map(lambda task: _sum_frames(pair, task), tasks):
            of_frames += ratios
            energies = energies + part
        of_traces = _trace_decibels(*energies)
        trace_totals.append(of_traces.sum())
        traces += of_traces.size
    return _Ratios(of_frames, math.fsum(trace_totals) / traces if traces else math.nan)


def _reference_ratios(pair: Pair) -> _Ratios:
    x, y = (side.reshape(len(pair) // pair.frames, pair.frames, -1) for side in pair.arrays)
    signal, noise = x**2, (x - y) ** 2
    frames = zip(signal.sum(2).flat, noise.sum(2).flat, np.ptp(x, axis=2).flat, strict=True)
    of_frames = [decibels(s, n) if has_range else math.nan for s, n, has_range in frames]
    return _Ratios(of_frames, mean(_trace_decibels(signal.sum(1), noise.sum(1)).tolist()))


def _spatial(ratios: _Ratios) -> list[float]:
    """Spatial SNR: 10 log10(sum target² / sum error²) of each frame, at most 100 dB."""
    return ratios.of_frames


def _temporal(ratios: _Ratios) -> float:
    """Temporal SNR: the mean of 10 log10(sum target² / sum error²) over the pixels' traces.

    Each is at most 100 dB, and a trace whose target is all zero is left out.
    """
    return ratios.mean_of_traces


def _combined(ratios: _Ratios) -> list[float]:
    """Spatiotemporal SNR: the mean of `s_snr` and `t_snr`."""
    return [(frame + ratios.mean_of_traces) / 2 for frame in ratios.of_frames]


def _metric(name: str, title: str, formula: Callable[[_Ratios], float | Sequence[float]]) -> Metric:
    source = "AI4Life's calcium-imaging challenge"
    metric = Metric.from_shared(name, title, source, formula, _fast_ratios, _reference_ratios)
    return replace(metric, scope=Scope.MOVIE, unit="dB")


S_SNR = _metric("s_snr", "sSNR", _spatial)
T_SNR = _metric("t_snr", "tSNR", _temporal)
ST_SNR = _metric("st_snr", "stSNR", _combined)
