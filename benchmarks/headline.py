"""The main ratios in a few minutes: beside the fastest outside code, and an earlier commit."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.calls import beside_peers
from benchmarks.earlier import EARLIER, earlier
from benchmarks.scorers import beside_opencv
from benchmarks.timing import evaluate, in_turns, python, table
from benchmarks.workloads import WORKLOADS

_FIXED_COST = """
import sys, timeit
sys.path.insert(0, sys.argv[1])
import numpy as np, denoise_score
x, function = np.arange(64, dtype="f4").reshape(8, 8), getattr(denoise_score, sys.argv[2])
y = x + 1
print(min(timeit.repeat(lambda: function(x, y), number=50, repeat=40)) / 50)
"""


def _opencv_row(name: str) -> list[object]:
    ours, peer = beside_opencv(WORKLOADS[name], repeats=7)
    return [name, ours.seconds, peer.seconds, peer.seconds / ours.seconds]


def _baseline_rows(baseline: Path) -> Iterator[list[object]]:
    roots = Path(), baseline
    for name in ("psnr", "ssim"):  # this also compiles the baseline's kernels
        now, then = (
            1e3 * float(python("-c", _FIXED_COST, root / "metrics", name, repeats=1).stdout)
            for root in roots
        )
        yield [f"`{name}` of 8 x 8 (ms)", now, then, then / now]
    for name, repeats in (("hagen", 3), ("huge", 1)):
        given = WORKLOADS[name].prediction, WORKLOADS[name].target, "--metrics", "micro_ssim"
        now, then = in_turns([partial(evaluate, *given, root=root) for root in roots], repeats)
        yield [f"`micro_ssim` of {name} (s)", now.seconds, then.seconds, then.seconds / now.seconds]
        yield ["Its peak (MB)", now.megabytes, then.megabytes, then.megabytes / now.megabytes]


def main() -> None:
    headings = ["Workload", "Ours (s)", "OpenCV (s)", "Ratio"]
    table("Four default metrics, whole process", headings, map(_opencv_row, ("hagen", "w2s")))
    beside_peers()
    table(f"Beside {EARLIER}", ["Run", "Now", "Then", "Ratio"], _baseline_rows(earlier()))
