"""The SNRs by which AI4Life's calcium-imaging challenge ranks, and its spatio-temporal PSNR.

All are ratios of energies, which one pass sums for each frame and for each pixel's trace.
"""

import functools
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from denoise_score.arrays import Floats
from denoise_score.metrics import movies
from denoise_score.metrics.comparison import Comparison
from denoise_score.metrics.metric import MOST_DECIBELS, Metric, Scope
from denoise_score.metrics.movies import Parts
from denoise_score.metrics.psnr import PSNR

_FRAMES_PER_TASK = 16


class _Ratios(NamedTuple):
    """For each movie of a channel. `psnr` is empty unless it is wanted."""

    snr: list[Parts]
    psnr: list[Parts]


def _decibels(log_signal: Floats | float, log_noise: Floats) -> Floats:
    """From the natural logarithms of energies. Where there is no signal, NaN."""
    with np.errstate(invalid="ignore"):
        ratios = np.minimum((log_signal - log_noise) * (10 / math.log(10)), MOST_DECIBELS)
    return np.where(log_signal > -math.inf, ratios, math.nan)


def _sum_frames(movie: Comparison, frames: range, in_logs: bool) -> tuple[list[Floats], Floats]:
    """The signal and noise energies of each frame, and of each pixel over these frames.

    Under a mask there is a third energy, the mask's, which is how many values count.
    """
    of_frames = []
    for frame in frames:
        x, y = movie.reads["target"][frame](), movie.reads["prediction"][frame]()
        if frame == frames[0]:
            squares = np.empty((2 + movie.is_masked, x.size))
            of_pixels = np.full(squares.shape, -math.inf) if in_logs else np.zeros(squares.shape)
        squares[0], squares[1] = x.ravel(), y.ravel()
        squares[1] -= squares[0]
        if movie.is_masked:
            squares[2] = movie.reads["mask"][frame]().ravel()
            squares[:2] *= squares[2]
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


def _log_energies(movie: Comparison, in_logs: bool) -> list[Floats]:
    """The logarithms of the energies of each frame, and of each pixel's trace."""
    frames = range(len(movie))
    tasks = [frames[at : at + _FRAMES_PER_TASK] for at in frames[::_FRAMES_PER_TASK]]
    parts = movie.workers.map(lambda task: _sum_frames(movie, task, in_logs), tasks)
    of_frames, of_pixels = next(parts)
    with np.errstate(all="ignore"):
        for more_frames, pixels in parts:
            of_frames += more_frames
            (np.logaddexp if in_logs else np.add)(of_pixels, pixels, out=of_pixels)
        return [own if in_logs else np.log(own) for own in (np.transpose(of_frames), of_pixels)]


def _fast_ratios(given: Comparison) -> _Ratios:
    ratios = _Ratios([], [])
    for movie in movies.movies(given):
        try:
            frames, traces = _log_energies(movie, in_logs=False)
        except FloatingPointError:  # a square was too small for float64, but no logarithm is
            frames, traces = _log_energies(movie, in_logs=True)
        ratios.snr.append(Parts.of(_decibels(*frames[:2]), _decibels(*traces[:2])))
        if "st_psnr" in given.metrics:  # its signal is R² for each value that counts
            peak = 2 * math.log(given.data_range)
            scores = (
                _decibels(peak + (own[2] if given.is_masked else math.log(length)), own[1])
                for own, length in ((frames, traces.shape[1]), (traces, len(movie)))
            )
            ratios.psnr.append(Parts.of(*scores))
    return ratios


def _reference_snrs(given: Comparison) -> list[Parts]:
    parts = []
    for movie in movies.movies(given):
        mask = movie.whole_mask
        x, y = (it if mask is None else it * mask for it in movie.arrays)
        squares = np.reshape([x**2, (x - y) ** 2], (2, len(movie), -1))
        with np.errstate(all="ignore"):
            parts.append(Parts.of(*(_decibels(*np.log(squares.sum(axis))) for axis in (2, 1))))
    return parts


def _snr(
    name: str, title: str, formula: Callable[[list[Parts]], float | Sequence[float]]
) -> Metric:
    """The three SNRs are formulas over the same ratios, which are worked out once."""
    return Metric(
        name,
        title,
        movies.SOURCE,
        lambda given: formula(given.shared(_fast_ratios).snr),
        lambda given: formula(given.shared(_reference_snrs)),
        scope=Scope.MOVIE,
        unit="dB",
        has_masked_form=True,
    )


S_SNR = _snr("s_snr", "sSNR", movies.spatial)
T_SNR = _snr("t_snr", "tSNR", movies.temporal)
ST_SNR = _snr("st_snr", "stSNR", movies.spatiotemporal)
ST_PSNR = Metric(
    "st_psnr",
    "stPSNR",
    movies.SOURCE,
    lambda given: movies.spatiotemporal(given.shared(_fast_ratios).psnr),
    functools.partial(movies.by_package, PSNR),
    scope=Scope.MOVIE,
    unit="dB",
    uses_range=True,
    has_masked_form=True,
)
