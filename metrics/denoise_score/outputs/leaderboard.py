"""All that `rank` writes, and leaderboard.json, .csv and .html among it."""

from typing import Any

from denoise_score.outputs.figures import CHARTS, chart
from denoise_score.outputs.page import render
from denoise_score.outputs.paper import latex, markdown, paper_tables
from denoise_score.outputs.score_table import scores_csv
from denoise_score.outputs.scores import SCHEMA
from denoise_score.outputs.text import DECIMALS, rounded, to_csv, to_json
from denoise_score.ranking.boards import Board
from denoise_score.ranking.bootstrap import DRAWS
from denoise_score.ranking.verdict import units_in_words, verdict_of
from denoise_score.version import __version__

INTERVALS = ("score_low", "score_high", "rank_low", "rank_high", "first_place_share")


def _key(metric: str) -> str:
    """A user's table may call a metric "score", which is also one of our own keys."""
    return f"mean_{metric}" if metric in ("score", *INTERVALS) else metric


def records(board: Board) -> list[dict[str, Any]]:
    """One flat record for each ranked entry. The intervals are None if there are too few cases."""
    listed = []
    for at, entry in enumerate(board.scores.entries):
        intervals: list[Any] = [None] * len(INTERVALS)
        if board.stability and board.rank_intervals is not None:
            intervals = [
                *board.stability.score_intervals[at].tolist(),
                *board.rank_intervals[at].tolist(),
                float(board.stability.rank_shares[at, 0]),
            ]
        listed.append(
            {"rank": int(board.ranks[at]), "entry": entry}
            | {_key(name): float(means[at]) for name, means in board.scores.means.items()}
            | {"score": float(board.standing.values[0, at])}
            | dict(zip(INTERVALS, intervals, strict=True))
        )
    return listed


def _unranked(board: Board) -> list[dict[str, Any]]:
    return [{"entry": name, "reason": it.reason} for name, it in board.scores.unranked.items()]


def flat_table(board: Board) -> tuple[list[str], list[list[Any]]]:
    """The columns and rows of leaderboard.csv, not yet rounded."""
    ranked = records(board)
    columns = [*ranked[0], "reason"]
    return columns, [list(map(record.get, columns)) for record in ranked + _unranked(board)]


def _differences(board: Board) -> list[dict[str, Any]]:
    return [
        {
            "entry": entry,
            "metric": name,
            "difference": float(board.scores.means[name][0] - board.scores.means[name][at]),
            "low": float(leads.low[at]) if leads else None,
            "high": float(leads.high[at]) if leads else None,
        }
        for at, entry in enumerate(board.scores.entries[1:], 1)
        for name, leads in board.differences.items()
    ]


def _board_document(board: Board) -> dict[str, Any]:
    has_cases, p_values = board.scores.has_cases, board.p_values
    return {
        "ranked_by": board.standing.column.title,
        "cases": len(board.scores.cases) if has_cases else None,
        "units": board.design.count if has_cases else None,
        "winner": board.winner,
        "verdict": verdict_of(board),
        "entries": records(board),
        "kendall_tau": board.stability.kendall_tau if board.stability else None,
        "p_values": None if p_values is None else p_values.clip(10**-DECIMALS).tolist(),
        "differences": _differences(board),
    }


def leaderboard_files(boards: list[Board]) -> dict[str, str]:
    """The text of each file, by its name. `boards` begins with the overall one."""
    overall, *others = boards
    scores, scheme = overall.scores, overall.scheme
    document = {
        "schema": SCHEMA,
        "version": __version__,
        "signature": scores.signature,
        "targets": scores.targets,
        "method": scheme.method,
        "overall": scheme.overall,
        "rank_by": scores.rank_by,
        "bootstrap": {"samples": DRAWS, "seed": scheme.seed},
        **_board_document(overall),
        "ranks_by_method": {name: it.tolist() for name, it in overall.ranks_by_method.items()},
        "datasets": [{"dataset": board.dataset, **_board_document(board)} for board in others],
        "unranked": _unranked(overall),
    }
    columns, rows = flat_table(overall)
    tables = paper_tables(boards)
    helpers = {"records": records, "chart": chart, "units_in_words": units_in_words}
    page = render("leaderboard.html", boards=boards, verdict=verdict_of, about=document, **helpers)
    return {
        "leaderboard.json": to_json(document),
        "leaderboard.csv": to_csv(columns, rounded(rows)),
        "leaderboard.html": page,
        "scores.csv": scores_csv(scores),
        "tables.md": markdown(tables),
        "tables.tex": latex(tables),
    } | {f"{name}.svg": chart(name, overall) for name in CHARTS}
