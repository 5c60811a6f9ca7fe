"""Axis labels, and channels that are stored last."""

import itertools

import numpy as np
import pytest
from PIL import Image
from pytest import approx

import denoise_score as ds
from tests.helpers import images, save

WRITERS = {"ome": {"ome": True}, "imagej": {"imagej": True}, "tifffile": {}}


def labelled(path, values, axes, writer="tifffile"):
    return save(path, values, metadata={"axes": axes}, **WRITERS[writer])


def mae(bench, *flags):
    return bench.scores("--metrics", "mae", *flags)["aggregates"]["mae"]["mean"]


def by_hand(x, y):
    return approx(np.abs(x.astype(float) - y).mean(), abs=1e-6)


@pytest.mark.parametrize("writer", WRITERS)
def test_labels_that_lengths_cannot_settle_are_refused(bench, writer):
    x, y = images(3, 3, 24, 32)
    labelled(bench.truth / "a.tif", x, "CZYX", "ome")
    labelled(bench.submission / "a.tif", y.swapaxes(0, 1), "ZCYX", writer)
    line = bench.refusal().last_line
    assert "labelled CZYX, but these are labelled ZCYX" in line


@pytest.mark.parametrize("order", list(itertools.permutations(range(4))))
def test_labels_that_lengths_settle_are_used(bench, order):
    x, y = images(2, 3, 9, 12)
    labelled(bench.truth / "a.tif", x, "ZCYX", "imagej")
    labelled(bench.submission / "a.tif", y.transpose(order), "".join("ZCYX"[i] for i in order))
    assert mae(bench) == by_hand(x, y)


@pytest.mark.parametrize(("shape", "axes"), [((2, 5), "ZCYX"), ((3, 3), "TCYX"), ((3, 3), "QQYX")])
def test_a_label_alone_moves_no_plane(bench, shape, axes):
    x, y = images(*shape, 24, 32)
    labelled(bench.truth / "a.tif", x, "CZYX", "ome")
    labelled(bench.submission / "a.tif", y, axes)
    assert mae(bench) == by_hand(x, y)


@pytest.mark.parametrize(
    "shape",
    [(64, 64, n) for n in (2, 5, 8, 16, 32, 63, 100)]
    + [(256, 256, 64), (200, 300, 64), (300, 200, 32), (24, 32, 5), (8, 8, 3), (1000, 100, 16)]
    + [(40, 60, 32), (5, 48, 64, 8), (610, 340, 103)],
)
def test_arrays_that_may_be_channels_last_need_axes(shape):
    x = np.broadcast_to(np.arange(shape[-1], dtype=np.uint8), shape)
    with pytest.raises(ds.SetupError, match=r'channels last.*axes such as "Z?YXC"'):
        ds.mae(x, x)


@pytest.mark.parametrize(
    "shape",
    [
        (1997, 16, 16),
        (11, 11, 12),
        (1000, 64, 32),
        (9, 128, 128),
        (16, 16, 16),
        (30, 30, 8, 1),
        (9, 64, 32),
    ],
)
def test_ordinary_stacks_need_no_axes(shape):
    x = np.indices(shape).sum(0) if shape[-1] > 1 else np.indices((30, 30, 8)).sum(0)[..., None]
    assert ds.mae(x, x + 2) == 2


@pytest.mark.parametrize(
    ("axes", "writer", "code"), [("TYX", "imagej", 0), ("CYX", "ome", 4), ("YXC", "tifffile", 4)]
)
def test_only_a_label_that_no_writer_invents_settles_it(bench, axes, writer, code):
    x, y = images(32, 32, 8)
    labelled(bench.truth / "a.tif", x, axes, writer)
    save(bench.submission / "a.tif", y)
    assert bench.evaluate().code == code


FORMS = {
    "npy": ("a.npy", {}),
    "pages": ("a.tif", {}),
    "interleaved": ("a.tif", {"planarconfig": "contig"}),
    "mha": ("a.mha", {}),
    "vector": ("a.mha", {"vector": True}),
}


@pytest.mark.parametrize("prediction", FORMS)
@pytest.mark.parametrize("target", FORMS)
def test_channels_last_score_as_channels_first(bench, target, prediction):
    pair, flags = images(2, 5, 24, 32), ("--publish-cases", "--axes")
    sides = list(zip((bench.truth, bench.submission), pair, (target, prediction), strict=True))
    first = [save(folder / "a.npy", values) for folder, values, _ in sides]
    expected = bench.scores(*flags, "SCYX") | {"signature": ""}
    for path, (folder, values, form) in zip(first, sides, strict=True):
        path.unlink()
        save(folder / FORMS[form][0], np.moveaxis(values, 1, -1), **FORMS[form][1])
    bench.rules('axes = "SYXC"')
    assert bench.scores("--publish-cases") | {"signature": ""} == expected


@pytest.mark.parametrize("shape", [(16, 16, 16), (3, 24, 32), (1, 24, 32), (4, 1, 24, 32)])
def test_channels_last_in_python(shape):
    pair, front = images(*shape), "T" * (len(shape) - 3)
    last = [np.moveaxis(side, -3, -1) for side in pair]
    assert ds.ssim(*last, axes=f"{front}YXC") == ds.ssim(*pair, axes=f"{front}CYX")


def test_a_colour_picture_is_channels_last_already(bench):
    x, y = (np.dstack(side / 5).astype(np.uint8) for side in images(3, 24, 32))
    Image.fromarray(x).save(bench.truth / "a.png")
    save(bench.submission / "a.npy", y)
    bench.rules('axes = "YXC"')
    assert mae(bench) == by_hand(x, y)
