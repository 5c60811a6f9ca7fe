"""Decides which entries stand on which board: by the datasets that they cover, and by team."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from denoise_score.ranking.boards import Board
from denoise_score.ranking.methods import Scheme
from denoise_score.ranking.table import Scores, Unranked


@dataclass(frozen=True)
class Lineup:
    """What a roster says of the entries that have scores.

    Attributes:
        teams: The team of each entry that has one, or None if there is no roster.
        per_team: Which of a team's entries counts: "best", "last" or, with None, all.
        last_of: Gives the entry that was submitted last of several.
    """

    teams: Mapping[str, str] | None = None
    baselines: Collection[str] = ()
    per_team: str | None = None
    last_of: Callable[[Sequence[str]], str] = max


_EVERYONE = Lineup()


def _lacking(scores: Scores) -> dict[str, Unranked]:
    """The entries that lack one of the table's datasets, and why."""
    found = {}
    for entry in scores.entries:
        gaps = {it: why for it in scores.datasets if (why := scores.gaps.get((entry, it)))}
        if gaps and len(scores.datasets) == 1:
            (found[entry],) = gaps.values()
        elif gaps:
            cause = f"covers only {', '.join(it for it in scores.datasets if it not in gaps)}"
            reasons = "; ".join(f"{dataset}: {why.reason}" for dataset, why in gaps.items())
            found[entry] = Unranked(cause, f"{cause}, so it has no overall rank ({reasons})")
    return found


def _superseded(scores: Scores, scheme: Scheme, lineup: Lineup) -> dict[str, Unranked]:
    """The entries whose team has another that counts."""
    by_team, found = defaultdict(list), dict[str, Unranked]()
    for entry in scores.entries:
        if lineup.per_team and lineup.teams and entry in lineup.teams:
            by_team[lineup.teams[entry]].append(entry)
    for entries in by_team.values():
        if lineup.per_team == "last":
            counted = lineup.last_of(entries)
        else:  # among the team's own entries, so that no other team can sway the choice
            counted = Board.of(scores.of_entries(entries), scheme).scores.entries[0]
        why = f"its team's {lineup.per_team} entry is {counted}"
        found |= {it: Unranked(why, why, "superseded") for it in entries if it != counted}
    return found


def _board(scores: Scores, scheme: Scheme, lineup: Lineup, dataset: str) -> Board:
    unranked = {**scores.unranked, **_lacking(scores)}
    whole = [entry for entry in scores.entries if entry not in unranked]
    rivals = [entry for entry in whole if entry not in lineup.baselines]
    unranked |= _superseded(scores.of_entries(rivals), scheme, lineup)
    ranked = scores.of_entries([entry for entry in rivals if entry not in unranked])
    board = Board.of(replace(ranked, unranked=dict(sorted(unranked.items()))), scheme, dataset)
    baselines = scores.of_entries([entry for entry in whole if entry in lineup.baselines])
    in_order = Board.of(baselines, scheme).scores.entries if baselines.entries else []
    with_baselines = scores.of_entries([*board.scores.entries, *in_order]) if in_order else None
    return replace(board, with_baselines=with_baselines, teams=lineup.teams)


def boards_of(scores: Scores, scheme: Scheme, lineup: Lineup = _EVERYONE) -> list[Board]:
    """The overall board and then, if there are several datasets, one for each.

    Each board has the entries that cover all of its datasets, and may have none.
    """
    names = list(scores.datasets) if len(scores.datasets) > 1 else []
    own = [_board(scores.of_dataset(name), scheme, lineup, name) for name in names]
    return [_board(scores, scheme, lineup, ""), *own]
