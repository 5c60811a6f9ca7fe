"""What holds for any input, with the engines compared where the reference is installed."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from pytest import approx
from scipy.ndimage import uniform_filter

import denoise_score as ds
from denoise_score.engine.similarity import estimate, ssim_map
from denoise_score.engine.window import Window
from denoise_score.engine.workers import Workers
from denoise_score.metrics import METRICS
from denoise_score.metrics.percentiles import percentiles
from tests.helpers import call, images
from tests.pitfalls import PLANE_METRICS

TYPES = st.sampled_from(["u1", "i1", "u2", ">u2", "i2", "i4", "u8", "f2", "f4", ">f4", "f8"])
LAYOUTS = st.sampled_from(
    [
        np.asarray,
        np.asfortranarray,
        lambda a: a.repeat(2, -1)[..., ::2],
        lambda a: a[::-1].copy()[::-1],
    ]
)
# Around the least size for MS-SSIM, and around one and two strips of either window.
LARGE = st.sampled_from([161, 162, 175, 255, 261, 262, 263, 265, 266, 267, 321, 519, 523])
SMALL = st.integers(11, 40)


@st.composite
def pairs(draw, *sides):
    shape = [draw(side) for side in sides]
    pair = images(*shape, seed=draw(st.integers(0, 99)), noise=draw(st.sampled_from([1, 30, 300])))
    kinds, offset = [np.dtype(draw(TYPES)) for _ in pair], draw(st.sampled_from([0, 1000, 30000]))
    if min(kind.itemsize for kind in kinds) == 1:
        pair, offset = [(side / 10).clip(0, 127) for side in pair], 0
    return [
        draw(LAYOUTS)((side.clip(0, 2500) + offset).astype(kind))
        for side, kind in zip(pair, kinds, strict=True)
    ]


def assert_engines_agree(pair, metrics, **options):
    for metric in metrics:
        fast, reference = (call(metric, *pair, engine=e, **options) for e in ("fast", "reference"))
        assert fast == approx(reference, abs=1e-6 if METRICS[metric].unit else 1e-7, rel=0), metric


@pytest.mark.reference
@given(pairs(LARGE, LARGE), st.sampled_from(["box", "gaussian"]))
def test_engines_agree_on_planes(pair, window):
    assert_engines_agree(pair, PLANE_METRICS, ssim_window=window)


@pytest.mark.reference
@given(pairs(st.integers(11, 20), SMALL, SMALL), st.sampled_from(["box", "gaussian"]))
def test_engines_agree_on_volumes(pair, window):
    metrics = [metric for metric in PLANE_METRICS if metric != "ms_ssim"]
    assert_engines_agree(pair, metrics, ssim_window=window, volumetric=True)


@pytest.mark.reference
@given(pairs(st.integers(1, 20), SMALL, SMALL))
def test_engines_agree_on_movies(pair):
    assert_engines_agree(pair, ["s_snr", "t_snr", "st_snr", "micro_ssim"])


@given(pairs(st.integers(7, 30), st.integers(7, 30) | LARGE))
def test_the_ssim_map_follows_wangs_formula(pair):
    x, y = (np.array(side, float, order="C") for side in pair)
    mx, my, xx, yy, xy = (uniform_filter(m, 7)[3:-3, 3:-3] for m in (x, y, x * x, y * y, x * y))
    c2 = 30**2 * 48 / 49  # for sample covariance
    luminance = (2 * mx * my + 10**2) / (mx**2 + my**2 + 10**2)
    structure = (2 * (xy - mx * my) + c2) / (xx - mx**2 + yy - my**2 + c2)
    assert ssim_map(Window(False, 1000), x, y) == approx(luminance * structure, abs=1e-7)


@given(pairs(st.sampled_from([700, 901]), st.sampled_from([1200, 1403])), st.integers(2, 7))
def test_the_number_of_workers_changes_no_bit(pair, workers):
    for function in (ds.si_psnr, ds.ssim, ds.ms_ssim):
        assert function(*pair, workers=workers) == function(*pair, workers=1)


@given(pairs(LARGE, LARGE))
def test_both_windows_in_one_walk_give_the_bits_of_each_alone(pair):
    slab, window = [tuple(np.array(side, float, order="C") for side in pair)], Window(True, 900)
    apart = estimate(window, slab, True, 0, Workers()) + estimate(window, slab, False, 5, Workers())
    assert estimate(window, slab, True, 5, Workers(3)) == apart


EXTREME = st.floats(-1e30, 1e30) | st.sampled_from([0.0, 1e-320, 1e-200, 1e30, -1e30])


@given(arrays.arrays(float, (161, 161), elements=EXTREME), st.sampled_from([1e-55, 1, 1e26]))
def test_scores_stay_finite_and_in_bounds(prediction, scale):
    target = images(161, 161)[0] * scale
    for metric in [*PLANE_METRICS, "micro_ssim", "st_snr", "st_psnr"]:
        assert np.isfinite(getattr(ds, metric)(target, prediction)), metric
    assert -1 <= ds.ssim(target, prediction) <= 1
    assert 0 <= ds.ms_ssim(target, prediction) <= 1


@given(pairs(SMALL, SMALL), st.floats(1e-6, 1e6), st.floats(-100, 100))
def test_si_psnr_ignores_gain_and_offset(pair, gain, offset):
    x, y = pair
    assert ds.si_psnr(x, (y.astype(float) + offset) * gain) == approx(ds.si_psnr(x, y), abs=1e-6)


PLANES = arrays.arrays(float, (3, 5), elements=EXTREME) | arrays.arrays("i2", (40, 50))
FINE_PLANES = arrays.arrays("f4", (4, 4), elements=st.floats(-1, 1, width=32))


@given(st.lists(PLANES | FINE_PLANES, min_size=1, max_size=4), st.floats(0, 100))
def test_streamed_percentiles_are_numpys(planes, percent):
    wanted = [0, 3, percent, 100]
    found = percentiles([lambda plane=plane: plane for plane in planes], wanted, Workers(2))
    pixels = np.concatenate(planes, axis=None, dtype=float)
    low, high = (np.percentile(pixels, wanted, method=side) for side in ("lower", "higher"))
    slack = 1e-9 * np.maximum(abs(low), abs(high))
    assert np.all(abs(np.array(found, float) - np.percentile(pixels, wanted)) <= slack + 1e-320)
