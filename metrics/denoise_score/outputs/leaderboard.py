"""All that `rank` writes, and leaderboard.json and .csv among it."""

from collections.abc import Collection
from typing import Any

from denoise_score.outputs.figures import CHARTS, chart_svg
from denoise_score.outputs.leaderboard_page import leaderboard_html
from denoise_score.outputs.paper import latex, markdown, paper_tables
from denoise_score.outputs.score_table import scores_csv
from denoise_score.outputs.scores import SCHEMA
from denoise_score.outputs.text import DECIMALS, rounded, to_csv, to_json
from denoise_score.ranking.boards import Board
from denoise_score.ranking.bootstrap import DRAWS
from denoise_score.ranking.table import Scores
from denoise_score.ranking.verdict import verdict_of
from denoise_score.version import __version__

INTERVALS = ("score_low", "score_high", "rank_low", "rank_high", "first_place_share")
_OF_THE_ROSTER = ("team", "status")


def _metric_keys(board: Board) -> list[str]:
    """A user's table may call a metric "score", which is also one of our own keys."""
    ours = ("score", *INTERVALS, *_of_the_roster(board, "", ""))
    return [f"mean_{name}" if name in ours else name for name in board.scores.columns]


def _of_the_roster(board: Board, entry: str, status: str) -> dict[str, Any]:
    if board.teams is None:
        return {}
    return dict(zip(_OF_THE_ROSTER, (board.teams.get(entry), status), strict=True))


def _records(board: Board) -> list[dict[str, Any]]:
    """One flat record for each ranked entry, and then for each baseline, whose rank is None.

    The intervals are None if there are too few cases.
    """
    listed, keys = [], _metric_keys(board)
    ranks = [*board.ranks.tolist(), *[None] * len(board.baselines)]
    values = [*board.standing.values[0].tolist(), *board.baseline_scores]
    for at, (entry, rank, score) in enumerate(zip(board.shown.entries, ranks, values, strict=True)):
        intervals: list[Any] = [None] * len(INTERVALS)
        if rank and board.stability and board.rank_intervals is not None:
            intervals = [
                *board.stability.score_intervals[at].tolist(),
                *board.rank_intervals[at].tolist(),
                float(board.stability.rank_shares[at, 0]),
            ]
        means = (board.scores if rank else board.shown).means.values()
        listed.append(
            {"rank": rank, "entry": entry}
            | {key: float(own[at]) for key, own in zip(keys, means, strict=True)}
            | {"score": score}
            | dict(zip(INTERVALS, intervals, strict=True))
            | _of_the_roster(board, entry, "ranked" if rank else "baseline")
        )
    return listed


def _unranked(board: Board) -> list[dict[str, Any]]:
    return [
        {"entry": name, "reason": it.reason} | _of_the_roster(board, name, it.status or "unranked")
        for name, it in board.scores.unranked.items()
    ]


def flat_table(board: Board) -> tuple[list[str], list[list[Any]]]:
    """The columns and rows of leaderboard.csv, not yet rounded."""
    columns = ["rank", "entry", *_metric_keys(board), "score", *INTERVALS, "reason"]
    columns += _of_the_roster(board, "", "")
    shown = [it | {"reason": None if it["rank"] else "baseline"} for it in _records(board)]
    return columns, [list(map(record.get, columns)) for record in shown + _unranked(board)]


def _differences(board: Board, entries: Collection[str]) -> list[dict[str, Any]]:
    return [
        {"entry": entry, "metric": name, **own[at]._asdict()}
        for at, entry in enumerate(board.shown.entries[1:] if board.scores.entries else ())
        if entry in entries
        for name, own in board.shown_differences.items()
    ]


def _board_document(board: Board) -> dict[str, Any]:
    has_cases, p_values = board.scores.has_cases, board.p_values
    shown, count = _records(board), len(board.ranks)
    return {
        "ranked_by": board.standing.column.title,
        "cases": len(board.scores.cases) if has_cases else None,
        "units": board.design.count if has_cases else None,
        "winner": board.winner,
        "verdict": verdict_of(board),
        "entries": shown[:count],
        "kendall_tau": board.stability.kendall_tau if board.stability else None,
        "p_values": None if p_values is None else p_values.clip(10**-DECIMALS).tolist(),
        "differences": _differences(board, board.scores.entries),
        "baselines": shown[count:],
        "baseline_differences": _differences(board, board.baselines),
        "unranked": _unranked(board),
    }


def leaderboard_files(scores: Scores, boards: list[Board], title: str | None) -> dict[str, str]:
    """The text of each file, by its name, given all the scores and the overall board first."""
    overall, *others = boards
    scheme = overall.scheme
    document = {
        "schema": SCHEMA,
        "version": __version__,
        "signature": scores.signature,
        "targets": scores.targets,
        "dataset_names": list(filter(None, scores.datasets)),
        "method": scheme.method,
        "overall": scheme.overall,
        "rank_by": scores.rank_by,
        "bootstrap": {"samples": DRAWS, "seed": scheme.seed},
        **_board_document(overall),
        "ranks_by_method": {name: it.tolist() for name, it in overall.ranks_by_method.items()},
        "datasets": [{"dataset": board.dataset, **_board_document(board)} for board in others],
    }
    columns, rows = flat_table(overall)
    tables = paper_tables(boards)
    return {
        "leaderboard.json": to_json(document),
        "leaderboard.csv": to_csv(columns, rounded(rows)),
        "leaderboard.html": leaderboard_html(boards, title),
        "scores.csv": scores_csv(scores),
        "tables.md": markdown(tables),
        "tables.tex": latex(tables),
    } | {f"{name}.svg": chart_svg(name, overall) for name in CHARTS}
