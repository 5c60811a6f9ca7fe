"""Says in plain words whether a board has a winner. It names entries and datasets, but no case."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from denoise_score.ranking.boards import FEWEST_CASES, Board
from denoise_score.ranking.bootstrap import DRAWS
from denoise_score.ranking.paired import Leads, PairedTests, units_needed
from denoise_score.ranking.ranks import ranks_of
from denoise_score.ranking.table import Column

_MOST_WORTH_NAMING = 100_000  # of the cases that would be needed
_NO_WINNER = "No clear winner."


class Verdict(NamedTuple):
    """What a board shows.

    Attributes:
        headline: The outcome, in a few words.
        plain: Sentences that need no knowledge of statistics. They hold every caveat.
        detail: Sentences with the interval, the test and the sizes.
    """

    headline: str
    plain: Sequence[str] = ()
    detail: Sequence[str] = ()


def amount(value: float) -> str:
    """A difference, with three significant digits so that a small one never reads as 0."""
    return f"{value:.0f}" if 999 < abs(value) < 1e6 else f"{value + 0.0:.3g}"


def _with_unit(value: float, column: Column) -> str:
    return f"{amount(value)} {column.unit}".strip()


def _interval(leads: Leads, rival: int, column: Column) -> str:
    return f"95% interval of {amount(leads.low[rival])} to {_with_unit(leads.high[rival], column)}"


def _lead(board: Board, rival: int) -> str:
    column, values = board.standing.column, board.standing.values[0]
    size = _with_unit(abs(values[0] - values[rival]), column)
    return f"ahead of {board.scores.entries[rival]} by {size} in {column.title}"


def _listed(names: list[str]) -> str:
    names = names if len(names) < 5 else [*names[:3], f"{len(names) - 3} more"]
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else names[0]


def units_in_words(board: Board) -> str:
    """The independent units, as in "12 cases" or "4 groups"."""
    count, kinds = board.design.count, board.design.kinds
    if len(kinds) > 1:
        return f"{count:,} independent units ({_listed(kinds)})"
    return f"{count:,} {kinds[0].removesuffix('s') if count == 1 else kinds[0]}"


def _test(board: Board, p: float) -> str:
    test = "a two-sided paired t-test" if board.is_by_mean else "a paired bootstrap test"
    least = 0.0001 if board.is_by_mean else 2 / DRAWS
    value = f"p < {least:g}" if p < least else f"p = {p:.3g}"
    return f"{test} over {units_in_words(board)} gives {value}"


def _needed(board: Board, leads: Leads) -> str:
    """How much data would decide, if the leads and their spread stayed as they are."""
    count, kinds = board.design.count, board.design.kinds
    pairs = zip(leads.lead[1:].tolist(), leads.error[1:].tolist(), strict=True)
    needed = max(units_needed(lead, error, count) if lead else math.inf for lead, error in pairs)
    if needed > _MOST_WORTH_NAMING:
        return f"more than {_MOST_WORTH_NAMING:,} would be needed"
    needed = float(f"{math.ceil(max(needed, 1.25 * count, FEWEST_CASES, board.fewest_units)):.2g}")
    if kinds in (["cases"], ["groups"]):
        return f"about {needed:,.0f} {kinds[0]} would be needed"
    return f"about {math.ceil(needed / count):,} times as many would be needed"


def _untested(board: Board) -> Verdict:
    """Who is first, why there is no test, and what would make one possible."""
    design, first = board.design, f"{board.scores.entries[0]} is first, {_lead(board, 1)}."
    if not board.scores.has_cases:
        why = "Means alone cannot show whether that is chance; scores for each case could."
        return Verdict(_NO_WINNER, [first, why])
    plain = [first, "There are too few independent cases to tell whether that is chance."]
    lone = [part.dataset for part in design.parts if len(part.ids) < 2]
    if lone and len(design.parts) > 1:
        why = f"each dataset needs 2 independent cases or groups, and there is 1 in {_listed(lone)}"
        return Verdict(_NO_WINNER, plain, [f"No test was made: {why}."])
    fewest = board.fewest_units if design.observations >= FEWEST_CASES else FEWEST_CASES
    needed = f"at least {max(fewest, board.fewest_units)} would be needed"
    if board.is_by_mean and not lone:
        needed = _needed(board, PairedTests(design, board.scores.rank_by[0]).leads_of(0))
    why = f"No test was made: with {units_in_words(board)}, {needed}."
    return Verdict(_NO_WINNER, plain, [why])


def _sizes(board: Board, leads: Leads, rival: int) -> list[str]:
    """The lead's interval and, for a ranking that is not by a mean, the plain difference."""
    name, theirs = board.scores.rank_by[0], board.scores.entries[rival]
    sentences = [f"The lead over {theirs} has a {_interval(leads, rival, board.standing.column)}."]
    if not board.is_by_mean and (gaps := board.differences[name]):
        column = board.scores.columns[name]
        size = f"{_with_unit(gaps.lead[rival], column)}, with a {_interval(gaps, rival, column)}"
        sentences.append(f"The leader's mean {column.title} minus that of {theirs} is {size}.")
    return sentences


def _sentence(words: str) -> str:
    return f"{words[0].upper()}{words[1:]}."


def _undecided(board: Board, leads: Leads, contenders: int) -> Verdict:
    closest = 1 + int(np.argmax(leads.p[1:]))
    plain = [
        f"{board.scores.entries[0]} is first, {_lead(board, closest)}, but that could be chance.",
        f"The results leave first place open between {contenders} entries.",
    ]
    detail = [
        *_sizes(board, leads, closest),
        _sentence(_test(board, leads.p[closest])),
        "That does not show that the two are equally good.",
        f"There are too few cases to decide a lead of this size: {_needed(board, leads)}.",
    ]
    return Verdict(_NO_WINNER, plain, detail)


def _won(board: Board, leads: Leads) -> Verdict:
    others, test = len(board.ranks) - 1, _test(board, leads.p[1:].max())
    lead = "That lead is"
    if others > 1:
        lead = "Its lead over every other ranked entry is"
        test = f"against each of the {others} others, {test}{' or less' * ('=' in test)}"
    plain = [f"It is {_lead(board, 1)}.", f"{lead} more than chance would easily explain."]
    if stacks := [it.dataset for it in board.design.parts if it.is_one_stack]:
        where = f"in {_listed(stacks)} " * (len(board.design.parts) > 1)
        plain.append(_sentence(f"{where}the scores come from one stack, and others may differ"))
    headline = f"{board.label(board.scores.entries[0])} wins."
    return Verdict(headline, plain, [*_sizes(board, leads, 1), _sentence(test)])


def _decision(board: Board) -> Verdict:
    entries = board.scores.entries
    if len(entries) == 1:
        return Verdict(f"{entries[0]} is the only ranked entry.")
    if tied := [entries[at] for at in range(1, len(entries)) if board.ranks[at] == 1]:
        title = board.standing.column.title
        return Verdict(_NO_WINNER, [f"{entries[0]} ties with {_listed(tied)} in {title}."])
    if board.leads is None or board.rank_intervals is None:
        return _untested(board)
    if board.winner is not None:
        return _won(board, board.leads[0])
    contenders = int(np.count_nonzero(board.rank_intervals[:, 0] == 1))
    return _undecided(board, board.leads[0], contenders)


def _losses(board: Board) -> tuple[list[str], list[str]]:
    """The metrics on which another entry has a better mean than the first; and who, by how much."""
    scores, losses = board.scores, {}
    for name, column in scores.columns.items():
        means = scores.means[name]
        ranks = ranks_of(column.sign * means)
        if ranks[0] > 1:
            best = int(np.argmin(ranks))
            size = _with_unit(abs(means[best] - means[0]), column)
            losses[column.title] = f"{column.title} (to {scores.entries[best]}, by {size})"
    if not losses or board.ranks[1] == 1:
        return [], []
    plain = f"By mean {_listed(list(losses))}, another entry does better."
    return [plain], [f"The leader loses on mean {_listed(list(losses.values()))}."]


def _better_baselines(board: Board) -> list[str]:
    """The baselines that have a better mean than the first entry, in the ranking metric."""
    name, shown = board.scores.rank_by[0], board.shown
    column = shown.columns[name]
    ranks = dict(zip(shown.entries, ranks_of(column.sign * shown.means[name]), strict=True))
    better = [it for it in board.baselines if ranks[it] < ranks[shown.entries[0]]]
    if not better:
        return []
    baselines = f"baseline{'s' * (len(better) > 1)} {_listed(better)}"
    return [f"In mean {column.title}, {shown.entries[0]} is behind the {baselines}."]


def verdict_parts(board: Board) -> Verdict:
    """The outcome, the lead and what qualifies it, and the test behind them."""
    if not board.scores.entries:
        if len(board.scores.datasets) > 1:
            why = "No competing entry covers every dataset."
            return Verdict("There is no overall ranking.", [why])
        return Verdict("No entry is ranked.")
    (headline, plain, detail), (losses, sizes) = _decision(board), _losses(board)
    return Verdict(headline, [*plain, *losses, *_better_baselines(board)], [*detail, *sizes])


def verdict_of(board: Board) -> str:
    """The whole verdict as one paragraph, with the plain words first."""
    headline, plain, detail = verdict_parts(board)
    return " ".join([headline, *plain, *detail])
