import itertools
import json
import os
import re
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from denoise_score.engine.loader import CPU_FAMILIES
from tests.contest import Contest
from tests.helpers import ROOT, as_jobs, column_values, images, rows, run, save
from tests.oracle import exact
from tests.record import EXAMPLE, RECORDED
from tests.system.podman import BASE

pytestmark = pytest.mark.system
IMAGE_USER, OTHER_USER = 1000, 4321
MOUNTED_TARGETS = "/opt/ml/input/data/ground_truth:ro"


@pytest.fixture
def output(tmp_path):
    (folder := tmp_path / "output").mkdir()
    os.chown(folder, IMAGE_USER, -1)
    return folder


def means(done, output):
    assert (done.returncode, done.stderr) == (0, "")  # and so nothing was compiled
    aggregates = json.loads((output / "metrics.json").read_text())["aggregates"]
    return {name: summary["mean"] for name, summary in aggregates.items()}


def test_the_image_is_what_grand_challenge_asks_for(engine):
    image, base = json.loads(engine.call("image", "inspect", "scorer", BASE))
    assert (image["Architecture"], image["Config"]["User"]) == ("amd64", "scorer")
    assert image["Config"]["Labels"]["org.grand-challenge.api-method"] == "exec"
    assert image["Size"] - base["Size"] < 1.2e9
    files = engine.run("scorer", "/opt/venv", mounts={}, options=["--entrypoint=find"]).stdout
    assert "site-packages/torch" not in files
    assert all(f"kernels-{family}-" in files for family in CPU_FAMILIES)


def test_baked_targets_that_only_their_owner_could_read(engine, output):
    done = engine.run("scorer", mounts={"/input:ro": EXAMPLE, "/output": output})
    assert means(done, output) == approx(json.loads(RECORDED.read_text())["example"], abs=1e-6)


def test_the_readmes_docker_run_as_an_ordinary_user_in_a_fresh_clone(engine):
    commands = re.search(r"make image\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1]
    with tempfile.TemporaryDirectory() as name:
        clone = Path(name)
        shutil.copytree(EXAMPLE, clone / "tests/example")
        os.chown(clone, OTHER_USER, -1)
        script = f"docker() {{ printf '%s\\n' \"$@\"; }}\n{commands}"
        typed = subprocess.check_output(
            ["sh", "-ec", script], cwd=clone, user=OTHER_USER, text=True
        )
        _, *arguments, image = typed.splitlines()
        for flag, volume in itertools.pairwise(arguments):
            if flag == "-v":  # Docker makes a missing folder, as root
                Path(volume.split(":")[0]).mkdir(exist_ok=True)
        assert image == "denoise-score"
        found = means(engine.run_as_given(*arguments, "scorer"), clone / "results")
    assert found == approx(json.loads(RECORDED.read_text())["example"], abs=1e-6)


def test_two_bright_pixels_get_their_exact_scores(engine, bench, output):
    target, prediction = images(176, 176)[0], np.zeros((176, 176), np.float32)
    prediction[44, 44] = prediction[88, 88] = 1e25
    save(bench.truth / "a.tif", target)
    save(bench.submission / "a.tif", prediction)
    mounts = {"/input:ro": bench.submission, MOUNTED_TARGETS: bench.truth, "/output": output}
    found = means(engine.run("scorer", mounts=mounts), output)
    assert len(found) == 4
    assert found == approx({name: exact(name, target, prediction) for name in found}, abs=1e-6)


@pytest.mark.data
def test_real_jobs_against_the_archive_from_prepare(engine, output, data, tmp_path):
    w2s, upload = data / "real/w2s", tmp_path / "upload"
    assert run("prepare", w2s / "target", "--output", upload).code == 0
    with tarfile.open(upload / "ground_truth.tar.gz") as archive:
        archive.extractall(tmp_path / "truth", filter="data")
    as_jobs(tmp_path / "input", {p.name: p.read_bytes() for p in (w2s / "noise2noise").iterdir()})
    mounts = {
        "/input:ro": tmp_path / "input",
        MOUNTED_TARGETS: tmp_path / "truth",
        "/output": output,
    }
    found = means(engine.run("scorer", mounts=mounts), output)
    own = [row for row in rows(data / "expected.tsv") if "noise2noise" in row["prediction"]]
    assert len(found) == 4
    assert found == approx({m: np.mean([float(row[m]) for row in own]) for m in found}, abs=1e-6)
    scores = json.loads((output / "metrics.json").read_text())
    assert [type(value) for value in column_values(upload, scores)] == [float] * 7


def test_a_faulty_submission(engine, output, tmp_path):
    (tmp_path / "input").mkdir()
    done = engine.run("scorer", mounts={"/input:ro": tmp_path / "input", "/output": output})
    assert (done.returncode, list(output.iterdir())) == (3, [])
    assert "missing case" in done.stderr.splitlines()[-1]


def test_rank_from_the_image(engine, output, tmp_path):
    contest = Contest(tmp_path)
    contest.enter("good", 10)
    contest.enter("poor", 40)
    contest.rank()
    mounts = {"/input:ro": contest.entries, MOUNTED_TARGETS: contest.truth, "/output": output}
    arguments = "rank", "/input", "--ground-truth", MOUNTED_TARGETS[:-3], "--output", "/output"
    assert engine.run("scorer", *arguments, mounts=mounts).returncode == 0
    assert contest.files(output) == contest.files()


def test_the_codabench_target_runs_the_scoring_program(engine, bench, context):
    engine.build("codabench", "--target=codabench", context=context)
    bench.add()
    run("prepare", bench.truth, "--output", bench.root)
    shutil.unpack_archive(bench.root / "codabench_scoring_program.zip", bench.root / "program")
    _, *command = (bench.root / "program/metadata.yaml").read_text().split()
    bench.output.mkdir()
    mounts = {"/app/input/ref:ro": bench.truth, "/app/input/res:ro": bench.submission}
    mounts |= {"/app/program:ro": bench.root / "program", "/app/output": bench.output}
    assert engine.run("codabench", *command, mounts=mounts).returncode == 0
    assert list(json.loads((bench.output / "scores.json").read_text())) == [
        "psnr",
        "si_psnr",
        "ssim",
    ]
    assert engine.run("codabench", "ls", "/opt/app", mounts={}).stdout == "evaluate.py\n"


@pytest.mark.skipif(not os.environ.get("DENOISE_SCORE_BUILD_REFERENCE"), reason="builds 6 GB")
def test_the_reference_target_verifies_the_fast_engine(engine):
    packages = "careamics==0.3.5", "pytorch-msssim==1.0.0", "scikit-image==0.26.0"
    engine.build("reference", "--target=reference", also_download=packages)
    arguments = "verify", "/input", "--ground-truth", "ground_truth"
    done = engine.run(
        "reference", *arguments, mounts={"/input:ro": EXAMPLE}, options=["--tmpfs=/tmp"]
    )
    assert "The engines agree" in done.stdout, done.stderr
