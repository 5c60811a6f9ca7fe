"""A board's table for people to read: its columns, each with its meaning, and their cells."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from denoise_score.arrays import Floats
from denoise_score.outputs.glossary import metric_meaning, standing_meaning
from denoise_score.ranking.boards import Board
from denoise_score.ranking.bootstrap import DRAWS
from denoise_score.ranking.ranks import ranks_of
from denoise_score.ranking.table import Column

_MOST_DECIMALS = 8


class Cell(NamedTuple):
    """One entry's cell.

    Attributes:
        value: What it sorts by. A cell without one goes last.
        remark: Follows the text, in brackets.
    """

    text: str = "\N{EN DASH}"
    value: float = math.nan
    is_best: bool = False
    remark: str = ""


class TableColumn(NamedTuple):
    """A column, with a cell for each ranked entry and then for each baseline.

    Attributes:
        group: The heading that it shares with its neighbours.
        sign: 1 if higher is better, and -1 if lower is.
    """

    group: str
    heading: str
    sign: int
    cells: Sequence[Cell]


def better(column: Column | TableColumn) -> str:
    """Whether higher or lower wins, in words."""
    return f"{'higher' if column.sign > 0 else 'lower'} is better"


def other_metrics(board: Board) -> dict[str, Column]:
    """The metrics whose means are not the very number that is ranked."""
    ranked = board.scores.rank_by[0] if board.is_by_mean else None
    return {name: column for name, column in board.scores.columns.items() if name != ranked}


def _heading(board: Board) -> str:
    heading = board.standing.column.heading
    return heading[0].upper() + heading[1:]


def _standing_format(board: Board, spare_digits: int) -> Callable[[float], str]:
    """Four digits, and spare ones where entries of different rank would else look tied."""
    values = board.standing.values[0]
    typical = float(np.median(np.abs([*values, *filter(None, board.baseline_scores)] or [1])))
    decimals = max(3 - math.floor(math.log10(typical or 1)), 0)
    if board.standing.is_relative:
        decimals = 2
    if decimals > _MOST_DECIMALS:
        return "{:.5e}".format
    for _ in range(spare_digits):
        decimals += len({f"{it:.{decimals}f}" for it in values}) < len(set(board.ranks))
    return f"{{:z.{decimals}f}}".format


def _padded(board: Board, cells: list[Cell]) -> list[Cell]:
    return cells + [Cell()] * len(board.baselines)


def _ranking(board: Board) -> Iterator[TableColumn]:
    written = _standing_format(board, spare_digits=2)
    ranked = zip(board.standing.values[0].tolist(), board.ranks.tolist(), strict=True)
    cells = [Cell(written(value), value, rank == 1) for value, rank in ranked]
    cells += [Cell() if it is None else Cell(written(it), it) for it in board.baseline_scores]
    yield TableColumn("Ranking", _heading(board), board.standing.column.sign, cells)
    if board.rank_intervals is not None:
        cells = [
            Cell(f"{low} to {high}" if low < high else str(low), low + high / (len(cells) + 1))
            for low, high in board.rank_intervals.tolist()
        ]
        yield TableColumn("Ranking", "Possible ranks", -1, _padded(board, cells))


def _mean_cells(board: Board, column: Column, means: Floats) -> list[Cell]:
    """A baseline is never the best."""
    best = np.flatnonzero(ranks_of(column.sign * means[: len(board.ranks)]) == 1)
    return [Cell(column.format(it), it, at in best) for at, it in enumerate(means.tolist())]


def _datasets(board: Board, datasets: Sequence[Board]) -> Iterator[TableColumn]:
    name = board.scores.rank_by[0]
    column = board.scores.columns[name]
    for own in datasets:
        cells = _mean_cells(board, column, board.shown.of_dataset(own.dataset).means[name])
        ranks = dict(zip(own.scores.entries, map(str, own.ranks), strict=True))
        named = zip(board.shown.entries, cells, strict=True)
        cells = [cell._replace(remark=ranks.get(entry, "")) for entry, cell in named]
        yield TableColumn(f"{column.heading} by dataset", own.dataset, column.sign, cells)


def _metrics(board: Board) -> Iterator[TableColumn]:
    group = "Other metrics" if board.is_by_mean else "Metrics"
    for name, column in other_metrics(board).items():
        cells = _mean_cells(board, column, board.shown.means[name])
        yield TableColumn(group, column.heading, column.sign, cells)


def _share(share: float) -> str:
    return "<1%" if 0 < share < 0.01 else ">99%" if 0.99 < share < 1 else f"{share:.0%}"


def _resampled(board: Board) -> Iterator[TableColumn]:
    if board.stability is None:
        return
    written, sign = _standing_format(board, spare_digits=0), board.standing.column.sign
    cells = [
        Cell(f"{written(low)} to {written(high)}", (low + high) / 2)
        for low, high in board.stability.score_intervals.tolist()
    ]
    yield TableColumn("Uncertainty", "95% interval", sign, _padded(board, cells))
    cells = [Cell(_share(it), it) for it in board.stability.rank_shares[:, 0].tolist()]
    yield TableColumn("Uncertainty", "First in resamples", 1, _padded(board, cells))


def columns_of(board: Board, datasets: Sequence[Board]) -> list[TableColumn]:
    """The columns after the rank and the name, with one for each of these datasets' boards."""
    return [*_ranking(board), *_datasets(board, datasets), *_metrics(board), *_resampled(board)]


def _metric_legend(name: str, column: Column) -> dict[str, str]:
    return {column.heading: f"{metric_meaning(name)} {better(column).capitalize()}."}


def legend_of(boards: Sequence[Board]) -> dict[str, str]:
    """The meaning of every column in the tables of these boards, by its heading."""
    overall, shown = boards[0], [board for board in boards if board.shown.entries]
    legend = {"Rank": "The place in the order; 1 is best. Tied entries share a rank."}
    for board in shown:
        meaning = f"{standing_meaning(board)} {better(board.standing.column).capitalize()}."
        legend.setdefault(_heading(board), meaning)
    for name in overall.scores.rank_by:
        legend |= _metric_legend(name, overall.scores.columns[name])
    if is_tested := any(board.is_tested for board in shown):
        legend["Possible ranks"] = (
            "The ranks that the results leave open for this entry, with 95% confidence. It is "
            "behind all that are shown to beat it, and ahead of all that it is shown to beat."
        )
    if len(boards) > 1 and overall.shown.entries:
        column = overall.scores.columns[overall.scores.rank_by[0]]
        legend[f"{column.heading} by dataset"] = (
            "The mean on that dataset alone. In brackets is the rank in the dataset's own table, "
            f"which may have other entries. {better(column).capitalize()}."
        )
    for name, column in overall.scores.columns.items():
        legend |= _metric_legend(name, column)
    if is_tested:
        legend["95% interval"] = (
            "Where the number that decides the order would probably lie, given very many test "
            "cases of the same kind. Two intervals can overlap even if one entry is steadily ahead."
        )
        legend["First in resamples"] = (
            "How often the entry is first, alone or tied, when the test cases are given random "
            f"weights {DRAWS:,} times. It is not the chance that the entry is the best."
        )
    return legend
