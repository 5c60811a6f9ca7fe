"""What the spatio-temporal metrics share: a score for each frame, and for each pixel's trace."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple, cast

import numpy as np

from denoise_score.arrays import Floats, Indices, Plane
from denoise_score.engine.window import Mask
from denoise_score.metrics.comparison import Comparison
from denoise_score.metrics.metric import Engine, Metric, pooled_mean

SOURCE = "AI4Life's calcium-imaging challenge"
_VALUES_AT_ONCE = 2**24


class Parts(NamedTuple):
    """One movie's scores.

    Attributes:
        frames: The score of each frame, or NaN where it is left out.
        traces: The total of the traces' scores, and how many of them are not left out.
    """

    frames: list[float]
    traces: tuple[float, int]

    @classmethod
    def of(cls, frames: Iterable[float], traces: Floats) -> "Parts":
        """From the score of each frame and of each trace."""
        count = int(np.count_nonzero(~np.isnan(traces)))
        return cls(list(map(float, frames)), (float(np.nansum(traces)), count))


def movies(given: Comparison) -> Iterator[Comparison]:
    """A channel's movies: one for each depth."""
    for first in range(0, len(given), given.frames):
        yield given.select(range(first, first + given.frames))


def spatial(parts: list[Parts]) -> list[float]:
    """The score of every frame."""
    return [score for movie in parts for score in movie.frames]


def temporal(parts: list[Parts]) -> float:
    """The mean score of all the traces."""
    return pooled_mean(movie.traces for movie in parts)


def spatiotemporal(parts: list[Parts]) -> list[float]:
    """For every frame, the mean of its own score and that of the traces."""
    of_traces = temporal(parts)
    return [(score + of_traces) / 2 for score in spatial(parts)]


def frame_scores(metric: Metric, movie: Comparison, engine: Engine) -> list[float]:
    """A metric of single images, on each frame."""
    scores = movie.workers.map(
        lambda at: metric.measure(movie.select([at]), engine), range(len(movie))
    )
    return cast(list[float], list(scores))


def _traces(movie: Comparison, pixels: Indices) -> Iterator[Comparison]:
    """The traces of these pixels, each as an image of one row."""

    def pick(x: Plane, y: Plane, mask: Mask | None) -> Floats:
        counts = np.ones(len(pixels)) if mask is None else mask.take(pixels)
        return np.array([x.take(pixels), y.take(pixels), counts], np.float64)

    for x, y, counts in np.transpose(list(movie.each_with_mask(pick))):
        x, y = x[counts > 0][None], y[counts > 0][None]
        yield replace(movie, reads={"target": [x.view], "prediction": [y.view]}, pixels=x.size)


def trace_scores(metric: Metric, movie: Comparison, engine: Engine, pixels: Indices) -> Floats:
    """A metric of single images, on the trace of each of these pixels in turn. That is slow."""
    step = max(_VALUES_AT_ONCE // (3 * len(movie)), 1)
    groups = (pixels[at : at + step] for at in range(0, len(pixels), step))
    traces = (trace for group in groups for trace in _traces(movie, group))
    return np.array([metric.measure(it, engine) if it.pixels else np.nan for it in traces], float)


def by_package(metric: Metric, given: Comparison) -> list[float]:
    """A spatio-temporal score, from a metric's reference engine on every frame and every trace."""
    pixels = np.arange(given.pixels // len(given))
    parts = [
        Parts.of(
            frame_scores(metric, it, "reference"), trace_scores(metric, it, "reference", pixels)
        )
        for it in movies(given)
    ]
    return spatiotemporal(parts)
