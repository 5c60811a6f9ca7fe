"""Scores under a mask: by hand, against the cropped image, and against whole numbers."""

import math

import numpy as np
import pytest
from pytest import approx

import denoise_score as ds
from denoise_score import engine
from denoise_score.engine import exact as exact_path
from denoise_score.metrics import METRICS
from denoise_score.metrics.metric import Scope
from tests.helpers import call, images, save
from tests.oracle import exact
from tests.pitfalls import MOVIE_METRICS, PLANE_METRICS
from tests.tricks import hostile_pair

MASKED = [name for name in (*PLANE_METRICS, *MOVIE_METRICS, "micro_ssim") if name != "ms_ssim"]
ENGINES = pytest.mark.parametrize(
    "engine", ["fast", pytest.param("reference", marks=pytest.mark.reference)]
)
RULES = [
    {},
    {"data_range": "case", "ssim_window": "gaussian"},
    {"data_range": [3, 97], "volumetric": True},
]


def ragged(shape, random):
    """A slanted edge and a hole, both of which move from plane to plane."""
    planes, rows, columns = np.indices(shape)
    mask = rows + columns > 1 + planes % 3
    mask[np.arange(shape[0]), random.integers(2, size=shape[0]), -1] = False
    return mask


def rules_for(metric, rules):
    is_own = METRICS[metric].scope is Scope.IMAGE
    return rules if is_own else rules | {"volumetric": False}


def test_only_the_multiscale_metrics_lack_a_masked_form():
    assert all(METRICS[name].has_masked_form for name in MASKED)
    x = np.ma.masked_less(images(176, 176)[0], 200)
    for function in (ds.ms_ssim, ds.ri_ms_ssim, ds.micro_ms_ssim):
        with pytest.raises(ds.SetupError, match="over a mask"):
            function(x, x)


@ENGINES
@pytest.mark.parametrize("metric", MASKED)
def test_a_rectangle_scores_as_the_cropped_image(metric, engine):
    x, y = images(8, 18, 21, noise=60)
    inside, mask = np.s_[:, 2:15, 5:19], np.zeros(x.shape)
    mask[inside] = -3
    for rules in RULES:
        cropped = call(metric, x[inside], y[inside], **rules)
        assert call(metric, x, y, mask=mask, engine=engine, **rules) == approx(cropped, abs=1e-7)


@ENGINES
def test_pixel_metrics_of_a_ragged_mask_by_hand(engine):
    x, y = [[0, 10, 99], [-50, 10, 0]], [[1, 13, 0], [0, 9, 1]]
    given = {"mask": [[1, 1, 0], [0, 1, 1]], "engine": engine}  # errors 1, 3, -1 and 1; R is 10
    assert ds.mae(x, y, **given) == approx(1.5)
    assert ds.rmse(x, y, **given) == approx(math.sqrt(3))
    assert ds.psnr(x, y, **given) == approx(10 * math.log10(100 / 3))
    assert ds.psnr(x, y, data_range=(0, 50), **given) == approx(10 * math.log10(25 / 3))
    assert ds.pearson(x, y, **given) == approx(25 / math.sqrt(25 * 27))


@ENGINES
def test_ssim_of_a_ragged_mask_by_hand(engine):
    """Of the four windows, the mask's missing corner leaves three. Each has y = x + 6."""
    x, mask = np.arange(64).reshape(8, 8), np.arange(64).reshape(8, 8) < 63
    c1 = 0.62**2
    right = np.mean([(2 * m * (m + 6) + c1) / (m**2 + (m + 6) ** 2 + c1) for m in (27, 28, 35)])
    assert ds.ssim(x, x + 6, mask=mask, engine=engine) == approx(right)


@ENGINES
@pytest.mark.parametrize("metric", MASKED)
def test_a_ragged_mask_with_an_empty_plane(metric, engine):
    x, y = images(9, 14, 16, noise=60)
    mask = ragged(x.shape, np.random.default_rng(0))
    mask[0], mask[8, :, ::5] = False, False  # no pixel, and no window
    for rules in (RULES[0], rules_for(metric, RULES[2])):
        found = call(metric, x, y, mask=mask, engine=engine, **rules)
        assert found == approx(exact(metric, x, y, mask=mask, **rules), abs=1e-6)


@pytest.mark.parametrize("metric", MASKED)
def test_hostile_images_get_their_exact_masked_score(metric):
    for index in range(4):
        random = np.random.default_rng([index, *metric.encode()])
        x, y = hostile_pair((3, 14, 15), random)
        mask, rules = ragged(x.shape, random), RULES[index % 2]
        right = exact(metric, x, y, mask=mask, **rules)
        if not math.isnan(right):
            assert call(metric, x, y, mask=mask, **rules) == approx(right, abs=1e-6, rel=1e-9)


@pytest.mark.parametrize("metric", MASKED)
def test_what_lies_outside_moves_no_bit_and_needs_no_slow_path(metric, monkeypatch):
    monkeypatch.delattr(exact_path, "mean_ssim")
    x, y = (side.astype(float) for side in images(7, 30, 33))
    mask = np.ones(x.shape, bool)
    mask[:, np.arange(30), np.arange(30)] = False  # where a level is guessed from
    mask[:, 15, 16] = mask[:, 7, 8] = mask[:, 22, 24] = False
    far = np.random.default_rng(0).choice([-1e30, 1e30, 1e-320], x.shape)
    for rules in RULES[::2]:
        spoilt = call(metric, np.where(mask, x, far), np.where(mask, y, -far), mask=mask, **rules)
        assert spoilt == call(metric, x, y, mask=mask, **rules)


@pytest.mark.parametrize("has_kernels", [True, False])
def test_a_faint_prediction_beside_huge_pixels_outside(has_kernels, monkeypatch):
    if not has_kernels:
        monkeypatch.setattr(engine, "_loaded", {})
    x, y = (side.astype(float) for side in images(1, 14, 16))
    mask = ragged(x.shape, np.random.default_rng(0))
    for scale in (1e-59, 1e-300):
        found = ds.si_ssim(x, np.where(mask, y * scale, 1e30), mask=mask)
        assert found == approx(exact("si_ssim", x, y, mask=mask), abs=1e-6)


@pytest.mark.parametrize("window", ["box", "gaussian"])
def test_a_mask_across_the_kernels_strips_and_threads(window):
    x, y = images(403, 541)
    mask = np.zeros(x.shape, bool)
    parts = np.s_[3:50, 240:530], np.s_[150:, :301]
    for part in parts:
        mask[part] = True
    rules, reach = {"data_range": 900, "ssim_window": window}, 6 if window == "box" else 10
    counts = [math.prod(side - reach for side in x[part].shape) for part in parts]
    right = np.average([ds.ssim(x[part], y[part], **rules) for part in parts], weights=counts)
    found = {ds.ssim(x, y, mask=mask, workers=count, **rules) for count in (1, 2)}
    assert list(found) == [approx(right, abs=1e-10)]


def test_planes_where_nothing_counts_are_left_out_of_the_table(bench):
    bench.add(shape=(3, 12, 12))
    mask = np.ones((3, 12, 12), bool)
    mask[0], mask[1, 6] = False, False
    table = ds.score(bench.submission, bench.truth, metrics="mae,ssim,si_ssim", mask=mask).table
    assert table[["mae", "ssim", "si_ssim"]].isna().sum().tolist() == [1, 2, 2]


@pytest.mark.parametrize("rules", RULES)
def test_a_case_where_nothing_counts_is_a_set_up_fault(rules):
    x, y = images(7, 12, 12)
    for metric in MASKED:
        with pytest.raises(ds.SetupError, match="inside the mask"):
            call(metric, x, y, mask=np.zeros(x.shape), **rules)


@pytest.mark.parametrize("metric", ["mae", "ssim", "micro_ssim", "st_si_psnr"])
def test_a_refusal_does_not_tell_which_planes_count(bench, metric):
    _, y = bench.add(shape=(4, 12, 12))
    y[0, 0, 0] = math.nan
    save(bench.submission / "a.tif", y)
    mask = np.indices(y.shape)[0] > 0
    rules = {"volumetric": True} if metric == "mae" else {"axes": "TYX"}
    with pytest.raises(ds.SubmissionError, match="holds NaN"):
        ds.score(bench.submission, bench.truth, metrics=metric, mask=mask, **rules)
