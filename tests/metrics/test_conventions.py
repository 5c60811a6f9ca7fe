"""The field's other conventions, against the packages that define them and their stored values."""

import numpy as np
import pytest
from pytest import approx

import denoise_score as ds
from tests.helpers import images, rows

CARE = {"data_range": [0.1, 99.9]}
COLUMNS = {
    "care_psnr": ("si_psnr", CARE),
    "care_ssim": ("si_ssim", CARE),
    "zerocost_ssim": ("si_ssim", CARE | {"ssim_window": "gaussian"}),
    "ri_ms_ssim": ("ri_ms_ssim", {}),
    "micro_ms_ssim": ("micro_ms_ssim", {}),
}


@pytest.mark.data
@pytest.mark.parametrize("column", COLUMNS)
def test_real_images_get_the_scores_of_each_convention(data, column):
    metric, rules = COLUMNS[column]
    for row in rows(data / "conventions.tsv"):
        result = ds.score(data / row["prediction"], data / row["target"], metrics=metric, **rules)
        assert result.aggregates[metric].mean == approx(float(row[column]), abs=1e-4), row


@pytest.mark.reference
@pytest.mark.parametrize("sides", [(176, 176), (191, 207)])
def test_ri_ms_ssim_is_careamics_for_each_channel(sides):
    from careamics.metrics.metrics import multiscale_ssim

    x, y = (side.astype(float) for side in images(3, 2, *sides, noise=90))
    y *= np.array([[1, 5], [1.5, 4], [0.5, 6]])[..., None, None]  # no one gain fits all the planes
    x[1, 0] = 100
    theirs = multiscale_ssim(np.moveaxis(x, 1, -1), np.moveaxis(y, 1, -1))
    assert ds.ri_ms_ssim(x, y, axes="ZCYX") == approx(np.mean(theirs), abs=1e-5)


@pytest.mark.reference
@pytest.mark.parametrize("sides", [(176, 176), (191, 207)])
def test_micro_ms_ssim_is_microssims(sides):
    from microssim import micro_multiscale_structural_similarity as theirs

    x, y = (side.astype(float) for side in images(*sides, noise=90))
    assert ds.micro_ms_ssim(x, y / 3 + 50) == approx(float(theirs(x, y / 3 + 50)), abs=1e-4)


@pytest.mark.reference
def test_the_spatiotemporal_psnrs_are_the_packages_on_each_frame_and_trace():
    from careamics.metrics.metrics import scale_invariant_psnr
    from skimage.metrics import peak_signal_noise_ratio

    x, y = (side.astype(float) for side in images(30, 8, 9))
    data_range = np.ptp(np.percentile(x, [3, 97]))

    def psnr(a, b):
        return peak_signal_noise_ratio(a, b, data_range=data_range)

    def si_psnr(a, b):
        return scale_invariant_psnr(a, b) + 20 * np.log10(data_range / np.ptp(a))

    frames = x.reshape(30, -1), y.reshape(30, -1)
    for ours, theirs in ((ds.st_psnr, psnr), (ds.st_si_psnr, si_psnr)):
        means = [np.mean(list(map(theirs, *it))) for it in (frames, [it.T for it in frames])]
        assert ours(x, y, data_range=(3, 97)) == approx(np.mean(means), abs=1e-6)
