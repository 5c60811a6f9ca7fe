"""Damaged files end in a score or in exit 3. Set DENOISE_SCORE_FUZZ_ROUNDS for a longer run."""

import os

import numpy as np
import pytest

from tests import crafted
from tests.helpers import as_jobs, images, save, zip_of
from tests.writers import WRITERS

ROUNDS = int(os.environ.get("DENOISE_SCORE_FUZZ_ROUNDS", "25"))
TARGET, PREDICTION = images(2, 3, 40, 48)
IMAGES = ["plain.tif", "lzw.tif", "zstd.tif", "tiled.tiff", "imagej.tif", "kept.ome.tif"]
IMAGES += ["bigtiff.btf", "zeiss.lsm", "plain.mha", "compressed.mha", "plain.npy"]
IMAGES += ["fortran.npy", "vector.mha", "deep tiles.tif", "interleaved.tif", "truncated.tif"]
IMAGES += ["plain.mrc", "plain.h5", "gzip.h5", "latest.hdf5"]
IMAGES += ["plain.zarr", "shards.zarr", "blosc.ome.zarr"]
GREY = (PREDICTION[0, 0] / 5).astype(np.uint8)
PICTURES = {
    "PNG": crafted.by_pillow(GREY, "PNG"),
    "palette PNG": crafted.by_pillow(GREY, "PNG", "P"),
    "JPEG": crafted.by_pillow(GREY, "JPEG", restart_marker_rows=1),
    "progressive JPEG": crafted.by_pillow(GREY, "JPEG", "RGB", progressive=True),
    "BMP": crafted.by_pillow(GREY, "BMP"),
    "RLE BMP": crafted.rle_bmp(
        GREY.shape, b"".join(b"\0\x30" + bytes(row) + b"\0\0" for row in GREY)
    ),
    "JPEG in TIFF": crafted.by_pillow(GREY, "TIFF", compression="jpeg"),
    "PNG in TIFF": crafted.one_strip(crafted.by_pillow(GREY, "PNG"), GREY.shape, 34933),
}


def damage(content, random):
    if random.random() < 0.25:
        return content[: random.integers(len(content))]
    changed = bytearray(content)
    for _ in range(random.integers(1, 5)):
        # Headers lie at the ends.
        at = random.integers(min(random.choice([60, 400, 1200, len(content)]), len(content)))
        changed[at if random.random() < 0.6 else -at] = random.choice(
            [0, 255, random.integers(256)]
        )
    return bytes(changed)


@pytest.mark.parametrize("kind", [*IMAGES, *PICTURES, "zip", "predictions.json"])
def test_damage_never_ends_in_a_bug(bench, kind):
    submission, plain = bench.submission, save(bench.root / "a.tif", PREDICTION).read_bytes()
    save(bench.truth / "a.tif", TARGET)
    if kind == "zip":
        path = submission = zip_of(bench.root / "s.zip", {"top/a.tif": plain})
    elif kind == "predictions.json":
        as_jobs(submission, {"a.tif": plain})
        path = submission / kind
    elif kind in PICTURES:
        save(bench.truth / "a.tif", TARGET[0, 0])
        (path := submission / "a.png").write_bytes(PICTURES[kind])  # the bytes say the format
    else:
        WRITERS[kind](path := submission / f"a.{kind.split('.', 1)[1]}", PREDICTION)
    assert bench.evaluate(submission=submission).code == 0
    random, codes = np.random.default_rng(list(kind.encode())), set()
    spare = {"s1", "labels"}  # parts of an OME-Zarr that are never read
    files = [
        it for it in (path, *sorted(path.rglob("*"))) if it.is_file() and not spare & {*it.parts}
    ]
    for turn in range(ROUNDS):
        content = (file := files[turn % len(files)]).read_bytes()
        file.write_bytes(damage(content, random))
        done = bench.evaluate(submission=submission)
        file.write_bytes(content)
        assert done.code in (0, 3), done.err
        codes.add(done.code)
    assert 3 in codes
