"""The statistics, against SciPy and tables worked by hand."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy import stats
from scipy.signal import lfilter

from denoise_score.ranking.blocks import blocks_of, neighbour_correlation
from denoise_score.ranking.bootstrap import Draws, kendall_tau
from denoise_score.ranking.claims import adjusted_p_values, holm, rank_intervals
from denoise_score.ranking.lineup import boards_of
from denoise_score.ranking.methods import METHODS, OVERALLS, Scheme
from denoise_score.ranking.ranks import ranks_of
from denoise_score.ranking.table import Case, Column, Scores
from denoise_score.ranking.verdict import verdict_of
from denoise_score.ranking.wilcoxon import z_scores

# A leads on five cases and fails on one. B is steady, and always just ahead of C.
TABLE = {"A": [31, 32, 33, 34, 35, 0], "B": [30, 30, 30, 30, 30, 30], "C": [29, 28, 27, 26, 25, 24]}
COLUMNS = {"psnr": Column("PSNR", "dB"), "mae": Column("MAE", sign=-1)}


def rank(table, method="mean", metrics=("psnr",), datasets=None, groups=None, **options):
    values = np.array(list(table.values()), float).reshape(len(table), -1, len(metrics))
    blank, name = [""] * values.shape[1], options.pop("name", "{}")
    names = map(name.format, range(len(blank)))
    cases = list(map(Case, datasets or blank, names, groups or blank))
    columns = {name: COLUMNS[name] for name in metrics}
    scores = Scores(list(table), cases, columns, values, options.pop("rank_by", metrics))
    return boards_of(scores, Scheme(method, **options))


def standings(board):
    return list(
        zip(board.ranks, board.scores.entries, map(approx, board.standing.values[0]), strict=True)
    )


def noisy(cases, seed=0):
    random = np.random.default_rng(seed)
    return {"A": random.normal(31, 1, cases), "B": random.normal(30, 1, cases)}


def assert_same_test(board, expected):
    leads = board.leads[0]
    assert leads.p[1] == approx(expected.pvalue)
    return leads.low[1], leads.high[1]


@pytest.mark.parametrize(
    ("method", "expected"),
    [
        ("mean", [(1, "B", 30), (2, "A", 27.5), (3, "C", 26.5)]),
        ("median", [(1, "A", 32.5), (2, "B", 30), (3, "C", 26.5)]),
        ("mean-rank", [(1, "A", 8 / 6), (2, "B", 11 / 6), (3, "C", 17 / 6)]),
        # B over C has W = 21, z = 2.10. A's one loss has the top rank: W = 15, z = 0.84.
        ("significance", [(1, "B", 1), (2, "A", 0), (2, "C", 0)]),
    ],
)
def test_each_method_on_a_table_worked_by_hand(method, expected):
    assert standings(rank(TABLE, method)[0]) == expected
    by_mean = rank(TABLE)[0]
    side_by_side = dict(zip(by_mean.scores.entries, by_mean.ranks_by_method[method], strict=True))
    assert side_by_side == {entry: place for place, entry, _ in expected}


@pytest.mark.parametrize("method", METHODS)
def test_an_error_is_better_low(method):
    assert rank({"large": range(1, 7), "small": range(6)}, method, ("mae",))[0].winner == "small"


def test_ties_share_the_lowest_rank():
    assert ranks_of(np.array([5.0, 9, 7, 7, 0, 0])).tolist() == [4, 1, 2, 2, 5, 5]


def test_the_same_scores_in_another_order_tie():
    (board,) = rank({"A": [0.1, 0.2, 0.3], "B": [0.3, 0.2, 0.1]})
    assert verdict_of(board) == "No clear winner. A ties with B in mean PSNR."


@pytest.mark.parametrize("method", METHODS)
def test_rounding_noise_makes_no_winner(method):
    scores = np.linspace(20, 40, 30)
    (board,) = rank({"A": scores, "B": scores + 1e-11}, method)
    assert (board.ranks.tolist(), board.winner) == ([1, 1], None)


def test_several_metrics_average_their_ranks():
    (board,) = rank({"A": [[30, 5]], "B": [[29, 1]], "C": [[28, 2]]}, metrics=("psnr", "mae"))
    assert standings(board) == [(1, "B", 1.5), (2, "A", 2), (3, "C", 2.5)]


def test_the_overall_board_is_by_the_datasets_means_or_by_their_ranks():
    table, datasets = {"A": [99, 1, 1], "B": [3, 3, 3], "C": [2, 2, 2]}, ["one", "two", "two"]
    overall, one, two = rank(table, datasets=datasets)
    assert standings(overall) == [(1, "A", 50), (2, "B", 3), (3, "C", 2)]
    assert (one.scores.entries[0], two.scores.entries[0]) == ("A", "B")
    by_ranks = rank(table, datasets=datasets, overall="mean-rank")[0]
    assert standings(by_ranks) == [(1, "B", 1.5), (2, "A", 2), (3, "C", 2.5)]


def test_the_paired_test_is_scipys():
    table = noisy(12)
    expected = stats.ttest_rel(*table.values())
    assert assert_same_test(rank(table)[0], expected) == approx(expected.confidence_interval())


def test_groups_that_span_datasets_are_tested_once():
    table = noisy(24)
    board = rank(table, datasets=["a"] * 12 + ["b"] * 12, groups=list("uuvvwwxxyyzz") * 2)[0]
    expected = stats.ttest_rel(*(it.reshape(2, 6, 2).mean(axis=(0, 2)) for it in table.values()))
    assert assert_same_test(board, expected) == approx(expected.confidence_interval())


def test_two_datasets_weigh_alike_in_welchs_test():
    table = noisy(66)
    table["A"][:6] += [9, -5, 7, -4, 3, 0]
    gaps = table["A"] - table["B"]
    expected = stats.ttest_ind(gaps[:6] / 2, -gaps[6:] / 2, equal_var=False)
    board = rank(table, datasets=["small"] * 6 + ["large"] * 60)[0]
    assert assert_same_test(board, expected) == approx(expected.confidence_interval())


def test_the_verdict_gives_plain_words_and_then_the_test():
    # The differences have a mean of 2 and an error of 1 / sqrt(5); t(4) is 2.776 at 97.5%.
    table = {"A": [[30 + gap, 5] for gap in (1, 1, 2, 3, 3)], "B": [[30, 4.5]] * 5}
    assert verdict_of(rank(table, metrics=("psnr", "mae"), rank_by=["psnr"])[0]) == (
        "A wins. It is ahead of B by 2 dB in mean PSNR. That lead is more than chance would easily "
        "explain. By mean MAE, another entry does better. The lead over B has a 95% interval of "
        "0.758 to 3.24 dB. A two-sided paired t-test over 5 cases gives p = 0.0111. The leader "
        "loses on mean MAE (to B, by 0.5)."
    )


def test_the_first_must_beat_all_and_not_just_the_second():
    erratic = 8 + np.tile([-8.0, 8], 10)
    (board,) = rank({"A": np.full(20, 10), "twin": np.full(20, 9.9), "erratic": erratic})
    assert verdict_of(board).startswith(
        "No clear winner. A is first, ahead of erratic by 2 dB in mean PSNR, but that could be "
        "chance. The results leave first place open between 2 entries."
    )
    assert board.rank_intervals.tolist() == [[1, 2], [2, 3], [1, 3]]


def test_the_cases_that_it_asks_for_find_the_lead_four_times_in_five():
    gaps = stats.zscore(np.arange(10), ddof=1) + 0.5
    verdict = verdict_of(rank({"A": 30 + gaps, "B": np.full(10, 30)})[0])
    needed = int(verdict.split("about ")[1].split()[0])
    power = stats.nct.sf(stats.t.isf(0.025, needed - 1), needed - 1, 0.5 * needed**0.5)
    assert power == approx(0.8, abs=0.02)


@pytest.mark.parametrize(
    ("cases", "options", "words"),
    [
        (1, {}, "with 1 case, at least 5 would be needed"),
        (4, {}, "with 4 cases, about 5 cases would be needed"),
        (5, {"method": "median"}, "with 5 cases, at least 6 would be needed"),
        (8, {"groups": ["mouse"] * 8}, "with 1 group, at least 3 would be needed"),
        (8, {"datasets": ["many"] * 7 + ["lone"]}, "there is 1 in lone"),
    ],
)
def test_too_few_cases_give_no_claim(cases, options, words):
    board = rank({"A": range(1, cases + 1), "B": range(cases)}, **options)[0]
    assert (board.winner, board.rank_intervals, board.stability) == (None, None, None)
    assert words in verdict_of(board)


@st.composite
def challenges(draw):
    """Tables with ties, copies, steady leads and outliers, in datasets and groups of any size."""
    random = np.random.default_rng(draw(st.integers(0, 10**6)))
    entries, cases = draw(st.integers(2, 7)), draw(st.integers(6, 30))
    metrics = draw(st.sampled_from([("psnr",), ("mae",), ("psnr", "mae")]))
    spread = random.choice([0, 0.1, 1, 3], (entries, 1, 1))
    values = random.integers(0, 4, (entries, 1, 1)) + spread * random.normal(
        size=(entries, cases, len(metrics))
    )
    values = values.round(draw(st.sampled_from([0, 9]))) * [COLUMNS[it].sign for it in metrics]
    small = draw(st.sampled_from([0, 2, cases // 2]))
    options = {"metrics": metrics, "datasets": ["a"] * small + ["b"] * (cases - small)}
    if draw(st.booleans()):
        options["groups"] = list(map(str, random.integers(0, 12, cases)))
    options["name"] = draw(st.sampled_from(["{}", "stack[{}]"]))
    return dict(zip("ABCDEFG", values, strict=False)), options


@pytest.mark.parametrize("overall", OVERALLS)
@pytest.mark.parametrize("method", METHODS)
@given(challenges())
def test_verdict_intervals_and_map_never_contradict_each_other(method, overall, challenge):
    table, options = challenge
    for board in rank(table, method, overall=overall, **options):
        verdict = verdict_of(board)
        assert verdict.startswith(f"{board.winner} wins" if board.winner else "No clear winner")
        assert ("more than chance" in verdict) == (board.winner is not None)
        assert "nan" not in verdict
        if not board.is_tested:
            assert board.winner is None
            continue
        beats, (low, high), ranks = board.p_values < 0.05, board.rank_intervals.T, board.ranks
        assert ((low <= ranks) & (ranks <= high)).all()
        assert not (beats & (ranks[:, None] >= ranks)).any()
        assert (low - 1).tolist() == beats.sum(axis=0).tolist()
        assert (len(ranks) - high).tolist() == beats.sum(axis=1).tolist()
        signs = beats[0, 1:].all(), high[0] == 1, min(low[1:]) > 1, min(board.leads[0].low[1:]) > 0
        assert set(signs) == {board.winner is not None}
        assert all((board.leads[at].low[beaten] > 0).all() for at, beaten in enumerate(beats))
        if "could be chance" in verdict:
            assert float(verdict.split("interval of ")[1].split()[0]) <= 0


@settings(max_examples=100)
@given(challenges())
def test_removing_an_entry_never_changes_the_order_of_the_others(challenge):
    table, options = challenge
    options["rank_by"] = options["metrics"][:1]
    order = list(rank(table, **options)[0].scores.entries)
    order.remove("A")
    del table["A"]
    assert rank(table, **options)[0].scores.entries == order


def test_holm_adjusts_each_entrys_own_tests():
    p = np.array([[0, 0.01, 0.04, 0.03]] * 4)
    assert holm(p)[0].tolist() == approx([1, 0.03, 0.06, 0.06])


def test_a_winner_needs_no_adjustment_but_other_claims_do():
    p = np.array([[1, 0.04, 0.04], [0.04, 1, 0.04], [0.04, 0.04, 1]])
    assert rank_intervals(adjusted_p_values(p, np.arange(1, 4))).tolist() == [
        [1, 1],
        [2, 3],
        [2, 3],
    ]


def test_no_one_wins_by_elimination():
    p = np.array([[1, 0.001, 0.06], [0.001, 1, 0.001], [0.06, 0.001, 1]])
    assert rank_intervals(adjusted_p_values(p, np.arange(1, 4))).tolist() == [
        [1, 2],
        [2, 3],
        [1, 3],
    ]


@pytest.mark.parametrize("decimals", [0, 6])
def test_wilcoxon_matches_scipy(decimals):
    first, *others = np.random.default_rng(1).normal(0, 2, (9, 15)).round(decimals)
    # Thirds of equal differences are equal but for rounding, and must still tie.
    for other, z in zip(others, z_scores(first / 3, np.array(others) / 3)[0], strict=True):
        expected = stats.wilcoxon(first - other, correction=True, method="approx")
        assert 2 * stats.norm.sf(abs(z)) == approx(expected.pvalue)


def test_resampled_wilcoxon_is_close_to_ranking_each_draw_anew():
    random = np.random.default_rng(0)
    gaps, counts = random.normal(0.7, 1, 400), random.multinomial(400, [1 / 400] * 400, 30)
    found = z_scores(gaps, np.zeros((1, 400)), Draws(counts.astype(float), np.ones(30)))[:, 0]
    options = {"alternative": "greater", "method": "approx"}
    expected = [stats.wilcoxon(gaps.repeat(it), **options).zstatistic for it in counts]
    assert found == approx(expected, abs=0.2)


def test_kendalls_tau_matches_scipy():
    full, drawn = np.array([1, 2, 2, 4, 5]), np.array([[2, 1, 3, 3, 5], [5, 4, 3, 2, 1]])
    assert kendall_tau(full, drawn) == approx(
        np.mean([stats.kendalltau(full, d)[0] for d in drawn])
    )


def test_neighbours_are_judged_by_the_differences_between_entries():
    random = np.random.default_rng(0)
    drifting = lfilter([1], [1, -0.8], random.normal(size=(3, 4000)))
    erratic = random.normal(0, 9, (20, 4000))
    assert neighbour_correlation(drifting, [4000]) == approx(0.8, abs=0.02)
    assert neighbour_correlation(erratic + 99 * drifting[0], [4000]) == approx(0, abs=0.02)
    assert neighbour_correlation(np.vstack([drifting, erratic]), [4000]) == approx(0.8, abs=0.05)


def test_blocks_are_as_long_as_the_correlation_calls_for():
    assert np.bincount(blocks_of([120], 0.5)).tolist() == [6] * 20
    assert np.bincount(blocks_of([120], 0.99)).tolist() == [40] * 3
    assert blocks_of([2, 3, 2], 0.9).tolist() == [0, 0, 1, 1, 1, 2, 2]
    assert np.bincount(blocks_of([20_000], 0)).tolist() == [4] * 5000
    assert blocks_of([4], 0.05).tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize("cases", [5, 40])
def test_score_intervals_cover_the_truth_about_95_times_in_100(cases):
    random = np.random.default_rng(2)
    tables = (dict(enumerate(random.normal(30, 2, (10, cases)))) for _ in range(100))
    boards = (rank(table, seed=seed)[0] for seed, table in enumerate(tables))
    low, high = np.vstack([board.stability.score_intervals for board in boards]).T
    assert 0.93 <= np.mean((low < 30) & (high > 30)) <= 0.97
