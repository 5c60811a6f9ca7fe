"""The report's charts of one metric's per-plane scores."""

import io
from collections.abc import Callable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from denoise_score.arrays import Floats
from denoise_score.metrics import METRICS
from denoise_score.result import Result

_MOST_CASE_LINES = 40
_MOST_DOTS = 300
_MOST_CHANNELS = 10  # the colours that tell them apart


def _chart(draw: Callable[[Axes], object], x_label: str, y_label: str) -> bytes:
    figure = Figure(figsize=(5, 2.4), dpi=140)
    axes = figure.add_axes((0.15, 0.2, 0.82, 0.7))
    draw(axes)
    axes.set(xlabel=x_label, ylabel=y_label)
    axes.spines[["top", "right"]].set_visible(False)
    picture = io.BytesIO()
    figure.savefig(picture, format="png", pil_kwargs={"compress_level": 3})
    return picture.getvalue()


def _scores(result: Result, metric: str) -> Floats:
    return np.concatenate([case.planes[:, result.metrics.index(metric)] for case in result.cases])


def distribution(result: Result, metric: str) -> bytes:
    """A PNG histogram of the planes' scores."""
    scores = _scores(result, metric)
    scores = scores[~np.isnan(scores)]
    margin = 1e-6 * max(np.abs(scores).max(), 1e-3)  # equal scores still need bins

    def draw(axes: Axes) -> None:
        counts, edges = np.histogram(scores, 30, (scores.min() - margin, scores.max() + margin))
        axes.stairs(counts, edges, fill=True)
        axes.xaxis.set_major_locator(MaxNLocator(5))
        axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))

    return _chart(draw, METRICS[metric].heading, "planes")


def course(result: Result, metric: str) -> bytes:
    """A PNG chart of the score from plane to plane, with a line for each channel."""
    scores = _scores(result, metric)
    starts = np.cumsum([0, *(len(case.planes) for case in result.cases)])
    lines = {"": np.arange(len(scores))}
    if 1 < len(result.channels) <= _MOST_CHANNELS:
        channel_of = np.full(len(scores), -1)
        for start, case in zip(starts, result.cases, strict=False):
            for channel, planes in enumerate(case.channels):
                channel_of[start + planes] = channel
        lines = {
            f"channel {c}" if c >= 0 else "other": np.flatnonzero(channel_of == c)
            for c in np.unique(channel_of)
        }

    def draw(axes: Axes) -> None:
        for start in starts[1:-1] if len(starts) <= _MOST_CASE_LINES else ():
            axes.axvline(start - 0.5, color="0.88", linewidth=0.8)
        for label, at in lines.items():
            style = ".-" if len(scores) <= _MOST_DOTS else "-"
            axes.plot(at, scores[at], style, linewidth=0.8, label=label)
        if len(lines) > 1:
            axes.legend(
                loc="lower center", bbox_to_anchor=(0.5, 0.97), ncols=5, fontsize=7, frameon=False
            )
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))

    return _chart(draw, "plane, case after case", METRICS[metric].heading)
