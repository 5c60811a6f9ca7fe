"""What a submission costs follows its targets. benchmarks/hostile.py measures the time."""

import gc
import tracemalloc
import zlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from denoise_score.images import blocks
from denoise_score.images.formats import open_stack, raw
from tests import costly, crafted
from tests.helpers import images, run, save


@pytest.fixture
def traced():
    tracemalloc.start()
    yield
    tracemalloc.stop()


@pytest.mark.parametrize("name", costly.COSTLY)
def test_a_costly_submission_is_stopped_or_harmless(bench, name):
    _, said, build = costly.COSTLY[name]
    save(bench.truth / "a.npy", costly.TARGET)
    path = costly.write(bench.submission, build())
    done = run("--input", path, "--ground-truth", bench.truth, "--output", bench.output)
    assert done.code == (0 if said == costly.SCORED else 3)
    assert said in done.out + done.err


def test_the_files_of_a_submission_share_one_allowance(bench):
    text = "ImageJ=1.53\n" + "x" * 10**6
    for name in "abcdefgh":
        bench.add(f"{name}.tif")
        save(bench.submission / "a.tif", images(2, 24, 32)[1], description=text, metadata=None)
        if name == "a":
            assert bench.evaluate().code == 0
    assert "a.tif: over a limit" in bench.evaluate().last_line


@pytest.mark.parametrize("options", [{"rowsperstrip": 1}, {"tile": (16, 16)}, {"tile": (256, 256)}])
def test_ordinary_strips_and_tiles_need_no_shared_allowance(bench, monkeypatch, options):
    from denoise_score import limits

    for name in ("TILES", "PADDING_BYTES", "PAGES", "TAGS", "METADATA_BYTES", "PARSED_BYTES"):
        monkeypatch.setattr(limits, name, getattr(limits, name)._replace(shared=0))
    prediction = bench.add(shape=(30, 70, 90))[1]
    save(bench.submission / "a.tif", prediction, compression="lzw", ome=True, **options)
    assert bench.evaluate().code == 0


def test_compressed_mhas_keep_no_inflater(tmp_path, traced):
    (tmp_path / "a.mha").write_bytes(crafted.mha_of((8, 8), zlib.compress(bytes(64))))
    stacks = [open_stack(tmp_path / "a.mha") for _ in range(200)]
    assert not any(stack.plane(0).any() for stack in stacks)
    blocks.forget_decoded()
    gc.collect()
    assert tracemalloc.get_traced_memory()[0] < 200 * 4000


def test_deep_tiles_are_decoded_once_and_not_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(blocks, "_BLOCK_BYTES", 2**20)
    volume = np.broadcast_to(images(256, 256)[1], (64, 256, 256))
    stack = open_stack(save(tmp_path / "a.tif", volume, volumetric=True, tile=(64, 32, 32)))
    tracemalloc.start()
    with ThreadPoolExecutor(3) as pool:
        assert all(pool.map(lambda at: np.array_equal(stack.plane(at), volume[0]), range(64)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < volume.nbytes / 4


def test_a_fortran_array_is_read_once(tmp_path, monkeypatch):
    monkeypatch.setattr(blocks, "_BLOCK_BYTES", 10_000)
    sizes, values = [], np.asfortranarray(images(50, 24, 32)[1])

    def counted(*arguments, read=raw.read_raw):
        sizes.append((part := read(*arguments)).size)
        return part

    monkeypatch.setattr(raw, "read_raw", counted)
    stack = open_stack(save(tmp_path / "a.npy", values))
    with ThreadPoolExecutor(6) as pool:
        assert np.array_equal(list(pool.map(stack.plane, range(50))), values)
    assert sum(sizes) == values.size
