"""Every workload, whole process, beside the named packages and the OpenCV peer."""

import json
import statistics
from functools import partial

import numpy as np

from benchmarks.timing import Timing, evaluate, in_turns, last_scores, python, table
from benchmarks.workloads import WORKLOADS, Workload

# The named stack is timed on a tenth of these, and its loop scaled up.
_TOO_LONG = ("jump", "support")
_FLOAT32_TOLERANCE = 1e-3


def _require_equal(name: str, theirs: list[float], tolerance: float) -> None:
    ours = list(last_scores().values())
    if not np.allclose(ours, theirs, rtol=tolerance, atol=0):
        raise AssertionError(f"{name} gives {theirs}, and denoise-score {ours}")


def _read_into_page_cache(workload: Workload) -> None:
    """Or whichever scorer runs first would wait for the disk."""
    for path in (*workload.target.iterdir(), *workload.prediction.iterdir()):
        with open(path, "rb") as file:
            while file.read(2**24):
                pass


def _named_seconds(workload: Workload) -> float:
    part = workload.planes // 10 if workload.name in _TOO_LONG else workload.planes
    folders = workload.prediction, workload.target
    timing = python("benchmarks/named_stack.py", *folders, part, repeats=1)
    told = json.loads(timing.stdout)
    _require_equal("the named stack", told["means"], _FLOAT32_TOLERANCE)
    return timing.seconds + told["loop"] * (workload.planes / part - 1)


def beside_opencv(workload: Workload, repeats: int) -> list[Timing]:
    """Our run and the peer's, with their scores checked equal."""
    folders = workload.prediction, workload.target
    _read_into_page_cache(workload)
    runs = partial(evaluate, *folders), partial(python, "benchmarks/opencv_peer.py", *folders)
    ours, peer = in_turns(runs, repeats)
    _require_equal("the peer", json.loads(peer.stdout)["means"], _FLOAT32_TOLERANCE)
    return [ours, peer]


def main() -> None:
    ratios = {}

    def row(workload: Workload) -> list[object]:
        ours, peer = beside_opencv(workload, repeats=3 if workload.name in _TOO_LONG else 5)
        named = _named_seconds(workload)
        own = ratios[workload.name] = named / ours.seconds, peer.seconds / ours.seconds
        shape = " x ".join(map(str, workload.shape))
        size = f"{workload.files:,} files of {shape}" if workload.files > 1 else shape
        return [workload.name, size, *ours[:3], named, own[0], peer.seconds, own[1]]

    headings = ["Workload", "Size", "Ours (s)", "Peak (MB)", "Cores busy"]
    headings += ["Named stack (s)", "Ratio", "OpenCV (s)", "Ratio"]
    table("Four default metrics, whole process", headings, map(row, WORKLOADS.values()))
    named, peer = map(statistics.geometric_mean, zip(ratios["hagen"], ratios["w2s"], strict=True))
    print(f"\nGeometric mean of hagen and w2s: {named:.1f} x the named stack, {peer:.2f} x OpenCV")
