"""Damaged files end in a score or in exit 3. Set DENOISE_SCORE_FUZZ_ROUNDS for a longer run."""

import os

import numpy as np
import pytest

from tests.helpers import as_jobs, images, save, zip_of
from tests.test_formats import WRITERS

ROUNDS = int(os.environ.get("DENOISE_SCORE_FUZZ_ROUNDS", "25"))
TARGET, PREDICTION = images(2, 3, 40, 48)
IMAGES = ["plain.tif", "lzw.tif", "zstd.tif", "tiled.tiff", "imagej.tif", "kept.ome.tif"]
IMAGES += ["bigtiff.btf", "zeiss.lsm", "plain.mha", "compressed.mha", "plain.npy"]


def damage(content, random):
    if random.random() < 0.25:
        return content[: random.integers(len(content))]
    changed = bytearray(content)
    for _ in range(random.integers(1, 5)):
        # Headers lie at the ends.
        at = random.integers(min(random.choice([400, 1200, len(content)]), len(content)))
        changed[at if random.random() < 0.6 else -at] = random.choice(
            [0, 255, random.integers(256)]
        )
    return bytes(changed)


@pytest.mark.parametrize("kind", [*IMAGES, "zip", "predictions.json"])
def test_damage_never_ends_in_a_bug(bench, kind):
    submission, plain = bench.submission, save(bench.root / "a.tif", PREDICTION).read_bytes()
    save(bench.truth / "a.tif", TARGET)
    if kind == "zip":
        path = submission = zip_of(bench.root / "s.zip", {"top/a.tif": plain})
    elif kind == "predictions.json":
        as_jobs(submission, {"a.tif": plain})
        path = submission / kind
    else:
        WRITERS[kind](path := submission / f"a.{kind.split('.', 1)[1]}", PREDICTION)
    assert bench.evaluate(submission=submission).code == 0
    content, random, codes = path.read_bytes(), np.random.default_rng(list(kind.encode())), set()
    for _ in range(ROUNDS):
        path.write_bytes(damage(content, random))
        done = bench.evaluate(submission=submission)
        assert done.code in (0, 3), done.err
        codes.add(done.code)
    assert 3 in codes
