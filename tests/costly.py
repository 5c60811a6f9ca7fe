"""Submissions that try to cost more than one 512 x 512 target calls for.

Each gives its files, the codec of its honest counterpart, and words from what the scorer says.
"""

import io
import json
import struct
import zipfile
import zlib

import h5py
import imagecodecs
import numpy as np

from tests import crafted as c
from tests.helpers import images

SIDE = 512
SIDES = (SIDE, SIDE)
TARGET, _NOISY = images(*SIDES)
GREY = (_NOISY / 5).astype(np.uint8)
RAW = c.one_strip(GREY.tobytes(), SIDES, 1)
LIMIT, CORRUPT, SCORED = "over a limit", "corrupt file", "psnr="
COSTLY = {}
# Deflate blocks that declare their own codes, which a decoder must build, and then hold nothing.
_EMPTY_HUFFMAN_BLOCKS = bytes.fromhex(
    "04c081000000000010ffd524000e040000000080f8af260170200000000000c47f35098003010000000020feab49001c080000000000f15f4d02e040000000000088ff6a120007020000000040fc57930038100000000000e2bf9a"
)


def costly(codec, said, name="a.tif"):
    def register(build):
        COSTLY[build.__name__] = (codec, said, lambda: _as_files(build(), name))

    return register


def _as_files(built, name):
    return built if isinstance(built, dict) else {name: built}


def write(folder, files):
    """Write the files, and give the submission's path."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder / "s.zip" if "s.zip" in files else folder


def _zipped(members):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as it:
        for name, content in members.items():
            it.writestr(name, content)
    return {"s.zip": file.getvalue()}


def _tiles(tile, data, codec, more=()):
    count = -(-SIDE // tile[0]) * -(-SIDE // tile[1])
    tags = {c.CODEC: codec} | dict(more)
    return c.tiff_of(data, [c.tiled_page(SIDE, tile, [c.DATA] * count, [len(data)] * count, tags)])


def _with_pages(*pages):
    return c.tiff_of(GREY.tobytes(), [c.page(*SIDES, c.DATA, GREY.size), *pages])


def _job(name="a.tif", pk="j"):
    output = {"image": {"name": "o"}, "socket": {"relative_path": "o"}}
    return {"pk": pk, "inputs": [{"image": {"name": name}}], "outputs": [output]}


def _hdf5(more=lambda file: None, **options):
    with h5py.File(content := io.BytesIO(), "w") as file:
        file.create_dataset(
            "a", SIDES, GREY.dtype, **{"data": GREY, "compression": "gzip"} | options
        )
        more(file)
    return {"a.h5": content.getvalue()}


def _zarr(chunk, files=(), **more):
    header = {"zarr_format": 3, "node_type": "array", "shape": SIDES, "data_type": "uint8"}
    header["chunk_grid"] = {"name": "regular", "configuration": {"chunk_shape": chunk}}
    header |= {"chunk_key_encoding": {"name": "v2"}, "fill_value": 0, "codecs": ["bytes", "zstd"]}
    files = {"zarr.json": json.dumps(header | more).encode(), **dict(files)}
    return {f"a.zarr/{name}": content for name, content in files.items()}


def _shard(side):
    count, chunk = (SIDE // side) ** 2, imagecodecs.zstd_encode(bytes(side * side))
    table = np.column_stack([np.arange(count) * len(chunk), np.full(count, len(chunk))])
    settings = {"chunk_shape": [side] * 2, "codecs": ["bytes", "zstd"], "index_codecs": ["bytes"]}
    codecs = [{"name": "sharding_indexed", "configuration": settings}]
    return _zarr(SIDES, {"0.0": chunk * count + table.astype("<u8").tobytes()}, codecs=codecs)


HONEST = {
    "hdf5": _hdf5,
    "zarr": lambda: _zarr(SIDES, {"0.0": imagecodecs.zstd_encode(GREY)}),
    "raw": lambda: {"a.tif": RAW},
    "deflate": lambda: {"a.tif": c.one_strip(zlib.compress(GREY), SIDES, 8)},
    "jpeg": lambda: {"a.jpg": c.by_pillow(GREY, "JPEG")},
    "png": lambda: {"a.png": c.by_pillow(GREY, "PNG")},
    "bmp": lambda: {"a.bmp": c.by_pillow(GREY, "BMP")},
    "jpeg 2000": lambda: {"a.tif": c.one_strip(imagecodecs.jpeg2k_encode(GREY), SIDES, 34712)},
    "webp": lambda: {
        "a.tif": c.one_strip(
            imagecodecs.webp_encode(np.dstack([GREY] * 3)), SIDES, 50001, {c.SAMPLES: 3}
        )
    },
    "mha": lambda: {"a.mha": c.mha_of(SIDES, zlib.compress(GREY))},
    "zip": lambda: _zipped({"a.tif": RAW}),
}


@costly("deflate", LIMIT)
def tall_tiles():
    return _tiles((2**22, 2), zlib.compress(bytes(2**23)), 8)


@costly("raw", LIMIT)
def tiles_of_one_pixel():
    return _tiles((1, 1), bytes(2**20), 1)


@costly("deflate", SCORED)
def as_many_tiles_as_allowed():
    return _tiles((4, 4), zlib.compress(bytes(16)), 8)


@costly("raw", SCORED)
def tiles_with_long_byte_counts():
    return _tiles((16, 16), bytes(2**24), 1)


@costly("deflate", CORRUPT)
def empty_blocks_in_tiles():
    return _tiles((16, 16), c.padded_deflate(bytes(256), 10**6), 8)


@costly("deflate", "overlap")
def tiles_that_share_their_bytes():
    return _tiles((64, 64), c.padded_deflate(bytes(2**15), 6000), 8, {c.BITS: 64, c.FORMAT: 3})


@costly("deflate", SCORED)
def as_many_empty_huffman_blocks_as_allowed():
    stream = zlib.compress(bytes(8 * SIDE * SIDE))
    strip = (
        stream[:2] + _EMPTY_HUFFMAN_BLOCKS * (4 * 10**6 // len(_EMPTY_HUFFMAN_BLOCKS)) + stream[2:]
    )
    return c.one_strip(strip, SIDES, 8, {c.BITS: 64, c.FORMAT: 3})


@costly("mha", CORRUPT, "a.mha")
def empty_blocks_in_an_mha():
    return c.mha_of(SIDES, c.padded_deflate(GREY, 4 * 10**6))


@costly("raw", LIMIT)
def many_thumbnails():
    return _with_pages(*[c.page(1, 1, c.DATA, 1, {c.KIND: 1})] * 30_000)


@costly("raw", SCORED)
def as_many_thumbnails_as_allowed():
    return _with_pages(*(c.page(1, 1 + at, c.DATA, 1, {c.KIND: 1}) for at in range(10_000)))


@costly("raw", LIMIT)
def pages_of_many_kinds():
    return _with_pages(
        *(c.page(*SIDES, c.DATA, GREY.size, {c.ROWS: SIDE + at}) for at in range(9000))
    )


@costly("raw", LIMIT)
def pages_of_many_tags():
    return _with_pages(
        *[c.page(1, 1, c.DATA, 1, {c.KIND: 1} | dict.fromkeys(range(1000, 5000), 0))] * 300
    )


@costly("raw", LIMIT)
def huge_description():
    text = b'{"shape": [1], "truncated": [' + b"[[]]," * 4 * 10**6 + b"0]}"
    return c.one_strip(GREY.tobytes(), SIDES, 1, {c.DESCRIPTION: text})


@costly("raw", "wrong shape")
def xml_with_a_long_namespace():
    names = b"".join(b"<a%d/>" % at for at in range(2000))
    text = b'<OME xmlns="' + b"x" * 2**19 + b'">' + names + b"</OME>"
    pages = [c.page(*SIDES, c.DATA, GREY.size, more) for more in ({c.DESCRIPTION: text}, {})]
    return c.tiff_of(GREY.tobytes(), pages)


@costly("jpeg", CORRUPT)
def huge_jpeg_in_a_strip():
    strip = c.by_pillow(GREY[:8, :8], "JPEG").replace(b"\x08\0\x08\0\x08", b"\x08" + b"\x80\0" * 2)
    return c.one_strip(strip, SIDES, 7)


@costly("png", CORRUPT)
def huge_png_in_a_strip():
    return c.one_strip(c.png_of((8192, 8192), bytes(8193 * 8192)), SIDES, 34933)


@costly("jpeg 2000", "larger, or in more parts")
def huge_jpeg_2000_in_a_strip():
    strip = imagecodecs.jpeg2k_encode(GREY[:64, :64], codecformat="j2k")
    return c.one_strip(
        strip.replace(struct.pack(">II", 64, 64), struct.pack(">II", 12000, 12000)), SIDES, 34712
    )


@costly("webp", "buffer is smaller")
def huge_webp_in_a_strip():
    strip = imagecodecs.webp_encode(np.zeros((2048, 2048, 3), np.uint8), method=0)
    return c.one_strip(strip, SIDES, 50001, {c.SAMPLES: 3})


@costly("jpeg", LIMIT, "a.jpg")
def many_jpeg_scans():
    whole = c.by_pillow(GREY * 0, "JPEG", progressive=True)
    return whole[:-2] + whole[whole.rindex(b"\xff\xda") : -2] * 50_000 + whole[-2:]


@costly("png", SCORED, "a.png")
def text_bombs_in_a_png():
    text = c.png_chunk(b"zTXt", b"key\0\0" + zlib.compress(bytes(7 * 10**6)))
    return c.png_of(SIDES, bytes(SIDE * (SIDE + 1)), extra=text * 500)


@costly("png", LIMIT, "a.png")
def many_png_chunks():
    return c.png_of(SIDES, bytes(SIDE * (SIDE + 1)), extra=c.png_chunk(b"abCd") * 10**6)


@costly("bmp", CORRUPT, "a.bmp")
def endless_bmp_runs():
    return c.rle_bmp(SIDES, b"\1\0" * 10**7)


@costly("raw", CORRUPT, "a.npy")
def huge_npy_header():
    return b"\x93NUMPY\2\0" + (2**24).to_bytes(4, "little") + b" " * 2**24


@costly("mha", CORRUPT, "a.mha")
def mha_of_many_axes():
    return c.mha_of((99,) * 300_000, b"")


@costly("zip", SCORED)
def large_spare_members():
    return _zipped({"a.tif": RAW} | {f"spare{at}.tif": bytes(2**23) for at in range(30)})


@costly("zip", SCORED)
def as_many_members_as_allowed():
    return _zipped({"a.tif": RAW} | {f"{at}/" + "µ/" * 5 + "b.tif": b"" for at in range(20_000)})


@costly("zip", LIMIT)
def too_many_members():
    return _zipped({f"{at:080}": b"" for at in range(30_000)})


@costly("zip", LIMIT)
def member_named_in_combining_marks():
    return _zipped({"a" + "\u0301" * 15000 + "\u0316" * 15000 + ".tif": b""})


@costly("raw", "missing case")
def many_long_names_to_suggest():
    return {f"{'a' * 230}{at}.tif": b"" for at in range(2000)}


@costly("raw", "length <= 255", "predictions.json")
def job_named_in_combining_marks():
    return json.dumps([_job("a" + "\u0301" * 30000 + "\u0316" * 30000)]).encode()


@costly("raw", "missing case", "predictions.json")
def nested_json():
    return b'[{"pk": 1, "inputs": [], "outputs": [], "x": [' + b"[[[[[]]]]]," * 700_000 + b"0]}]"


@costly("raw", LIMIT, "predictions.json")
def many_jobs():
    return json.dumps([_job(pk=str(at)) for at in range(15_000)]).encode()


@costly("hdf5", LIMIT)
def hdf5_chunks_of_one_pixel():
    return _hdf5(data=None, chunks=(1, 1), fillvalue=1)


@costly("hdf5", SCORED)
def as_many_hdf5_chunks_as_allowed():
    return _hdf5(chunks=(4, 4), compression=None)


@costly("hdf5", LIMIT)
def huge_hdf5_chunk():
    return _hdf5(data=None, chunks=(2**15, 2**15), maxshape=(None, None), fillvalue=1)


@costly("hdf5", LIMIT)
def many_hdf5_objects():
    return _hdf5(lambda file: [file.create_group(str(at)) for at in range(1000)])


@costly("hdf5", SCORED)
def as_many_hdf5_objects_as_allowed():
    return _hdf5(lambda file: file.update({str(at): [at] for at in range(999)}))


@costly("zarr", LIMIT)
def zarr_chunks_of_one_pixel():
    return _zarr((1, 1))


@costly("zarr", SCORED)
def as_many_zarr_files_as_allowed():
    names = (f"{y}.{x}" for y in range(64) for x in range(0, 64, 16))  # the others are absent
    return _zarr((8, 9), dict.fromkeys(names, imagecodecs.zstd_encode(bytes(72))))


@costly("zarr", SCORED)
def as_many_chunks_in_a_shard_as_allowed():
    return _shard(4)


@costly("zarr", LIMIT)
def chunks_of_one_pixel_in_a_shard():
    return _shard(1)


@costly("zarr", LIMIT)
def huge_zarr_chunk():
    return _zarr((2**15, 2**15))


@costly("zarr", CORRUPT)
def bomb_in_a_zarr_chunk():
    return _zarr(SIDES, {"0.0": imagecodecs.zstd_encode(bytes(2**20)) * 4000})


@costly("zarr", SCORED)
def as_many_zarr_attributes_as_allowed():
    return _zarr(SIDES, attributes={"a": [[[]]] * 690_000})
