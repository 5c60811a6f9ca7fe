"""The pieces of the exact paths, each on input that is built to need it."""

from fractions import Fraction

import numpy as np
import pytest
from pytest import approx

import denoise_score as ds
from denoise_score import kernels
from denoise_score.kernels import exact
from denoise_score.kernels.similarity import estimate, ssim_map
from denoise_score.kernels.window import Window
from denoise_score.metrics import micro_ssim, otsu
from denoise_score.workers import Workers
from tests import oracle
from tests.helpers import images


@pytest.mark.parametrize("shape", [(9, 8), (10, 7), (11, 5), (12, 6)])
def test_pooling_rounds_each_mean_once(shape, monkeypatch):
    monkeypatch.setattr(exact, "_POOLED_AT_ONCE", 12)
    random = np.random.default_rng(0)
    for _ in range(20):
        plane = random.integers(99, size=shape) + random.choice([0, 2.0**55, -(2.0**55)], shape)
        assert np.array_equal(exact.halve(plane), oracle.halved(plane))


@pytest.mark.parametrize("gaussian", [False, True])
@pytest.mark.parametrize("step", [0, 1e12])
def test_the_map_of_ssim(gaussian, step, monkeypatch):
    monkeypatch.setattr(exact, "_TILE", (4, 5))
    x, y = (side.astype(float) for side in images(19, 21))
    y[3:] += step
    found = ssim_map(Window(gaussian, 300), x, y)
    assert found == approx(oracle.ssim_map(x, y, 300, gaussian), abs=1e-9)


@pytest.mark.parametrize("gaussian", [False, True])
@pytest.mark.parametrize("step", [0, 1e3, 1e5, 1e6, 1e7, 1e9, 1e12])
def test_the_kernels_bound_holds_its_real_error(gaussian, step):
    x, y = (side.astype(float) for side in images(12, 40))
    x[:, :15] += step
    y[:, :15] += step
    ((value, error),) = estimate(Window(gaussian, 100), [(x, y)], not gaussian, gaussian, Workers())
    assert abs(value - oracle.ssim(x, y, 100, gaussian)) <= error


def test_ordinary_images_never_take_a_slow_path(monkeypatch):
    monkeypatch.delattr(exact, "mean_ssim")
    right, passes = kernels.sums, []
    monkeypatch.setattr(kernels, "sums", lambda *a: passes.append(1) or right(*a))
    x, y = images(161, 170)
    for prediction in (y, y / 1000, y * 255, 1100 - y):
        assert ds.ssim(x, prediction, data_range=(3, 97)) < 1
        assert ds.ms_ssim(x, prediction) < 1
        assert ds.si_psnr(x + 30000, prediction) < 100
    assert len(passes) == 4
    assert ds.micro_ssim(x[:30, :30], y[:30, :30]) < 1


def test_otsus_near_ties_are_settled_exactly():
    """With one pixel more or less in a billion, a cut below or above the middle bin is best."""

    def cut(low, middle, high):
        counts = np.zeros(256, np.int64)
        counts[[0, 127, 128, 255]] = low, middle, middle, high
        return otsu.threshold(0.0, 256.0, lambda _: counts)

    many = 10**13
    assert (cut(many + 1, many, many), cut(many, many, many + 1)) == (0.5, 128.5)
    assert cut(many, many, many) == 0.5  # a true tie goes to the first


@pytest.mark.parametrize(
    ("low", "high"),
    [(0.0, 255.0), (0.1, 0.7), (-3e-322, 5e-324), (-1e30, 1e-300), (2.0**52, 2.0**52 + 3)],
)
def test_otsus_edges_are_the_exact_ones_rounded_up(low, high):
    seen = []
    cut = otsu.threshold(low, high, lambda it: seen.extend(it) or np.bincount([0, 255]))
    width = (Fraction(high) - Fraction(low)) / 256
    assert len(seen) == 257
    for index, edge in enumerate(seen):
        assert np.nextafter(edge, -np.inf).item() < Fraction(low) + index * width <= edge.item()
    assert cut <= Fraction(low) + width / 2 < np.nextafter(cut, np.inf).item()


@pytest.mark.parametrize(
    ("peaks", "best"),
    [
        ({-5: 0.9, 3.7: 1.0}, 3.7),  # the lower peak lies on the grid, and the higher one does not
        ({-3.7: 1.0, 5: 0.9}, -3.7),
        ({-11: 1.0}, -10),
        ({0: 0.5, 11: 1.0}, 10),
    ],
)
def test_micro_ssims_search_finds_the_highest_peak(peaks, best):
    def totals(gains):
        octaves = np.log2(gains) - np.log2(3)
        return list(np.max([h / np.cosh((octaves - at) / 2) for at, h in peaks.items()], axis=0))

    assert np.log2(micro_ssim._best_gain(totals, 3) / 3) == approx(best, abs=1e-6)


@pytest.mark.parametrize("far", [1e30, -1e30])
@pytest.mark.parametrize(("scale", "kind"), [(1e-300, "f8"), (1e-43, "f4"), (1e-58, "f8")])
def test_micro_ssim_of_a_faint_prediction_with_one_far_pixel(far, scale, kind):
    x, y = images(1, 16, 17)
    x, y = x * 1e20, (y.astype(float) * scale).astype(kind)
    y[0, 1, 1] = far * 0.99
    assert ds.micro_ssim(x, y) == approx(oracle.exact("micro_ssim", x, y), abs=1e-6)


@pytest.mark.parametrize("sparse", [0, 1])
def test_micro_ssim_where_one_side_is_nearly_all_background(sparse):
    sides = [side.astype(float) for side in images(1, 20, 20)]
    sides[sparse] = np.where(sides[0] >= np.sort(sides[0], axis=None)[-1], sides[sparse], 0)
    x, y = sides[0] + 1e7, sides[1] * 1e-6 + 5
    assert ds.micro_ssim(x, y) == approx(oracle.exact("micro_ssim", x, y), abs=1e-6)


def test_micro_ssims_gain_weighs_each_plane_by_its_windows(bench):
    x, y = images(11, 16)
    small, large = (x[:, :11], y[:, :11]), (np.tile(x, (1, 9)), np.tile(y, (1, 9)) * 2)
    for name, (target, prediction) in (("a.npy", small), ("b.npy", large)):
        np.save(bench.truth / name, target)
        np.save(bench.submission / name, prediction)
    found = ds.score(bench.submission, bench.truth, metrics="micro_ssim").table.micro_ssim
    right = oracle.micro_ssim_of_planes(*zip(small, large, strict=True))
    assert list(found) == approx(right, abs=1e-6)
