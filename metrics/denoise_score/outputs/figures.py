"""The leaderboard's charts, for the page and as SVG files.

A chart has a row of marks for every entry. Marks are placed by their share of the width, so that
the page can fit them to any screen. Templates draw them, which keeps names as text and spares
`rank` the second or more that Matplotlib would take.
"""

import itertools
import math
import textwrap
import unicodedata
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from denoise_score.arrays import Floats
from denoise_score.outputs.page import render, visible
from denoise_score.outputs.standings import better
from denoise_score.ranking.boards import Board
from denoise_score.ranking.ranks import ALPHA, ranks_of
from denoise_score.ranking.units import design_of

_LINE_LENGTH = 48  # letters of a name, in a file
_NARROW_LETTER, _WIDE_LETTER = 7, 12  # pixels, in a font of 12
_MOST_TICKS, _MOST_TICK_LETTERS = 7, 14  # more would touch, on a phone or on paper
_FEW_ENTRIES = 12  # up to which every rank is numbered, and discs have their full size


class Mark(NamedTuple):
    """A shape in an entry's row.

    Attributes:
        kind: One of those in marks.svg.
        start, end: From 0 at the left of the panel to 1 at its right.
        area: Of a disc, as a share of the largest that fits in a row.
    """

    kind: str
    start: float
    end: float = 0
    area: float = 1


class Panel(NamedTuple):
    """The marks of each entry along one axis.

    Attributes:
        ticks: The place of each, and its label.
        width: The pixels that it takes in a file.
    """

    heading: str
    note: str
    ticks: Sequence[tuple[float, str]]
    rows: Sequence[Sequence[Mark]]
    width: int


class Chart(NamedTuple):
    """Panels side by side, and the key that says how to read them. Without panels, it says why."""

    title: str
    key: str
    panels: Sequence[Panel] = ()


def _round_step(least: float) -> float:
    power = 10.0 ** math.floor(math.log10(least))
    return next(it * power for it in (1, 2, 5, 10) if it * power >= least)


def _axis(values: Floats) -> tuple[list[list[float]], list[tuple[float, str]]]:
    """The places of values by row, and ticks for them."""
    low, high = float(values.min()), float(values.max())
    margin = 0.05 * (high - low) + 1e-4 * max(abs(low), abs(high)) or 1
    low, span = low - margin, high - low + 2 * margin
    for most in range(_MOST_TICKS, 2, -1):
        step = _round_step(span / most)
        ticks = step * np.arange(math.ceil(low / step), math.floor((low + span) / step) + 1)
        if sum(len(f"{it:g}") for it in ticks) <= _MOST_TICK_LETTERS:
            break
    return ((values - low) / span).tolist(), [((it - low) / span, f"{it:g}") for it in ticks]


def _scores(board: Board) -> Chart:
    """Each entry's extremes and quartiles, of the ranking metric or of the metrics' mean rank."""
    metrics = {name: board.scores.columns[name] for name in board.scores.rank_by}
    parts = design_of(board.shown, board.scores.rank_by).parts
    if len(parts) > 1:  # the frames of one stack would outnumber the other datasets' cases
        at = [list(board.scores.columns).index(name) for name in metrics]
        values = list(board.shown.values[:, :, at].transpose(2, 0, 1))
    else:
        values = list(parts[0].values.values())
    pooled, column = values[0], next(iter(metrics.values()))
    if len(metrics) > 1:
        ranks = [
            ranks_of(it.sign * own.T).T for it, own in zip(metrics.values(), values, strict=True)
        ]
        pooled = np.mean(ranks, axis=0)
        column = column._replace(title="The metrics' mean rank", unit="", sign=-1)
    boxes, ticks = _axis(np.percentile(pooled, [0, 25, 50, 75, 100], axis=1).T)
    rows = [
        [Mark("whisker", least, most), Mark("band", low, high), Mark("median", middle)]
        for least, low, middle, high, most in boxes
    ]
    over = "cases" if pooled.shape[1] == len(board.scores.cases) else "frames"
    over = over if board.scores.has_cases else "datasets"
    title = f"Spread over the {over}"
    key = f"The line spans all the {over}, the bar their middle half, and the stroke is the median."
    if pooled.shape[1] == 1:
        title, key = "The entries side by side", "Each stroke is an entry's one value."
    key += " The datasets are pooled." * (len(parts) > 1 and board.scores.has_cases)
    return Chart(title, key, [Panel(column.heading, better(column), ticks, rows, 360)])


def _rank_panel(board: Board, heading: str, rows: list[list[Mark]], labels: list[int]) -> Panel:
    """A panel with a slot for each ranked entry."""
    count = len(board.ranks)
    step = 1 if count <= _FEW_ENTRIES else int(_round_step(count / _MOST_TICKS))
    ticks = [((at - 0.5) / count, str(labels[at - 1])) for at in range(step, count + 1, step)]
    return Panel(heading, "", ticks, rows, max(count * (26 if count <= _FEW_ENTRIES else 12), 130))


def _ranks(board: Board) -> Chart:
    title, count, rows = "Possible ranks", len(board.ranks), []
    if board.rank_intervals is None or board.stability is None:
        return Chart(title, "There are too few cases to say.")
    largest = min(_FEW_ENTRIES / count, 1)
    for (low, high), shares in zip(board.rank_intervals, board.stability.rank_shares, strict=True):
        often = np.flatnonzero(shares >= 0.01)
        discs = [Mark("disc", (at + 0.5) / count, area=largest * shares[at]) for at in often]
        rows.append([Mark("band", (low - 1) / count, high / count), *discs])
    key = "The bar is the 95% interval. The larger a disc, the more resamples give that rank."
    return Chart(title, key, [_rank_panel(board, "Rank", rows, list(range(1, count + 1)))])


def _significance(board: Board) -> Chart:
    title, count, rows = "Who beats whom", len(board.ranks), []
    if board.p_values is None:
        return Chart(title, "There are too few cases to say.")
    for at, beats in enumerate(board.p_values < ALPHA):
        runs = np.flatnonzero(np.diff(beats, prepend=False, append=False)).reshape(-1, 2) / count
        own = Mark("itself", at / count, (at + 1) / count)
        rows.append([own, *(Mark("beats", *run) for run in runs.tolist())])
    key = "Blue marks the entries that this one is shown to beat. Grey is the entry itself."
    return Chart(title, key, [_rank_panel(board, "The other's rank", rows, board.ranks.tolist())])


def _differences(board: Board) -> Chart:
    """For each metric, the first entry's mean minus each entry's, between the interval's ends."""
    panels = []
    for name, own in board.shown_differences.items():
        spans = [[gap] * 3 if low is None else [low, gap, high] for gap, low, high in own]
        ((zero, *_), *places), ticks = _axis(np.array([[0.0] * 3, *spans]))
        rows = [[Mark("interval", low, high), Mark("dot", gap)] for low, gap, high in places]
        rows = [[Mark("zero", zero), *row] for row in [[], *rows]]
        column = board.scores.columns[name]
        note = f"{'right' if column.sign > 0 else 'left'} of 0: the first is better"
        panels.append(Panel(column.heading, note, ticks, rows, 200))
    key = "A dot is the first entry's mean minus this entry's. "
    if any(board.differences.values()):
        key += "Lines are 95% intervals, not adjusted for their number."
    else:
        key += "Intervals would need the scores of more cases."
    return Chart("The first entry's lead", key, panels)


def _methods(board: Board) -> Chart:
    """Its lines cross from row to row, so chart.svg draws them itself."""
    rows: list[list[Mark]] = [[] for _ in board.ranks]
    panels = [Panel(method, "", [], rows, 96) for method in board.ranks_by_method]
    key = "A line follows one entry. Blue lines change rank."
    return Chart("Ranks under each method", key, panels)


CHARTS: dict[str, Callable[[Board], Chart]] = {
    "scores": _scores,
    "ranks": _ranks,
    "significance": _significance,
    "differences": _differences,
    "methods": _methods,
}


def chart_of(name: str, board: Board) -> Chart:
    """One of `CHARTS`. Baselines take no rank, so only scores and differences have their rows."""
    return CHARTS[name](board) if board.scores.entries else Chart("No entry is ranked", "")


def _width(text: str) -> int:
    """About how many pixels a text takes."""
    wide = sum(unicodedata.east_asian_width(char) in "WF" or char in "MWmw@%" for char in text)
    capitals = sum(map(str.isupper, text))
    return _WIDE_LETTER * wide + _NARROW_LETTER * (len(text) - wide) + 2 * capitals


def chart_svg(name: str, board: Board) -> str:
    """One of `CHARTS` as a file for a paper, on white. A long name takes several lines."""
    chart = chart_of(name, board)
    entries = board.shown.entries[: len(chart.panels[0].rows)] if chart.panels else []
    labels = [textwrap.wrap(visible(board.label(it)), _LINE_LENGTH) for it in entries]
    return render(
        "chart.svg",
        chart=chart,
        board=board,
        labels=labels,
        left=max(map(_width, itertools.chain(*labels)), default=0) + 48,
        tops=[0, *itertools.accumulate(13 * len(lines) + 7 for lines in labels)],
        methods=board.ranks_by_method if name == "methods" and labels else {},
    )
