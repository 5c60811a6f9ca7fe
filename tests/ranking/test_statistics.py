import numpy as np
import pytest
from pytest import approx
from scipy import stats

from denoise_score.metrics import METRICS
from denoise_score.outputs.leaderboard import verdict
from denoise_score.ranking.boards import Scores, _kendall_tau, boards
from denoise_score.ranking.methods import METHODS
from denoise_score.ranking.ranks import ranks_of
from denoise_score.ranking.wilcoxon import holm_adjusted, pairwise

# A leads on five cases and fails on one. B is steady, and always just ahead of C.
TABLE = {"A": [31, 32, 33, 34, 35, 0], "B": [30, 30, 30, 30, 30, 30], "C": [29, 28, 27, 26, 25, 24]}


def rank(table, method="mean", metrics=("psnr",), datasets=None, seed=0):
    values = np.array(list(table.values()), float)
    values = values.reshape(len(table), -1, len(metrics))
    columns = {name: METRICS[name] for name in metrics}
    return boards(
        Scores(list(table), values, datasets or [""] * values.shape[1], columns, metrics),
        method,
        seed,
    )


def standings(board):
    return [(row.rank, row.entry, approx(row.score)) for row in board.rows]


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


@pytest.mark.parametrize("method", METHODS)
def test_an_error_is_better_low(method):
    assert (
        rank({"small": range(6), "large": range(1, 7)}, method, ("mae",))[0].rows[0].entry
        == "small"
    )


def test_ties_share_the_lowest_rank():
    assert ranks_of(np.array([5.0, 9, 7, 7, 0, 0])).tolist() == [4, 1, 2, 2, 5, 5]


def test_the_same_scores_in_another_order_tie():
    (board,) = rank({"A": [0.1, 0.2, 0.3], "B": [0.3, 0.2, 0.1]})
    assert [row.rank for row in board.rows] == [1, 1]
    assert "A ties for first place with B" in verdict(board)


def test_several_metrics_average_their_ranks():
    table = {"A": [[30, 5]], "B": [[29, 1]], "C": [[28, 2]]}
    (board,) = rank(table, metrics=("psnr", "mae"))
    assert standings(board) == [(1, "B", 1.5), (2, "A", 2), (3, "C", 2.5)]


def test_datasets_have_a_board_each_and_one_from_their_mean_ranks():
    table = {"A": [99, 1, 1], "B": [3, 3, 3], "C": [2, 2, 2]}
    overall, one, two = rank(table, datasets=["one", "two", "two"])
    assert standings(overall) == [(1, "B", 1.5), (2, "A", 2), (3, "C", 2.5)]
    assert (one.rows[0].entry, two.rows[0].entry) == ("A", "B")
    assert overall.rows[1].means == {"psnr": 50}


@pytest.mark.parametrize("method", ["mean", "median", "mean-rank"])
def test_an_entry_ahead_on_all_six_cases_wins_every_sample(method):
    (board,) = rank({"A": [1.1, 20.2, 3.3, 40.4, 5.5, 60.6], "B": [1, 20, 3, 40, 5, 60]}, method)
    assert board.uncertainty.rank_shares.tolist() == [[1, 0], [0, 1]]
    assert board.uncertainty.kendall_tau == 1
    assert "is distinguishable" in verdict(board)


def test_a_narrow_lead_is_not_distinguishable():
    assert "is not distinguishable" in verdict(rank(TABLE)[0])


@pytest.mark.parametrize("method", METHODS)
def test_rounding_noise_makes_no_winner(method):
    scores = np.linspace(20, 40, 30)
    assert [row.rank for row in rank({"A": scores, "B": scores + 1e-11}, method)[0].rows] == [1, 1]


def test_differences_that_are_equal_but_for_rounding_tie():
    whole = np.random.default_rng(0).integers(3, 12, (3, 40)).astype(float)
    assert holm_adjusted([whole / 3]) == approx(holm_adjusted([whole]))


@pytest.mark.parametrize("names", ["BC", "CB"])
def test_first_must_be_distinguishable_from_all_that_are_second(names):
    steady, erratic = np.full(20, 9.0), 9 + np.tile([-8.0, 8], 10)
    (board,) = rank({"A": np.full(20, 10.0), names[0]: steady, names[1]: erratic})
    assert "not distinguishable from second (B, C)" in verdict(board)


def test_the_overall_test_weighs_datasets_as_the_ranking_does():
    datasets = ["large"] * 60 + ["one"] * 10 + ["two"] * 10
    lead = np.repeat([-1, 1], [60, 20]) * np.linspace(2, 1, 80)
    overall, *_ = rank({"A": 30 + lead, "B": np.full(80, 30)}, datasets=datasets)
    # Scaled, a sweep is 1/4 above the mean; the variance of W+ is n (n + 1) (2n + 1) / 24.
    variance = sum((2 * n + 1) / (24 * n * (n + 1)) for n in (60, 10, 10))
    p = stats.norm.sf((1 / 4 - 0.5 / (60 * 61)) / variance**0.5)
    assert overall.rows[0].entry == "A"
    assert overall.uncertainty.p_values[0, 1] == approx(2 * p)


def test_too_few_cases_in_any_dataset_give_no_interval():
    overall, many, few = rank({"A": range(1, 10), "B": range(9)}, datasets=["a"] * 5 + ["b"] * 4)
    assert (overall.uncertainty, few.uncertainty) == (None, None)
    assert "too few cases" in verdict(overall)
    assert many.uncertainty.rank_intervals.tolist() == [[1, 1], [2, 2]]


@pytest.mark.parametrize("method", METHODS)
def test_a_case_drawn_twice_counts_twice(method):
    random = np.random.default_rng(0)
    merits = random.integers(0, 9, (4, 12)) + np.arange(4.0)[:, None]
    counts = random.multinomial(12, [1 / 12] * 12, 20).astype(np.int32)
    summarise, once = METHODS[method].summarise, np.ones((1, 12), np.int32)
    copied = [summarise(merits.repeat(drawn, axis=1), once)[0] for drawn in counts]
    assert summarise(merits, counts) == approx(np.array(copied))


@pytest.mark.parametrize("decimals", [0, 6])
def test_wilcoxon_matches_scipy(decimals):
    random = np.random.default_rng(1)
    merits = random.normal(0, 2, (3, 15)).round(decimals)
    counts = random.multinomial(15, [1 / 15] * 15, 5).astype(np.int32)
    for first, second, found in pairwise([(merits, counts)]):
        for p, drawn in zip(found, counts, strict=True):
            differences = (merits[first] - merits[second]).repeat(drawn)
            options = {"alternative": "greater", "correction": True, "method": "approx"}
            assert p == approx(stats.wilcoxon(differences, **options).pvalue)


def test_holm_multiplies_the_smallest_p_by_the_number_of_tests():
    p = stats.norm.sf((21 - 10.5 - 0.5) / (6 * 7 * 13 / 24) ** 0.5)
    adjusted = holm_adjusted([np.array(list(TABLE.values()), float)])
    assert (adjusted[1, 2], adjusted[2, 1]) == approx((6 * p, 1))


def test_kendalls_tau_matches_scipy():
    full, drawn = np.array([1, 2, 2, 4, 5]), np.array([[2, 1, 3, 3, 5], [5, 4, 3, 2, 1]])
    assert _kendall_tau(full, drawn) == approx(
        np.mean([stats.kendalltau(full, d)[0] for d in drawn])
    )


@pytest.mark.parametrize("cases", [12, 40])
def test_score_intervals_cover_the_truth_about_95_times_in_100(cases):
    random = np.random.default_rng(2)
    intervals = np.vstack(
        [
            rank(dict(enumerate(random.normal(30, 2, (10, cases)))), seed=seed)[
                0
            ].uncertainty.score_intervals
            for seed in range(100)
        ]
    )
    assert 0.93 <= np.mean((intervals[:, 0] < 30) & (intervals[:, 1] > 30)) <= 0.97
