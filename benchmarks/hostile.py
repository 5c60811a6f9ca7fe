"""Costly submissions and awkward layouts, each beside an honest or plain one in the same codec."""

import functools
import itertools
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import tifffile

from benchmarks.timing import RESULTS, Timing, run, table
from benchmarks.workloads import Workload
from tests import costly, crafted
from tests.stores import save_hdf5

_ONE = Workload("hostile", costly.SIDES)
_VOLUME = Workload("volume", (400, 512, 512))
_MANY = Workload("thousands", (64, 64), files=10_000)
_REFUSAL_IS_NO_FAILURE = "sh", "-c", '"$@" || [ $? = 3 ]', "sh"


def _evaluate(submission: Path, target: Path, *flags: object) -> Timing:
    if (submission / "s.zip").exists():
        submission /= "s.zip"
    places = "--input", submission, "--ground-truth", target, "--output", RESULTS
    return run(*_REFUSAL_IS_NO_FAILURE, sys.executable, "evaluate.py", *places, *flags, repeats=3)


def _row(title: str, ours: Timing, honest: Timing) -> list[object]:
    shares = ours.seconds / (5 * honest.seconds + 1), ours.megabytes / (2 * honest.megabytes + 200)
    ratios = ours.seconds / honest.seconds, ours.megabytes / honest.megabytes
    return [title, "scored" if ours.stdout else "refused", *ours[:2], *ratios, max(shares)]


def _costly_rows() -> Iterator[list[object]]:
    target = _ONE.folder("a", lambda folder: tifffile.imwrite(folder / "a.tif", costly.TARGET))

    @functools.cache
    def measure(name: str) -> Timing:
        build = costly.HONEST.get(name) or costly.COSTLY[name][2]
        return _evaluate(_ONE.folder(name, lambda folder: costly.write(folder, build())), target)

    for name, (codec, _, _) in costly.COSTLY.items():
        yield _row(name.replace("_", " "), measure(name), measure(codec))


def _layout_rows() -> Iterator[list[object]]:
    def volume(name: str, **options: object) -> Timing:
        def write(folder: Path) -> None:
            values = tifffile.imread(_VOLUME.prediction / "0000.tif")
            if name == "fortran":
                np.save(folder / "0000.npy", np.asfortranarray(values))
            else:
                stored = np.moveaxis(values, 0, -1) if "planarconfig" in options else values
                tifffile.imwrite(folder / "0000.tif", stored, photometric="minisblack", **options)

        return _evaluate(_VOLUME.folder(name, write), _VOLUME.target, "--workers", 6)

    def write_mhas(folder: Path) -> None:
        for index in range(_MANY.files):
            pixels = zlib.compress(np.roll(costly.GREY[:64, :64], index))
            (folder / f"{index:04}.mha").write_bytes(crafted.mha_of((64, 64), pixels))

    plain, deflate = volume("plain"), volume("deflate", compression="zlib")
    yield _row("Fortran order", volume("fortran"), plain)
    yield _row("planes as interleaved components", volume("samples", planarconfig="contig"), plain)
    for title, options in {
        "full-depth tiles": {"volumetric": True, "tile": (400, 128, 128)},
        "16 x 16 tiles": {"tile": (16, 16)},
        "strips of one row": {"rowsperstrip": 1},
    }.items():
        yield _row(title, volume(title, compression="zlib", **options), deflate)
    many = (
        _evaluate(it, _MANY.target) for it in (_MANY.folder("mha", write_mhas), _MANY.prediction)
    )
    yield _row("10,000 compressed MHAs, beside plain TIFFs", *many)


def _chunk_rows() -> Iterator[list[object]]:
    def volume(*chunk: int) -> Timing:
        def write(folder: Path) -> None:
            values = tifffile.imread(_VOLUME.prediction / "0000.tif")
            save_hdf5(folder / "0000.h5", values, chunks=chunk, compression="lzf")

        return _evaluate(_VOLUME.folder(f"chunks {chunk}", write), _VOLUME.target, "--workers", 6)

    planes = volume(1, 512, 512)
    for chunk in ((400, 512, 1), (400, 1, 1), (1, 16, 16)):
        yield _row(f"HDF5 chunks of {' x '.join(map(str, chunk))}", volume(*chunk), planes)


def main() -> None:
    """Print both tables. The bound is 5 times the time plus 1 s, and twice the memory + 200 MB."""
    headings = ["Submission", "Outcome", "s", "Peak (MB)", "Time ratio", "Memory ratio"]
    headings += ["Share of the bound"]
    table("Costly submissions, for one 512 x 512 target", headings, _costly_rows())
    layouts = itertools.chain(_layout_rows(), _chunk_rows())
    table("Awkward layouts of 400 x 512 x 512 on 6 workers", headings, layouts)
