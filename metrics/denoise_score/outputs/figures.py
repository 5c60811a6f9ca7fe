"""The leaderboard's charts, as SVG that serves both as a file and inside the page.

Each has a row for every entry. They are filled in from a template, which keeps names as text and
spares `rank` the second or more that Matplotlib would take.
"""

import math
import unicodedata
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from denoise_score.arrays import Floats
from denoise_score.outputs.page import render
from denoise_score.ranking.boards import Board
from denoise_score.ranking.ranks import ALPHA, ranks_of
from denoise_score.ranking.units import design_of

CHARTS = ("scores", "ranks", "significance", "differences", "methods")
_LONGEST_NAME = 44
_NARROW_LETTER, _WIDE_LETTER = 7, 12  # pixels, in a font of 12
_AXIS_WIDTH, _PANEL_WIDTH = 360, 190


class Axis(NamedTuple):
    """A horizontal axis. `place` turns a value into pixels from its left end."""

    width: int
    place: Callable[[float], float]
    ticks: list[float]


def _axis(values: Floats, width: int) -> Axis:
    low, high = float(values.min()), float(values.max())
    margin = 0.04 * (high - low) + 1e-4 * max(abs(low), abs(high)) or 1
    low, high = low - margin, high + margin
    least = (high - low) * 45 / width
    step = next(
        it for f in (1, 2, 5, 10) if (it := f * 10.0 ** math.floor(math.log10(least))) >= least
    )
    ticks = [at * step for at in range(math.ceil(low / step), math.floor(high / step) + 1)]
    return Axis(width, lambda value: round(width * (value - low) / (high - low), 1), ticks)


def _label(name: str) -> str:
    """A name that XML can hold. A long one loses its middle, as a team's entries differ last."""
    name = "".join(char if char.isprintable() else "\N{REPLACEMENT CHARACTER}" for char in name)
    half = _LONGEST_NAME // 2
    return name if len(name) <= _LONGEST_NAME else f"{name[: half - 1]}…{name[-half:]}"


def _width(text: str) -> int:
    """About how many pixels a text takes."""
    wide = sum(unicodedata.east_asian_width(char) in "WF" or char in "MWmw@%" for char in text)
    capitals = sum(map(str.isupper, text))
    return _WIDE_LETTER * wide + _NARROW_LETTER * (len(text) - wide) + 2 * capitals


def _boxes(board: Board) -> dict[str, Any]:
    """Each entry's extremes and quartiles, of the ranking metric or of the metrics' mean rank."""
    metrics = {name: board.scores.columns[name] for name in board.scores.rank_by}
    parts = design_of(board.shown, board.scores.rank_by).parts
    if len(parts) > 1:  # the frames of one stack would outnumber the other datasets' cases
        at = [list(board.scores.columns).index(name) for name in metrics]
        values = list(board.shown.values[:, :, at].transpose(2, 0, 1))
    else:
        values = list(parts[0].values.values())
    pooled, heading = values[0], next(iter(metrics.values())).heading
    if len(metrics) > 1:
        ranks = [
            ranks_of(it.sign * own.T).T for it, own in zip(metrics.values(), values, strict=True)
        ]
        pooled, heading = np.mean(ranks, axis=0), "The metrics' mean rank"
    over = "cases" if pooled.shape[1] == len(board.scores.cases) else "frames"
    boxes = np.percentile(pooled, [0, 25, 50, 75, 100], axis=1).T
    title = f"{heading} over the {over if board.scores.has_cases else 'datasets'}"
    return {"boxes": boxes.tolist(), "axis": _axis(boxes, _AXIS_WIDTH), "title": _label(title)}


def _panels(board: Board) -> dict[str, Any]:
    """For each metric, the first entry's mean minus each entry's, between the interval's ends."""
    panels = []
    for name, own in board.shown_differences.items():
        spans = [[gap] * 3 if low is None else [low, gap, high] for gap, low, high in own]
        marks = np.array([[0.0] * 3, *spans])
        panels.append((board.scores.columns[name], marks.tolist(), _axis(marks, _PANEL_WIDTH)))
    return {"panels": panels}


def chart(name: str, board: Board) -> str:
    """One of `CHARTS` for a board. If the cases or the entries are too few for it, it says so.

    Baselines take no rank, so they are only in the charts of scores and of differences.
    """
    name = name if board.scores.entries else "empty"
    drawing = {"scores": _boxes, "differences": _panels}.get(name)
    entries = (board.shown if drawing else board.scores).entries
    labels, more = [_label(board.label(it)) for it in entries], drawing(board) if drawing else {}
    left = max(map(_width, labels), default=0) + 44
    values = {"labels": labels, "left": left, "label": _label, "width_of": _width, "alpha": ALPHA}
    return render("chart.svg", name=name, board=board, **values, **more)
