import numpy as np
import pytest

import denoise_score as ds
from denoise_score.api.score import score_arrays
from tests.helpers import images, save

ALL = slice(None)
FRAMES, ROWS, COLUMNS = slice(30, -30), slice(2, -2), slice(3, -3)


def mae(x, y):
    return np.abs(x - y.astype(float)).mean()


@pytest.mark.parametrize("axes", ['axes = "TYX"', ""])
@pytest.mark.parametrize("done", [ALL, FRAMES, (ALL, ROWS, COLUMNS), (FRAMES, ROWS, COLUMNS)])
def test_a_prediction_may_be_whole_or_cropped(bench, axes, done):
    x, y = images(63, 20, 24)
    y[:30] = y[:, :2] = np.nan  # as a denoiser leaves what it cannot predict
    save(bench.truth / "a.tif", x)
    save(bench.submission / "a.tif", y[done])
    bench.rules(f"{axes}\ncrop = {{T = 30, Y = 2, X = 3}}")
    cropped = bench.scores()
    assert cropped.pop("signature").endswith("|crop:T=30,Y=2,X=3")
    save(bench.truth / "a.tif", x[FRAMES, ROWS, COLUMNS])
    save(bench.submission / "a.tif", y[FRAMES, ROWS, COLUMNS])
    bench.rules(axes)
    plain = bench.scores()
    assert "crop" not in plain.pop("signature")
    assert cropped == plain


@pytest.mark.parametrize("axes", ["STZYX", "ZCTYX", "TZYXC"])
@pytest.mark.parametrize("is_cropped", [False, True])
def test_each_axis_is_cropped_where_it_lies(axes, is_cropped):
    lengths = {"S": 2, "C": 3, "T": 5, "Z": 3, "Y": 9, "X": 12}
    crop = {"T": 1, "Z": 1, "X": 2}
    x, y = np.random.default_rng(0).random((2, *map(lengths.get, axes)))
    inner = tuple(slice(crop.get(it, 0), lengths[it] - crop.get(it, 0)) for it in axes)
    found = score_arrays("mae", x, y[inner] if is_cropped else y, "fast", 1, axes=axes, crop=crop)
    assert found == pytest.approx(mae(x[inner], y[inner]))


def test_a_dataset_has_its_own_crop_and_a_flag_overrides_it(bench):
    x, y = bench.add("one/a.tif")
    bench.add("two/a.tif")
    bench.rules('metrics = ["mae"]\n[datasets.two]\ncrop = {Y = 2}')
    result = ds.score(bench.submission, bench.truth)
    assert [it.means[0] for it in result.cases] == pytest.approx(
        [mae(x, y), mae(x[:, ROWS], y[:, ROWS])]
    )
    assert result.signature.endswith("|two.crop:Y=2")
    found = bench.scores("--crop", "X=3")["aggregates"]["mae"]["mean"]
    assert found == pytest.approx(mae(x[..., COLUMNS], y[..., COLUMNS]))


def test_another_crop_is_refused_with_both_shapes(bench):
    _, y = bench.add()
    save(bench.submission / "a.tif", y[:, 1:-1])
    bench.rules("crop = {Y = 2}")
    line = bench.refusal().last_line
    assert "expected (2, 24, 32), found (2, 22, 32)" in line
    assert "(2, 20, 32) would do too" in line


def test_frames_are_not_guessed_among_several_axes(bench):
    bench.add(shape=(5, 6, 24, 32))
    assert "give axes" in bench.refusal("--crop", "T=1", code=4).last_line


def test_the_crop_that_would_fit_is_named(bench):
    _, y = bench.add(shape=(63, 20, 24))
    save(bench.submission / "a.tif", y[FRAMES, :, COLUMNS])
    assert "use --crop T=30,X=3)" in bench.score().last_line
    save(bench.submission / "a.tif", y[1:])
    assert "--crop" not in bench.score().last_line


def test_a_crop_that_fits_no_target_is_one_fault(bench):
    for name in "abc":
        bench.add(f"{name}.tif")
    (line,) = bench.score("--crop", "Y=20").err.splitlines()
    assert "a.tif, b.tif, c.tif: crop does not fit" in line
