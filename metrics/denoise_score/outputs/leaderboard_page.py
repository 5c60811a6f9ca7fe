"""The leaderboard as a page to publish, and in a notebook.

Both are made from the boards alone, so the notes and the audit cannot reach them. Of an unranked
entry they give the cause, and never the reason, which may name cases.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from denoise_score.outputs.figures import chart_of
from denoise_score.outputs.page import render
from denoise_score.outputs.standings import TableColumn, better, columns_of, legend_of
from denoise_score.ranking.boards import Board
from denoise_score.ranking.bootstrap import DRAWS
from denoise_score.ranking.table import NOT_ENTERED, Unranked
from denoise_score.ranking.verdict import Verdict, units_in_words, verdict_parts
from denoise_score.version import __version__

_TITLE = "Leaderboard"
_SUPERSEDED = "replaced by another entry of the team"


class LeftOut(NamedTuple):
    """An entry that is not ranked on a board.

    Attributes:
        kind: A few words that it shares with others that are left out alike.
        places: Its rank on each dataset's board that has it, by the number of that board.
    """

    entry: str
    kind: str
    cause: str
    places: dict[int, int]


class Section(NamedTuple):
    """What is shown of one board."""

    board: Board
    verdict: Verdict
    columns: list[TableColumn]
    left_out: list[LeftOut]

    @property
    def longest_label(self) -> int:
        """The letters in the longest name with its team, which decide how much room names get."""
        return max((len(self.board.label(it)) for it in self.board.shown.entries), default=0)

    @property
    def left_out_counts(self) -> str:
        """As in "1 disqualified, 2 late"."""
        counts = Counter(it.kind for it in self.left_out)
        return ", ".join(f"{count} {kind}" for kind, count in counts.items())


def _kind(why: Unranked, has_places: bool) -> str:
    if why.status:
        return _SUPERSEDED if why.status == "superseded" else why.status
    if has_places:
        return "with only some datasets"
    return why.cause if why == NOT_ENTERED else "faulty or incomplete"


def _left_out(board: Board, boards: Sequence[Board]) -> list[LeftOut]:
    """A dataset's list does not repeat what the overall one says."""
    overall, found = boards[0], []
    for entry, why in board.scores.unranked.items():
        if board is not overall and why == overall.scores.unranked.get(entry):
            continue
        places = {
            number: int(own.ranks[own.scores.entries.index(entry)])
            for number, own in enumerate(boards)
            if board is overall and entry in own.scores.entries
        }
        found.append(LeftOut(entry, _kind(why, bool(places)), why.cause, places))
    return sorted(found, key=lambda it: (it.kind == _SUPERSEDED, it.kind))


def _sections(boards: Sequence[Board]) -> list[Section]:
    sections = []
    for board in boards:
        datasets = boards[1:] if board is boards[0] else []
        columns = columns_of(board, datasets) if board.shown.entries else []
        sections.append(Section(board, verdict_parts(board), columns, _left_out(board, boards)))
    return sections


def leaderboard_html(boards: Sequence[Board], title: str | None) -> str:
    """The page, given the overall board first."""
    return render(
        "leaderboard.html",
        title=title or _TITLE,
        boards=boards,
        sections=_sections(boards),
        legend=legend_of(boards),
        draws=DRAWS,
        version=__version__,
        better=better,
        chart_of=chart_of,
        units_in_words=units_in_words,
    )


def notebook_html(boards: Sequence[Board], title: str | None) -> str:
    """The verdicts and the tables, with no style or script that could disturb a notebook."""
    return render("notebook.html", title=title, sections=_sections(boards), better=better)
