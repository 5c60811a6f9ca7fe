"""What only a real process shows: signals, memory, imports and the terminal."""

import os
import signal
import subprocess
import sys
import zipfile

import numpy as np
import pytest
import tifffile

from tests.contest import Contest
from tests.helpers import EVALUATE, images, save, set_tag, wait_for, zip_of

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses /proc and Linux's limits")


def evaluate_command(bench, submission=None):
    places = "--input", submission or bench.submission, "--ground-truth", bench.truth
    return [*EVALUATE, *places, "--output", bench.output, "--workers", "2"]


def after_running(command, report):
    """What `report` prints once evaluate.py has ended within the same process."""
    script = f"import atexit, runpy, sys; atexit.register(lambda: print({report})); "
    script += "del sys.argv[0]; runpy.run_path(sys.argv[0], run_name='__main__')"
    done = subprocess.run(
        [sys.executable, "-c", script, *command[1:]], capture_output=True, check=True
    )
    return done.stdout.decode().splitlines()[-1]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_no_result_and_no_temporary_file(bench, number):
    bench.add(shape=(40, 512, 512))
    members = {"a.tif": (bench.submission / "a.tif").read_bytes()}
    path, scratch = zip_of(bench.root / "s.zip", members, zipfile.ZIP_STORED), bench.root / "tmp"
    scratch.mkdir()
    command = [*evaluate_command(bench, path), "--metrics", "micro_ssim"]
    process = subprocess.Popen(command, env=os.environ | {"TMPDIR": str(scratch)}, stderr=-1)
    wait_for(lambda: list(scratch.glob("*/*")), process)
    process.send_signal(number)
    _, said = process.communicate(timeout=60)
    assert process.returncode == 128 + number
    assert said.decode().splitlines()[-1].startswith("error: stopped")
    assert [*scratch.iterdir(), *bench.output.iterdir()] == []


def test_a_killed_ranking_resumes_to_the_same_bytes(tmp_path):
    contest = Contest(tmp_path, (4, 256, 256))
    for noise in range(10, 22):
        contest.enter(str(noise), noise)
    process = subprocess.Popen([*EVALUATE, *contest.arguments()])
    scores = lambda: [p for p in contest.output.glob(".scored/[!.]*") if p.stat().st_size > 99]  # noqa: E731
    wait_for(lambda: len(scores()) >= 2, process)
    process.kill()
    process.wait()
    assert contest.files() == {}
    assert "remembered: 0" not in contest.rank().err
    contest.rank(output=tmp_path / "at once")
    assert contest.files() == contest.files(tmp_path / "at once")


@pytest.mark.parametrize("bomb", ["header", "zip"])
def test_bombs_are_refused_from_their_headers(bench, bomb):
    path = save(bench.submission / "a.tif", bench.add(shape=(24, 32))[1], compression="zlib")
    if bomb == "header":
        set_tag(path, "ImageWidth", 60_000)
        set_tag(path, "ImageLength", 60_000)
    else:
        path = bench.root / "s.zip"
        with zipfile.ZipFile(path, "w", 8, compresslevel=1) as it, it.open("a.tif", "w") as member:
            member.writelines([bytes(2**20)] * 300)

    def cap():
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (10**9, 10**9))
        resource.setrlimit(resource.RLIMIT_FSIZE, (10**6, 10**6))

    done = subprocess.run(evaluate_command(bench, path), preexec_fn=cap, capture_output=True)
    assert done.returncode == 3
    assert b"over a limit" in done.stderr.splitlines()[-1]
    assert bench.refusal(submission=path).err == done.stderr.decode()  # and `check` agrees


@pytest.mark.parametrize("form", ["tif", "compressed tif", "npy", "zip", "mha"])
def test_memory_does_not_grow_with_the_stack(bench, form):
    plane, peaks = images(512, 512)[0] // 64, []
    for frames in (200, 400):  # 210 and 420 MB of predictions, both past what the readers keep
        tifffile.imwrite(bench.truth / "a.tif", np.broadcast_to(plane, (frames, 512, 512)))
        stack = np.broadcast_to(plane.astype(np.float32), (frames, 512, 512))
        options = {"compressed tif": {"compression": "zstd"}, "mha": {"compress": True}}.get(
            form, {}
        )
        path = save(bench.submission / f"a.{form[-3:].replace('zip', 'tif')}", stack, **options)
        if form == "zip":
            path = zip_of(bench.root / "s.zip", {"a.tif": path.read_bytes()}, zipfile.ZIP_STORED)
        peak = "open('/proc/self/status').read().split('VmHWM:')[1].split()[0]"
        peaks.append(
            int(after_running([*evaluate_command(bench, path), "--metrics", "psnr"], peak))
        )
    assert peaks[1] - peaks[0] < 50_000  # kB


def test_a_warm_run_imports_nothing_heavy(bench):
    bench.add(shape=(170, 170))
    bench.scores()
    heavy = "{'torch', 'careamics', 'pytorch_msssim', 'numba', 'pandas', 'scipy', 'matplotlib'}"
    assert after_running(evaluate_command(bench), f"{heavy} & set(sys.modules)") == "set()"


def test_the_progress_bar_shows_only_on_a_terminal(bench):
    bench.add()
    command = [*EVALUATE, "score", bench.submission, "--ground-truth", bench.truth]
    assert b"Scoring" not in subprocess.run(command, capture_output=True, check=True).stderr
    screen, terminal = os.openpty()
    subprocess.run(command, stderr=terminal, env=os.environ | {"TERM": "xterm"}, check=True)
    assert b"Scoring" in os.read(screen, 10_000)
