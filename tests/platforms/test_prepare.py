import json
import subprocess
import sys
import tarfile
import zipfile

import numpy as np

from tests.helpers import column_values, images, run, save


def prepare(bench):
    return run("prepare", bench.truth, "--output", bench.root / "upload")


def test_all_that_would_go_wrong_is_listed_at_once(bench):
    target = images(2, 170, 170)[0]
    save(bench.truth / "constant.tif", target * 0)
    save(bench.truth / "nan.tif", target * np.nan)
    save(bench.truth / "small.tif", target[:, :99])
    save(bench.truth / "twice.tif", target)
    save(bench.truth / "twice.npy", target)
    (bench.truth / "cut.tif").write_bytes((bench.truth / "twice.tif").read_bytes()[:9999])
    done = prepare(bench)
    assert done.code == 4
    for words in ("constant: target has no range", "nan: holds NaN", "cut.tif: truncated"):
        assert words in done.err
    assert "clashing names" in done.err
    assert "sides over 160" in done.err
    assert not list((bench.root / "upload").iterdir())


def test_flat_planes_are_a_fault_only_where_they_cannot_be_scored(bench):
    save(bench.truth / "a.tif", np.arange(8.0)[:, None, None] * np.ones((8, 8)))
    assert prepare(bench).code == 4
    bench.rules("volumetric = true")
    assert prepare(bench).code == 0


def test_the_archive_scores_as_the_folder_does_and_every_column_resolves(bench):
    bench.add("one.1/a.tif")
    bench.add("two/b.mhd")
    bench.rules('metrics = ["mae", "ssim"]')
    (bench.truth / "two/.DS_Store").write_text("x")
    scores, upload = bench.scores(), bench.root / "upload"
    assert "Score path (MAE, ascending): aggregates.mae.mean" in prepare(bench).out
    with tarfile.open(upload / "ground_truth.tar.gz") as archive:
        assert archive.getnames() == ["challenge.toml", "one.1/a.tif", "two/b.mhd", "two/b.raw"]
        bench.truth = bench.root / "unpacked"
        archive.extractall(bench.truth, filter="data")
    assert bench.scores() == scores
    assert [type(value) for value in column_values(upload, scores)] == [float] * 7


def test_the_codabench_program_writes_flat_scores(bench):
    bench.add()
    prepare(bench)
    with zipfile.ZipFile(bench.root / "upload/codabench_scoring_program.zip") as archive:
        archive.extractall(bench.root / "program")
    _, _, _, *flags = (bench.root / "program/metadata.yaml").read_text().split()
    places = ["--input", bench.submission, "--ground-truth", bench.truth, "--output", bench.root]
    subprocess.run(
        [sys.executable, bench.root / "program/evaluate.py", *flags, *places], check=True
    )
    means = {name: it["mean"] for name, it in bench.scores()["aggregates"].items()}
    assert json.loads((bench.root / "scores.json").read_text()) == means
