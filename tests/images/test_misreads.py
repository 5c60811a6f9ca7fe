"""A file gives the pixels that its headers describe, or is refused. None are made up."""

import io
import itertools
import struct

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image

from denoise_score.errors import RefusedError
from denoise_score.images import blocks
from denoise_score.images.formats import open_stack, raw
from tests import crafted as c
from tests.helpers import images, save

SIDES = (40, 48)
STACK = (images(4, *SIDES)[1] / 5).astype(np.uint8)
GREY, COLOUR = STACK[0], np.dstack(STACK[:3])
END = b"\xff\xd9"


@pytest.fixture
def read(tmp_path):
    def read(content):
        if isinstance(content, bytes):
            (tmp_path / "a").write_bytes(content)
        stack = open_stack(tmp_path / "a" if isinstance(content, bytes) else content)
        return np.reshape([stack.plane(index) for index in range(stack.count)], stack.shape)

    return read


@pytest.fixture
def refused(read):
    def refused(content):
        with pytest.raises(RefusedError) as caught:
            read(content)
        return caught.value.cause

    return refused


def with_second_page(changes):
    pages = [c.page(*SIDES, c.DATA + at * GREY.size, GREY.size) for at in range(4)]
    pages[1] |= changes
    return c.tiff_of(STACK.tobytes() + imagecodecs.lzw_encode(GREY.T.tobytes()), pages)


@pytest.mark.parametrize(
    ("changes", "second"),
    [
        ({c.STRIPS: c.DATA + 3 * GREY.size}, [STACK[3]]),
        ({c.FORMAT: 2}, [STACK[1].view(np.int8)]),
        ({c.BITS: 16, c.STRIP_BYTES: 2 * GREY.size}, [STACK[1:3].reshape(40, 96).view("<u2")]),
        ({c.CODEC: 5, c.STRIPS: c.DATA + STACK.size, c.STRIP_BYTES: 2600}, None),
        ({c.KIND: 1}, []),
        ({c.WIDTH: 24, c.HEIGHT: 20}, []),
    ],
)
def test_a_middle_page_is_what_its_own_header_says(read, changes, second):
    if second is None:
        second = [GREY.T.reshape(SIDES)]
        changes = changes | {c.STRIP_BYTES: len(imagecodecs.lzw_encode(GREY.T.tobytes()))}
    assert np.array_equal(read(with_second_page(changes)), [STACK[0], *second, *STACK[2:]])


@pytest.mark.parametrize(
    "changes", [{c.WIDTH: 40, c.HEIGHT: 48}, {c.STRIP_BYTES: 100}, {c.STRIPS: 0}, {c.CODEC: 8}]
)
def test_a_bad_middle_page_is_refused(refused, changes):
    assert refused(with_second_page(changes))


def test_strips_with_padding_are_not_read_as_one_block(read):
    data = b"".join(half.tobytes() + b"pad!" for half in (GREY[:20], GREY[20:]))
    tags = c.page(*SIDES, [c.DATA, c.DATA + 964], [964, 964], {c.ROWS: 20})
    assert np.array_equal(read(c.tiff_of(data, [tags])), GREY)


def test_headers_are_not_read_as_the_pages_of_a_copied_description(read):
    copied = {c.DESCRIPTION: b"ImageJ=1.53\nimages=2\n" + b" " * 100}
    content = c.one_strip(GREY.tobytes(), SIDES, 1, copied) + bytes(GREY.size)
    assert np.array_equal(read(content), GREY)


SIGNED = "ImageJ=1.54f\nimages=4\nslices=4\ncf=0\nc0=-32768.0\nc1=1.0\nvunit=Gray Value\n"


@pytest.mark.parametrize("options", [{}, {"byteorder": ">"}, {"compression": "lzw"}])
@pytest.mark.parametrize("side", ["truth", "submission"])
def test_imagejs_signed_pixels(bench, side, options):
    values = STACK.astype(np.int32) * 257 - 32768
    save(bench.truth / "a.tif", values)
    save(bench.submission / "a.tif", values)
    stored, path = (values + 32768).astype(np.uint16), getattr(bench, side) / "a.tif"
    save(path, stored, description=SIGNED, metadata=None, **options)
    assert bench.scores("--metrics", "mae")["aggregates"]["mae"]["mean"] == 0


@pytest.mark.parametrize(("dtype", "text"), [("f4", SIGNED), ("u2", SIGNED.replace("32768", "9"))])
def test_no_other_calibration_is_applied(read, tmp_path, dtype, text):
    path = save(tmp_path / "a.tif", STACK.astype(dtype), description=text, metadata=None)
    assert np.array_equal(read(path), STACK)


def png_rows(values, bits, interlaced):
    """Unfiltered rows, in the passes of the pattern in the PNG specification."""
    pattern = ["16462646", "77777777", "56565656", "77777777", "36463646"]
    pattern = np.array([list(map(int, row)) for row in pattern + pattern[1:4]])
    passes = np.tile(pattern if interlaced else pattern * 0, (8, 8))[:, : values.shape[1]]
    rows = []
    for number, y in itertools.product(range(8), range(len(values))):
        if (row := values[y][passes[y] == number]).size:
            digits = np.unpackbits(row.astype(">u2").reshape(-1, 1).view("u1"), axis=1)
            rows.append(b"\0" + np.packbits(digits[:, -bits:]).tobytes())
    return rows


@pytest.mark.parametrize("interlaced", [False, True])
@pytest.mark.parametrize(
    ("bits", "colour", "samples"),
    [(1, 0, 1), (2, 0, 1), (4, 3, 1), (8, 0, 1), (16, 0, 1), (8, 4, 2), (16, 2, 3), (8, 6, 4)],
)
def test_a_png_has_all_its_rows_and_no_more(read, refused, bits, colour, samples, interlaced):
    values = np.random.default_rng(0).integers(2**bits, size=(13, 19, samples))
    rows, palette = png_rows(values, bits, interlaced), c.png_chunk(b"PLTE", bytes(range(48)))

    def png(rows):
        return c.png_of((13, 19), b"".join(rows), bits, colour, interlaced, palette)

    assert np.array_equal(read(png(rows)), values.transpose(2, 0, 1).squeeze())
    for wrong in (rows[:-1], rows + rows):
        assert refused(png(wrong)) == "truncated or corrupt file"


JPEGS = {
    "baseline": c.by_pillow(GREY, "JPEG"),
    "best": c.by_pillow(GREY, "JPEG", quality=100, optimize=True),
    "progressive": c.by_pillow(GREY, "JPEG", progressive=True, quality=95),
    "restarts": c.by_pillow(GREY, "JPEG", restart_marker_blocks=2),
    "progressive restarts": c.by_pillow(GREY, "JPEG", progressive=True, restart_marker_rows=1),
    "colour": c.by_pillow(COLOUR, "JPEG"),
    "progressive colour": c.by_pillow(COLOUR, "JPEG", progressive=True),
    "cmyk": c.by_pillow(COLOUR, "JPEG", "CMYK"),
    "lossless": imagecodecs.jpeg8_encode(GREY, lossless=True),
}


@pytest.mark.parametrize("kind", JPEGS)
def test_a_jpeg_cut_anywhere_is_refused_or_has_lost_nothing(read, kind):
    whole = JPEGS[kind]
    expected = np.atleast_3d(Image.open(io.BytesIO(whole))).transpose(2, 0, 1).squeeze()
    assert np.array_equal(read(whole + b"a trailer"), expected)
    markers = [at for at in range(4, len(whole) - 2) if whole[at] == 255 and whole[at + 1]]
    for at, end in itertools.product([*range(4, len(whole) - 4, 23), *markers], (b"", END)):
        with pytest.raises(RefusedError):
            read(whole[:at] + end)


def test_a_jpeg_with_a_gap_is_refused(refused):
    whole = JPEGS["restarts"]
    first, second = whole.index(b"\xff\xd1"), whole.index(b"\xff\xd2")
    assert refused(whole[:first] + whole[second:])
    assert refused(whole[: first + 4] + whole[second:])


CODECS = ["lzw", "zlib", "packbits", "lzma", "zstd", "png", "jpeg", "jpeg2000", "jpegxl", "jpegxr"]
CODECS += ["lerc", "webp", None]


@pytest.mark.parametrize("layout", [{"rowsperstrip": 16}, {"tile": (32, 32)}])
@pytest.mark.parametrize(
    ("codec", "values"),
    [(codec, GREY) for codec in CODECS if codec != "webp"]
    + [(codec, COLOUR) for codec in CODECS]
    + [(codec, GREY * np.uint16(9)) for codec in ("jpeg", "png", "jpeg2000", "jpegxr")]
    + [(codec, GREY / np.float32(3)) for codec in ("lerc", "jpegxl")],
    ids=lambda it: f"{it.dtype}x{it.ndim}" if hasattr(it, "ndim") else it,
)
def test_each_codec_is_read_whole_and_refused_short(read, refused, tmp_path, codec, values, layout):
    tifffile.imwrite(path := tmp_path / "a.tif", values, compression=codec, **layout)
    expected = np.atleast_3d(tifffile.imread(path)).transpose(2, 0, 1).squeeze()
    assert np.array_equal(read(path), expected)
    with tifffile.TiffFile(path, mode="r+") as tiff:
        tags = tiff.pages.first.tags
        tag = tags.get(c.TILE_BYTES) or tags[c.STRIP_BYTES]
        tag.overwrite((tag.value[0] * 3 // 4, *tag.value[1:]))
    assert refused(path) == "truncated or corrupt file"


@pytest.mark.parametrize("codec", ["jpeg", "group3", "group4", "tiff_ccitt"])
def test_libtiffs_strips_are_read_whole_and_refused_short(read, refused, tmp_path, codec):
    whole = c.by_pillow(GREY if codec == "jpeg" else GREY > 100, "TIFF", compression=codec)
    if (
        tifffile.TiffFile(io.BytesIO(whole)).pages.first.compression
        not in tifffile.TIFF.DECOMPRESSORS
    ):
        assert refused(whole) == "unsupported TIFF"
        return
    assert np.array_equal(read(whole), tifffile.imread(io.BytesIO(whole)))
    with tifffile.TiffFile(tmp_path / "a", mode="r+") as tiff:
        tag = tiff.pages.first.tags[c.STRIP_BYTES]
        tag.overwrite(tag.value[0] // 2)
    assert refused(tmp_path / "a") == "truncated or corrupt file"


@pytest.mark.parametrize("wrap", ["zstd", "deflate"])
def test_lerc_that_is_compressed_once_more(read, wrap):
    strip = imagecodecs.lerc_encode(GREY, compression=wrap)
    assert np.array_equal(read(c.one_strip(strip, SIDES, 34887)), GREY)


@pytest.mark.parametrize(
    ("codec", "strip"),
    [
        (7, imagecodecs.jpeg8_encode(GREY.reshape(48, 40))),
        (7, imagecodecs.jpeg8_encode(GREY[:20])),
        (34933, imagecodecs.png_encode(GREY * np.uint16(200))),
        (34712, imagecodecs.jpeg2k_encode(GREY.reshape(48, 40))),
        (34887, imagecodecs.lerc_encode(GREY, masks=GREY > 100)),
    ],
    ids=range(5),
)
def test_a_strip_that_holds_another_picture(refused, codec, strip):
    assert refused(c.one_strip(strip, SIDES, codec)) == "truncated or corrupt file"


def test_run_length_bmps_skip_no_pixel(read, refused):
    top, bottom = b"\x04\x07\0\0", b"\0\x03\x01\x02\x03\0\x01\x09\0\0"
    assert read(c.rle_bmp((2, 4), bottom + top + b"\0\1")).tolist() == [[7] * 4, [1, 2, 3, 9]]
    for short in (b"\0\1", b"\x02\x07\0\0", b"\0\2\x02\0\x02\x07\0\0"):
        assert refused(c.rle_bmp((2, 4), bottom + short + b"\0\1")) == "truncated or corrupt file"


def test_a_compressed_lsm_gives_decoded_lengths(read):
    strips = [imagecodecs.lzw_encode(plane.tobytes()) for plane in STACK]
    info = struct.pack("<8I", 67127628, 32, 48, 40, 2, 1, 2, 1)
    offsets = itertools.accumulate(map(len, strips[:-1]), initial=c.DATA)
    pages = [c.page(*SIDES, at, GREY.size, {c.CODEC: 5, 34412: info}) for at in offsets]
    assert np.array_equal(read(c.tiff_of(b"".join(strips), pages)), STACK.reshape(2, 2, *SIDES))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.tif", {"volumetric": True, "tile": (16, 16, 32), "compression": "zlib"}),
        ("a.tif", {"planarconfig": "contig", "byteorder": ">"}),
        ("a.tif", {"planarconfig": "contig", "compression": "zlib", "rowsperstrip": 7}),
        ("a.mha", {"vector": True, "compress": True}),
    ],
)
def test_planes_that_wait_on_disk(read, tmp_path, monkeypatch, name, options):
    monkeypatch.setattr(blocks, "_BLOCK_BYTES", 1000)
    monkeypatch.setattr(raw, "_CHUNK_BYTES", 50_000)
    stack = images(22, *SIDES)[1]
    stored = stack if "tile" in options else np.moveaxis(stack, 0, -1)
    assert np.array_equal(read(save(tmp_path / name, stored, **options)), stack)
