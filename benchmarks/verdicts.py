"""How often the verdict and the rank intervals are right, on simulated scores with a known truth.

A simulated challenge is an array of scores by entry and case, in dB. Cases differ in difficulty,
and the difference between two entries has a standard deviation of 0.3 dB.
"""

import zlib
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
from numpy.random import Generator
from scipy.signal import lfilter

from benchmarks.timing import table
from denoise_score.ranking.boards import Board
from denoise_score.ranking.methods import METHODS, Scheme
from denoise_score.ranking.table import Case, Column, Scores

SPREAD = 0.3 / np.sqrt(2)  # of one entry's score
Challenge = Callable[[Generator], Scores]


def scores_of(values: np.ndarray, cases: Sequence[Case] = (), **more: object) -> Scores:
    """A table whose entries are named by their positions."""
    values = np.atleast_3d(values)
    cases = cases or [Case("", str(at)) for at in range(values.shape[1])]
    columns = {f"m{at}": Column(f"M{at}", "dB") for at in range(values.shape[2])}
    entries = [str(at) for at in range(len(values))]
    return Scores(entries, cases, columns, values, list(columns), **more)


def _difficulty(random: Generator, cases: int) -> np.ndarray:
    return random.normal(30, 3, cases)


def normal(random: Generator, entries: int, cases: int, means: object = 0) -> Scores:
    """Independent cases. `means` gives each entry's true advantage."""
    noise = random.normal(0, SPREAD, (entries, cases))
    return scores_of(_difficulty(random, cases) + np.reshape(means, (-1, 1)) + noise)


def twins(random: Generator, entries: int, cases: int) -> Scores:
    """Equal teams with two similar entries each, one of which is 0.02 dB better."""
    teams = normal(random, (entries + 1) // 2, cases).values[:, :, 0]
    return scores_of(np.vstack([teams, teams + random.normal(-0.02, 0.01, teams.shape)])[:entries])


def heavy_tails(random: Generator, entries: int, cases: int) -> Scores:
    """Student's t with 3 degrees of freedom."""
    return scores_of(_difficulty(random, cases) + SPREAD * random.standard_t(3, (entries, cases)))


def skewed(random: Generator, entries: int, cases: int) -> Scores:
    """All entries have a long tail of bad cases."""
    return scores_of(_difficulty(random, cases) - random.exponential(SPREAD, (entries, cases)))


def one_skewed(random: Generator, entries: int, cases: int) -> Scores:
    """One entry has a long tail of bad cases, and the same mean as the steady others."""
    values = _difficulty(random, cases) + random.normal(0, SPREAD / 4, (entries, cases))
    values[0] += SPREAD - random.exponential(SPREAD, cases)
    return scores_of(values)


def _specimens(random: Generator, entries: int, of: np.ndarray) -> np.ndarray:
    """Scores of which 80% of the variance is common to a specimen. `of` is each case's."""
    common = random.normal(0, SPREAD, (entries, of.max() + 1))[:, of]
    return _difficulty(random, len(of)) + common + random.normal(0, SPREAD / 2, common.shape)


def groups(random: Generator, entries: int, cases: int, uneven: bool = False) -> Scores:
    """`cases` declared specimens of 4 fields or, if uneven, one of 20 and the others of 1 to 4."""
    sizes = [20, *(1 + np.arange(cases - 1) % 4)] if uneven else 4
    of = np.repeat(np.arange(cases), sizes)
    named = [Case("", str(at), str(group)) for at, group in enumerate(of)]
    return scores_of(_specimens(random, entries, of), named)


def shared_groups(random: Generator, entries: int, cases: int) -> Scores:
    """`cases` declared specimens, each imaged once for each of three datasets."""
    named = [Case(dataset, str(at), str(at)) for dataset in "abc" for at in range(cases)]
    return scores_of(_specimens(random, entries, np.tile(np.arange(cases), 3)), named)


def unequal_datasets(random: Generator, entries: int, cases: int) -> Scores:
    """A dataset of 3 cases beside one of `cases`."""
    named = [Case("a" if at < 3 else "b", str(at)) for at in range(3 + cases)]
    return scores_of(normal(random, entries, len(named)).values, named)


def _drifting(random: Generator, entries: int, planes: int) -> np.ndarray:
    steps = random.normal(0, SPREAD * np.sqrt(1 - 0.9**2), (entries, 100 + planes))
    return _difficulty(random, planes) + lfilter([1], [1, -0.9], steps)[:, 100:]


def _split(count: int) -> list[Case]:
    return [Case("", f"stack[{at}]") for at in range(count)]


def neighbours(random: Generator, entries: int, planes: int) -> Scores:
    """Cases split from one file, with an autocorrelation of 0.9."""
    return scores_of(_drifting(random, entries, planes), _split(planes))


def movie(random: Generator, entries: int, planes: int) -> Scores:
    """One case, whose frames have an autocorrelation of 0.9."""
    frames = _drifting(random, entries, planes)[:, :, None]
    return scores_of(frames.mean(axis=1, keepdims=True), frames={"": frames})


def fields(random: Generator, entries: int) -> Scores:
    """12 undeclared specimens of 4 fields, in one file."""
    return scores_of(_specimens(random, entries, np.arange(48) // 4), _split(48))


def two_metrics(random: Generator, entries: int, cases: int) -> Scores:
    """Ranked by two metrics that mostly agree."""
    first = normal(random, entries, cases).values
    return scores_of(np.dstack([first, first + random.normal(0, SPREAD / 3, first.shape)]))


def two_datasets(random: Generator, entries: int, cases: int) -> Scores:
    """Two datasets that share the cases equally."""
    named = [Case("ab"[2 * at // cases], str(at)) for at in range(cases)]
    return scores_of(normal(random, entries, cases).values, named)


def leader(random: Generator, lead: float, cases: int, split: bool = False) -> Scores:
    """30 entries, of which the first leads all others."""
    values = normal(random, 30, cases, [lead] + [0] * 29).values
    return scores_of(values, _split(cases) if split else ())


def best_of_several(random: Generator, tries: int) -> Scores:
    """Two equal teams on 30 cases. One has a single entry, and the other its best of several."""
    values = normal(random, 1 + tries, 30).values
    return scores_of(values[[0, 1 + np.argmax(values[1:].mean(axis=(1, 2)))]])


def rate(
    challenge: Challenge, holds: Callable[[Board], bool], runs: int, scheme: Scheme | None = None
) -> float:
    """The percentage of simulated challenges on whose board something holds."""
    # A seed for each setting, so that one figure does not depend on which others are run.
    random = np.random.default_rng(zlib.crc32(repr(getattr(challenge, "keywords", "")).encode()))
    boards = (Board.of(challenge(random), scheme or Scheme()) for _ in range(runs))
    return 100 * sum(map(holds, boards)) / runs


def has_winner(board: Board) -> bool:
    """Among equal entries, any winner is a false one."""
    return board.winner is not None


def first_wins(board: Board) -> bool:
    """Whether the entry that is truly best is the winner."""
    return board.winner == "0"


def covers_leader(board: Board) -> bool:
    """Whether the leader's interval holds its true rank, which is its position plus 1."""
    low, high = board.rank_intervals[0]
    return bool(low <= int(board.scores.entries[0]) + 1 <= high)


def has_single_ranks(board: Board) -> bool:
    """Whether every entry's interval is one rank."""
    return bool((board.rank_intervals[:, 0] == board.rank_intervals[:, 1]).all())


def ladder(random: Generator, entries: int, cases: int, step: float) -> Scores:
    """Each entry is `step` worse than the one before."""
    return normal(random, entries, cases, -step * np.arange(entries))


def _false_winners(challenge: Callable[..., Scores], entries: Sequence[int], **more: int) -> list:
    # False winners are commonest with few entries, so those get the most runs.
    runs = {count: 5000 if count < 5 else 1000 if count < 30 else 200 for count in entries}
    return [rate(partial(challenge, entries=n, **more), has_winner, runs[n]) for n in entries]


def _independent_rows() -> Iterator[list[object]]:
    for title, challenge in {
        "Normal": normal,
        "Two similar entries a team": twins,
        "Heavy tails": heavy_tails,
        "Declared groups": groups,
        "Declared groups of uneven size": partial(groups, uneven=True),
        "Groups that span datasets": shared_groups,
        "A second dataset of 3 cases": unequal_datasets,
        "All skewed": skewed,
        "One entry skewed": one_skewed,
    }.items():
        entries = (3, 4, 10, 100) if challenge is twins else (2, 5, 30, 100)
        by_cases = [_false_winners(challenge, entries, cases=n) for n in (6, 12, 30, 120)]
        yield [title, *map(max, by_cases)]


def _neighbour_rows() -> Iterator[list[object]]:
    entries = 2, 5, 30
    for planes in (120, 1000):
        yield [f"{planes} cases of one file", *_false_winners(neighbours, entries, planes=planes)]
        yield [f"{planes} frames of one movie", *_false_winners(movie, entries, planes=planes)]
    yield ["12 specimens of 4 fields", *_false_winners(fields, entries)]


def _other_scheme_rows() -> Iterator[list[object]]:
    settings = [(f"--method {name}", normal, Scheme(name)) for name in list(METHODS)[1:]]
    settings += [("--overall mean-rank", two_datasets, Scheme(overall="mean-rank"))]
    for title, challenge, scheme in [*settings, ("Two metrics", two_metrics, Scheme())]:
        false = [
            rate(partial(challenge, entries=2, cases=n), has_winner, 2000, scheme)
            for n in (6, 12, 30, 120)
        ]

        def ahead(random: Generator, challenge: Callable[..., Scores] = challenge) -> Scores:
            scores = challenge(random, 30, 30)
            scores.values[0] += 0.3
            return scores

        yield [title, *false, rate(ahead, first_wins, 200, scheme)]


def _power_rows() -> Iterator[list[object]]:
    for lead, cases in ((1, 8), (0.3, 30)):
        for split, kind in ((False, "cases"), (True, "independent cases of one file")):
            challenge = partial(leader, lead=lead, cases=cases, split=split)
            yield [f"A lead of {lead} dB on {cases} {kind}", rate(challenge, first_wins, 1000)]
    apart = partial(ladder, entries=30, cases=12, step=1)
    yield ["Single ranks for all, 1 dB apart on 12 cases", rate(apart, has_single_ranks, 1000)]


def _coverage_rows() -> Iterator[list[object]]:
    for entries, cases in ((2, 8), (5, 8), (30, 8), (30, 30)):
        steps = (0.001, 0.01, 0.03, 0.1)
        ladders = [partial(ladder, entries=entries, cases=cases, step=step) for step in steps]
        yield [f"{entries} by {cases}", *(rate(it, covers_leader, 2000) for it in ladders)]


def main() -> None:
    """Print the tables of docs/ranking.md."""
    counts = ["6", "12", "30", "120"]
    title = "False winners (%) by cases or groups: the worst of 2 to 100 entries"
    table(title, ["Scores", *counts], _independent_rows())
    title = "False winners (%) with undeclared neighbours, by entries"
    table(title, ["Scores", "2", "5", "30"], _neighbour_rows())
    tries = 1, 3, 10
    row = [rate(partial(best_of_several, tries=it), has_winner, 5000) for it in tries]
    table(
        "False winners (%) by one team's entries, of which the best counts",
        list(map(str, tries)),
        [row],
    )
    table("Found (%) among 30 entries", ["Truth", "Found"], _power_rows())
    title = "The leader's interval covers its true rank (%), by dB between entries"
    table(title, ["Entries by cases", "0.001", "0.01", "0.03", "0.1"], _coverage_rows())
    title = "Other rankings: false winners (%) of 2 entries by cases, and a lead of 0.3 dB found"
    table(title, ["Ranking", *counts, "Found"], _other_scheme_rows())
