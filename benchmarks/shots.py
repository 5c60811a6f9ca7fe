"""Repeated shots: bias, intervals, refusals and time. DRAWS sets the simulations' length."""

import itertools
import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import tifffile
from scipy.ndimage import gaussian_filter, median_filter

import denoise_score as ds
from benchmarks.timing import evaluate, python, table
from benchmarks.workloads import WORKLOADS
from tests.cameras import NOISES, changed, denoise, expose, refusal, scene, trial

DRAWS = int(os.environ.get("DRAWS", "200"))
COUNTS = (2, 3, 8)


def accuracy() -> Iterator[list[object]]:
    truth = scene(256)
    for noise, count in itertools.product((*NOISES, "flicker"), COUNTS):
        random = np.random.default_rng([count, len(noise)])
        found = np.array([trial(truth, noise, count, random) for _ in range(DRAWS)])
        columns = found[..., 0].mean(0), 100 * found[..., 1].mean(0), np.median(found[..., 2], 0)
        forms = zip(columns, ("+.3f", ".1f", ".2f"), strict=True)
        yield [noise, count, *(f"{a:{form}}, {b:{form}}" for (a, b), form in forms)]


def refusals() -> Iterator[list[object]]:
    truth, draws = scene(256), DRAWS // 10
    still = [(noise, None) for noise in ("low counts", "saturated")]
    for noise, change in [*still, *itertools.product(NOISES, ("moves", "fades", "lives"))]:
        row: list[object] = [noise, change or "still"]
        for count in COUNTS:
            random = np.random.default_rng([count, len(noise)])
            truths = changed([truth] * (count + 1), change) if change else [truth] * (count + 1)
            exposed = (expose(truths, noise, random) for _ in range(draws))
            refused = sum(bool(refusal(it[1:], denoise(it[0]), baseline=it[0])) for it in exposed)
            row.append(f"{refused} of {draws}")
        yield row


def real() -> Iterator[list[object]]:
    """Frame 0 is the input. The last 11 frames are held out, and give the score to compare with."""
    frames = tifffile.imread(Path(os.environ["DENOISE_SCORE_TEST_DATA"], "repeats/eb3.tif"))
    noisy, held_out = frames[0].astype(float), frames[9:]
    outputs = [gaussian_filter(noisy, sigma) for sigma in (0, 0.7, 1, 1.5, 2.5)]
    outputs += [median_filter(noisy, side) for side in (3, 5)]

    def scored(shots: np.ndarray) -> np.ndarray:
        results = [ds.score(y, shots, axes="RYX", data_range=255) for y in outputs]
        return np.array(
            [[it.aggregates["u_psnr"].mean, *it.intervals["u_psnr"][:2]] for it in results]
        ).T

    true, lowest, highest = scored(held_out)
    for count in COUNTS:
        scores, low, high = scored(shots := frames[1 : count + 1])
        meet = ((low <= highest) & (lowest <= high)).sum()
        against_mean = [ds.psnr(shots.mean(0), y, data_range=255) for y in outputs]
        gaps = np.subtract.outer(true, true)
        swapped = gaps[gaps * np.subtract.outer(scores, scores) < 0].max(initial=0)
        worst = abs(scores - true).max(), abs(against_mean - true).max()
        yield [count, worst[0], f"{meet} of {len(outputs)}", swapped, worst[1]]


def times() -> Iterator[list[object]]:
    hagen = WORKLOADS["hagen"]

    def write(folder: Path) -> None:
        clean, random = tifffile.imread(hagen.target / "0000.tif"), np.random.default_rng(0)
        planes = (it + random.integers(60, size=it.shape, dtype="u2") for it in [*clean] * 4)
        options = {"shape": (4, *clean.shape), "dtype": "u2", "photometric": "minisblack"}
        tifffile.imwrite(folder / "0000.tif", planes, **options)

    shots, axes = hagen.folder("shots", write), ("--axes", "RTYX")
    score = "evaluate.py", "score", hagen.prediction, "--ground-truth", shots, *axes
    timings = {
        "evaluate.py, the four defaults": evaluate(hagen.prediction, hagen.target, repeats=3),
        "evaluate.py, 4 shots": evaluate(hagen.prediction, shots, *axes, repeats=3),
        "score, 4 shots": python(*score, repeats=1),
    }
    for title, it in timings.items():
        yield [title, it.seconds, it.seconds * it.cores, it.megabytes]


def main() -> None:
    table("uPSNR, uSI-PSNR", ["Noise", "K", "Bias (dB)", "Covered (%)", "Width (dB)"], accuracy())
    table("Refused", ["Noise", "Sample", *(f"K = {count}" for count in COUNTS)], refusals())
    if os.environ.get("DENOISE_SCORE_TEST_DATA"):
        headings = ["K", "Largest gap", "Intervals meet", "Widest swap", "Gap of plain PSNR"]
        table("Real shots", headings, real())
    table("hagen", ["Run", "Seconds", "CPU seconds", "MB"], times())
