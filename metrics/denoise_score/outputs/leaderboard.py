"""leaderboard.json and .csv for the organiser, and leaderboard.html for everyone."""

from typing import Any

import numpy as np

from denoise_score.inputs.names import some_of
from denoise_score.outputs.page import render
from denoise_score.outputs.scores import SCHEMA
from denoise_score.outputs.text import DECIMALS, rounded, to_csv, to_json
from denoise_score.ranking.boards import DRAWS, FEWEST_CASES, Board, Leaderboard
from denoise_score.ranking.wilcoxon import ALPHA

_INTERVALS = ("score_low", "score_high", "rank_low", "rank_high", "first_place_share")


def verdict(board: Board) -> str:
    """Whether first place can be told from second, in words."""
    if len(board.rows) < 2:
        return "With fewer than two ranked entries there is nothing to compare."
    first = board.rows[0].entry
    # All that share the next rank are second, so that their names decide nothing.
    rivals = [at for at, row in enumerate(board.rows) if at and row.rank == board.rows[1].rank]
    second = some_of([board.rows[at].entry for at in rivals])
    tie = f"{first} ties for first place with {second}" if board.rows[1].rank == 1 else ""
    if board.uncertainty is None:
        return (
            f"{tie or f'{first} is ahead of {second}'}, but there are too few cases to say "
            f"whether they are distinguishable: that needs {FEWEST_CASES} in each dataset, and "
            "the planes of one stack are not independent cases."
        )
    if tie:
        return f"{tie}, so first place is not distinguishable from second."
    p = board.uncertainty.p_values[0, rivals].max()
    share = board.uncertainty.lead_shares[rivals].min()
    signs = p < ALPHA, share >= 1 - ALPHA
    return (
        f"First place ({first}) is {'' if all(signs) else 'not '}distinguishable from second "
        f"({second}): it is ahead in {share:.1%} of the bootstrap samples, "
        f"{'and' if signs[0] == signs[1] else 'but'} the paired test over the cases, "
        f"Holm-adjusted for all pairs, gives p = {p:.2g}."
    )


def records(board: Board) -> list[dict[str, Any]]:
    """One flat record for each ranked entry. The intervals are None if there are too few cases."""
    listed = []
    for at, row in enumerate(board.rows):
        intervals: list[Any] = [None] * len(_INTERVALS)
        if it := board.uncertainty:
            intervals = [*it.score_intervals[at].tolist(), *it.rank_intervals[at].tolist()]
            intervals.append(float(it.rank_shares[at, 0]))
        record = {"rank": row.rank, "entry": row.entry, **row.means, "score": row.score}
        listed.append(record | dict(zip(_INTERVALS, intervals, strict=True)))
    return listed


def _board_document(board: Board) -> dict[str, Any]:
    uncertainty = board.uncertainty
    return {
        "ranked_by": board.ranked_by,
        "cases": board.cases,
        "verdict": verdict(board),
        "entries": records(board),
        "kendall_tau": uncertainty.kendall_tau if uncertainty else None,
        "p_values": uncertainty.p_values.clip(10**-DECIMALS).tolist() if uncertainty else None,
    }


def _box_plots(board: Board) -> dict[str, Any]:
    """Each entry's extremes and quartiles over the cases, in percent of one shared axis."""
    quartiles = np.array([np.percentile(row.cases, [0, 25, 50, 75, 100]) for row in board.rows])
    low, high = quartiles.min(), quartiles.max()
    boxes = (2 + 96 * (quartiles - low) / ((high - low) or 1)).round(2)
    return {"low": low, "high": high, "boxes": boxes.tolist()}


def leaderboard_files(leaderboard: Leaderboard) -> dict[str, str]:
    """The text of each file, by its name."""
    overall, *others = leaderboard.boards
    unranked = [{"entry": name, "reason": it.summary} for name, it in leaderboard.unranked.items()]
    document = {
        "schema": SCHEMA,
        "signature": leaderboard.signature,
        "method": leaderboard.method,
        "rank_by": leaderboard.scores.rank_by,
        "bootstrap": {"samples": DRAWS, "seed": leaderboard.seed},
        **_board_document(overall),
        "datasets": [{"dataset": board.dataset, **_board_document(board)} for board in others],
        "unranked": unranked,
    }
    columns = ["rank", "entry", *leaderboard.scores.columns, "score", *_INTERVALS, "reason"]
    rows = [map(record.get, columns) for record in rounded(records(overall)) + unranked]
    page = render(
        "leaderboard.html",
        leaderboard=leaderboard,
        records=records,
        verdict=verdict,
        box_plots=_box_plots,
        draws=DRAWS,
        alpha=ALPHA,
    )
    return {
        "leaderboard.json": to_json(document),
        "leaderboard.csv": to_csv(columns, rows),
        "leaderboard.html": page,
    }
