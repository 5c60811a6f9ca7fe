"""No input costs a score its digits. DENOISE_SCORE_SEARCH_ROUNDS makes these searches longer."""

import math
import os

import numpy as np
import pytest
from pytest import approx

import denoise_score as ds
from denoise_score.metrics import METRICS, SHOT_METRICS
from denoise_score.metrics.metric import Scope
from tests.helpers import call, images
from tests.oracle import exact
from tests.tricks import apply, draw_recipe, hostile_pair

ROUNDS = int(os.environ.get("DENOISE_SCORE_SEARCH_ROUNDS", "1"))
PAIRED = [name for name in METRICS if name not in SHOT_METRICS]  # test_shots.py has the others
RANGES = ["plane", "plane", "case", [3, 97], [0.1, 99.9], 255, 1e-12, 1e25]
SHAPES = {"ms_ssim": (161, 166), "ri_ms_ssim": (177, 178), "micro_ms_ssim": (177, 178)}
SHAPES |= dict.fromkeys(["micro_ssim", "ssim", "si_ssim"], (2, 19, 22))
SHAPES |= dict.fromkeys(["st_psnr", "st_si_psnr"], (6, 4, 5))
DRAWS = {"ms_ssim": 6, "ri_ms_ssim": 1, "micro_ms_ssim": 1, "micro_ssim": 20, "si_ssim": 10}
DRAWS |= dict.fromkeys(["rmse", "st_psnr", "st_si_psnr"], 30)


def fast(metric, x, y, **rules):
    try:
        return call(metric, x, y, **rules)
    except ds.SetupError as error:
        assert "no range" in str(error)
        return math.nan


def assert_exact(metric, x, y, **rules):
    """MAE, RMSE and NRMSE have no bound, so above 1 their error is relative."""
    relative = 0 if METRICS[metric].higher_is_better else 1e-9
    expected = approx(exact(metric, x, y, **rules), abs=1e-6, rel=relative, nan_ok=True)
    assert fast(metric, x, y, **rules) == expected


def draw_rules(metric, random):
    rules = {}
    if METRICS[metric].uses_range:
        rules["data_range"] = RANGES[random.integers(len(RANGES))]
    if metric in ("ssim", "si_ssim"):
        rules["ssim_window"] = str(random.choice(["box", "gaussian"]))
    if metric != "ms_ssim" and METRICS[metric].scope is Scope.IMAGE:
        rules["volumetric"] = random.random() < 0.3
    return rules


@pytest.mark.parametrize("batch", range(ROUNDS))
@pytest.mark.parametrize("metric", PAIRED)
def test_hostile_images_get_their_exact_score(metric, batch):
    for index in range(DRAWS.get(metric, 60)):
        random = np.random.default_rng([batch, index, *metric.encode()])
        rules = draw_rules(metric, random)
        shape = (12, 13, 15) if rules.get("volumetric") else SHAPES.get(metric, (3, 12, 17))
        print(f"draw {index}, {rules}")  # shown if it fails
        assert_exact(metric, *hostile_pair(shape, random), **rules)


@pytest.mark.parametrize("start", range(ROUNDS))
@pytest.mark.parametrize("metric", [it for it in PAIRED if ROUNDS > 1 or DRAWS.get(it) != 1])
def test_a_climb_towards_the_best_score_finds_only_exact_ones(metric, start):
    """As a participant would: keep each change of tricks that raises the score."""
    random = np.random.default_rng([start, *metric.encode()])
    x, y = images(*SHAPES.get(metric, (2, 24, 24)), seed=start, noise=300)
    base = [y, np.zeros(y.shape)][start % 2]
    best, best_score = [], -math.inf
    for _ in range(15 if ROUNDS == 1 else 300):
        recipe = [step for step in best if random.random() < 0.7] + draw_recipe(random, 2)
        score = METRICS[metric].sign * fast(metric, x, apply(base, recipe))
        if score > best_score:
            best, best_score = recipe, score
    assert_exact(metric, x, apply(base, best))


def test_far_pixels_that_cancel_in_a_windows_mean():
    x, y = (side.astype(float) for side in images(13, 20, 24))
    for side in (x, y):
        side[:, 8, 9], side[:, 8, 11] = 1e25, -1e25
    for rules in ({}, {"ssim_window": "gaussian"}, {"volumetric": True}):
        assert_exact("ssim", x, y / 2 + x / 2 * (abs(x) > 1e9), data_range=255, **rules)


@pytest.mark.parametrize("size", [1e7, 1e11, 1e25])
def test_chequers_that_only_the_finest_scale_of_ms_ssim_sees(size):
    chequers = size * (-1.0) ** np.indices((176, 176)).sum(axis=0)
    for x in (images(176, 176)[0], np.indices((176, 176)).sum(axis=0)):
        assert_exact("ms_ssim", x, x + chequers)


@pytest.mark.parametrize("noise", [1e-1, 1e-2, 1e-4, 1e-6, 1e-9, 1e-12])
@pytest.mark.parametrize("data_range", ["plane", 1e-9])
def test_si_psnr_of_nearly_perfect_predictions(noise, data_range):
    x = images(190, 200)[0] if noise in (1e-2, 1e-9) else images(20, 30)[0]
    y = x + np.random.default_rng(0).normal(0, noise, x.shape)
    for gain, level in ((1, 0), (-0.3, 77), (1e-300, 0)):
        assert_exact("si_psnr", x, gain * y + level, data_range=data_range)
    assert_exact("si_psnr", x * 1e9, y * 1e9, data_range=data_range)


@pytest.mark.parametrize("metric", ["si_psnr", "pearson", "dice", "micro_ssim", "si_ssim"])
@pytest.mark.parametrize(("scale", "level"), [(5e-324, 0), (1e-163, 0), (1e26, 0), (1, 2.0**52)])
def test_a_metric_that_ignores_scale_and_offset_does_so_at_the_ends_of_float64(
    metric, scale, level
):
    x, y = images(2, 30, 33)
    y = np.rint(y, dtype=float) * 4 + 1
    y[:, 0, 0], y[:, 0, 1] = 0, 2**13  # so that no other pixel lies on the edge of a bin
    assert fast(metric, x, y * scale + level) == approx(exact(metric, x, y), abs=1e-6)


@pytest.mark.parametrize("kind", ["i8", "u8", ">i8"])
def test_integers_are_scored_only_if_float64_holds_them(kind):
    x = images(8, 9)[0]
    assert ds.pearson(x, (x.astype(kind) + 2**52).astype(kind)) == approx(1)
    with pytest.raises(ds.SubmissionError, match="too many digits"):
        ds.pearson(x, (x.astype(kind) + 2**62).astype(kind))
