"""MRC, HDF5 and Zarr read as their own libraries read them, and each chunk is decoded once."""

import math
import multiprocessing
import os
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import h5py
import mrcfile
import numcodecs
import numpy as np
import pytest
import zarr
from hypothesis import example, given
from hypothesis import strategies as st
from zarr.codecs import BloscCodec, BytesCodec, Crc32cCodec, GzipCodec, ShardingCodec

from denoise_score.errors import RefusedError
from denoise_score.images import blocks, formats
from denoise_score.images.formats import chunks, codecs, images_in, open_stack
from denoise_score.images.stack import Unopened
from tests.helpers import images, run, save, zip_of
from tests.stores import edit_json, files_of, read, save_hdf5, save_mrc, save_ome_zarr, save_zarr

INTEGERS, VALUES = images(3, 20, 30)
CHUNK = (2, 16, 16)


@pytest.mark.data
def test_real_files(data):
    folder = data / "more_formats"
    with h5py.File(folder / "volume.h5") as file:
        expected = {"volume.h5": file["imaging"][()]}
    expected["emd3197.map"] = mrcfile.read(folder / "emd3197.map")
    for name in ("ngff04.zarr", "ngff05.zarr"):
        expected[name] = zarr.open_array(folder / name / "0", mode="r")[...]
    assert sorted(expected) == sorted(os.listdir(folder))
    for name, values in expected.items():
        assert np.array_equal(read(folder / name), values), name
    labels = [open_stack(folder / name).labels for name in expected]
    assert labels == ["TZYXC", "", "ZYX", "CYX"]


@pytest.mark.parametrize("dtype", ["i1", "<i2", ">u2", "f2", ">f4"])
def test_mrc_modes(tmp_path, dtype):
    values = (VALUES / 10 - 50 * (dtype != ">u2")).astype(dtype)
    with mrcfile.new(tmp_path / "a.mrc", values) as file:
        file.set_extended_header(np.ones(77, np.uint8))
    assert np.array_equal(read(tmp_path / "a.mrc"), values)


@pytest.mark.parametrize(("flags", "value"), [(0, 200), (1, -56)])
def test_imod_says_whether_bytes_are_signed(tmp_path, flags, value):
    content = bytearray(save_mrc(tmp_path / "a.rec", np.full((4, 5), -56, np.int8)).read_bytes())
    content[152:160] = b"IMOD" + bytes([flags, 0, 0, 0])
    content[208:216] = bytes(8)  # nor need it have the mark or the machine stamp
    (tmp_path / "a.rec").write_bytes(content)
    assert (read(tmp_path / "a.rec") == value).all()


def compact():
    settings = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    settings.set_layout(h5py.h5d.COMPACT)
    return settings


@pytest.mark.parametrize("dtype", ["?", ">u2", "f2", "f8"])
@pytest.mark.parametrize(
    "options",
    [
        {"file": {"userblock_size": 512}},
        {"file": {"userblock_size": 4096}, "chunks": CHUNK},
        {"chunks": CHUNK, "compression": "gzip", "shuffle": True, "fletcher32": True},
        {"chunks": CHUNK, "compression": "lzf"},  # which noisy chunks skip
        {"chunks": (8, 16, 16), "maxshape": (None, 20, 30), "file": {"libver": "latest"}},
        {"dcpl": compact},
    ],
)
def test_hdf5_layouts(tmp_path, options, dtype):
    values = VALUES > 500 if dtype == "?" else VALUES.astype(dtype)
    options = {"dcpl": compact()} if "dcpl" in options else options
    assert np.array_equal(read(save_hdf5(tmp_path / "a.h5", values, **options)), values)


def test_hdf5_with_other_things_beside_its_image(tmp_path):
    with h5py.File(save_hdf5(tmp_path / "a.h5", VALUES), "a") as file:
        file.update(times=[1, 2, 3], size=[[1, 2]], note="text", again=file["data"], top=file["/"])
        file["soft"], file["nothing"] = h5py.SoftLink("/data"), h5py.Empty("f4")
    assert np.array_equal(read(tmp_path / "a.h5"), VALUES)
    with h5py.File(tmp_path / "a.h5", "a") as file:
        file["raw/noisy"] = VALUES
    with pytest.raises(RefusedError, match=r"several images.*found 2.*raw/noisy"):
        open_stack(tmp_path / "a.h5")


def test_unwritten_hdf5_pixels_need_a_fill_value(tmp_path):
    def half_written(**options):
        with h5py.File(tmp_path / "a.h5", "w") as file:
            data = file.create_dataset("a", (2, 4, 4), ">f4", **options)
            if options:
                data[0] = 1
        return read(tmp_path / "a.h5")[:, 0, 0].tolist()

    assert half_written(chunks=(1, 4, 4), fillvalue=7) == [1, 7]
    for options in ({}, {"chunks": (1, 4, 4)}):
        with pytest.raises(RefusedError, match="never written"):
            half_written(**options)


ZARR_2 = [{"compressors": {"id": it}} for it in ("zlib", "gzip", "bz2", "lzma", "lz4", "zstd")]
ZARR_2 += [
    {"compressors": numcodecs.Blosc(name, shuffle=shuffle, blocksize=block)}
    for name, shuffle, block in (("lz4", 1, 0), ("zstd", 2, 256), ("blosclz", 0, 0), ("zlib", 1, 0))
]
ZARR_2 += [
    {"compressors": None, "order": "F"},
    {"filters": [numcodecs.Delta("<u2"), numcodecs.Shuffle(2), numcodecs.Fletcher32()]},
]
TURNED = {"name": "transpose", "configuration": {"order": [1, 2, 0]}}
ZARR_3 = [
    {"compressors": [GzipCodec(), Crc32cCodec()], "chunk_key_encoding": {"name": "v2"}},
    {"compressors": BloscCodec(), "chunk_key_encoding": {"name": "default", "separator": "."}},
    {"serializer": BytesCodec(endian="big"), "filters": [TURNED]},
    {"shards": (2, 32, 16), "filters": [TURNED]},
    {
        "serializer": ShardingCodec(chunk_shape=(1, 8, 16), index_location="start"),
        "compressors": None,
    },
]


@pytest.mark.parametrize("options", [*({"zarr_format": 2} | it for it in ZARR_2), *ZARR_3])
def test_zarr_codecs(tmp_path, options):
    path = save_zarr(tmp_path / "a.zarr", INTEGERS, chunks=CHUNK, **options)
    assert np.array_equal(read(path), INTEGERS)


@pytest.mark.parametrize("name", ["lz4", "zstd"])
def test_blosc_chunks_of_many_blocks(tmp_path, name):
    values = images(700, 900)[1]
    options = {"chunks": values.shape, "compressors": BloscCodec(cname=name, clevel=1)}
    assert np.array_equal(read(save_zarr(tmp_path / "a.zarr", values, **options)), values)


@pytest.mark.parametrize("options", [{"zarr_format": 2}, {}, {"shards": (2, 32, 16)}])
def test_absent_zarr_chunks_hold_the_fill_value(tmp_path, options):
    values = VALUES.astype(">f4" if "zarr_format" in options else "f4")
    values[:2, :16], values[2] = -1.5, -1.5
    path = save_zarr(tmp_path / "a.zarr", values, chunks=CHUNK, fill_value=-1.5, **options)
    assert sum(name[-1].isdigit() for name in files_of(path)) == 2
    assert np.array_equal(read(path), values)


def test_absent_chunks_whose_fill_value_is_nan(tmp_path):
    zarr.create_array(tmp_path / "a.zarr", shape=(4, 4), dtype="f4", fill_value=np.nan)
    with pytest.raises(RefusedError, match="holds NaN"):
        read(tmp_path / "a.zarr")


@pytest.mark.parametrize("version", ["0.4", "0.5"])
def test_ome_zarr_on_either_side_and_in_a_zip(bench, version):
    target, prediction = bench.add(shape=(2, 3, 24, 32))
    plain = bench.scores()
    for side, values in ((bench.truth, target), (bench.submission, prediction)):
        (side / "a.tif").unlink()
        save_ome_zarr(side / "a.ome.zarr", values, version, chunks=(2, 2, 24, 32))
    assert open_stack(bench.truth / "a.ome.zarr").labels == "ZCYX"
    # Grand Challenge strips the folders that all members share, and so a lone store's own name.
    zipped = zip_of(bench.root / "s.zip", files_of(bench.submission, "run/"))
    for submission in (bench.submission, zipped, bench.submission / "a.ome.zarr"):
        assert bench.scores(submission=submission) == plain


def test_a_store_with_an_array_for_each_input(tmp_path):
    """CAREamics writes such a store."""
    store = save_zarr(tmp_path / "prediction.zarr", VALUES, name="0")
    save_zarr(store, np.arange(5), name="times")
    assert np.array_equal(read(store), VALUES)
    save_zarr(store, VALUES + 1, name="group/1")
    save_zarr(store / "no header/2", VALUES + 2)
    save_ome_zarr(store / "ome", VALUES + 3, axes="zyx")
    with pytest.raises(RefusedError, match="found 3, such as 0, group/1, ome"):
        open_stack(store)
    found = images_in(store, [tuple(name.split("/")) for name in files_of(store)])
    assert found == [("0",), ("group", "1"), ("no header", "2"), ("ome",)]
    for more, parts in enumerate(found):
        assert np.array_equal(read(store.joinpath(*parts)), VALUES + more)
    assert images_in(store / "ome", [("s0", "zarr.json")]) == [()]


def test_chunks_in_folders_that_the_header_does_not_mention(tmp_path):
    path = save_ome_zarr(tmp_path / "a.zarr", VALUES, "0.4", "zyx")
    edit_json(path / "s0/.zarray", dimension_separator=".")
    with pytest.raises(RefusedError, match="chunks lie in folders"):
        open_stack(path)


def test_a_store_without_its_hidden_files(tmp_path):
    (save_zarr(tmp_path / "a.zarr", VALUES, zarr_format=2) / ".zarray").unlink()
    with pytest.raises(RefusedError, match="copy its hidden files too"):
        open_stack(tmp_path / "a.zarr")


def test_labels_that_contradict_the_targets(bench):
    target, prediction = images(3, 3, 24, 32)
    save(bench.truth / "a.tif", target, imagej=True, metadata={"axes": "ZCYX"})
    path = save_zarr(bench.submission / "a.zarr", prediction, dimension_names=[*"czyx"])
    assert "axes in another order" in bench.refusal().last_line
    edit_json(path / "zarr.json", dimension_names=["z", None, "y", "x"])
    assert bench.evaluate().code == 0


@example([(3, 2), (5, 2), (3, 2), (4, 3), (5, 2)], False)
@example([(3, 2), (5, 2), (3, 2), (4, 3), (5, 2)], True)
@given(st.lists(st.tuples(st.integers(1, 6), st.integers(1, 7)), max_size=5), st.booleans())
def test_any_grid_gives_its_planes_and_decodes_each_chunk_once(axes, on_disk):
    shape, chunk = tuple(it[0] for it in axes), tuple(it[1] for it in axes)
    values = np.arange(math.prod(shape), dtype=">i4").reshape(shape)
    grid, asked = [math.ceil(length / part) for length, part in axes], []
    padded = np.full([count * part for count, part in zip(grid, chunk, strict=True)], -1, ">i4")
    padded[tuple(map(slice, shape))] = values

    def read_chunk(number, _):
        asked.append(number)
        place = zip(np.unravel_index(number, grid), chunk, strict=True)
        return padded[(*(slice(at * part, (at + 1) * part) for at, part in place), ...)]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(blocks, "_BLOCK_BYTES", 0 if on_disk else 2**25)
        patch.setattr(chunks, "_PIECE_BYTES", 200)
        image = Unopened("Zarr", None, b"", None, None)
        stack = chunks.chunked_stack(image, shape, chunk, values.dtype, read_chunk, [])
        assert np.array_equal(np.ravel([*map(stack.plane, range(stack.count))]), values.ravel())
    assert sorted(asked) == list(range(math.prod(grid)))


@pytest.mark.parametrize(
    "chunk", [(1, 1, 64, 64), (2, 1, 64, 64), (1, 70, 16, 64), (2, 70, 8, 8), (2, 9, 30, 30)]
)
def test_threads_decode_each_chunk_once_and_keep_little(tmp_path, monkeypatch, chunk):
    monkeypatch.setattr(blocks, "_BLOCK_BYTES", 2**17)
    monkeypatch.setattr(chunks, "_PIECE_BYTES", 2**16)
    values = np.random.default_rng(0).random((2, 70, 64, 64))
    stack = open_stack(save_hdf5(tmp_path / "a.h5", values, chunks=chunk))
    offsets, read_chunk = [], codecs.read_chunk
    monkeypatch.setattr(codecs, "read_chunk", lambda *it: offsets.append(it[1]) or read_chunk(*it))
    planes = values.reshape(-1, 64, 64)
    tracemalloc.start()
    with ThreadPoolExecutor(3) as pool:
        assert all(pool.map(lambda at: np.array_equal(stack.plane(at), planes[at]), range(140)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(offsets) == len(set(offsets))
    assert peak < values.nbytes / 5 + 3 * 8 * math.prod(chunk)


def test_scoring_decodes_each_chunk_once(bench, monkeypatch):
    save(bench.truth / "a.npy", INTEGERS)
    save_zarr(bench.submission / "a.zarr", VALUES, chunks=CHUNK)
    paths, read_chunk = [], codecs.read_chunk
    monkeypatch.setattr(
        codecs, "read_chunk", lambda *it: paths.append(it[0].name) or read_chunk(*it)
    )
    places = "--input", bench.submission, "--ground-truth", bench.truth, "--output", bench.output
    assert run(*places).code == 0
    assert len(paths) == len(set(paths)) == 8


def test_blocks_in_memory_do_not_push_out_one_on_disk(monkeypatch):
    monkeypatch.setattr(blocks, "_BLOCK_BYTES", 0)
    made = []

    def deep(_):
        made.append(values := np.ones((5, 2, 2)))
        return blocks.gather([(0, 0, 0, values)], values.shape, values.dtype)

    for index in range(200):
        blocks.recent((np.ones, np.zeros)[index % 2] if index % 100 else deep, index % 100)
    assert len(made) == 1


def test_a_slow_threads_block_is_kept():
    with ThreadPoolExecutor(1) as slow:
        first = slow.submit(blocks.recent, np.arange, 5).result()
        for index in range(100):
            blocks.recent(np.empty, index)
        assert slow.submit(blocks.recent, np.arange, 5).result() is first


def test_a_damaged_block_is_decoded_once():
    tries = []

    def refuse(index):
        tries.append(index)
        raise RefusedError("cause", "detail")

    for _ in range(3):
        with pytest.raises(RefusedError, match="cause"):
            blocks.recent(refuse, 0)
    assert tries == [0]


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_forks_and_threads_each_get_their_own_files_answer(tmp_path):
    paths = [save_hdf5(tmp_path / f"{at}.h5", VALUES[:, at:]) for at in range(6)] * 3
    read(paths[0])
    with multiprocessing.get_context("fork").Pool(1) as forks, ThreadPoolExecutor(3) as threads:
        forked = forks.map_async(read, paths)
        for found in (list(threads.map(read, paths)), forked.get(60)):
            assert [it.shape[1] for it in found] == [20, 19, 18, 17, 16, 15] * 3


@pytest.mark.parametrize(
    ("write", "name", "library"),
    [(save_mrc, "a.mrc", "mrcfile"), (save_zarr, "a.zarr", "zarr"), (save_hdf5, "a.h5", "h5py")],
)
def test_without_the_extra_the_set_up_is_at_fault(bench, monkeypatch, write, name, library):
    save(bench.truth / "a.npy", INTEGERS)
    write(bench.submission / name, VALUES)
    (bench.root / f"{library}.py").write_text("raise ImportError")
    monkeypatch.syspath_prepend(bench.root)
    ours = formats.__name__ + next(
        it.module for it in formats.FORMATS.values() if it.library == library
    )
    for module in [it for it in sys.modules if it.startswith((ours, library))]:
        monkeypatch.delitem(sys.modules, module)
    monkeypatch.setattr(formats, "_reader", formats._reader.__wrapped__)
    said = bench.refusal(code=4).last_line
    assert library in said and 'pip install ".[formats]"' in said


def test_other_formats_import_none_of_the_extra(bench):
    bench.add()
    code = "import denoise_score, sys; denoise_score.score(*sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-c", code, bench.submission, bench.truth]
    modules = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert "denoise_score.images.formats" in modules
    assert not {"h5py", "mrcfile", "numcodecs", "zarr"} & {*modules}
