"""No input costs a score its digits. DENOISE_SCORE_SEARCH_ROUNDS makes these searches longer."""

import math
import os

import numpy as np
import pytest
from pytest import approx

import denoise_score as ds
from denoise_score.metrics import METRICS
from tests.helpers import images
from tests.oracle import exact
from tests.tricks import apply, draw_recipe, hostile_pair

ROUNDS = int(os.environ.get("DENOISE_SCORE_SEARCH_ROUNDS", "1"))
RANGES = ["plane", "plane", "case", [3, 97], [0.1, 99.9], 255, 1e-12, 1e25]
SHAPES = {"ms_ssim": (161, 166), "micro_ssim": (2, 19, 22), "ssim": (2, 19, 22)}


def fast(metric, x, y, **rules):
    try:
        return getattr(ds, metric)(x, y, **rules)
    except ds.SetupError as error:
        assert "no range" in str(error)
        return math.nan


def assert_exact(metric, x, y, **rules):
    """MAE and NRMSE have no bound, so above 1 their error is relative."""
    relative = 0 if METRICS[metric].higher_is_better else 1e-9
    expected = approx(exact(metric, x, y, **rules), abs=1e-6, rel=relative, nan_ok=True)
    assert fast(metric, x, y, **rules) == expected


def draw_rules(metric, random):
    rules = {}
    if metric in ("psnr", "si_psnr", "ssim", "ms_ssim"):
        rules["data_range"] = RANGES[random.integers(len(RANGES))]
    if metric == "ssim":
        rules["ssim_window"] = str(random.choice(["box", "gaussian"]))
    if metric not in ("ms_ssim", "micro_ssim", "s_snr", "t_snr", "st_snr"):
        rules["volumetric"] = random.random() < 0.3
    return rules


@pytest.mark.parametrize("batch", range(ROUNDS))
@pytest.mark.parametrize("metric", METRICS)
def test_hostile_images_get_their_exact_score(metric, batch):
    for index in range({"ms_ssim": 6, "micro_ssim": 20}.get(metric, 60)):
        random = np.random.default_rng([batch, index, *metric.encode()])
        rules = draw_rules(metric, random)
        shape = (12, 13, 15) if rules.get("volumetric") else SHAPES.get(metric, (3, 12, 17))
        print(f"draw {index}, {rules}")  # shown if it fails
        assert_exact(metric, *hostile_pair(shape, random), **rules)


@pytest.mark.parametrize("start", range(ROUNDS))
@pytest.mark.parametrize("metric", METRICS)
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
