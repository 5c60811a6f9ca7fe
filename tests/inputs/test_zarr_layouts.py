"""Zarr stores in folders and zips, with one image or with several."""

import shutil
import tarfile

import numpy as np
import pytest
import zarr

import denoise_score as ds
from denoise_score import limits
from tests.helpers import images, run, save, zip_of
from tests.stores import files_of

X, Y = images(2, 3, 8, 12)
Y[:, 1] = 0  # whose chunks the writer leaves out


def store(path, arrays, version=3):
    group = zarr.create_group(path, zarr_format=version)
    for name, values in arrays.items():
        layout = {"shape": values.shape, "dtype": values.dtype, "chunks": (1, 8, 6)}
        group.create_array(name, fill_value=0, **layout)[...] = values
    return path


def assert_scores(submission, truth, count=2):
    found = [case.means[0] for case in ds.score(submission, truth, metrics="mae").cases]
    assert found == pytest.approx(np.abs(X - Y.astype(float)).mean(axis=(1, 2, 3))[:count])


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize("is_shared", [False, True])
def test_stores_in_a_folder_or_a_zip(bench, version, is_shared):
    for name, target in zip("ab", X, strict=True):
        save(bench.truth / f"{name}.npy", target)
    if is_shared:
        path = store(bench.submission / "run/all.zarr", {"a": Y[0], "deep/b": Y[1]}, version)
        for header in path.glob("deep/*.*"):  # some writers give a group none
            header.unlink()
        assert_scores(path, bench.truth)
        assert_scores(zip_of(bench.root / "all.zarr.zip", files_of(path)), bench.truth)
    for name, prediction in () if is_shared else zip("ab", Y, strict=True):
        store(bench.submission / f"run/{name}_output.zarr", {"0": prediction}, version)
    assert_scores(bench.submission, bench.truth)
    assert_scores(zip_of(bench.root / "s.zip", files_of(bench.submission)), bench.truth)
    (flat := bench.root / "flat").mkdir()  # as a zip from Windows is unpacked
    for name, content in files_of(bench.submission).items():
        (path := flat / name.replace("/", "\\")).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    assert_scores(flat, bench.truth)


def test_a_store_of_targets_is_secret_and_is_packed_whole(bench):
    truth = store(bench.truth / "all.zarr", {"a": X[0], "b": X[1]})
    store(bench.submission / "all.zarr", {"a": Y[0], "b": Y[1]})
    assert_scores(bench.submission, truth)
    assert run("prepare", bench.truth, "--output", bench.root / "upload").code == 0
    with tarfile.open(bench.root / "upload/ground_truth.tar.gz") as archive:
        archive.extractall(bench.root / "unpacked", filter="data")
    assert_scores(bench.submission, bench.root / "unpacked")
    shutil.rmtree(bench.submission / "all.zarr")
    (bench.submission / "all.zarr").symlink_to(truth)
    assert "path leaves the submission" in bench.refusal().err


def test_chunks_on_disk_are_not_listed(bench, monkeypatch):
    monkeypatch.setattr(limits, "ENTRIES", limits.Allowance("files and folders", 6))
    save(bench.truth / "a.npy", X[0])
    store(bench.submission / "a.zarr", {"0": Y[0]})
    assert_scores(bench.submission, bench.truth, 1)


def test_a_broken_link_is_not_an_absent_chunk(bench):
    save(bench.truth / "a.npy", X[0])
    chunk = store(bench.submission / "a.zarr", {"0": Y[0]}) / "0/c/0/0/0"
    chunk.unlink()
    chunk.symlink_to("gone")
    assert "unreadable file" in bench.refusal().last_line


def test_a_store_with_more_than_the_prediction_is_told_its_pattern(bench):
    save(bench.truth / "a.npy", X[0])
    store(bench.submission / "a.zarr", {"denoised": Y[0], "raw": Y[1]})
    assert '--names "{case}.zarr/denoised"' in bench.refusal().last_line
    assert bench.score("--names", "{case}.zarr/denoised").code == 0
