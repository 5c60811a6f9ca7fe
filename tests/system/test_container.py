import json
import os
import shutil
import tarfile

import numpy as np
import pytest
from pytest import approx

from denoise_score.kernels.loader import CPU_FAMILIES
from tests.helpers import as_jobs, run
from tests.record import EXAMPLE, RECORDED
from tests.system.podman import BASE, podman
from tests.test_prepare import column_values
from tests.test_rank import Contest
from tests.test_real_data import rows

pytestmark = pytest.mark.system
MOUNTED_TARGETS = "/opt/ml/input/data/ground_truth:ro"


@pytest.fixture(scope="module")
def engine():
    with podman() as built:
        built.build("scorer")
        yield built


@pytest.fixture
def output(tmp_path):
    (folder := tmp_path / "output").mkdir()
    folder.chmod(0o777)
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


@pytest.mark.parametrize("options", [[], ["--user=4321:4321"]])
def test_baked_targets_under_any_user(engine, output, options):
    done = engine.run("scorer", mounts={"/input:ro": EXAMPLE, "/output": output}, options=options)
    assert means(done, output) == approx(json.loads(RECORDED.read_text())["example"], abs=1e-6)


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


def test_the_codabench_target_runs_the_scoring_program(engine, bench):
    engine.build("codabench", "--target=codabench")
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
