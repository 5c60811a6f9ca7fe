"""The pieces of the exact paths, each on input that is built to need it."""

import bisect
from fractions import Fraction

import numpy as np
import pytest
from pytest import approx

import denoise_score as ds
from denoise_score import engine
from denoise_score.engine import exact
from denoise_score.engine.similarity import estimate, ssim_map
from denoise_score.engine.window import Window
from denoise_score.engine.workers import Workers
from denoise_score.metrics import otsu
from denoise_score.metrics.comparison import Comparison
from denoise_score.metrics.moments import moments, rough_moments
from denoise_score.metrics.peak_search import best_octave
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


@pytest.mark.parametrize("gaussian", [False, True])
@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("far", [0, 7.7e12, 1e17, 1e25])
@pytest.mark.parametrize("unit", [1, 2.0**-70, 2.0**50])
def test_means_of_far_pixels_of_both_signs(gaussian, sign, far, unit):
    """They add up to nothing, and the pixels between them decide the luminance."""
    x, y = (np.rint(side) * np.float64(unit) for side in images(11, 12))
    for side, size in ((x, far * unit), (y, sign * far * unit / 4)):
        side[5, 5], side[5, 7], side[2, 10], side[2, 11] = size, -size, size, -size
    offsets = Fraction(134 * unit), Fraction(68 * unit)
    window = Window(gaussian, 255 * unit, offsets=offsets, gain=4)
    moved_x, moved_y = (
        np.vectorize(Fraction)(side) - own for side, own in zip((x, y), offsets, strict=True)
    )
    right = oracle.ssim_map(moved_x, 4 * moved_y, 255 * unit, gaussian)
    assert exact.ssim_map(window, [(x, y)]) == approx(right, abs=1e-9)


def test_a_ramp_and_chequers_have_no_covariance_at_all():
    ramp = np.indices((13, 13)).sum(axis=0) * 3.0
    y = 1e25 * (-1.0) ** ramp
    found = exact.mean_ssim(Window(True, 99), [(ramp, y)], Workers(), luminance=False)
    assert found == approx(oracle.ssim_map(ramp, y, 99, True, False).mean(), rel=1e-9, abs=0)


def test_the_exact_path_stays_within_bounds():
    for seed in range(40):
        x = np.random.default_rng(seed).normal(size=(7, 7))
        for gain, level in ((1 + 1e-15, 1e9), (-1 - 1e-15, 1e12)):
            assert (
                abs(exact.mean_ssim(Window(False, 1e-30), [(x, gain * x)], Workers(), False)) <= 1
            )
            assert abs(ds.ssim(x + level, gain * x + level, data_range=1e-30)) <= 1


def test_the_exact_path_on_unsigned_pixels():
    x, y = images(12, 13)[0], images(12, 13, seed=1)[0]
    found = exact.mean_ssim(Window(False, 255), [(x, y)], Workers())
    assert found == approx(oracle.ssim(x, y, 255, False), abs=1e-9)


@pytest.mark.parametrize("rules", [{}, {"ssim_window": "gaussian"}, {"volumetric": True}])
def test_ssim_is_the_same_beside_ms_ssim(bench, rules):
    x, y = bench.add(shape=(7 if "volumetric" in rules else 1, 161, 161))
    both = ds.score(bench.submission, bench.truth, metrics="ssim,ms_ssim", **rules).aggregates
    assert both["ssim"].mean == approx(ds.ssim(x, y, **rules), abs=1e-12)


def test_ordinary_images_never_take_a_slow_path(monkeypatch):
    monkeypatch.delattr(exact, "mean_ssim")
    right, passes = engine.sums, []
    monkeypatch.setattr(engine, "sums", lambda *a: passes.append(1) or right(*a))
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


@pytest.mark.parametrize("more", [-1, 0, 1])
def test_otsus_near_ties_between_cuts_of_unequal_classes(more):
    def between(counts, at):
        below, above = counts[: at + 1], counts[at + 1 :]
        means = [
            Fraction(int(part @ np.arange(first, first + len(part))), int(part.sum()))
            for part, first in ((below, 0), (above, at + 1))
        ]
        return int(below.sum()) * int(above.sum()) * (means[0] - means[1]) ** 2

    def histogram(high):
        return np.array([10**13] + [0] * 139 + [2 * 10**13] + [0] * 114 + [high])

    tie = bisect.bisect(
        range(1, 10**14), 0, key=lambda n: between(histogram(n), 140) - between(histogram(n), 0)
    )
    counts = histogram(tie + more)
    assert otsu.threshold(0.0, 256.0, lambda _: counts) == (140.5 if more > 0 else 0.5)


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
        ({0: 0.95, 4: 1.0}, 4),
        ({9: 1.0}, 9),
        ({-5: 0.99, -1: 0.9, 2.6: 1.0, 6: 0.9}, 2.6),
        ({-11: 1.0}, -10),
        ({0: 0.5, 11: 1.0}, 10),
    ],
)
def test_micro_ssims_search_finds_the_highest_peak(peaks, best):
    def heights(octaves):
        bumps = [h / np.cosh(np.subtract(octaves, at) / 2) for at, h in peaks.items()]
        return list(np.max(bumps, axis=0))

    assert best_octave(heights) == approx(best, abs=1e-8)


@pytest.mark.parametrize("far", [1e30, -1e30])
@pytest.mark.parametrize(("scale", "kind"), [(1e-300, "f8"), (1e-43, "f4"), (1e-200, "f8")])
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


def test_micro_ssim_takes_a_percentile_that_float64_cannot_hold():
    x, y = images(1, 20, 20)[1].round().astype(float), images(1, 20, 20, seed=1)[1]
    x.flat[:12] = x.min() - 1  # so that the 3rd percentile lies between two values
    assert ds.micro_ssim(x + 2.0**52, x + y) == approx(
        oracle.exact("micro_ssim", x, x + y), abs=1e-6
    )


@pytest.mark.parametrize("levels", [(1e15, 0), (0, 1e15), (1e15, 1e15)])
def test_the_bound_counts_the_rounding_of_pooled_pixels(levels):
    """Far from zero, a 2 x 2 mean is rounded to eighths, and the order of its sum then matters."""
    x, y = (side + np.float64(level) for side, level in zip(images(24, 24), levels, strict=True))
    fine, coarse = estimate(Window(True, 900), [(x, y)], False, 2, Workers())
    assert fine.error < 1e-9 and coarse.error > 2.0**-3 / 900


@pytest.mark.parametrize("far_side", [0, 1])
@pytest.mark.parametrize("scale", [1, 1e-20, 2.0**-500])
def test_moments_are_taken_again_if_their_centre_was_a_far_pixel(far_side, scale):
    sides = [side.astype(float) for side in images(400, 400)]
    sides[far_side][100, 100] = sides[far_side][200, 200] = 1e9
    x, y = sides[0] * max(scale, 1e-20), sides[1] * scale
    once = rough_moments(x, y)
    found = moments(
        Comparison(
            {"target": [lambda: x], "prediction": [lambda: y]}, Workers(), x.size, frozenset(), {}
        )
    )
    assert once.error > 1e-9 > 1e3 * found.error
    assert (found.mean_x, found.mean_y) == approx((x.mean(), y.mean()), rel=1e-12, abs=0)
    assert once.variance_x == approx(x.var(), rel=1e-6, abs=0)
    assert once.variance_y == approx(y.var(), rel=1e-6, abs=0)


def test_rounding_never_takes_the_kernel_past_minus_one():
    for seed in range(200):
        x = np.random.default_rng(seed).integers(-99, 99, (7, 7)).astype(float)
        x[3, 3] -= x.sum()
        assert ds.ssim(1000 + x, 1000 - x, data_range=1e-9) >= -1
