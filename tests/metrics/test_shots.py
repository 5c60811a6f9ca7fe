"""u_psnr and u_si_psnr, against the paper's formula and exact arithmetic."""

import itertools
import math

import numpy as np
import pytest
import tifffile
from pytest import approx
from scipy.ndimage import gaussian_filter

import denoise_score as ds
from tests.helpers import call, images
from tests.oracle import exact_from_shots
from tests.pitfalls import SHOT_METRICS
from tests.tricks import hostile_pair


def shots_of(target, count, noise=20.0, seed=0):
    return target + np.random.default_rng(seed).normal(0, noise, (count, *target.shape))


@pytest.mark.parametrize("engine", ["fast", "reference"])
def test_three_shots_give_the_papers_estimate_averaged_over_their_orders(engine):
    x, y = images(40, 50)
    shots = shots_of(x, 3, seed=1)
    errors = [np.mean((a - y) ** 2 - (b - c) ** 2 / 2) for a, b, c in itertools.permutations(shots)]
    found = ds.u_psnr(shots, y, data_range=1, engine=engine)
    assert found == approx(-10 * math.log10(np.mean(errors)), abs=1e-9)


@pytest.mark.data
@pytest.mark.parametrize(
    ("last", "errors"),
    [
        (2, [3.366800, 3.335722, 0.113653]),
        (3, [3.403529, 3.367800, 0.065434]),
        (19, [3.476169, 3.431784, 0.008595]),
    ],
)
def test_real_shots(data, last, errors):
    frames = tifffile.imread(data / "repeats/eb3.tif")
    shots, y = frames[1 : last + 1], gaussian_filter(frames[0].astype(float), 1.5)
    runs = (ds.u_psnr, y), (ds.u_si_psnr, y), (ds.u_psnr, shots.mean(0))
    found = [10 ** (-metric(shots, it, data_range=1) / 10) for metric, it in runs]
    assert found == approx(errors, abs=6e-7)


def assert_exact(metric, shots, y, **rules):
    try:
        found = call(metric, shots, y, **rules)
    except ds.SetupError as error:
        assert "no range" in str(error)
        found = math.nan
    assert found == approx(exact_from_shots(metric, shots, y, **rules), abs=1e-6, nan_ok=True)


@pytest.mark.parametrize("metric", SHOT_METRICS)
def test_hostile_images_get_their_exact_score(metric):
    for index in range(50):
        random = np.random.default_rng(index)
        x, y = (side.astype(float) for side in hostile_pair((2, 8, 9), random))
        noise = np.ptp(x) * random.choice([0, 1e-12, 1e-6, 1e-3, 0.1])
        shots = shots_of(x, random.integers(2, 7), noise, index).clip(-1e30, 1e30)
        rules = {"data_range": ["plane", "plane", 255, 1e-12][index % 4]}
        rules["volumetric"] = index % 3 == 0
        rules["mask"] = random.random(x.shape) < (0.7 if index % 5 == 0 else 1)
        print(index)  # shown if it fails
        assert_exact(metric, shots, y, **rules)


@pytest.mark.parametrize("metric", SHOT_METRICS)
@pytest.mark.parametrize("level", [0, 1e6, 1e12, 1e15])
@pytest.mark.parametrize("noise", [0, 1e-4, 20])
def test_a_close_prediction_on_a_high_level(metric, level, noise):
    x = images(9, 11)[0] / 3 + level
    y, *shots = shots_of(x, 4, noise)
    assert_exact(metric, shots, y)
    assert_exact(metric, shots, 0.3 * y + 0.7 * np.mean(shots, 0), data_range=0.01)


@pytest.mark.parametrize("engine", ["fast", "reference"])
def test_noise_free_shots_score_as_a_clean_target_and_a_blank_plane_is_left_out(engine):
    x, y = images(2, 20, 20)
    x = x / 7
    x[1] = 0.1
    assert ds.u_psnr([x] * 3, y, engine=engine) == approx(ds.psnr(x[0], y[0]), abs=1e-9)
    assert ds.u_si_psnr([x] * 3, y, engine=engine) == approx(ds.si_psnr(x[0], y[0]), abs=1e-9)
    assert ds.u_psnr([x] * 3, x, engine=engine) == ds.u_si_psnr([x] * 3, x, engine=engine) == 100
