"""Answers that can be worked out by hand."""

import math

import numpy as np
import pytest
from pytest import approx

import denoise_score as ds
from tests.helpers import images

X = np.array([[0, 10], [10, 0]])


def test_psnr_takes_the_range_from_the_target():
    assert ds.psnr(X, X + 1) == approx(20)
    assert ds.psnr(X.astype(np.uint8), (X + 1).astype(np.uint16)) == approx(20)
    assert ds.psnr(X, X + 1, data_range=100) == approx(40)


def test_unsigned_errors_do_not_wrap():
    assert ds.mae(X.astype(np.uint8), (10 - X).astype(np.uint8)) == 10


def test_si_psnr_of_a_constant_prediction_is_that_of_the_targets_mean():
    assert ds.si_psnr(X, np.full((2, 2), 0.1)) == approx(10 * math.log10(100 / 25))
    assert ds.pearson(X, np.full((2, 2), 0.1)) == 0


def test_si_psnr_and_pearson_of_a_half_right_prediction():
    y = [[0, 1], [0, 0]]  # r² = 1/3
    assert ds.pearson(X, y) == approx(math.sqrt(1 / 3))
    assert ds.si_psnr(X, y) == approx(10 * math.log10(100 / (25 * 2 / 3)))


def test_nrmse_divides_by_the_targets_root_mean_square():
    assert ds.nrmse(X, X + 1) == approx(1 / math.sqrt(50))


def test_ssim_of_one_window_with_an_offset():
    x = np.arange(49.0).reshape(7, 7)  # mean 24, range 48; the structure term is 1
    assert ds.ssim(x, x + 6) == approx((2 * 24 * 30 + 0.48**2) / (24**2 + 30**2 + 0.48**2))


def test_ssim_uses_sample_covariance():
    x = np.arange(49.0).reshape(7, 7)  # sample variance 49 * 50 / 12
    assert ds.ssim(x, np.full((7, 7), 24)) == approx(1.44**2 / (49 * 50 / 12 + 1.44**2))


def test_identical_images_score_exactly_the_best():
    x, _ = images(170, 180)
    assert [f(x, x) for f in (ds.psnr, ds.si_psnr, ds.ssim, ds.ms_ssim)] == [100, 100, 1, 1]


def test_a_constant_target_plane_is_left_out():
    assert ds.psnr([X, 0 * X + 5], [X + 1, X]) == approx(20)


def test_a_case_range_spans_all_planes():
    assert ds.psnr([X, X + 90], [X + 1, X + 91], data_range="case") == approx(40)


def test_a_volume_is_scored_as_one_image():
    x, y = [X, X + 90], [X + 1, X + 97]  # mean squared error 25
    assert ds.psnr(x, y, volumetric=True) == approx(10 * math.log10(100**2 / 25))


@pytest.mark.parametrize(
    ("target", "prediction", "dice", "overlap"),
    [
        ([[1, 1, 0, 0]], [[9, 3, 3, 3]], 2 / 3, 1 / 2),
        ([[0, 0]], [[0, 0]], 1, 1),
        ([[0, 0]], [[0, 1]], 0, 0),
        ([[0, 1]], [[0, 0]], 0, 0),
        ([[5, 5]], [[0, 1]], 2 / 3, 1 / 2),
        ([[True, False]], [[1 + 2**-52, 1]], 1, 1),
    ],
)
def test_masks(target, prediction, dice, overlap):
    assert (ds.dice(target, prediction), ds.overlap(target, prediction)) == approx((dice, overlap))


def test_a_dice_threshold_counts_what_is_at_least_that():
    assert ds.dice([[1, 2, 3]], [[2, 2, 2]], dice_threshold=2) == approx(4 / 5)
    assert ds.dice([[1, 2, 3]], [[2, 2, 3]], dice_threshold=3) == 1


def test_snr_over_frames_and_traces():
    target = np.array([[[3, 0], [0, 4]], [[6, 0], [0, 8]]])  # two traces are left out
    prediction = target + np.array([[[0, 0], [0, 0.5]], [[0, 10], [0, 0]]])
    spatial = (20 + 0) / 2
    temporal = (100 + 10 * math.log10(80 / 0.25)) / 2
    assert ds.s_snr(target, prediction) == approx(spatial)
    assert ds.t_snr(target, prediction) == approx(temporal)
    assert ds.st_snr(target, prediction) == approx((spatial + temporal) / 2)


def test_micro_ssim_undoes_any_gain_and_offset():
    x, _ = images(3, 40, 50)
    assert ds.micro_ssim(x, x * 1e-7 - 3) == approx(1, abs=1e-9)


def test_micro_ssim_ignores_frame_order_and_scale():
    x, y = images(5, 40, 50, noise=80)
    x, y = x * np.arange(1, 6)[:, None, None], y.astype(float) * np.arange(1, 6)[:, None, None]
    score, order = ds.micro_ssim(x, y), [3, 0, 4, 2, 1]
    assert 0.5 < score < 0.95
    assert ds.micro_ssim(x[order], y[order]) == score
    assert ds.micro_ssim(x, y * 1e-4) == approx(score, abs=1e-7)


def test_a_huge_pixel_spoils_only_its_own_windows():
    x, y = images(30, 30)
    y = x.astype(float)
    y[15, 15] = 1e30  # in 49 of the 576 windows, which then score 0
    assert ds.ssim(x, y) == approx(1 - 49 / 576)


BLANK, LIT = np.zeros((161, 161)), np.full((161, 161), 0.1)


def test_a_blank_plane_counts_under_a_fixed_range():
    assert ds.psnr(BLANK, LIT, data_range=1) == approx(20)
    assert ds.ssim(BLANK, LIT, data_range=1) == approx(0.01**2 / (0.1**2 + 0.01**2))
    assert ds.ms_ssim(BLANK, BLANK, data_range=1) == 1


@pytest.mark.parametrize("rule", ["case", [0, 90]])
def test_a_blank_plane_counts_under_the_range_of_its_case(rule):
    assert ds.psnr([X, 0 * X], [X + 1, 0 * X + 10], data_range=rule) == approx((20 + 0) / 2)


def test_a_blank_plane_of_a_volume_counts_for_ms_ssim():
    x, y = images(161, 161)
    alone = ds.ms_ssim(x, y, data_range=float(x.max()))
    assert ds.ms_ssim([x, BLANK], [y, BLANK], volumetric=True) == approx((alone + 1) / 2)


def test_a_blank_plane_always_counts_for_mae():
    assert ds.mae([X, 0 * X], [X + 1, 0 * X + 1000]) == approx(1001 / 2)
    assert ds.mae(BLANK, LIT) == approx(0.1)


def test_only_a_target_of_zeros_is_left_out_of_nrmse_and_s_snr():
    x, y = [0 * X, 0 * X - 5], [X, 0 * X - 5.5]
    assert (ds.nrmse(x, y), ds.s_snr(x, y)) == approx((0.1, 20))


def test_a_target_with_no_variance_never_counts_for_si_psnr_or_pearson():
    x, y = [X, 0 * X + 5], [[[0, 1], [0, 0]], X]
    assert ds.si_psnr(x, y, data_range=10) == approx(10 * math.log10(100 / (25 * 2 / 3)))
    assert ds.pearson(x, y) == approx(math.sqrt(1 / 3))


@pytest.mark.parametrize("engine", ["fast", "reference"])
def test_metrics_that_need_no_package_under_both_engines(engine):
    x, y = X.astype(np.uint8), (10 - X).astype(np.uint8)
    assert ds.mae([x, x], [y, x], engine=engine) == 5
    assert ds.pearson([x, x], [y, x], volumetric=True, engine=engine) == approx(0)
    assert (ds.pearson(x, y, engine=engine), ds.pearson(x, 0 * y, engine=engine)) == approx((-1, 0))
    assert ds.t_snr([x, x], [x - x // 10, x + x // 10], engine=engine) == approx(20)


def test_a_constant_target_of_ones_counts_for_nrmse():
    assert ds.nrmse(np.ones((2, 2)), np.full((2, 2), 1.5)) == 0.5


def test_rounding_never_takes_a_correlation_past_one():
    lines = [np.random.default_rng(seed).normal(size=(3, 3)) for seed in range(30)]
    assert {abs(ds.pearson(x, gain * x)) <= 1 for x in lines for gain in (3, -3)} == {True}


def test_a_case_must_have_a_value_under_every_metric(bench):
    np.save(bench.truth / "a.npy", BLANK)
    np.save(bench.submission / "a.npy", LIT)
    places = bench.submission, bench.truth
    assert ds.score(*places, metrics="mae", data_range="case").aggregates["mae"].mean == approx(0.1)
    with pytest.raises(ds.SetupError, match="no range"):
        ds.score(*places, metrics="psnr,si_psnr", data_range=1)
