"""Finds entries that are copies of each other, by their pixels or by their scores.

Honest denoisers correlate highly, since they estimate the same image. So the squared difference
between two entries is measured as a share of their squared error against the target.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from denoise_score.arrays import Floats
from denoise_score.entries.audit.sketches import Sketches
from denoise_score.inputs.names import some_of
from denoise_score.ranking.table import Scores

# Shares of the error. One identical plane makes a copy; near ones must be a good part of all.
_IDENTICAL, _NEAR, _NEAR_BUT_FOR_NOISE = 1e-4, 0.003, 0.1
_GOOD_PART = 0.25
_LEAST_ERROR = 1e-9  # the sketches of equal planes differ by far less, from float32's rounding
_SLACK = 1.5  # the factor by which estimates from sketches may miss
_CLOSE_DECIBELS, _MOST_CASES, _FEWEST_CASES = 0.002, 0.8, 5


class Likeness(NamedTuple):
    """Two entries that are alike, in what share of their planes or cases, and that in words."""

    first: str
    second: str
    share: float
    evidence: str


def _where(labels: Sequence[str], is_alike: Sequence[bool], noun: str) -> str:
    names = list(dict.fromkeys(it for it, alike in zip(labels, is_alike, strict=True) if alike))
    if all(is_alike):
        return f"all {len(labels):,} {noun}s" if len(labels) > 1 else f"the one {noun}"
    return f"{sum(is_alike):,} of {len(labels):,} {noun}s ({some_of(names)})"


def _is_noise(squares: Floats, rises: Floats) -> bool:
    """Whether differences are noise, given their squares by scale and what they add to the error.

    Noise that is added to one entry raises its error by just its own variance, in every plane.
    Noise that is added to both moves it by less, and is then known by being white.
    """
    moves = rises / squares[:, 0]
    moves *= np.sign(np.median(moves))
    is_added = (moves > 1 / _SLACK) & (moves < _SLACK)
    if len(moves) >= _FEWEST_CASES and is_added.mean() >= _MOST_CASES:
        return True
    slopes = np.median(squares[:, 1:] / squares[:, :1], axis=0)
    is_white = np.all((slopes > 1 / _SLACK) & (slopes < _SLACK))
    return bool(is_white and np.median(np.abs(moves)) < _SLACK)


def _copied_planes(ours: Sketches, theirs: Sketches, squares: Floats) -> tuple[list[bool], str]:
    """Which planes are copies, and in what way, given their squared differences by scale."""
    error = np.minimum(ours["error"], theirs["error"]).clip(_LEAST_ERROR)
    shares = squares[:, 0] / error
    is_close, is_near, how = shares < _NEAR_BUT_FOR_NOISE, shares < _NEAR, "nearly the same pixels"
    rounding = np.maximum(ours["rounding"], theirs["rounding"])
    is_near |= is_close & (squares[:, 0] < _SLACK * rounding)
    is_noisy, rises = is_close & ~is_near, ours["error"] - theirs["error"]
    if is_noisy.any() and _is_noise(squares[is_noisy], rises[is_noisy]):
        is_near, how = is_close, "the same pixels but for a little noise"
    is_identical = shares < _IDENTICAL
    if is_near.sum() < _GOOD_PART * np.isfinite(shares).sum() or (is_near == is_identical).all():
        return is_identical.tolist(), "the same pixels"
    return is_near.tolist(), how


def by_pixels(sketches: Mapping[str, Sketches], labels: Sequence[str]) -> Iterator[Likeness]:
    """The copies in one dataset, given each entry's sketches and the case of each."""
    names, stacked = list(sketches), np.array(list(sketches.values()))
    for at, ours in enumerate(stacked[:-1]):
        gaps = stacked[at + 1 :]["sums"] - ours["sums"]
        for other, squares in enumerate(np.einsum("epsk,epsk->eps", gaps, gaps), at + 1):
            is_copy, how = _copied_planes(ours, stacked[other], squares)
            if any(is_copy):
                where = _where(labels, is_copy, "compared plane")
                evidence = f"{how}, after any gain and offset, in {where}"
                yield Likeness(names[at], names[other], sum(is_copy) / len(is_copy), evidence)


def by_scores(scores: Scores, has_pixels: bool) -> Iterator[Likeness]:
    """The entries whose scores in one dataset agree too well for chance.

    Where the pixels were compared too, only scores that are equal to the last digit count.
    """
    labels, values = [case.label for case in scores.cases], scores.values
    # Short numbers, as typed by hand or at a metric's cap, may be equal by chance.
    is_long = ((values != values.round(4)).sum(axis=2) > 1) | (values != values.round(8)).any(2)
    decibels = [at for at, column in enumerate(scores.columns.values()) if column.unit == "dB"]
    noun = "case" if scores.has_cases else "mean"
    for at, first in enumerate(scores.entries[:-1]):
        is_equal = (values[at + 1 :] == values[at]).all(axis=2) & is_long[at]
        is_close = np.zeros_like(is_equal)
        if not has_pixels and len(labels) >= _FEWEST_CASES:
            ours, theirs = values[at][:, decibels], values[at + 1 :][:, :, decibels]
            is_near = (np.abs(theirs - ours) < _CLOSE_DECIBELS) & (ours != ours.round(1))
            is_close = is_near.any(axis=2) if decibels else (values[at + 1 :] == values[at]).all(2)
            is_close[is_close.mean(axis=1) < _MOST_CASES] = False
        is_alike = is_equal | is_close
        for other in np.flatnonzero(is_alike.any(axis=1)).tolist():
            how = "the same" if (is_alike[other] == is_equal[other]).all() else "nearly the same"
            where = _where(labels, is_alike[other].tolist(), noun)
            second, share = scores.entries[at + 1 + other], float(is_alike[other].mean())
            yield Likeness(first, second, share, f"{how} scores in {where}")
