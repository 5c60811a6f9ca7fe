"""The hagen workload in each format and type, beside the time to decode it and nothing else."""

import shutil
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import h5py
import mrcfile
import numpy as np
import SimpleITK
import tifffile
import zarr

from benchmarks.timing import call_seconds, evaluate, table
from benchmarks.workloads import WORKLOADS, Workload
from denoise_score.engine.workers import Workers
from denoise_score.images.blocks import forget_decoded
from denoise_score.images.formats import open_stack
from tests.stores import save_hdf5, save_mrc, save_zarr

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


def mha(name: str, compress: bool) -> Path:
    def save(stem: Path, stack: np.ndarray) -> None:
        SimpleITK.WriteImage(SimpleITK.GetImageFromArray(stack), f"{stem}.mha", compress)

    return _saved(name, save)


def zipped() -> Path:
    return _saved("zip", lambda stem, _: shutil.make_archive(str(stem), "zip", _HAGEN.prediction))


def unzip(path: Path) -> None:
    with zipfile.ZipFile(path) as archive, archive.open("0000.tif") as member:
        while member.read(2**20):
            pass


def _decode_tiff(path: Path) -> None:
    tifffile.imread(path, maxworkers=2)


def _inflate_mha(path: Path) -> None:
    zlib.decompress(path.read_bytes().partition(b"= LOCAL\n")[2])


def _rows() -> Iterator[list[object]]:
    for title, path, decode in (
        ("TIFF, float32", _HAGEN.prediction, None),
        ("TIFF, uint8", _tiff("uint8", np.uint8), None),
        ("TIFF, uint16", _tiff("uint16", np.uint16), None),
        ("TIFF, float64", _tiff("float64", np.float64), None),
        ("TIFF, big-endian float32", _tiff("big-endian", byteorder=">"), None),
        (".npy", _saved("npy", np.save), None),
        ("MHA", mha("mha", False), None),
        ("TIFF, deflate", _tiff("deflate", compression="zlib"), _decode_tiff),
        ("TIFF, LZW", _tiff("lzw", compression="lzw"), _decode_tiff),
        ("MHA, compressed", mha("compressed-mha", True), _inflate_mha),
        ("zip", zipped(), unzip),
    ):
        ours = evaluate(path, _HAGEN.target, repeats=3)
        alone = call_seconds(lambda d=decode, p=path: d(p), 1) if decode else ""
        yield [title, ours.seconds, ours.megabytes, alone]
    yield ["TIFF, 79 x 1021 x 1027", *evaluate(_ODD.prediction, _ODD.target)[:2], ""]


def _read_planes(path: Path) -> None:
    stack = open_stack(path)
    for _ in Workers.up_to(None).map(stack.decode, range(stack.count)):
        pass
    forget_decoded()


def _read_hdf5(path: Path) -> None:
    with h5py.File(path) as file:
        file["data"][()]


_LIBRARIES = {
    "mrc": (save_mrc, mrcfile.read),
    "h5": (save_hdf5, _read_hdf5),
    "zarr": (save_zarr, lambda path: zarr.open_array(path, mode="r")[...]),
}


def _extra_rows() -> Iterator[list[object]]:
    tiles = {"chunks": (1, 128, 128)}
    for title, suffix, options in (
        ("MRC", "mrc", {}),
        ("HDF5", "h5", {}),
        ("HDF5, gzip in h5py's own chunks", "h5", {"compression": "gzip", "shuffle": True}),
        ("Zarr 2, Blosc", "zarr", {"zarr_format": 2, "compressors": {"id": "blosc"}}),
        ("Zarr 3, zstd in zarr's own chunks", "zarr", {}),
        ("Zarr 3, 128 x 128 chunks", "zarr", tiles),
        ("Zarr 3, the same in shards", "zarr", tiles | {"shards": (16, 1024, 1024)}),
    ):
        write, read = _LIBRARIES[suffix]
        path = _saved(title, lambda at, it, w=write, s=suffix, o=options: w(f"{at}.{s}", it, **o))
        ours, theirs = (call_seconds(partial(it, path), 3) for it in (_read_planes, read))
        yield [title, *evaluate(path, _HAGEN.target, repeats=3)[:2], ours, theirs / ours]


def main() -> None:
    headings = ["Prediction", "s", "Peak (MB)", "Reading alone (s)", "Library's time / ours"]
    table("Formats, on hagen", ["Prediction", "s", "Peak (MB)", "Decoding alone (s)"], _rows())
    table("The formats extra, on hagen", headings, _extra_rows())
