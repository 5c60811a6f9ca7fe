"""A zip's one stack is scored while it is unpacked, with the result that it has unzipped."""

import struct
import time

import numpy as np
import pytest
import tifffile

from denoise_score.inputs import archive, head_start
from denoise_score.scoring import Scorer
from tests.helpers import run, save, zip_of

SHAPE = (4, 240, 256)
TWO = "--workers", 2


@pytest.fixture(autouse=True)
def scorings(monkeypatch):
    """For each scoring, whether it was a head start. A zip's pieces arrive slowly."""
    monkeypatch.setattr(head_start, "_FEWEST_BYTES", 0)
    monkeypatch.setattr(head_start, "_HEADER_BYTES", 1)
    monkeypatch.setattr(archive, "_MOST_INFLATED_BYTES", 100_000)
    began, early, pieces = [], [], archive._pieces
    score, begin = Scorer.score_planes, head_start.HeadStart.begin

    def slowly(*arguments):
        for piece in pieces(*arguments):
            yield piece
            time.sleep(0.005)

    def marked(*arguments):
        early.append(True)
        begin(*arguments)
        early.clear()

    def counted(*arguments):
        began.append(bool(early))
        return score(*arguments)

    monkeypatch.setattr(archive, "_pieces", slowly)
    monkeypatch.setattr(head_start.HeadStart, "begin", marked)
    monkeypatch.setattr(Scorer, "score_planes", counted)
    return began


def zipped(bench):
    (file,) = bench.submission.iterdir()
    return zip_of(bench.root / "sent.zip", {file.name: file.read_bytes()})


@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        ("a.tif", {}, [True]),
        ("a.tif", {"imagej": True, "byteorder": ">"}, [True]),
        ("a.npy", {}, [True]),
        ("a.mha", {}, [True]),
        ("a.tif", {"compression": "zlib"}, [False]),
        ("a.mha", {"compress": True}, [False]),
    ],
)
def test_plain_planes_are_scored_early_and_once(bench, scorings, name, options, expected):
    _, prediction = bench.add(shape=SHAPE)
    (bench.submission / "a.tif").unlink()
    save(bench.submission / name, prediction, **options)
    scores = bench.scores(*TWO, submission=zipped(bench))
    assert scorings == expected
    assert scores == bench.scores()


def test_pages_that_lie_elsewhere_than_guessed_are_scored_again(bench, scorings):
    bench.add(shape=SHAPE)
    honest = bench.scores()
    with tifffile.TiffFile(bench.submission / "a.tif", mode="r+") as tiff:
        tiff.pages[3].tags["StripOffsets"].overwrite(tiff.pages[0].dataoffsets)
    scores = bench.scores(*TWO, submission=zipped(bench))
    assert scorings[1:] == [True, False]
    assert scores == bench.scores() != honest


@pytest.mark.parametrize("has_bad_target", [False, True])
@pytest.mark.parametrize("fault", ["NaN", "CRC", "cut"])
def test_faults_are_those_of_a_run_without_a_head_start(bench, scorings, fault, has_bad_target):
    target, prediction = bench.add(shape=SHAPE)
    if has_bad_target:
        save(bench.truth / "a.tif", np.full(target.shape, np.nan, np.float32))
    prediction[-1, -1, -1] = np.nan if fault == "NaN" else 0
    file = save(bench.submission / "a.tif", prediction)
    file.write_bytes(file.read_bytes()[: -100 if fault == "cut" else None])
    data = bytearray((path := zipped(bench)).read_bytes())
    if fault == "CRC":
        struct.pack_into("<I", data, data.rindex(b"PK\1\2") + 16, 0)
    path.write_bytes(data)
    places = "--input", path, "--ground-truth", bench.truth, "--output", bench.output
    done = run(*places, *TWO)
    assert (done.code, scorings) == (3, [True])
    assert done.err == run(*places, "--workers", 1).err
