"""Ordinary files, however they were written, give the scores of their pixels."""

import re
import struct
import zipfile

import imagecodecs
import numpy as np
import pytest
from PIL import Image

from denoise_score.images import blocks
from denoise_score.images.formats import inflated, open_stack, raw
from tests.helpers import images, save, zip_of
from tests.writers import WRITERS, flat

SHAPE = (2, 3, 40, 48)


def expected_psnr(target, prediction):
    errors = np.mean((target.astype(float) - prediction) ** 2, axis=(-2, -1))
    return round(np.mean(10 * np.log10(np.ptp(target, axis=(-2, -1)) ** 2.0 / errors)), 6)


@pytest.mark.parametrize("name", WRITERS)
def test_each_writer_gives_the_same_scores(bench, name):
    stem = re.sub(r"(\.ome)?\.\w+$", "", name)
    target, prediction = bench.add(f"{stem}.tif", SHAPE)
    plain = bench.scores()
    assert plain["aggregates"]["psnr"]["mean"] == expected_psnr(target, prediction)
    (bench.submission / f"{stem}.tif").unlink()
    WRITERS[name](bench.submission / name, prediction)
    assert bench.scores() == plain


def test_a_zip_from_macos(bench):
    bench.add("Café 1.tif")
    plain = bench.scores()
    content = (bench.submission / "Café 1.tif").read_bytes()
    members = {"run/": b"", "run/Cafe?? 1.TIF": content, "run/.DS_Store": b"x"}
    path = zip_of(bench.root / "s.ZIP", members | {"__MACOSX/run/._Cafe?? 1.TIF": b"x"})
    # A decomposed accent, in UTF-8, without the flag that says so.
    path.write_bytes(path.read_bytes().replace(b"Cafe??", "Cafe\u0301".encode()))
    assert bench.scores(submission=path) == plain


def test_a_zip_from_windows(bench):
    bench.add("café.tif")
    plain = bench.scores()
    members = {
        "run\\caf?.tif": (bench.submission / "café.tif").read_bytes(),
        "run\\Thumbs.db": b"x",
    }
    path = zip_of(bench.root / "s.zip", members, zipfile.ZIP_STORED)
    path.write_bytes(path.read_bytes().replace(b"caf?", "café".encode("cp437")))
    assert bench.scores(submission=path) == plain


def read(path):
    stack = open_stack(path)
    return np.reshape([stack.plane(index) for index in range(stack.count)], stack.shape)


GREY = (images(20, 30)[0] // 4).astype(np.uint8)


@pytest.mark.parametrize("suffix", ["png", "bmp"])
def test_only_a_grey_palette_is_applied(tmp_path, suffix):
    image, path = Image.fromarray(GREY), tmp_path / f"a.{suffix}"
    image.putpalette(np.arange(256, dtype=np.uint8)[::-1].repeat(3).tobytes())
    image.save(path)
    assert np.array_equal(read(path), 255 - GREY)
    image.putpalette(bytes(value for level in range(256) for value in (0, level, 0)))
    image.save(path)
    assert np.array_equal(read(path), GREY)


@pytest.mark.parametrize("samples", [1, 2, 3, 4])
def test_a_16_bit_png_keeps_all_its_bits(tmp_path, samples):
    values = images(samples, 20, 30)[0] * 50
    (tmp_path / "a.png").write_bytes(imagecodecs.png_encode(np.dstack(values).copy()))
    assert np.array_equal(read(tmp_path / "a.png"), values.squeeze())


def test_a_jpeg_gives_what_its_decoder_gives(tmp_path):
    Image.fromarray(GREY).save(tmp_path / "a.jpg")
    assert np.array_equal(read(tmp_path / "a.jpg"), imagecodecs.imread(tmp_path / "a.jpg"))


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "LA"])
def test_colour_with_equal_channels_is_grey(bench, mode):
    save(bench.truth / "a.tif", GREY)
    Image.fromarray(GREY).convert(mode).save(bench.submission / "a.png")
    assert bench.scores()["aggregates"]["psnr"]["mean"] == 100


def test_an_ome_file_gives_only_its_own_planes(tmp_path):
    planes = '<TiffData FirstZ="1"><UUID FileName="other.tif">urn:uuid:2</UUID></TiffData>'
    size = 'SizeX="30" SizeY="20" SizeC="1" SizeZ="2" SizeT="1" DimensionOrder="XYZCT" Type="uint8"'
    xml = f'<OME xmlns="urn:ome"><Image><Pixels {size}><TiffData/>{planes}</Pixels></Image></OME>'
    save(tmp_path / "other.tif", GREY + 1)
    assert np.array_equal(
        read(save(tmp_path / "a.tif", GREY, description=xml, metadata=None)), GREY
    )


def test_a_description_copied_from_a_stack_does_not_make_one(tmp_path):
    copied = "ImageJ=1.53\nimages=20\nslices=20\n"
    save(tmp_path / "a.tif", GREY, description=copied, metadata=None)
    Image.fromarray(GREY).save(tmp_path / "b.tif", description=copied)
    assert np.array_equal([read(tmp_path / "a.tif"), read(tmp_path / "b.tif")], [GREY, GREY])


def test_files_of_one_size_with_other_headers_are_each_read_by_their_own(tmp_path):
    values = np.arange(-300, 300, dtype=np.int16).reshape(20, 30)
    for index, stored in enumerate(
        [values, values + 1, values.reshape(30, 20), values.view("f2")[10:]]
    ):
        assert np.array_equal(read(save(tmp_path / f"{index}.tif", stored)), stored)


def test_a_big_endian_mhd_with_a_header_to_skip(tmp_path):
    (tmp_path / "a.raw").write_bytes(b"junk" + struct.pack(">6h", -1, 2, 3, 4, 5, 6))
    fields = "NDims = 2", "DimSize = 3 2", "ElementType = MET_SHORT", "ElementByteOrderMSB = True"
    lines = [*fields, "HeaderSize = -1", "ElementDataFile = a.raw"]
    (tmp_path / "a.mhd").write_bytes("\r\n".join(lines).encode())
    assert read(tmp_path / "a.mhd").tolist() == [[-1, 2, 3], [4, 5, 6]]


@pytest.mark.parametrize("name", ["compressed.mha", "fortran.npy"])
def test_planes_that_span_many_blocks_are_read_in_any_order(tmp_path, monkeypatch, name):
    monkeypatch.setattr(raw, "_CHUNK_BYTES", 5000)
    monkeypatch.setattr(inflated, "_CHUNK_BYTES", 5000)
    monkeypatch.setattr(blocks, "_BLOCK_BYTES", 20000)
    stack = images(5, 4, 40, 48)[1]
    WRITERS[name](tmp_path / name, stack)
    opened = open_stack(tmp_path / name)
    for index in np.random.default_rng(0).integers(20, size=50):
        assert np.array_equal(opened.plane(index), flat(stack)[index])


@pytest.mark.parametrize("options", [{}, {"compression": "packbits"}])
def test_equal_headers_are_parsed_once_and_each_file_gives_its_own_pixels(
    tmp_path, monkeypatch, options
):
    stacks = [np.full((2, 20, 30), level, np.uint8) for level in (3, 5)]
    first = open_stack(save(tmp_path / "a.tif", stacks[0], **options))
    monkeypatch.delattr("denoise_score.images.formats.tiff.read_layout")
    assert np.array_equal(read(save(tmp_path / "b.tif", stacks[1], **options)), stacks[1])
    assert np.array_equal(first.plane(1), stacks[0][1])
