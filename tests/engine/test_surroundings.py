"""The process survives its surroundings: its cache, its threads, its forks and its streams."""

import json
import os
import subprocess
import sys

import pytest

from denoise_score.engine import loader
from tests.helpers import EVALUATE, ROOT

FAMILY = loader.host_family()
POSIX = pytest.mark.skipif(sys.platform != "linux", reason="uses fork, sh or /dev/full")
PRELUDE = """
import os, sys, threading, time
import numpy as np
import denoise_score as ds
x = np.tile(np.arange(49.0).reshape(7, 7), (100, 100))  # every window has mean 24; the range is 48
def check():
    found = ds.ssim(x, x + 6, workers=2)
    assert abs(found - (2 * 24 * 30 + 0.48**2) / (24**2 + 30**2 + 0.48**2)) < 1e-9
    assert abs(ds.micro_ssim([x[:20, :20]] * 3, [x[:20, :20] / 2] * 3, workers=2) - 1) < 1e-9
    print("right", flush=True)
"""


def python(script):
    command = [sys.executable, "-c", PRELUDE + script]
    done = subprocess.run(command, capture_output=True, text=True, cwd=ROOT, timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


@pytest.mark.parametrize(
    "damage",
    [
        lambda stored: b"",
        lambda stored: stored[: len(stored) // 2],
        lambda stored: b"hello\n" + stored,
        lambda stored: stored[:999] + bytes([stored[999] ^ 1]) + stored[1000:],
    ],
)
def test_a_damaged_kernel_cache_is_rebuilt(tmp_path, monkeypatch, damage):
    code, compiled = loader.machine_code(FAMILY), []
    monkeypatch.setattr(loader, "_STORES", [tmp_path])
    monkeypatch.setattr(loader, "_compile", lambda family: compiled.append(family) or code)
    loader.machine_code(FAMILY)
    (path,) = tmp_path.iterdir()
    path.write_bytes(damage(path.read_bytes()))
    assert loader.machine_code(FAMILY) == loader.machine_code(FAMILY) == code
    assert len(compiled) == 2  # at first and after the damage, but not a third time


def test_the_kernels_compile_beside_a_talkative_start_up_script_and_a_path_object(tmp_path):
    talk = "import atexit; print('hello', end=''); atexit.register(print, 'goodbye')"
    (tmp_path / "sitecustomize.py").write_text(talk)
    script = f"""
from pathlib import Path
from denoise_score.engine import loader
loader._STORES = [Path({str(tmp_path / "cache")!r})]
sys.path[:0] = [{str(tmp_path)!r}, Path("elsewhere")]
check()
"""
    assert python(script) == ["right"]
    assert len(list(tmp_path.glob("cache/*"))) == 1


@POSIX
@pytest.mark.parametrize("busy_with", ["denoise_score.engine.loader", "numpy.polynomial"])
def test_a_fork_during_the_first_call(busy_with):
    script = f"""
import signal
threading.Thread(target=check).start()
while {busy_with!r} not in sys.modules:
    time.sleep(0.0001)
if not os.fork():
    signal.alarm(30)
    check()
    os._exit(0)
assert os.wait()[1] == 0
"""
    assert "".join(python(script)) == "rightright"


@pytest.mark.parametrize("before", ["", "check()"])
def test_a_call_from_a_thread_that_outlives_the_main_one(before):
    late = "threading.Thread(target=lambda: (threading.main_thread().join(), check())).start()"
    assert python(f"{before}\n{late}") == ["right"] * (1 + bool(before))


def test_a_thread_with_a_small_stack():
    script = "threading.stack_size(128 * 1024); threading.Thread(target=check).start()"
    assert python(f"{script}; [it.join() for it in threading.enumerate()[1:2]]") == ["right"]


def redirected(how, *arguments):
    command = ["sh", "-c", f'"$@" {how}', "sh", *EVALUATE, *arguments]
    return subprocess.run(command, capture_output=True, text=True)


@POSIX
@pytest.mark.parametrize("how", [">&-", ">/dev/full", "2>&-", "2>/dev/full", "<&- >&- 2>&-"])
def test_the_platform_gets_its_result_whatever_became_of_the_streams(bench, how):
    bench.add()
    places = "--input", bench.submission, "--ground-truth", bench.truth, "--output"
    assert redirected(how, *places, bench.root / "other").returncode == 0
    assert json.loads((bench.root / "other/metrics.json").read_text()) == bench.scores()
    (bench.submission / "a.tif").unlink()
    assert redirected(how, *places, bench.root / "other").returncode == 3


@POSIX
@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_printed_results_that_are_lost_are_a_set_up_fault(bench, flags):
    bench.add()
    arguments = "score", bench.submission, "--ground-truth", bench.truth, *flags
    done = redirected(">/dev/full", *arguments)
    assert done.returncode == 4
    assert "stdout: cannot write the results: No space left" in done.stderr.splitlines()[-1]
    assert redirected(">&-", *arguments).returncode == 0


@POSIX
def test_a_reader_that_leaves_early_is_no_fault():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*EVALUATE, "metrics"], stdout=writer, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (0, b"")


def test_a_numba_that_cannot_compile_the_kernels_costs_only_time(tmp_path):
    (tmp_path / "numba.py").write_text("raise ImportError('no such part')")
    script = f"""
from pathlib import Path
from denoise_score.engine import loader
loader._STORES = [Path({str(tmp_path / "cache")!r})]
sys.path.insert(0, {str(tmp_path)!r})
sys.stderr = sys.stdout
check(), check()
"""
    said = " ".join(python(script))
    assert (said.count("no such part"), said.endswith("right right")) == (1, True)


def test_importing_and_scoring_leave_the_process_as_it_was(bench):
    bench.add()
    script = f"""
import gc, logging, os, signal, sys, tracemalloc, warnings
import numpy as np, tifffile
def state():
    logs = [(it.level, *it.handlers) for it in map(logging.getLogger, ("", "tifffile"))]
    settings = warnings.filters[:], np.geterr(), dict(os.environ)
    return logs, settings, signal.getsignal(signal.SIGINT), gc.get_freeze_count()
before = state()
tracemalloc.start()
import denoise_score
assert tracemalloc.get_traced_memory()[1] < 20e6  # a larger block would change how malloc works
denoise_score.score({str(bench.submission)!r}, {str(bench.truth)!r})
assert state() == before
"""
    subprocess.run([sys.executable, "-c", script], check=True)
