"""The hagen workload in each format and type, beside the time to decode it and nothing else."""

import shutil
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import SimpleITK
import tifffile

from benchmarks.timing import call_seconds, evaluate, table
from benchmarks.workloads import WORKLOADS, Workload

_HAGEN = WORKLOADS["hagen"]
_ODD = Workload("odd", (79, 1021, 1027))


def _saved(name: str, save: Callable[[Path, np.ndarray], object]) -> Path:
    def write(folder: Path) -> None:
        save(folder / "0000", tifffile.imread(_HAGEN.prediction / "0000.tif"))

    return next(_HAGEN.folder(name, write).iterdir())


def _tiff(name: str, dtype: type = np.float32, **options: object) -> Path:
    def save(stem: Path, stack: np.ndarray) -> None:
        values = stack.clip(0, np.iinfo(dtype).max) if np.dtype(dtype).kind == "u" else stack
        tifffile.imwrite(stem.with_suffix(".tif"), values.astype(dtype), **options)

    return _saved(name, save)


def _mha(name: str, compress: bool) -> Path:
    def save(stem: Path, stack: np.ndarray) -> None:
        SimpleITK.WriteImage(SimpleITK.GetImageFromArray(stack), f"{stem}.mha", compress)

    return _saved(name, save)


def _unzip(path: Path) -> None:
    with zipfile.ZipFile(path) as archive, archive.open("0000.tif") as member:
        while member.read(2**20):
            pass


def _decode_tiff(path: Path) -> None:
    tifffile.imread(path, maxworkers=2)


def _inflate_mha(path: Path) -> None:
    zlib.decompress(path.read_bytes().partition(b"= LOCAL\n")[2])


def _rows() -> Iterator[list[object]]:
    zipped = _saved("zip", lambda stem, _: shutil.make_archive(str(stem), "zip", _HAGEN.prediction))
    for title, path, decode in (
        ("TIFF, float32", _HAGEN.prediction, None),
        ("TIFF, uint8", _tiff("uint8", np.uint8), None),
        ("TIFF, uint16", _tiff("uint16", np.uint16), None),
        ("TIFF, float64", _tiff("float64", np.float64), None),
        ("TIFF, big-endian float32", _tiff("big-endian", byteorder=">"), None),
        (".npy", _saved("npy", np.save), None),
        ("MHA", _mha("mha", False), None),
        ("TIFF, deflate", _tiff("deflate", compression="zlib"), _decode_tiff),
        ("TIFF, LZW", _tiff("lzw", compression="lzw"), _decode_tiff),
        ("MHA, compressed", _mha("compressed-mha", True), _inflate_mha),
        ("zip", zipped, _unzip),
    ):
        ours = evaluate(path, _HAGEN.target, repeats=3)
        alone = call_seconds(lambda d=decode, p=path: d(p), 1) if decode else ""
        yield [title, ours.seconds, ours.megabytes, alone]
    yield ["TIFF, 79 x 1021 x 1027", *evaluate(_ODD.prediction, _ODD.target)[:2], ""]


def main() -> None:
    table("Formats, on hagen", ["Prediction", "s", "Peak (MB)", "Decoding alone (s)"], _rows())
