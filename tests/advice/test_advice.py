"""The hints of `score` and the warnings of `check`."""

import numpy as np
import pytest

from denoise_score import demo
from tests.helpers import run, save

RANDOM = np.random.default_rng(0)
SCENES = np.array([demo.filaments(RANDOM, 128) for _ in range(6)]).reshape(2, 3, 128, 128)
TARGET, NOISY = demo.photograph(SCENES, RANDOM)
GOOD = demo.blur(NOISY.astype(np.float32))


def said(done, kind):
    assert done.code == 0
    return [
        line.removeprefix(f"{kind}: ") for line in done.err.splitlines() if line.startswith(kind)
    ]


def hints(bench, prediction):
    save(bench.truth / "a.tif", TARGET)
    save(bench.submission / "a.tif", prediction)
    return said(bench.score(), "hint")


@pytest.mark.parametrize("prediction", [GOOD, NOISY, TARGET])
def test_an_honest_prediction_gets_no_hint(bench, prediction):
    assert hints(bench, prediction) == []


@pytest.mark.parametrize(
    ("prediction", "title", "evidence"),
    [
        (TARGET / 200, "wrong scale or offset", "near 200 * prediction"),
        (TARGET - 100.0, "wrong scale or offset", "near 1 * prediction + 100"),
        (300 - GOOD, "inverted", "correlation is -0."),
        (np.roll(GOOD, (3, -2), (-2, -1)), "shifted", "+3 pixels in Y and -2 in X"),
        (np.roll(GOOD, 1, -1), "shifted", "+0 pixels in Y and +1 in X"),
        (GOOD[..., ::-1, :], "flipped or transposed", "flipped top to bottom"),
        (GOOD[..., ::-1], "flipped or transposed", "flipped left to right"),
        (GOOD.swapaxes(-1, -2), "flipped or transposed", "looks transposed:"),
        (np.rot90(GOOD, -1, (-2, -1)), "flipped or transposed", "turned clockwise"),
        (GOOD[:, ::-1], "frames or channels out of order", "(plane 3), the prediction matches"),
        (GOOD.swapaxes(0, 1).reshape(6, 128, 128), "frames or channels out of order", "(plane"),
        (GOOD * 0, "constant", "every pixel is 0"),
        (np.where(GOOD < 101, GOOD + 65536 - 200, GOOD).astype("u2"), "wrapped around", "65536"),
        (GOOD.clip(max=115), "clipped", "stuck at 115"),
    ],
)
def test_each_mistake_gets_its_hint(bench, prediction, title, evidence):
    (hint,) = hints(bench, prediction)
    assert hint.startswith(f"{title}.")
    assert evidence in hint


def warnings(bench, prediction, name="a.tif", **options):
    save(bench.truth / "a.tif", NOISY)
    save(bench.submission / name, prediction, **{"resolutionunit": 2} | options)
    return said(run("check", bench.submission, "--like", bench.truth), "warning")


def test_a_good_submission_gets_no_warning(bench):
    assert warnings(bench, GOOD) == []
    assert warnings(bench, GOOD / 1000 + NOISY.mean()) == []  # as for a dark plane


@pytest.mark.parametrize(
    ("prediction", "titles"),
    [
        (NOISY, ["the input unchanged"]),
        (NOISY / 200, ["the input unchanged", "on another scale"]),
        (GOOD * 0, ["constant"]),
        (220 - GOOD, ["inverted"]),
        (GOOD.clip(max=115), ["clipped"]),
        (GOOD / 200, ["on another scale"]),
        (GOOD - 100, ["on another scale"]),
    ],
)
def test_each_mistake_gets_its_warning(bench, prediction, titles):
    assert [warning.split(".")[0] for warning in warnings(bench, prediction)] == titles


@pytest.mark.parametrize(
    ("name", "prediction", "words"),
    [
        ("a.tif", GOOD, "resolutionunit=2"),
        ("a.npy", GOOD, "neither TIFF nor MHA (a.npy)"),
        ("a.mha", GOOD[None], "five or more dimensions"),
    ],
)
def test_what_grand_challenge_rejects(bench, name, prediction, words):
    (warning,) = warnings(bench, prediction, name, resolutionunit=None)
    assert words in warning
