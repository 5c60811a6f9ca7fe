"""The paths that only large planes, many workers and volumes take, against SciPy's filters."""

import numpy as np
import pytest
from pytest import approx
from scipy.ndimage import gaussian_filter, uniform_filter

import denoise_score as ds
from tests.helpers import images, save

WORKERS = pytest.mark.parametrize("workers", [1, 2, 5])


def ssim_terms(x, y, data_range, gaussian=False):
    """The maps of luminance, and of contrast and structure, from Wang's formula."""
    inside = (slice(5, -5) if gaussian else slice(3, -3),) * x.ndim
    mx, my, xx, yy, xy = (
        (gaussian_filter(it, 1.5, radius=5) if gaussian else uniform_filter(it, 7))[inside]
        for it in (x, y, x * x, y * y, x * y)
    )
    c1 = (0.01 * data_range) ** 2
    c2 = (0.03 * data_range) ** 2 * (1 if gaussian else 1 - 7.0**-x.ndim)
    structure = (2 * (xy - mx * my) + c2) / (xx - mx**2 + yy - my**2 + c2)
    return (2 * mx * my + c1) / (mx**2 + my**2 + c1), structure


def expected(x, y, gaussian=False):
    x, y, data_range = x.astype(float), y.astype(float), float(np.ptp(x))
    r = np.corrcoef(x.ravel(), y.ravel())[0, 1]
    scores = {
        "psnr": 10 * np.log10(data_range**2 / np.mean((x - y) ** 2)),
        "si_psnr": 10 * np.log10(data_range**2 / (x.var() * (1 - r**2))),
        "ssim": np.mean(np.multiply(*ssim_terms(x, y, data_range, gaussian))),
        "mae": np.abs(x - y).mean(),
        "nrmse": np.sqrt(np.sum((x - y) ** 2) / np.sum(x**2)),
        "pearson": r,
    }
    if x.ndim == 2 and min(x.shape) > 160:
        scores["ms_ssim"] = 1
        for weight in (0.0448, 0.2856, 0.3001, 0.2363, 0.1333):
            luminance, structure = ssim_terms(x, y, data_range, gaussian=True)
            scores["ms_ssim"] *= (
                np.mean(structure * (luminance if weight == 0.1333 else 1)) ** weight
            )
            x, y = (np.pad(it, [(side % 2, 0) for side in it.shape]) for it in (x, y))
            x, y = (it.reshape(len(it) // 2, 2, -1, 2).mean(axis=(1, 3)) for it in (x, y))
    return scores


def scored(bench, metrics, **options):
    return ds.score(bench.submission, bench.truth, metrics=list(metrics), **options).table


@pytest.fixture(scope="module")
def large():
    x, y = images(1301, 1403)
    y[700:] += np.float32(40)  # so that no part can stand in for another
    return x, y, expected(x, y)


@WORKERS
def test_a_plane_that_is_read_and_scored_in_shares(bench, large, workers):
    x, y, right = large
    save(bench.truth / "a.tif", x)
    save(bench.submission / "a.tif", y)
    assert dict(scored(bench, right, workers=workers).loc[0, list(right)]) == approx(
        right, abs=1e-8
    )


def test_the_exact_path_over_many_tiles_and_workers():
    x, y = images(171, 301)
    data_range = float(np.ptp(x))
    structure = ssim_terms(x.astype(float), y.astype(float), data_range)[1]
    step = 2.0**33 * (np.arange(301) >= 150)
    near, far = np.multiply(*ssim_terms(x + 0.0, y + 0.0, data_range))[:, :144], structure[:, 150:]
    right = (near.sum() + 6 * 165 + far.sum()) / structure.size  # windows across the step score 1
    found = {ds.ssim(x + step, y + step, data_range=data_range, workers=n) for n in (1, 3)}
    assert list(found) == [approx(right, abs=1e-7)]


@WORKERS
@pytest.mark.parametrize("window", ["box", "gaussian"])
def test_volumes_too_large_to_share_a_task(bench, monkeypatch, workers, window):
    monkeypatch.setattr("denoise_score.scoring._PIXELS_FOR_ALL_WORKERS", 10**5)
    x, y = bench.add(shape=(13, 2, 150, 270))
    right = [expected(x[:, channel], y[:, channel], window == "gaussian") for channel in (0, 1)]
    rules = {"axes": "ZCYX", "volumetric": True, "ssim_window": window}
    table = scored(bench, right[0], workers=workers, **rules)
    assert table[list(right[0])].to_dict("records") == [approx(it, abs=1e-8) for it in right] * 13


@WORKERS
def test_each_of_many_planes_gets_its_own_score(bench, monkeypatch, workers):
    monkeypatch.setattr("denoise_score.scoring._PIXELS_PER_TASK", 3000)
    pairs = [bench.add(f"{n}.tif", (2 + n, 30, 41), seed=n, noise=9 + 9 * n) for n in range(6)]
    right = [expected(*planes) for pair in pairs for planes in zip(*pair, strict=True)]
    table = scored(bench, right[0], workers=workers)
    assert table[list(right[0])].to_dict("records") == [approx(it, abs=1e-8) for it in right]


@WORKERS
@pytest.mark.parametrize("scale", [1, 2.0**-700])
def test_movies_longer_than_a_task(workers, scale):
    x, y = (side.astype(float) for side in images(50, 2, 9, 11))
    spatial, temporal = (
        np.mean(10 * np.log10(np.sum(x**2, axis) / np.sum((x - y) ** 2, axis)))
        for axis in ((2, 3), 0)
    )
    options = {"axes": "TZYX", "workers": workers}
    found = [f(x * scale, y * scale, **options) for f in (ds.s_snr, ds.t_snr, ds.st_snr)]
    assert found == approx([spatial, temporal, (spatial + temporal) / 2], abs=1e-8)
