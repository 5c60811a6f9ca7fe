"""MicroSSIM's fit: many gains from one walk, in few passes over the planes."""

from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
from pytest import approx
from scipy.ndimage import uniform_filter

import denoise_score as ds
from denoise_score.engine.gains import estimate_gains, ssim_at_gains
from denoise_score.engine.window import Window
from denoise_score.engine.workers import Workers
from denoise_score.images.stack import Stack
from denoise_score.metrics import percentiles
from denoise_score.metrics.peak_search import best_octave
from tests import oracle
from tests.helpers import images

FACTORS = [2.0**-10, 0.7, 1.0, 3.0, 2.0**10]


@pytest.mark.parametrize("shape", [(7, 7), (12, 262), (21, 263), (9, 530)])
@pytest.mark.parametrize("is_masked", [False, True])
def test_each_gain_follows_wangs_formula(shape, is_masked):
    x, y = images(*shape)
    counted = np.random.default_rng(0).random(np.subtract(shape, 6)) < (0.6 if is_masked else 1)
    counted[0, 0] = True
    window = Window(False, 1000, offsets=(Fraction(100), Fraction(90)), gain=0.5)
    found = estimate_gains(window, x, y, FACTORS, Workers(), counted if is_masked else None)
    for factor, (value, error) in zip(FACTORS, found, strict=True):
        a, b = x - 100.0, (y.astype(float) - 90) * factor / 2
        maps = a, b, a * a, b * b, a * b
        ma, mb, aa, bb, ab = (uniform_filter(it, 7)[3:-3, 3:-3] for it in maps)
        c2 = 30**2 * 48 / 49
        luminance = (2 * ma * mb + 10**2) / (ma**2 + mb**2 + 10**2)
        structure = (2 * (ab - ma * mb) + c2) / (aa - ma**2 + bb - mb**2 + c2)
        assert value == approx((luminance * structure)[counted].mean(), abs=1e-10)
        assert error < 1e-8


@pytest.mark.parametrize("sides", [(1, 0), (0, 1), (1, 1)])
@pytest.mark.parametrize("step", [1e3, 1e6, 1e8, 1e12])
def test_the_bound_holds_the_real_error_at_each_gain(step, sides):
    x, y = (side.astype(float) for side in images(8, 40))
    x[:, :15] += step * sides[0]
    y[:, :15] += step * sides[1]
    given = Window(False, 100), x, y, [2.0**-10, 1.0, 2.0**10], Workers()
    right = [oracle.ssim(x, factor * y, 100, False) for factor in given[3]]
    for (value, error), expected in zip(estimate_gains(*given), right, strict=True):
        assert abs(value - expected) <= error
    assert ssim_at_gains(*given) == approx(right, abs=2e-7)


def test_the_number_of_workers_changes_no_bit():
    given = Window(False, 1000), *images(601, 530), FACTORS
    assert estimate_gains(*given, Workers(3)) == estimate_gains(*given, Workers())


@pytest.mark.parametrize(("expected", "passes"), [(-1.5, 1), (-1.0, 1), (0, 3), (9.9, 3)])
def test_a_peak_where_it_is_expected_takes_one_pass(expected, passes):
    calls = []

    def heights(octaves):
        calls.append(octaves)
        gains = 2 ** (np.array(octaves) + 1.3)
        return list((2 * gains / (1 + gains**2)) ** 2)  # SSIM of x and a multiple of x

    assert best_octave(heights, expected) == approx(-1.3, abs=1e-7)
    assert len(calls) == passes


@pytest.mark.parametrize(("planes", "most"), [(1, 1), (10, 7)])
def test_how_often_a_plane_is_read(planes, most, monkeypatch):
    reads, read = Counter(), Stack.plane
    monkeypatch.setattr(Stack, "plane", lambda *key: reads.update([key]) or read(*key))
    x, y = images(planes, 40, 40, noise=150)
    ds.micro_ssim(x, y)
    assert max(count for (_, index), count in reads.items() if index == planes - 1) <= most


@pytest.mark.parametrize("guess", [(-9.0, -8.0), (0.0, 0.0), (5.0, 9.0), (-0.1, 0.1)])
def test_percentiles_survive_a_wrong_guess(guess, monkeypatch):
    monkeypatch.setattr(percentiles, "_PIXELS_AT_ONCE", 70)
    monkeypatch.setattr(percentiles, "_guesses", lambda *_: [percentiles._Interval(*guess)] * 3)
    planes = np.random.default_rng(0).normal(size=(3, 20, 20)).astype("f4")
    reads = [plane.view for plane in planes]
    found = percentiles.percentiles(reads, [3, 50, 97], Workers())
    assert found == approx(np.percentile(planes.astype(float), [3, 50, 97]), abs=1e-12)
