"""A folder of frames on either side."""

import tarfile

import numpy as np
import pytest
from PIL import Image

import denoise_score as ds
from tests.helpers import images, run, save, zip_of
from tests.stores import files_of

X, Y = images(12, 10, 14)


def frames(folder, stack, name="t{}.npy"):
    for at, frame in enumerate(stack):
        save(folder / name.format(at), frame)


def mae(bench, submission=None, **rules):
    result = ds.score(submission or bench.submission, bench.truth, metrics="mae", **rules)
    return result.aggregates["mae"].mean


def expected(x=X, y=Y):
    return pytest.approx(np.abs(x - y.astype(float)).mean())


@pytest.mark.parametrize(
    ("name", "names"),
    [
        ("{0}/t{{}}.npy", None),
        ("run/{0}_denoised/{0}_{{:04}}.tif", None),
        ("{0}_{{}}.npy", "{case}_*"),
        ("out_{0}/{{}}.npy", "out_{case}"),
    ],
)
def test_frames_stand_for_a_stack(bench, name, names):
    for case, turn in (("movie_1", 1), ("movie_2", -1)):
        save(bench.truth / f"{case}.tif", X[::turn])
        frames(bench.submission, Y[::turn], name.format(case))
    assert mae(bench, names=names) == expected()
    assert (
        mae(bench, zip_of(bench.root / "s.zip", files_of(bench.submission)), names=names)
        == expected()
    )


@pytest.mark.parametrize("name", ["t{}.npy", "out/movie_{}.npy"])
def test_the_only_frames_serve_the_only_target(bench, name):
    save(bench.truth / "movie.tif", X)
    frames(bench.submission, Y, name)
    assert mae(bench) == expected()
    (bench.submission / name.format(5)).unlink()
    assert "it is a frame short" in bench.refusal().last_line
    save(bench.submission / name.format(5), Y[5, 1:])
    assert "frames of different shapes" in bench.refusal().last_line
    (bench.submission / name.format(5)).write_text("x")
    assert "5.npy, expected one of" in bench.refusal().last_line


def test_numbered_runs_are_not_joined(bench):
    save(bench.truth / "a.tif", X)
    frames(bench.submission, [Y[3:9], Y[3:9]], "a_epoch_{}.npy")  # each of them fits the crop
    bench.rules("crop = {T = 3}")
    assert "keep one, or choose one with --names" in bench.refusal().last_line


def test_colour_frames(bench):
    x = np.random.default_rng(0).integers(0, 200, (3, 10, 14, 3), np.uint8)
    save(bench.truth / "a.npy", x)
    for at, frame in enumerate(x):
        Image.fromarray(frame + at).save(bench.submission / f"{at}.png")
    assert mae(bench, axes="TYXC") == 1


@pytest.mark.parametrize("axes", [None, "TYX"])
@pytest.mark.parametrize("folders", [[""], ["m1", "m2"]])
def test_a_stack_stands_for_frames(bench, axes, folders):
    for folder, turn in zip(folders, (1, -1), strict=False):
        frames(bench.truth / folder, X[::turn])
        save(bench.submission / f"{folder}_out.tif", Y[::turn, 1:-1])
    assert mae(bench, axes=axes, crop="Y=1") == expected(X[:, 1:-1], Y[:, 1:-1])
    result = ds.score(bench.submission, bench.truth, axes=axes, crop="Y=1")
    assert len(result.cases) == len(folders) * (1 if axes else 12)


def test_separate_images_are_never_paired_by_their_order(bench):
    frames(bench.truth / "cells", X, "cell_{}.npy")
    frames(bench.submission / "cells", Y, "img{}.npy")
    assert "missing case" in bench.refusal().last_line


def test_with_a_time_axis_a_folder_of_targets_is_a_movie(bench):
    names = ["one/m1", "one/m2", "two"]
    for name in names:
        frames(bench.truth / name, X)
        frames(bench.submission / name, Y, "{}.tif")
    bench.rules('metrics = ["st_snr"]\naxes = "TYX"\ncrop = {T = 2}')
    result = ds.score(bench.submission, bench.truth)
    assert [case.label for case in result.cases] == ["one/m1", "one/m2", "two/two"]
    assert result.aggregates["st_snr"].mean == pytest.approx(ds.st_snr(X[2:-2], Y[2:-2]))
    assert run("prepare", bench.truth, "--output", bench.output).code == 0
    with tarfile.open(bench.output / "ground_truth.tar.gz") as archive:
        packed = {f"{name}/t{at}.npy" for name in names for at in range(12)}
        assert set(archive.getnames()) == {"challenge.toml", *packed}
