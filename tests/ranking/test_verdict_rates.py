"""A small run of benchmarks/verdicts.py. The bounds leave room for its few hundred challenges."""

from functools import partial

import pytest

from benchmarks import verdicts as sim
from denoise_score.ranking.methods import Scheme


@pytest.mark.parametrize(
    ("challenge", "most"),
    [
        (partial(sim.normal, entries=2, cases=6), 8),
        (partial(sim.twins, entries=10, cases=30), 8),
        (partial(sim.heavy_tails, entries=2, cases=12), 8),
        (partial(sim.groups, entries=2, cases=6, uneven=True), 8),
        (partial(sim.shared_groups, entries=2, cases=12), 8),
        (partial(sim.unequal_datasets, entries=2, cases=30), 8),
        (partial(sim.neighbours, entries=2, planes=120), 14),
        (partial(sim.movie, entries=2, planes=120), 14),
        (partial(sim.fields, entries=2), 14),
    ],
    ids=lambda it: it.func.__name__ if callable(it) else None,
)
def test_equal_entries_seldom_have_a_winner(challenge, most):
    assert sim.rate(challenge, sim.has_winner, 300) <= most


@pytest.mark.parametrize("method", ["median", "mean-rank", "significance"])
def test_nor_do_they_under_other_methods(method):
    challenge = partial(sim.groups, entries=2, cases=8)
    assert sim.rate(challenge, sim.has_winner, 150, Scheme(method)) <= 8


@pytest.mark.parametrize(("lead", "cases"), [(1, 8), (0.3, 30)])
def test_a_real_lead_is_found_among_30_entries(lead, cases):
    assert sim.rate(partial(sim.leader, lead=lead, cases=cases), sim.first_wins, 100) >= 95


def test_rank_intervals_cover_the_truth_and_are_narrow_where_they_can_be():
    assert (
        sim.rate(partial(sim.ladder, entries=30, cases=8, step=0.01), sim.covers_leader, 100) >= 94
    )
    assert (
        sim.rate(partial(sim.ladder, entries=30, cases=12, step=1), sim.has_single_ranks, 40) >= 95
    )
