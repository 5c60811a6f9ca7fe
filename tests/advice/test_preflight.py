"""What `check` finds with nothing but the noisy inputs."""

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from denoise_score import demo
from tests.advice.planted import MISTAKES, REORDERED, scene, warnings_on

TARGET, NOISY, GOOD = scene(3, 128, 128)
HONEST = [("hagen", "denoised"), ("nuclei16", "denoised"), ("w2s", "bm3d"), ("w2s", "noise2noise")]


@pytest.mark.parametrize("mistake", MISTAKES)
def test_each_mistake_is_named(mistake):
    title, plant = MISTAKES[mistake]
    assert list(warnings_on([NOISY], [plant(GOOD)])) == [title]


def test_reversed_channels_are_named_in_a_stack_of_frames_and_as_files():
    _, noisy, good = scene(4, 3, 64, 64)
    assert list(warnings_on([noisy], [good[:, ::-1]])) == [REORDERED]
    (warning,) = warnings_on(list(NOISY), list(GOOD[::-1])).values()
    assert "In c0, the prediction matches the input's c2" in warning.evidence


def ring(planes):
    """A blind spot: the mean of the eight neighbours."""
    weights = np.array([[[1, 1, 1], [1, 0, 1], [1, 1, 1]]]) / 8
    return ndimage.convolve(planes.astype(float), weights)


def test_a_blind_spot_does_not_hide_how_far_a_shift_goes():
    noisy = TARGET + np.random.default_rng(0).normal(0, 15, TARGET.shape)
    (warning,) = warnings_on([noisy], [np.roll(ring(noisy), 1, -1)]).values()
    assert "off by +0 pixels in Y and +1 in X" in warning.evidence
    assert "3 of 3" in warning.evidence


@pytest.mark.parametrize("side", [24, 64, 200])
def test_honest_denoisers_get_no_warning(side):
    denoisers = [ring, lambda y: demo.blur(y, 3), lambda y: ndimage.uniform_filter(y, (1, 2, 2))]
    denoisers += [demo.DENOISERS[name] for name in ("median", "destripe_mild")]
    for seed in range(4):
        target, noisy, _ = scene(3, side, side, seed=seed)
        for output in (target, *(denoise(noisy.astype(float)) for denoise in denoisers)):
            assert warnings_on([noisy], [output]) == {}


def test_frames_predicted_from_their_neighbours_are_not_out_of_order():
    noisy = np.random.default_rng(0).poisson(TARGET[0], (9, 128, 128)).astype(float)
    output = demo.blur(noisy)
    output[1:-1] = (noisy[:-2] + noisy[2:]) / 2
    assert warnings_on([noisy], [output]) == {}


def test_a_dark_plane_may_come_out_nearly_flat():
    random = np.random.default_rng(0)
    dark, flat = random.normal(100, 5, (128, 128)), random.normal(100, 0.01, (128, 128))
    assert warnings_on([dark], [flat]) == {}


@pytest.mark.data
@pytest.mark.parametrize(("name", "output"), HONEST)
def test_real_outputs_pass_and_their_mistakes_are_named(data, name, output):
    noisy, good = (
        [np.array(Image.open(path)) for path in sorted((data / "real" / name / it).iterdir())]
        for it in ("noisy", output)
    )
    assert warnings_on(noisy, good) == {}
    for title, plant in MISTAKES.values():
        assert list(warnings_on(noisy[:1], [plant(good[0])])) == [title]
    if name == "w2s":  # the only set with channels
        assert list(warnings_on([np.array(noisy[:3])], [np.array(good[2::-1])])) == [REORDERED]
