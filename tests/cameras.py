"""Seeded noisy shots of a known scene, and the ways in which they go wrong."""

import numpy as np
from scipy import ndimage

import denoise_score as ds
from denoise_score import demo

NOISES = ("Poisson-Gaussian", "correlated", "row")


def scene(side, seed=0):
    """In photons."""
    drawn = demo.filaments(np.random.default_rng(seed), side)
    return 10 + 100 * drawn / drawn.max()


def expose(truths, noise, random):
    """One shot of each of these images."""
    shape = np.shape(truths)
    if noise == "low counts":
        return random.poisson(np.divide(truths, 2000)).astype(np.uint8)
    if noise == "correlated":
        return truths + 25 * ndimage.gaussian_filter(random.normal(size=shape), 1.2, axes=(-2, -1))
    shots = random.poisson(truths) + random.normal(0, 2, shape)
    if noise == "saturated":
        return (shots * 40).clip(0, 255).astype(np.uint8)
    shared = {"row": (*shape[:-1], 1), "flicker": (*shape[:-2], 1, 1)}.get(noise)
    return shots + random.normal(0, 3, shared) if shared else shots


def changed(images, change):
    """The images, with a change that builds up from the first to the last."""
    sides = images[0].shape
    flow = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(2, *sides)), (0, 8, 8))
    ways = {
        "moves": lambda it, t: ndimage.shift(it, (0, 2 * t), order=1, mode="nearest"),
        "fades": lambda it, t: it * (1 - t / 5),
        "lives": lambda it, t: ndimage.map_coordinates(
            it, np.indices(sides) + 1.5 * t * flow / flow.std(), order=1, mode="nearest"
        ),
    }
    times = np.linspace(0, 1, len(images))
    return np.array([ways[change](1.0 * it, t) for it, t in zip(images, times, strict=True)])


def denoise(noisy):
    return demo.blur(noisy.astype(float), 1.5)


def refusal(shots, prediction, **options):
    """Why `score` refuses these shots, or nothing."""
    try:
        ds.score(prediction, shots, **{"axes": "RYX"} | options)
    except ds.SetupError as error:
        return str(error)
    return ""


def trial(truth, noise, count, random):
    """For each metric: its error in dB, whether its interval covers the truth, and its width."""
    noisy, *shots = expose([truth] * (count + 1), noise, random)
    y, rules = denoise(noisy), {"data_range": 100, "workers": 1}
    result = ds.score(y, np.array(shots), axes="RYX", **rules)
    error = np.mean((y - truth) ** 2)
    fitted = truth.var() * (1 - np.corrcoef(truth.ravel(), y.ravel())[0, 1] ** 2)
    rows = []
    for name, true in (("u_psnr", error), ("u_si_psnr", fitted)):
        true, (low, high, *_) = 10 * np.log10(100**2 / true), result.intervals[name]
        rows.append([result.aggregates[name].mean - true, low <= true <= high, high - low])
    return rows
