"""The metrics that fit a gain, and the spatio-temporal PSNRs, on input built to test each path."""

import math
import tracemalloc

import numpy as np
import pytest
from pytest import approx

import denoise_score as ds
from denoise_score.engine import exact as exact_path
from denoise_score.metrics import fit, movies, st_si_psnr
from tests.helpers import images
from tests.oracle import exact


def test_a_blank_plane_counts_for_rmse_and_never_for_si_ssim():
    x, y = images(2, 9, 9)
    x[1], y[1] = 5, 8
    assert ds.rmse(x, y) == approx((math.sqrt(np.mean((x[0] - y[0].astype(float)) ** 2)) + 3) / 2)
    assert ds.si_ssim(x, y, data_range=900) == ds.si_ssim(x[0], y[0], data_range=900)


def test_si_ssim_of_one_window_by_hand():
    """Both means are 0, so only the structure term is left. A constant gets a gain of 0."""
    x = np.arange(49.0).reshape(7, 7)  # sample variance 49 * 50 / 12
    assert ds.si_ssim(x, 7 - 3 * x) == approx(1)
    assert ds.si_ssim(x, 0 * x + 0.1) == approx(1.44**2 / (49 * 50 / 12 + 1.44**2))


@pytest.mark.parametrize("level", [0, 1e15])
def test_si_ssim_where_the_means_must_be_exact(level):
    """The one window's means are exactly 0, and a tiny range makes any error in them count."""
    x, y = (side + np.float64(level) for side in images(7, 7, noise=90))
    right = exact("si_ssim", x, y, data_range=1e-25)
    assert ds.si_ssim(x, y, data_range=1e-25) == approx(right, abs=1e-6)


@pytest.mark.parametrize("metric", ["ri_ms_ssim", "micro_ms_ssim"])
def test_the_fitted_ms_ssims_ignore_scale_and_offset_at_the_ends_of_float64(metric):
    x, y = images(177, 183, noise=90)
    function, y = getattr(ds, metric), np.rint(y, dtype=float)
    for moved in (y * 5e-324, y * 1e26, y + 2.0**52):
        assert function(x, moved) == approx(function(x, y), abs=1e-6)


def test_spatiotemporal_psnr_by_hand():
    x = np.array([[[0, 10], [5, 5]], [[5, 5], [5, 5]]])  # R is 10, for the blank frame too
    y = x + np.array([[[1, 1], [1, 1]], [[7, 1], [1, 7]]])
    frames = (20 + 10 * math.log10(100 / 25)) / 2
    traces = (2 * 10 * math.log10(100 / 25) + 2 * 20) / 4
    assert ds.st_psnr(x, y) == approx((frames + traces) / 2)


def test_a_movies_range_is_its_cases_while_psnr_keeps_each_planes(bench):
    x, y = bench.add(shape=(4, 2, 9, 9))
    result = ds.score(bench.submission, bench.truth, metrics="psnr,st_psnr", axes="TCYX")
    by_channel = [exact("st_psnr", x[:, at], y[:, at], int(np.ptp(x))) for at in (0, 1)]
    assert result.aggregates["st_psnr"].mean == approx(np.mean(by_channel))
    assert result.aggregates["psnr"].mean == approx(exact("psnr", x, y))


@pytest.mark.parametrize("noise", [1e-1, 1e-3, 1e-6, 1e-10, 0])
@pytest.mark.parametrize("data_range", ["case", 1e-3, 1e-12])
def test_st_si_psnr_of_nearly_perfect_predictions(noise, data_range):
    x = images(9, 4, 5)[0]
    y = 77 - 0.3 * (x + np.random.default_rng(0).normal(0, noise, x.shape))
    y[:, 0] *= 1e-300  # each trace has a gain of its own
    right = exact("st_si_psnr", x, y, data_range)
    assert ds.st_si_psnr(x, y, data_range=data_range) == approx(right, abs=1e-6)


def test_st_si_psnr_over_many_blocks_and_threads(monkeypatch):
    monkeypatch.setattr(st_si_psnr, "_MOST_FRAMES", 4)
    x, y = (side.astype(float) for side in images(10, 240, 250))

    def mean_score(axis):
        dx, dy = x - x.mean(axis, keepdims=True), y - y.mean(axis, keepdims=True)
        left = (dx**2).mean(axis) - (dx * dy).mean(axis) ** 2 / (dy**2).mean(axis)
        return np.mean(10 * np.log10(np.ptp(x) ** 2 / left))

    found = {ds.st_si_psnr(x, y, workers=count) for count in (1, 2)}
    assert list(found) == [approx((mean_score((1, 2)) + mean_score(0)) / 2, abs=1e-7)]


def test_ordinary_images_never_take_a_slow_path(monkeypatch):
    monkeypatch.delattr(exact_path, "mean_ssim")
    monkeypatch.delattr(fit, "exact_moments")
    monkeypatch.delattr(movies, "_traces")
    x, y = images(2, 176, 180)
    for prediction in (y, y / 1000 + 5, x, 0 * y):
        assert 0 < ds.ri_ms_ssim(x, prediction) <= 1
        assert 0 < ds.si_ssim(x, prediction, data_range=(0.1, 99.9)) <= 1
    x = images(9, 20, 20)[0]
    for noise in (20, 1e-2, 0):
        y = x + np.random.default_rng(0).normal(0, noise, x.shape)
        assert ds.st_si_psnr(x, y, data_range=1) <= 100


@pytest.mark.parametrize("metric", ["si_ssim", "st_psnr", "st_si_psnr"])
def test_memory_does_not_grow_with_the_stack(metric, monkeypatch):
    monkeypatch.setattr(st_si_psnr, "_MOST_FRAMES", 8)
    options = {"volumetric": True} if metric == "si_ssim" else {}

    def peak(frames):
        x, y = (side.astype(">f4") for side in images(frames, 100, 100))  # each read is a copy
        tracemalloc.start()
        getattr(ds, metric)(x, y, mask=x[0] > 120, workers=1, **options)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    peak(8)  # which loads the kernels
    assert peak(96) < 1.2 * peak(48)
