"""Times whole processes, and prints Markdown tables."""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks.workloads import FOLDER

RESULTS = FOLDER / "results"

# A small go-between, since a child's peak memory starts from that of the process that forks it.
_MEASURE = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
seconds = time.perf_counter() - start
print(seconds, usage.ru_maxrss * 1024, usage.ru_utime + usage.ru_stime, file=open(sys.argv[1], "w"))
sys.exit(os.waitstatus_to_exitcode(status))
"""


class Timing(NamedTuple):
    seconds: float
    megabytes: float
    cores: float
    stdout: str


def run(*command: object, repeats: int = 5, before: Callable[[], object] = tuple) -> Timing:
    """The run with the median wall time."""
    timings = []
    for _ in range(repeats):
        before()
        with tempfile.NamedTemporaryFile("r") as log:
            arguments = [sys.executable, "-c", _MEASURE, log.name, *map(str, command)]
            done = subprocess.run(arguments, capture_output=True, text=True, check=False)
            if done.returncode:
                raise RuntimeError(f"{command} failed:\n{done.stderr}")
            seconds, peak, busy = map(float, log.read().split())
        timings.append(Timing(seconds, peak / 1e6, busy / seconds, done.stdout))
    return statistics.median_low(timings)


def python(*arguments: object, **options: object) -> Timing:
    return run(sys.executable, *arguments, **options)


def evaluate(
    prediction: Path, target: Path, *flags: object, repeats: int = 5, root: Path = Path()
) -> Timing:
    """A run of the `evaluate.py` in the folder `root`."""
    places = "--input", prediction, "--ground-truth", target, "--output", RESULTS
    return python(root / "evaluate.py", *places, *flags, repeats=repeats)


def in_turns(runs: Sequence[Callable[..., Timing]], repeats: int) -> list[Timing]:
    """Each one's median run. They take turns, so that a drift in speed affects them alike."""
    rounds = [[it(repeats=1) for it in runs] for _ in range(repeats)]
    return [statistics.median_low(own) for own in zip(*rounds, strict=True)]


def last_scores() -> dict[str, float]:
    aggregates = json.loads((RESULTS / "metrics.json").read_text())["aggregates"]
    return {name: summary["mean"] for name, summary in aggregates.items()}


def call_seconds(function: Callable[[], object], repeats: int = 31) -> float:
    """The median time of a call in this process, after one to warm up."""
    function()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def table(title: str, headings: list[str], rows: Iterable[Iterable[object]]) -> None:
    print(f"\n### {title}\n\n| {' | '.join(headings)} |\n|{'---|' * len(headings)}", flush=True)
    for row in rows:
        cells = (f"{c:.3g}" if isinstance(c, float) and c < 1000 else c for c in row)
        cells = (f"{c:.0f}" if isinstance(c, float) else str(c) for c in cells)
        print(f"| {' | '.join(cells)} |", flush=True)
