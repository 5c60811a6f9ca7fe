"""Each metric alone, and the heavy ones beside their packages on a size that those can hold."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import tifffile

import denoise_score
from benchmarks.conventions import BASELINES
from benchmarks.timing import evaluate, last_scores, python, table
from benchmarks.workloads import WORKLOADS, Workload
from denoise_score.metrics import METRICS, SHOT_METRICS

_HAGEN = WORKLOADS["hagen"]
_MOVIE = Workload("movie", (1500, 490, 490))
_VOLUME = Workload("volume", (200, 1024, 1024))
_SMALL = Workload("small", (24, 1024, 1024))
_READ = "import sys, tifffile; y, x = (tifffile.imread(f + '/0000.tif') for f in sys.argv[1:]); "
_PACKAGES = {
    "ssim": "from skimage.metrics import structural_similarity as f; "
    "print(f(x.astype('f4'), y, data_range=float(x.max() - x.min())))",
    "micro_ssim": "from microssim import micro_structural_similarity as f; "
    "scores = f(x, y); print(sum(scores) / len(scores))",
}


def _alone() -> Iterator[list[object]]:
    for workload, flags in (
        *(
            (_HAGEN, ["--metrics", name, "--axes", "TYX"])
            for name in METRICS
            if name not in SHOT_METRICS
        ),
        (_HAGEN, ["--data-range", "3,97"]),
        (_MOVIE, ["--metrics", "st_snr", "--axes", "TYX"]),
        (_VOLUME, ["--metrics", "ssim", "--volumetric"]),
    ):
        timing = evaluate(workload.prediction, workload.target, *flags, repeats=3)
        yield [" x ".join(map(str, workload.shape)), f"`{' '.join(flags)}`", *timing[:2]]


def _beside_packages() -> Iterator[list[object]]:
    folders = _SMALL.prediction, _SMALL.target
    for title, name, flags in (
        ("3-D SSIM", "ssim", ["--volumetric"]),
        ("MicroSSIM", "micro_ssim", []),
    ):
        ours = evaluate(*folders, "--metrics", name, *flags, repeats=3)
        theirs = python("-c", _READ + _PACKAGES[name], *folders, repeats=1)
        gap = abs(last_scores()[name] - float(theirs.stdout))
        yield [title, *ours[:2], *theirs[:2], theirs.seconds / ours.seconds, gap]


def _write_disc(folder: Path) -> None:
    distance = np.hypot(*(np.indices(_HAGEN.shape[-2:]) - 512))
    tifffile.imwrite(folder / "0000.tif", (distance < 480).astype(np.uint8))


def conventions() -> Iterator[list[object]]:
    """The ratios are of whole processes. A baseline's loop is scaled up to the whole stack."""
    folders, masks = (_HAGEN.prediction, _HAGEN.target), _HAGEN.folder("mask", _write_disc)
    files = [folder / "0000.tif" for folder in (*folders, masks)]
    y, x, mask = map(tifffile.memmap, files)
    for name, (_, part) in BASELINES.items():
        is_masked = name == "ssim"
        flags = "--metrics", name, "--axes", "TYX", *(("--mask", masks) if is_masked else ())
        defaults, ours = evaluate(*folders, repeats=3), evaluate(*folders, *flags, repeats=3)
        theirs = python("benchmarks/conventions.py", name, *files, repeats=1)
        told = json.loads(theirs.stdout)
        seconds = theirs.seconds + told["loop"] * (told["parts"] - 1)
        options = {"mask": mask} if is_masked else {}
        gap = abs(getattr(denoise_score, name)(x[part], y[part], **options) - told["score"])
        ratios = seconds / ours.seconds, ours.seconds / defaults.seconds
        yield [f"`{name}`" + ", masked" * is_masked, *ours[:2], seconds, *ratios, gap]


def main() -> None:
    table("Each metric", ["Size", "Rules", "s", "Peak (MB)"], _alone())
    headings = ["Metric", "Ours (s)", "Peak (MB)", "Package (s)", "Peak (MB)", "Ratio", "Score gap"]
    table("Beside the packages, on 24 x 1024 x 1024", headings, _beside_packages())
    headings = ["Metric", "Ours (s)", "Peak (MB)", "Baseline (s)", "Ratio", "Ours / four defaults"]
    table("Other conventions and masks, on hagen", [*headings, "Score gap"], conventions())
