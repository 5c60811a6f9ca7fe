"""Streams that are inflated a piece at a time: a compressed MHA, and a zip's member."""

import struct
import zipfile
import zlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from denoise_score.engine.workers import Workers
from denoise_score.errors import RefusedError
from denoise_score.images.formats import inflated, open_stack
from denoise_score.inputs import archive
from denoise_score.limits import Budget

VALUES = np.random.default_rng(0).integers(0, 200, (40, 30, 50), np.uint8)


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr(inflated, "_CHUNK_BYTES", 7000)
    monkeypatch.setattr(inflated, "_PIECE_BYTES", 300)
    monkeypatch.setattr(archive, "_PIECE_BYTES", 300)
    monkeypatch.setattr(archive, "_MOST_INFLATED_BYTES", 1000)


def readable(path, stream, order):
    """Which planes of an MHA with this stream can be read, by six threads in this order."""
    header = "NDims = 3\nDimSize = 50 30 40\nElementType = MET_UCHAR\nCompressedData = True\n"
    path.write_bytes(f"{header}ElementDataFile = LOCAL\n".encode() + stream)
    stack = open_stack(path)

    def read(index):
        try:
            assert np.array_equal(stack.plane(index), VALUES[index])
        except RefusedError:
            return None
        return index

    with ThreadPoolExecutor(6) as pool:
        return set(pool.map(read, order)) - {None}


@pytest.mark.parametrize("seed", range(3))
def test_what_can_be_read_does_not_depend_on_the_order(tmp_path, seed):
    order, path = np.random.default_rng(seed).permutation(40).tolist(), tmp_path / "a.mha"
    whole = zlib.compress(VALUES)
    assert readable(path, whole, order) == set(range(40))
    # The last chunk starts at byte 56,000, in plane 37, and answers for the stream's end.
    resized = (zlib.compress(it) for it in (VALUES.tobytes() + b"!", VALUES.tobytes()[:-1]))
    for stream in (whole[:-1], whole[:-4] + bytes(4), *resized):
        assert readable(path, stream, order) == set(range(37))
    short = zlib.compress(VALUES[:21].tobytes() + bytes(700))
    assert readable(path, short, order) == set(range(21))


def unpacked(path):
    with archive.open_archive(path, Budget()) as opened:
        (file,) = opened.files([])
        refusal = opened.unpack([file.path], Workers()).get(file.path)
        return file.path.read_bytes(), refusal and refusal.cause


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
@pytest.mark.parametrize("data", [b"", bytes(5001), VALUES.tobytes()], ids=len)
def test_a_member_must_have_its_size_and_crc(tmp_path, method, data):
    with zipfile.ZipFile(path := tmp_path / "a.zip", "w", method) as zipped:
        zipped.writestr("a.npy", data)
    assert unpacked(path) == (data, None)
    whole = path.read_bytes()
    for field, value in ((16, zlib.crc32(data) ^ 1), (24, len(data) + 1), (24, len(data) - 1)):
        changed = bytearray(whole)
        struct.pack_into("<I", changed, whole.rindex(b"PK\1\2") + field, abs(value))
        path.write_bytes(changed)
        assert unpacked(path)[1] == "truncated or corrupt file"


def test_a_member_is_inflated_no_further_than_its_size(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as zipped:
        zipped.writestr("a.npy", bytes(10**6))
        zipped.infolist()[0].file_size = 2500
    assert unpacked(path) == (bytes(2500), "truncated or corrupt file")


def test_a_mark_keeps_little_of_the_stream(tmp_path, monkeypatch):
    monkeypatch.setattr(inflated, "_PIECE_BYTES", 2**18)
    monkeypatch.setattr(inflated, "_LAST_PIECE_BYTES", 100)
    (path := tmp_path / "a.zraw").write_bytes(zlib.compress(VALUES % 4))
    stream = inflated.Inflated(path, 0, VALUES.size)
    assert np.array_equal(stream.read(0, VALUES.shape, VALUES.dtype), VALUES % 4)
    assert max(len(stream._marks[at].inflater.unconsumed_tail) for at in range(1, 9)) <= 101
