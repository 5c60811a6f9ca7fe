"""Seeded pairs that other scorers get wrong, and the rules to score them by."""

import numpy as np

from tests.helpers import images

PLANE_METRICS = ["psnr", "si_psnr", "ssim", "ms_ssim", "dice", "overlap", "pearson", "mae", "nrmse"]
PLANE_METRICS += ["rmse", "si_ssim"]
MOVIE_METRICS = ["s_snr", "t_snr", "st_snr", "st_psnr", "st_si_psnr"]
SHOT_METRICS = ["u_psnr", "u_si_psnr"]
FITTED_MS_SSIMS = ["ri_ms_ssim", "micro_ms_ssim"]


def _with(array, index, value):
    changed = array.copy()
    changed[index] = value
    return changed


def pitfalls():
    """Each one's target, prediction, metrics and options, by name."""
    x, y = images(176, 190)
    xs, ys = images(3, 163, 170, seed=1)
    volume = images(12, 161, 165, seed=2)
    dim = np.array([1, 0.02, 1])[:, None, None]
    pairs = {
        "plain": (x, y),
        "camera offset": (x // 8 + 30000, y / 8 + 30000),
        "uint8 wraparound": ((x // 4).astype(np.uint8), (y / 4).clip(0, 255).astype(np.uint8)),
        "int16 wide range": ((x * 60.0 - 32000).astype(np.int16), y * 60 - 32000),
        "hot pixel": (x, _with(y, (88, 95), 1e6)),
        "inverted": (x, 1100 - y),
        "constant prediction": (x, np.full(x.shape, 500.0)),
        "nearly perfect": (x, 0.5 * x + 7 + (y - x) * 5e-4),
        "odd sides": images(161, 333, seed=3),
        "three frames, one dim": (xs * dim, ys * dim),
        "blank target frame": (_with(xs, 1, 100), ys),
    }
    cases = {name: (*pair, [*PLANE_METRICS, "micro_ssim"], {}) for name, pair in pairs.items()}
    for name, pair, options in (
        ("fixed range", (xs, ys), {"data_range": 255}),
        ("case range", (xs * dim, ys * dim), {"data_range": "case"}),
        ("percentile range", (xs, ys), {"data_range": [3, 97]}),
        ("Wang's window, a threshold", (x, y), {"ssim_window": "gaussian", "dice_threshold": 500}),
        ("volume", volume, {"volumetric": True}),
        ("volume, Wang's window", volume, {"volumetric": True, "ssim_window": "gaussian"}),
    ):
        cases[name] = (*pair, PLANE_METRICS, options)
    movie = images(40, 2, 20, 30, seed=4)
    cases["movie"] = (*movie, [*MOVIE_METRICS, "micro_ssim"], {"axes": "TZYX"})
    still = _with(_with(movie[0][:, 0], np.s_[:, :5], 100), 7, 100), movie[1][:, 0]
    cases["still traces, a blank frame"] = (*still, MOVIE_METRICS, {"data_range": [3, 97]})
    for name in ("plain", "camera offset", "inverted", "constant prediction"):
        cases[name][2].append("ri_ms_ssim")
    wide_x, wide_y = images(3, 191, 207, seed=5)  # odd at every scale but the last
    uneven = _with(wide_x * dim, 2, 100), wide_y * dim / 50 - 3
    cases["odd scales, a dim frame and a blank one"] = (*uneven, FITTED_MS_SSIMS, {})
    shots = np.array([xs + np.random.default_rng(k).normal(k, 25, xs.shape) for k in range(3)])
    cases["three shots"] = (shots.astype(np.int16), ys, SHOT_METRICS, {})
    cases["a noise-free plane"] = (_with(shots, np.s_[:, 1], xs[1] / 3), ys, SHOT_METRICS, {})
    cases["shots, at the floor"] = (shots, shots.mean(0), SHOT_METRICS, {"volumetric": True})
    return cases
