"""HDF5 and Zarr cannot reach a target, run code, or leave pixels to whatever was in memory."""

import bz2
import gzip
import json
import lzma
import os
import pickle
import struct
import sys
import tracemalloc
import zlib

import h5py
import imagecodecs
import numcodecs
import numpy as np
import pytest

from denoise_score.errors import RefusedError, SetupError
from denoise_score.images.formats import open_stack
from denoise_score.images.formats.hdf5 import process
from denoise_score.limits import Budget
from tests.helpers import images, zip_of
from tests.stores import edit_json, files_of, read, save_hdf5, save_ome_zarr, save_zarr

TARGET = images(2, 24, 32)[0]
LEAVES = "path leaves the submission"
needs_links = pytest.mark.skipif(os.name != "posix", reason="needs symbolic links")


def external_link(file, target):
    file["data"] = h5py.ExternalLink(target, "data")


def external_group(file, target):
    file["group/all"], file["data"] = (
        h5py.ExternalLink(target, "/"),
        h5py.SoftLink("group/all/data"),
    )


def external_storage(file, target):
    with h5py.File(target) as source:
        place = target, source["data"].id.get_offset(), TARGET.nbytes
    file.create_dataset("data", TARGET.shape, TARGET.dtype, external=[place])


def virtual_dataset(file, target):
    layout = h5py.VirtualLayout(TARGET.shape, TARGET.dtype)
    layout[...] = h5py.VirtualSource(target, "data", TARGET.shape)
    file.create_virtual_dataset("data", layout)


@pytest.mark.parametrize("way", [external_link, external_group, external_storage, virtual_dataset])
def test_hdf5_cannot_reach_a_target(bench, way):
    target = save_hdf5(bench.truth / "a.h5", TARGET)
    with h5py.File(bench.submission / "a.h5", "w") as file:
        way(file, str(target))
    with h5py.File(bench.submission / "a.h5") as file:
        assert np.array_equal(file["data"], TARGET)  # h5py itself would hand it over
    assert LEAVES in bench.refusal().last_line


@needs_links
@pytest.mark.parametrize("linked", ["s0/0/0/0", "s0/0", "s0", "s0/.zarray", ".zattrs", ""])
def test_zarr_cannot_link_to_a_target(bench, linked):
    target = save_ome_zarr(bench.truth / "a.zarr", TARGET, "0.4", "zyx")
    link = save_ome_zarr(bench.submission / "a.zarr", TARGET + 1, "0.4", "zyx") / linked
    link.rename(bench.root / "moved")
    link.symlink_to(target / linked)
    # A store that is given by itself is never listed, so only its reader meets the link.
    for submission in (bench.submission, bench.submission / "a.zarr")[: 1 + bool(linked)]:
        assert LEAVES in bench.refusal(submission=submission).err


@pytest.mark.parametrize(
    "path", ["../../hidden/a.zarr", "..\\..\\hidden\\a.zarr", "s0/../s0", "\ud800", None]
)
def test_an_ome_path_cannot_lead_to_a_target(bench, path):
    target = save_zarr(bench.truth / "a.zarr", TARGET)
    store = save_ome_zarr(bench.submission / "a.zarr", TARGET + 1, axes="zyx")
    scales = [{"datasets": [{"path": path or str(target)}]}]
    edit_json(store / "zarr.json", attributes={"ome": {"multiscales": scales}})
    for submission in (bench.submission, zip_of(bench.root / "s.zip", files_of(bench.submission))):
        assert LEAVES in bench.refusal(submission=submission).last_line


@needs_links
@pytest.mark.parametrize("make", ["mkfifo", "mkdir", "symlink"])
def test_a_chunk_that_is_no_file_is_not_taken_for_an_absent_one(tmp_path, make):
    (chunk := save_zarr(tmp_path / "a.zarr", TARGET) / "c/0/0/0").unlink()
    getattr(os, make)(*["nowhere"] * (make == "symlink"), chunk)
    with pytest.raises(RefusedError):
        open_stack(tmp_path / "a.zarr")


class Mark:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


@pytest.mark.parametrize(
    ("version", "changes", "said"),
    [
        (2, {"compressor": {"id": "pickle"}}, "coded with pickle"),
        (2, {"filters": [{"id": "pickle"}], "compressor": None}, "coded with pickle"),
        (2, {"filters": [{"id": "pickle"}], "dtype": "|O"}, "not numbers"),
        (2, {"filters": [{"id": "delta", "dtype": "|O"}]}, "coded with delta"),
        (2, {"filters": [{"id": "json2"}]}, "coded with json2"),
        (2, {"filters": [{"id": "zlib"}]}, "two compressors"),
        (2, {"dtype": [["a", "<u2"]]}, "not numbers"),
        (3, {"codecs": ["bytes", "numcodecs.pickle"]}, "coded with pickle"),
        (3, {"codecs": ["vlen-bytes"]}, "coded with vlen-bytes"),
        (3, {"codecs": ["bytes", *["crc32c"] * 9]}, "at most 8 codecs"),
        (3, {"storage_transformers": [{"name": "manifest"}]}, "storage transformer"),
    ],
)
def test_only_known_codecs_run(tmp_path, version, changes, said):
    store = save_zarr(tmp_path / "a.zarr", TARGET, zarr_format=version)
    edit_json(store / (".zarray" if version == 2 else "zarr.json"), **changes)
    (store / ("0.0.0" if version == 2 else "c/0/0/0")).write_bytes(
        pickle.dumps(Mark(store / "ran"))
    )
    with pytest.raises(RefusedError, match=said):
        read(store)
    assert not (store / "ran").exists()


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"compression": 32015, "allow_unknown_filter": True}, "filter plugin 32015"),
        ({"scaleoffset": 0}, "scaleoffset"),
    ],
)
def test_only_known_filters_run(tmp_path, options, said):
    with pytest.raises(RefusedError, match=said):
        open_stack(save_hdf5(tmp_path / "a.h5", TARGET, **options))


def test_an_hdf5_type_whose_bytes_are_not_numpys(tmp_path):
    kind = h5py.h5t.STD_U16LE.copy()
    kind.set_precision(12)
    kind.set_offset(4)
    with h5py.File(tmp_path / "a.h5", "w") as file:
        data = h5py.h5d.create(file.id, b"a", kind, h5py.h5s.create_simple(TARGET.shape))
        h5py.Dataset(data)[...] = TARGET
    with pytest.raises(RefusedError, match="none of NumPy's"):
        open_stack(tmp_path / "a.h5")


ENCODERS = {
    None: bytes,
    "zlib": zlib.compress,
    "gzip": gzip.compress,
    "bz2": bz2.compress,
    "lzma": lambda data: lzma.compress(data, preset=0),
    "zstd": numcodecs.Zstd().encode,
    "lz4": numcodecs.LZ4().encode,
    "blosc": numcodecs.Blosc().encode,
}


def with_chunk(folder, codec, chunk):
    """A store whose one chunk should hold 2 ** 16 bytes."""
    (store := folder / "a.zarr").mkdir(exist_ok=True)
    header = {"shape": [256, 256], "chunks": [256, 256], "dtype": "|u1", "fill_value": 0}
    header |= {"zarr_format": 2, "order": "C", "compressor": codec and {"id": codec}}
    (store / ".zarray").write_text(json.dumps(header))
    (store / "0.0").write_bytes(chunk)
    return store


@pytest.mark.parametrize("codec", ENCODERS)
def test_a_zarr_chunk_must_have_its_size(tmp_path, codec):
    whole = ENCODERS[codec](b"\7" * 2**16)
    assert (read(with_chunk(tmp_path, codec, whole)) == 7).all()
    sizes = 100, 2**16 - 1, 2**16 + 1, 2**22
    for chunk in (b"", whole[: len(whole) // 2], *(ENCODERS[codec](b"\7" * it) for it in sizes)):
        stack = open_stack(with_chunk(tmp_path, codec, chunk))
        tracemalloc.start()
        with pytest.raises(RefusedError, match="corrupt"):
            stack.plane(0)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 2**22


@pytest.mark.parametrize("codec", [None, "gzip", "lzf"])
@pytest.mark.parametrize("size", [TARGET.nbytes - 2, TARGET.nbytes + 2])
def test_an_hdf5_chunk_must_have_its_size(tmp_path, codec, size):
    encode = {None: bytes, "gzip": zlib.compress, "lzf": imagecodecs.lzf_encode}[codec]
    path = tmp_path / "a.h5"
    with h5py.File(path, "w") as file:
        options = {"chunks": TARGET.shape, "compression": codec or "gzip"}
        data = file.create_dataset("a", TARGET.shape, TARGET.dtype, **options)
        data.id.write_direct_chunk((0, 0, 0), encode(bytes(size)), filter_mask=int(not codec))
    with pytest.raises(RefusedError, match="corrupt"):
        read(path)


def blosc_of(item, block, starts, streams):
    header = struct.pack(
        "<4B3I", 2, 1, 0x21, item, 2**16, block, 16 + 4 * len(starts) + len(streams)
    )
    return header + struct.pack(f"<{len(starts)}I", *starts) + streams


def test_blosc_blocks_must_be_whole_and_apart(tmp_path):
    def stream(size):
        return struct.pack("<I", size) + b"\7" * size

    assert read(with_chunk(tmp_path, "blosc", blosc_of(2, 2**16, [20], stream(2**15) * 2))).all()
    for chunk in (
        blosc_of(3, 2**16, [20], stream(2**16 // 3) * 3),  # which leaves out the last byte
        blosc_of(1, 2**12, [80] * 16, stream(2**12)),
    ):
        with pytest.raises(RefusedError, match="corrupt"):
            read(with_chunk(tmp_path, "blosc", chunk))


@pytest.mark.parametrize(
    ("table", "said"),
    [
        ([0, 1536, 0, 1536], "overlap"),
        ([0, 1536, 40, 1536], "outside"),
        ([0, 1536, -1, 5], "outside"),
    ],
)
def test_a_shards_table_must_fit_it(tmp_path, table, said):
    options = {"chunks": (1, 24, 32), "shards": TARGET.shape, "compressors": None}
    store = save_zarr(tmp_path / "a.zarr", TARGET, **options)
    checked = numcodecs.CRC32C().encode(np.array(table, "<i8"))
    (store / "c/0/0/0").write_bytes(bytes(1536) + bytes(checked))
    with pytest.raises(RefusedError, match=said):
        open_stack(store)


def test_checksums_are_checked(tmp_path):
    path = save_hdf5(tmp_path / "a.h5", TARGET, chunks=TARGET.shape, fletcher32=True)
    path.write_bytes(path.read_bytes().replace(TARGET.tobytes(), (TARGET + 1).tobytes()))
    with pytest.raises(RefusedError, match="checksum"):
        read(path)


@pytest.mark.skipif(sys.platform != "linux", reason="the limits are Linux's")
@pytest.mark.parametrize("failure", ["os.abort()", "sum(range(10**12))", "bytearray(2**30)"])
def test_a_crash_or_hang_in_hdf5_is_the_files_fault(bench, monkeypatch, failure):
    bench.add("a.npy", TARGET.shape)
    (bench.submission / "a.npy").unlink()
    save_hdf5(bench.submission / "a.h5", TARGET)
    patch = f"import os, h5py; real = h5py.File; h5py.File = lambda *it: [{failure}, real(*it)][1]"
    (bench.root / "sitecustomize.py").write_text(patch)
    monkeypatch.syspath_prepend(bench.root)
    monkeypatch.setattr(process, "_describer", lambda *_: process._Describer())
    monkeypatch.setattr(process, "_MOST_SECONDS", 0.1)
    assert "a.h5: truncated or corrupt file" in bench.score().err


def test_a_heap_on_which_hdf5_loops_for_ever(tmp_path):
    path = save_hdf5(tmp_path / "a.h5", TARGET, labels="zyx")
    content, budget = path.read_bytes(), Budget(TARGET.shape, share=0)
    first = content.index(b"GCOL") + 16  # an object of size 0 here leads on to itself
    path.write_bytes(content[:first] + bytes(16) + content[first + 16 :])
    with pytest.raises(RefusedError, match="corrupt"):
        open_stack(path, budget)
    path.write_bytes(content)
    assert open_stack(path, budget).labels == "ZYX"


def test_a_process_that_cannot_start_is_the_set_ups_fault(tmp_path, monkeypatch):
    monkeypatch.setattr(process, "_describer", lambda *_: process._Describer())
    monkeypatch.setattr(sys, "executable", str(tmp_path / "absent"))
    with pytest.raises(SetupError, match="cannot start a process"):
        open_stack(save_hdf5(tmp_path / "a.h5", TARGET))
