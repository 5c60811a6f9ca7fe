import doctest

import numpy as np
import pytest
from pytest import approx

import denoise_score as ds
from tests import oracle
from tests.helpers import images

ENGINES = pytest.mark.parametrize(
    "engine", ["fast", pytest.param("reference", marks=pytest.mark.reference)]
)
HOLE = np.hypot(*np.indices((20, 23))) > 4


@ENGINES
@pytest.mark.parametrize(("window", "reach"), [("box", 3), ("gaussian", 5)])
@pytest.mark.parametrize("shape", [(20, 23), (12, 13, 14)])
def test_each_pixel_has_the_ssim_of_the_window_around_it(shape, window, reach, engine):
    x, y = images(*shape)
    rules = {"ssim_window": window, "volumetric": len(shape) == 3, "engine": engine}
    found = ds.ssim_map(x, y, data_range=900, **rules)
    right = np.pad(oracle.ssim_map(x, y, 900, window == "gaussian"), reach, constant_values=np.nan)
    assert found.data == approx(right, abs=1e-9, nan_ok=True)
    assert np.array_equal(found.mask, np.isnan(right))


@ENGINES
@pytest.mark.parametrize(
    "rules",
    [
        {},
        {"data_range": (3, 97), "axes": "SYX"},
        {"mask": HOLE, "data_range": "case"},
        {"mask": HOLE, "volumetric": True},
        {"crop": {"Y": 2}},
    ],
)
def test_its_mean_is_ssim(rules, engine):
    x, y = images(8, 20, 23)
    found = ds.ssim_map(x, y, engine=engine, **rules)
    assert found.shape == (8, 16 if "crop" in rules else 20, 23)
    assert [found.mean(), np.nanmean(found)] == approx([ds.ssim(x, y, **rules)] * 2, abs=1e-9)


def test_a_step_that_needs_the_exact_path_under_a_mask():
    x, y = (side + 1e12 * (np.arange(23) > 11) for side in images(20, 23))
    found = ds.ssim_map(x, y, data_range=900, mask=HOLE)
    assert found.mean() == approx(oracle.exact("ssim", x, y, 900, mask=HOLE), abs=1e-9)


def test_channels_stay_last_and_a_blank_one_is_masked():
    x, y = images(3, 20, 23)
    x[1] = 0
    found = ds.ssim_map(np.moveaxis(x, 0, -1), np.moveaxis(y, 0, -1), axes="YXC")
    assert found.mean(axis=(0, 1)).tolist() == [
        approx(ds.ssim(x[0], y[0])),
        None,
        approx(ds.ssim(x[2], y[2])),
    ]


def test_its_errors_are_those_of_ssim():
    x, y = images(9, 9)
    with pytest.raises(ds.SubmissionError, match="holds NaN"):
        ds.ssim_map(x, y * np.nan)
    with pytest.raises(ds.SetupError, match="no range"):
        ds.ssim_map(0 * x, y)
    with pytest.raises(ds.SetupError, match="sides over 10"):
        ds.ssim_map(x, y, ssim_window="gaussian")


def test_its_example_runs():
    (example,) = doctest.DocTestFinder().find(ds.ssim_map)
    assert doctest.DocTestRunner().run(example) == (0, 4)
