"""Ordinary arrays take a short way to their metric, with the results and errors of lists."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import denoise_score
from denoise_score.api import score as usual
from denoise_score.metrics import METRICS
from tests.helpers import call, images
from tests.oracle import exact

SHAPES = (12, 14), (3, 12, 14), (1, 12, 14), (12, 14, 1), (2, 2, 12, 14), (9, 9, 3), (5, 5), (14,)
SPOILERS = None, 0, np.nan, 1e31


def outcome(metric, *arrays, **rules):
    try:
        return call(metric, *arrays, **rules)
    except denoise_score.DenoiseScoreError as error:
        return type(error), str(error)


@pytest.mark.parametrize("metric", METRICS)
@given(
    shape=st.sampled_from(SHAPES),
    data_range=st.sampled_from(["plane", "case", 255, 1, True]),
    volumetric=st.booleans(),
    spoiler=st.sampled_from(SPOILERS),
    side=st.sampled_from([0, 1]),
)
def test_the_outcome_is_that_of_lists(metric, shape, data_range, volumetric, spoiler, side):
    pair = [it.astype(float).reshape(shape) for it in images(1, int(np.prod(shape)))]
    if spoiler is not None:
        pair[side][0] = spoiler
    rules = {"data_range": data_range, "volumetric": volumetric}
    expected = outcome(metric, *(it.tolist() for it in pair), **rules)
    expected = approx(expected, abs=1e-12) if isinstance(expected, float) else expected
    assert outcome(metric, *pair, **rules) == expected


@pytest.mark.parametrize("window", ["box", "gaussian"])
@pytest.mark.parametrize("step", [0, 1e4, 1e15])
def test_patches_that_are_scored_together_get_the_mean_of_their_own_scores(window, step):
    target, prediction = (it + step * np.arange(3)[:, None, None] for it in images(3, 12, 14))
    rules = {"data_range": 255, "ssim_window": window}
    each = [exact("ssim", x, y, **rules) for x, y in zip(target, prediction, strict=True)]
    assert denoise_score.ssim(target, prediction, **rules) == approx(np.mean(each), abs=1e-6)


def test_a_small_batch_is_not_opened_as_a_submission(monkeypatch):
    target, prediction = images(3, 12, 14)
    expected = denoise_score.ssim(target.tolist(), prediction.tolist())
    monkeypatch.setattr(usual, "evaluate", None)
    assert denoise_score.ssim(target, prediction) == expected
