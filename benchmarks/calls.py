"""Calls within one process: the kernels, the Python functions and the ranking statistics."""

import os
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial

import fast_ssim
import numpy as np
import torch
from pytorch_msssim import ms_ssim
from skimage.metrics import structural_similarity

import denoise_score
from benchmarks.timing import call_seconds, table
from benchmarks.verdicts import scores_of
from denoise_score import engine
from denoise_score.engine.similarity import estimate
from denoise_score.engine.window import Window
from denoise_score.engine.workers import Workers
from denoise_score.ranking.boards import Board
from denoise_score.ranking.methods import METHODS, Scheme


def _pair(side: int, dtype: type) -> tuple[np.ndarray, np.ndarray]:
    random = np.random.default_rng(0)
    x = random.uniform(100, 1100, (side, side)).astype(dtype)
    return x, (x + random.normal(0, 30, x.shape)).astype(np.float32)


def _kernel_row(side: int) -> list[object]:
    x, y, one = *_pair(side, np.uint16), Workers(1)
    calls = (
        lambda: engine.sums(x, y, (600, 600), 1.0, one),
        lambda: estimate(Window(True, 1000), [(x, y)], True, 5, one),
    )
    each = [call_seconds(call) / x.size * 1e9 for call in calls]
    return [f"{side} x {side}", *each, sum(each)]


def _exact_row(side: int) -> list[object]:
    x, y = _pair(side, np.uint16)
    stepped = y + 1e12 * (np.arange(side) > side // 5)
    row: list[object] = [f"{side} x {side}"]
    for function in (denoise_score.ssim, denoise_score.ms_ssim, denoise_score.si_psnr):
        usual, exact = (call_seconds(partial(function, x, it, workers=1), 5) for it in (y, stepped))
        row.append(exact / usual)
    return row


def _function_rows(threads: int) -> list[list[object]]:
    x, y = _pair(512, np.float32)
    tensors = [torch.from_numpy(plane)[None, None] for plane in (x, y)]
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:threads])  # Fast-SSIM's one setting
    torch.set_num_threads(threads)
    rows = []
    for name, package, theirs in (
        ("ssim", "Fast-SSIM", lambda: fast_ssim.ssim(x, y, data_range=1000)),
        ("ssim", "scikit-image", lambda: structural_similarity(x, y, data_range=1000)),
        ("ms_ssim", "pytorch-msssim", lambda: ms_ssim(*tensors, data_range=1000)),
    ):
        function = getattr(denoise_score, name)
        ours = call_seconds(lambda f=function: f(x, y, data_range=1000, workers=threads), 301)
        other = call_seconds(theirs, 101)
        rows.append([f"`{name}`", threads, 1e3 * ours, package, 1e3 * other, other / ours])
    return rows


def _ranking_row(method: str) -> list[object]:
    values = np.random.default_rng(0).normal(30, 1, (100, 1000, 4))
    scores = replace(scores_of(values), rank_by=["m0"])

    def everything() -> object:
        board = Board.of(scores, Scheme(method))
        return board.rank_intervals, board.stability, board.differences, board.ranks_by_method

    return [method, call_seconds(everything, 1)]


def main() -> None:
    headings = ["Plane", "Sums", "SSIM and MS-SSIM", "All four metrics"]
    table("Kernels on one core, ns a pixel", headings, map(_kernel_row, (512, 2048)))
    headings = ["Plane", "`ssim`", "`ms_ssim`", "`si_psnr`"]
    table("A step of 1e12, over an ordinary image's time", headings, map(_exact_row, (512, 2048)))
    headings = ["Function", "Threads", "Ours (ms)", "Package", "Theirs (ms)", "Ratio"]
    # A process for each count of threads, since Fast-SSIM counts the CPUs only once.
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as fresh:
        rows = [row for threads in (1, 2) for row in fresh.submit(_function_rows, threads).result()]
    table("One 512 x 512 float32 pair", headings, rows)
    table("Statistics of 100 entries by 1,000 cases", ["Method", "s"], map(_ranking_row, METHODS))
