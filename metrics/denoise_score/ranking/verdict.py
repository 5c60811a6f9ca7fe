"""Says in plain words whether a board has a winner. It names entries and datasets, but no case."""

import math

import numpy as np

from denoise_score.ranking.boards import FEWEST_CASES, Board
from denoise_score.ranking.bootstrap import DRAWS
from denoise_score.ranking.paired import Leads, PairedTests, units_needed
from denoise_score.ranking.ranks import ranks_of
from denoise_score.ranking.table import Column

_MOST_WORTH_NAMING = 100_000  # of the cases that would be needed


def amount(value: float) -> str:
    """A difference, with three significant digits so that a small one never reads as 0."""
    return f"{value:.0f}" if 999 < abs(value) < 1e6 else f"{value + 0.0:.3g}"


def _with_unit(value: float, column: Column) -> str:
    return f"{amount(value)} {column.unit}".strip()


def _interval(leads: Leads, rival: int) -> str:
    return f"(95% interval {amount(leads.low[rival])} to {amount(leads.high[rival])})"


def _lead(board: Board, rival: int) -> str:
    column, values = board.standing.column, board.standing.values[0]
    size = _with_unit(abs(values[0] - values[rival]), column)
    interval = f" {_interval(board.leads[0], rival)}" if board.leads else ""
    return f"leads {board.scores.entries[rival]} by {size} in {column.title}{interval}"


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


def _untested(board: Board) -> list[str]:
    """Why there is no test, and what would make one possible."""
    design = board.design
    if not board.scores.has_cases:
        return ["Means alone cannot show whether that is chance; scores for each case could."]
    lone = [part.dataset for part in design.parts if len(part.ids) < 2]
    if lone and len(design.parts) > 1:
        why = f"each dataset needs 2 independent cases or groups, and there is 1 in {_listed(lone)}"
        return [f"There are too few cases to decide: {why}."]
    fewest = board.fewest_units if design.observations >= FEWEST_CASES else FEWEST_CASES
    needed = f"at least {max(fewest, board.fewest_units)} would be needed"
    if board.is_by_mean and not lone:
        needed = _needed(board, PairedTests(design, board.scores.rank_by[0]).leads_of(0))
    return [f"There are too few cases to decide: with {units_in_words(board)}, {needed}."]


def _in_metric_units(board: Board, rival: int) -> list[str]:
    """For a ranking that is not by a mean, the plain difference to that rival."""
    name = board.scores.rank_by[0]
    column, leads = board.scores.columns[name], board.differences[name]
    if board.is_by_mean or leads is None:
        return []
    size = _with_unit(leads.lead[rival], column)
    theirs = board.scores.entries[rival]
    return [f"Its mean {column.title} minus that of {theirs} is {size} {_interval(leads, rival)}."]


def _sentence(words: str) -> str:
    return f"{words[0].upper()}{words[1:]}."


def _decision(board: Board) -> list[str]:
    first, *others = board.scores.entries
    if tied := [name for name, rank in zip(others, board.ranks[1:], strict=True) if rank == 1]:
        title = board.standing.column.title
        return [f"No winner is shown: {first} ties with {_listed(tied)} in {title}."]
    if board.leads is None:
        return [f"No winner is shown, though {first} {_lead(board, 1)}.", *_untested(board)]
    leads = board.leads[0]
    closest = 1 + int(np.argmax(leads.p[1:]))
    test = _test(board, leads.p[closest])
    if board.winner is None:
        return [
            f"No winner is shown: {first} {_lead(board, closest)}, which could be chance.",
            _sentence(test),
            f"There are too few cases to decide so small a lead: {_needed(board, leads)}.",
            *_in_metric_units(board, closest),
        ]
    if len(others) > 1:
        test = f"against each of the {len(others)} others, {test}{' or less' * ('=' in test)}"
    sentences = [f"{first} wins: it {_lead(board, 1)}.", _sentence(test)]
    sentences += _in_metric_units(board, 1)
    if stacks := [it.dataset for it in board.design.parts if it.is_one_stack]:
        where = f"in {_listed(stacks)} " * (len(board.design.parts) > 1)
        sentences.append(_sentence(f"{where}the scores come from one stack, and others may differ"))
    return sentences


def _losses(board: Board) -> list[str]:
    """The metrics on which another entry has a better mean than the first."""
    scores, losses = board.scores, []
    for name, column in scores.columns.items():
        means = scores.means[name]
        ranks = ranks_of(column.sign * means)
        if ranks[0] > 1:
            best = int(np.argmin(ranks))
            size = _with_unit(abs(means[best] - means[0]), column)
            losses.append(f"{column.title} (to {scores.entries[best]}, by {size})")
    return [f"{scores.entries[0]} loses on mean {_listed(losses)}."] if losses else []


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


def verdict_of(board: Board) -> str:
    """One sentence with the outcome and the lead, then the test, and then what qualifies it."""
    if not board.scores.entries:
        if len(board.scores.datasets) > 1:
            return "No competing entry covers every dataset, so there is no overall ranking."
        return "No entry is ranked."
    sentences = ["With one ranked entry there is nothing to compare."]
    if len(board.ranks) > 1:
        is_alone_in_front = board.ranks[1] > 1
        sentences = _decision(board) + (_losses(board) if is_alone_in_front else [])
    return " ".join(sentences + _better_baselines(board))
