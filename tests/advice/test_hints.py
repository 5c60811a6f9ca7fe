"""That each hint is the right one, with true figures, and hides no other."""

import re

import numpy as np
import pytest

from denoise_score.advice.picked_planes import telling_planes
from tests.advice.planted import FLIPPED, REORDERED, SCALE, SHIFTED, hints_on, scene, scored
from tests.helpers import images, run

TARGET, NOISY, GOOD = scene(128, 128)
OTHER_SCALE = "target on another scale than the input"


def put(plane, part, value):
    changed = plane.copy()
    changed[part] = value
    return changed


@pytest.mark.parametrize("word", ["row", "column"])
def test_alternating_lines_are_stripes_and_no_wrong_scale(word):
    target, prediction = images(1024, 1024, noise=1.5)
    stripes = np.resize([10, -10], (1024, 1))
    found = hints_on([target], [prediction + (stripes if word == "row" else stripes.T)])
    assert list(found) == ["stripes"]
    size = re.search(f"whole {word}s are too bright or too dark by about (.*?),", str(found))[1]
    assert float(size) == pytest.approx(10, abs=0.2)


@pytest.mark.parametrize(
    ("part", "words"),
    [
        (np.s_[:400], "19.5% of the pixels are exactly 0, with all of rows 0 to 399"),
        (np.s_[:, -256:], "columns 1792 to 2047"),
        (np.s_[512:1024, :512], "6.2% of the pixels are exactly 0."),
    ],
)
def test_a_blank_area_is_found_off_the_centre(part, words):
    target, prediction = (np.tile(it, (16, 16)) for it in (TARGET, GOOD))
    found = hints_on([target], [put(prediction, part, 0)])
    assert list(found) == ["blank area"]
    assert words in found["blank area"].evidence


@pytest.mark.parametrize(
    ("prediction", "titles"),
    [
        (np.roll(GOOD, 2, 0) / 200, [SHIFTED, SCALE]),
        (GOOD[::-1] / 200, [FLIPPED, SCALE]),
        (np.roll(GOOD.T, 1, 1), [FLIPPED, SHIFTED]),
        (-np.roll(GOOD, 3, 1), [SHIFTED, "inverted"]),
        (GOOD.clip(max=115) / 200, ["clipped", SCALE]),
        (put(GOOD / 200, np.s_[:30], 0), ["blank area", SCALE]),
        (put(GOOD, (5, 5), 1e6), []),
        (TARGET + np.random.default_rng(0).normal(0, 25, TARGET.shape), []),
    ],
)
def test_no_hint_hides_another(prediction, titles):
    assert list(hints_on([TARGET], [prediction])) == titles


def test_a_cast_to_int16_is_wrapped_and_not_inverted():
    target, prediction = ((it - 100.0) * 600 + 20000 for it in (TARGET, GOOD))
    cast = prediction.astype(np.uint16).astype(np.int16)
    for stored in (cast, cast.astype(np.float32)):
        assert list(hints_on([target.astype(np.uint16)], [stored])) == ["wrapped around"]


def test_one_wrapped_pixel_is_found():
    target = put(TARGET * 100, (5, 5), 40000)
    noisy = np.random.default_rng(0).normal(target, 300).astype(np.uint16)
    assert list(hints_on([target], [noisy.astype(np.int16)])) == ["wrapped around"]


def test_the_gap_in_a_hint_is_that_between_the_scores():
    psnr, si_psnr = scored([TARGET], [GOOD * 1.5])[2].cases[0].means
    assert f"about {si_psnr - psnr:.0f} dB" in hints_on([TARGET], [GOOD * 1.5])[SCALE].evidence


def test_a_scale_that_the_input_shares_is_not_blamed_on_the_prediction():
    brighter = [TARGET * 8.0]
    assert list(hints_on(brighter, [GOOD], [NOISY])) == [OTHER_SCALE]
    assert "Undo any normalisation" in hints_on(brighter, [GOOD / 200], [NOISY])[SCALE].remedy
    assert "--baseline" in hints_on(brighter, [GOOD])[SCALE].remedy


def test_the_worst_plane_is_examined_and_named_by_its_axes():
    target, _, good = scene(12, 3, 64, 64)
    good[7, 1] = good[7, 1, ::-1].copy()
    for axes, name in (("TCYX", "frame 7, channel 1"), ("CZYX", "slice 1, channel 7")):
        assert f"In c0 ({name})," in hints_on([target], [good], axes=axes)[FLIPPED].evidence
    assert "In c0[7] (frame 1)," in hints_on([target], [good], axes="STYX")[FLIPPED].evidence
    assert "In c0 (plane 22)," in hints_on([target], [good])[FLIPPED].evidence


def test_a_mix_up_between_samples_names_both():
    target, _, good = scene(3, 64, 64)
    found = hints_on([target], [good[[0, 2, 2]]], axes="SYX")
    assert "In c0[1], the prediction matches the target's c0[2]" in found[REORDERED].evidence


def test_the_worst_case_comes_before_a_worse_plane_of_another_case():
    target = np.resize([0.0, 100], (2, 8, 8))
    errors = np.array([[1, 1], [8, 9], [0.01, 20], [2, 3]])[..., None, None]
    result = scored([target] * 4, list(target + errors), metrics=("psnr",))[2]
    assert list(telling_planes(result).items())[:2] == [
        ((1, 1), "Worst case"),
        ((2, 1), "Worst plane"),
    ]


def test_what_a_mask_leaves_out_gets_no_hint():
    mask = put(np.ones(TARGET.shape, np.uint8), np.s_[:40], 0)
    zeroed = put(GOOD, np.s_[:40], 0)
    assert list(hints_on([TARGET], [zeroed])) == ["blank area"]
    assert hints_on([TARGET], [zeroed], mask=mask) == {}
    assert list(hints_on([TARGET], [np.roll(GOOD, 1, 1) * mask], mask=mask)) == [SHIFTED]


@pytest.mark.data
@pytest.mark.parametrize(
    "output", ["hagen/denoised", "nuclei16/denoised", "w2s/bm3d", "w2s/noise2noise"]
)
def test_real_outputs_are_blamed_for_nothing(data, output):
    sent = data / "real" / output
    folders = "--ground-truth", sent.parent / "target", "--baseline", sent.parent / "noisy"
    done = run("score", sent, *folders, "--metrics", "psnr,si_psnr")
    assert done.code == 0
    titles = {line.split(".")[0] for line in done.err.splitlines() if line.startswith("hint")}
    assert titles <= {f"hint: {OTHER_SCALE}"}
