"""Compressed submissions, `rank` and start-up, as ratios. Most are against an earlier commit."""

import functools
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from benchmarks import formats
from benchmarks.earlier import EARLIER, earlier
from benchmarks.timing import RESULTS, Timing, call_seconds, evaluate, in_turns, python, table
from benchmarks.workloads import WORKLOADS, Workload
from denoise_score.engine.workers import Workers
from denoise_score.inputs.archive import open_archive
from denoise_score.limits import Budget

_ENTRIES = 20
_HAGEN, _MANY, _TINY = (WORKLOADS[name] for name in ("hagen", "many", "tiny"))


def _ratios(first: Timing, second: Timing, times: int = 1) -> list[float]:
    """Both times, their ratio, and the ratio of their CPU times."""
    ratio = first.seconds / (times * second.seconds)
    return [first.seconds, second.seconds, ratio, ratio * first.cores / second.cores]


def _against_earlier() -> Iterator[list[object]]:
    for title, prediction, workload, repeats in (
        ("hagen, compressed MHA", formats.mha("compressed-mha", True), _HAGEN, 3),
        ("hagen, zip", formats.zipped(), _HAGEN, 3),
        ("tiny", _TINY.prediction, _TINY, 21),
        ("many", _MANY.prediction, _MANY, 3),
    ):
        runs = [
            functools.partial(evaluate, prediction, workload.target, root=it)
            for it in (earlier(), Path())
        ]
        yield [title, *_ratios(*in_turns(runs, repeats))]


def _unpack(path: Path) -> None:
    with open_archive(path, Budget()) as archive:
        archive.unpack([file.path for file in archive.files([])], Workers())


def _against_decoding() -> Iterator[list[object]]:
    path = formats.zipped()
    whole = evaluate(path, _HAGEN.target, repeats=3).seconds
    for title, decode in (("zipfile, into memory", formats.unzip), ("ours, to disk", _unpack)):
        alone = call_seconds(functools.partial(decode, path), 1)
        yield [title, whole, alone, whole / alone]


def _rank_row(workload: Workload) -> list[object]:
    def enter(folder: Path) -> None:
        # Links save room. With a folder name of its own inside, each entry is still hashed.
        for name in map(str, range(_ENTRIES)):
            shutil.copytree(workload.prediction, folder / name / name, copy_function=os.link)

    entries, board = workload.folder("linked-entries", enter), RESULTS / "leaderboard"

    def rank() -> Timing:
        shutil.rmtree(board, ignore_errors=True)
        places = entries, "--ground-truth", workload.target, "--output", board
        return python("evaluate.py", "rank", *places, repeats=1)

    folders = workload.prediction, workload.target
    timings = in_turns([lambda repeats: rank(), lambda repeats: evaluate(*folders, repeats=3)], 3)
    return [" x ".join(map(str, (workload.files, *workload.shape))), *_ratios(*timings, _ENTRIES)]


def main() -> None:
    ratios = ["Ratio", "Ratio of CPU time"]
    headings = ["Workload", f"{EARLIER} (s)", "Now (s)", *ratios]
    table("Against an earlier commit", headings, _against_earlier())
    headings = ["Decoder", "Whole run (s)", "Decoding (s)", "Ratio"]
    table("hagen's zip against its decoding", headings, _against_decoding())
    ranked = Workload("twelve", (512, 512), 12), Workload("twenty", (20, 1024, 1024)), _HAGEN
    headings = ["Pixels of an entry", "`rank` (s)", "`evaluate.py` (s)", *ratios]
    table(f"`rank` of {_ENTRIES} against as many runs", headings, map(_rank_row, ranked))
    support = WORKLOADS["support"]
    peak = evaluate(support.prediction, support.target, repeats=1).megabytes
    table("Memory", ["Workload", "Peak (MB)"], [["support", peak]])
