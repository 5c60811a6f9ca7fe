"""`run` with real containers, and one challenge from its targets to its final table."""

import json
import os
import shlex
import shutil
import signal
import subprocess
import tarfile

import numpy as np
import pytest
import tifffile
from PIL import Image
from pytest import approx
from scipy.ndimage import gaussian_filter

from tests.helpers import EVALUATE, images, run, save, wait_for
from tests.oracle import exact

pytestmark = pytest.mark.system

# It does what its input's name says.
MOODY = r"""
import glob, json, os, shutil, sys, time
name = json.load(open("/input/inputs.json"))[0]["image"]["name"].split(".")[0]
[source] = glob.glob("/input/images/image-stack-unstructured-noise/*")
folder = "/output/images/image-stack-denoised"
if name == "crash":
    print("\n".join(f"epoch {at}" for at in range(100_000)), flush=True)
    raise ValueError("no weights \x1b[2J")
if name == "hang":
    print("waiting", flush=True)
    time.sleep(999)
if name == "greedy":
    memory = b"x" * 2**30
if name == "misplaced":
    shutil.copy(source, "/output/a.tif")
if name in ("nothing", "misplaced"):
    sys.exit()
if name == "linked_folder":
    os.symlink("/input/images", "/output/images")
    sys.exit()
os.makedirs(folder)
if name == "link":
    os.symlink("TARGET", folder + "/a.tif")
    sys.exit()
shutil.copy(source, folder + "/any.name")
os.chmod(folder + "/any.name", 0o600)
if name == "two":
    shutil.copy(source, folder + "/second.tif")
seen = dict(user=os.getuid(), locked=os.statvfs(source).f_flag & os.ST_RDONLY)
seen["network"] = os.listdir("/sys/class/net")
seen |= dict(inputs=glob.glob("/input/**/*.*", recursive=True))
print(json.dumps(seen))
"""


def build(engine, folder, tag, script=MOODY, user="USER 1234"):
    folder.mkdir()
    (folder / "a.py").write_text(script)
    lines = "ARG BASE_IMAGE", "FROM $BASE_IMAGE", "COPY a.py /", user, 'CMD ["python", "/a.py"]'
    (folder / "Dockerfile").write_text("\n".join(lines))
    engine.build(tag, context=folder)


@pytest.fixture(scope="module")
def secret(tmp_path_factory):
    return save(tmp_path_factory.mktemp("secret") / "a.tif", images(24, 32)[0], resolutionunit=2)


@pytest.fixture(scope="module")
def moody(engine, secret, tmp_path_factory):
    folder = tmp_path_factory.mktemp("moody") / "image"
    build(engine, folder, "moody", MOODY.replace("TARGET", str(secret)))
    return "moody"


def inputs_named(folder, *names):
    for name in names:
        save(folder / f"{name}.tif", images(24, 32)[1], resolutionunit=2).chmod(0o600)
    return folder


def arguments(engine, image, inputs, output):
    runtime = shlex.join(engine.command)
    return "run", image, "--inputs", inputs, "--output", output, "--runtime", runtime


def listed(output):
    jobs = json.loads((output / "predictions.json").read_text())
    return [job["inputs"][0]["image"]["name"] for job in jobs]


def test_each_way_to_fail_is_named_and_the_other_jobs_go_on(engine, moody, tmp_path):
    causes = {
        "crash": "the algorithm failed: its exit code was 1",
        "greedy": "out of memory",
        "hang": "timed out",
        "link": "link in the output",
        "linked_folder": "link in the output",
        "misplaced": "no output: expected an image in /output/images/image-stack-denoised, found "
        "/output/a.tif",
        "nothing": "no output",
        "two": "too many images",
    }
    inputs, output = inputs_named(tmp_path / "in", *causes, "good"), tmp_path / "out"
    done = run(*arguments(engine, moody, inputs, output), "--timeout=6", "--memory=200m")
    assert done.code == 3
    assert [name for name, cause in causes.items() if f" {name}: {cause}" not in done.err] == []
    assert "log: ValueError: no weights \\x1b[2J" in done.err
    assert ("log: waiting" in done.err, "epoch 500\n" in done.err) == (True, False)
    assert listed(output) == ["good.tif"]
    assert len(list(output.glob("[!.]*/**/*.tif"))) == 1
    assert not [path for path in output.rglob("*") if path.is_symlink()]
    assert engine.call("ps", "--all", "--quiet") == ""


def test_a_job_is_shut_in_with_one_input_and_a_second_run_resumes(engine, moody, tmp_path):
    inputs, output = inputs_named(tmp_path / "in", "one/a", "two/a"), tmp_path / "out:,x"
    command = arguments(engine, moody, inputs, output)
    assert run(*command, "--dataset=one").code == 0
    seen = json.loads(next(output.glob(".run/*.log")).read_text())
    assert (seen["user"], seen["locked"], seen["network"]) == (1234, os.ST_RDONLY, ["lo"])
    assert [len(os.path.basename(path)) for path in sorted(seen["inputs"])] == [40, 11]  # a UUID

    done = run(*command)
    assert ("one/a: done before" in done.out, "two/a: done," in done.out) == (True, True)
    save(inputs / "one/a.tif", images(24, 32, seed=1)[1], resolutionunit=2)
    done = run(*command)
    assert ("one/a: done," in done.out, "two/a: done before" in done.out) == (True, True)
    assert len(list(output.glob("[!.]*/"))) == 2
    scores = json.loads(run("score", output, "--ground-truth", inputs, "--json").out)
    assert [it["psnr"]["mean"] for it in scores["datasets"].values()] == [100, 100]


def test_another_image_leaves_none_of_the_old_outputs_and_never_runs_as_root(
    engine, moody, tmp_path
):
    command = inputs_named(tmp_path / "in", "a"), tmp_path / "out"
    assert run(*arguments(engine, moody, *command)).code == 0
    build(engine, tmp_path / "image", "rooted", "import os; exit(str(os.getuid()))", user="")
    done = run(*arguments(engine, "rooted", *command))
    assert (done.code, listed(tmp_path / "out")) == (3, [])
    assert "refuses an image that runs as root" in done.err
    assert "log: 65534" in done.err


def test_a_png_reaches_the_algorithm_as_an_mha(engine, moody, tmp_path):
    colours = np.moveaxis(images(3, 24, 32)[0] // 4, 0, -1).astype(np.uint8)
    Image.fromarray(colours).save(noisy := tmp_path / "a.png")
    assert run(*arguments(engine, moody, noisy, tmp_path / "out")).code == 0
    [returned] = tmp_path.glob("out/*/output/images/*/*.mha")
    assert "psnr=100" in run("--input", returned, "--ground-truth", noisy, "--output", tmp_path).out


def test_stopping_the_run_removes_its_container(engine, moody, tmp_path):
    command = arguments(engine, moody, inputs_named(tmp_path / "in", "hang"), tmp_path / "out")
    with subprocess.Popen([*EVALUATE, *command]) as process:
        wait_for(lambda: engine.call("ps", "--quiet"), process)
        process.send_signal(signal.SIGTERM)
        assert process.wait(30) == 143
    assert engine.call("ps", "--all", "--quiet") == ""


def test_faults_of_the_set_up(engine, moody, tmp_path):
    inputs = inputs_named(tmp_path / "in", "a")
    build(engine, tmp_path / "image", "broken", user='ENTRYPOINT ["/absent"]')
    assert "did not start" in run(*arguments(engine, "broken", inputs, tmp_path / "out")).last_line
    done = run(*arguments(engine, "absent", inputs, tmp_path / "out"))
    assert (done.code, "build or load the image" in done.last_line) == (4, True)
    for taken in (inputs / "out", tmp_path):
        assert "folder in use" in run(*arguments(engine, moody, inputs, taken)).last_line


def test_a_whole_challenge(engine, tmp_path):
    targets, noisy, upload, entries = (tmp_path / it for it in ("t", "n", "upload", "entries"))
    pairs = {f"cells/{at}.tif": images(2, 40, 48, seed=at, noise=150) for at in range(5)}
    for name, (target, image) in (pairs | {"later/x.tif": images(24, 32)}).items():
        save(targets / name, target)
        save(noisy / name, image, resolutionunit=2)
    rules = '[datasets.cells]\ninterface = {input = "images/raw", output = "images/clean"}\n'
    (targets / "challenge.toml").write_text(rules + '[datasets.later]\ndata_range = "case"\n')
    done = run("prepare", targets, "--inputs", noisy, "--output", upload, "--dataset", "cells")
    assert done.code == 0, done.err

    engine.build("kit", context=upload / "starter_kit")
    phase = "--dataset=cells", f"--config={upload / 'starter_kit/challenge.toml'}"
    done = run(*arguments(engine, "kit", noisy, entries / "kit"), *phase)
    assert (done.code, "Warnings: 0" in done.out) == (0, True), done.err

    with tarfile.open(upload / "ground_truth.tar.gz") as archive:
        archive.extractall(tmp_path / "truth", filter="data")
    (results := tmp_path / "results").mkdir()
    results.chmod(0o777)
    mounts = {"/input:ro": entries / "kit", "/output": results}
    mounts["/opt/ml/input/data/ground_truth:ro"] = tmp_path / "truth"
    assert engine.run("scorer", mounts=mounts).returncode == 0
    score = json.loads((results / "metrics.json").read_text())["aggregates"]["si_psnr"]["mean"]
    planes = [plane for pair in pairs.values() for plane in zip(*pair, strict=True)]
    assert score == approx(np.mean([exact("si_psnr", x, gaussian_filter(y, 1)) for x, y in planes]))

    shutil.copytree(noisy / "cells", entries / "nothing")
    shutil.copytree(targets / "cells", entries / "cheat")
    for name, (_, image) in pairs.items():
        save(entries / "weak" / name, gaussian_filter(image, (0, 0.5, 0.5)))
        save(entries / "late" / name, (tifffile.imread(targets / name) + image) / 2)
    (roster := tmp_path / "roster.csv").write_text(
        "entry,team,submitted,status,reason\nkit,A,2027-01-01,,\nweak,B,2027-01-01,,\n"
        "late,B,2027-03-01,,\nnothing,,,baseline,\ncheat,C,2027-01-01,disqualified,the targets\n"
    )
    ranking = "--roster", roster, "--per-team=last", "--deadline=2027-02-01", "--dataset=cells"
    done = run("rank", entries, "--ground-truth", targets, "--output", results, *ranking)
    assert done.code == 0, done.err
    board = json.loads((results / "leaderboard.json").read_text())
    assert (board["winner"], [it["entry"] for it in board["entries"]]) == ("kit", ["kit", "weak"])
    assert board["entries"][0]["score"] == approx(score, abs=1e-6)
