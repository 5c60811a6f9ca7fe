"""A made-up fluorescence challenge: scenes, a camera, and a few simple denoisers."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import tifffile
from scipy.ndimage import gaussian_filter, median_filter

from denoise_score.arrays import Floats, Plane

CAMERA_OFFSET = 100
_BACKGROUND_PHOTONS = 4
_PEAK_PHOTONS = 60
_LINE_NOISE = 3.0
_CASES, _FRAMES, _SIDE = 12, 2, 192
_FIELDS, _SHOTS = 3, 4


def nuclei(random: np.random.Generator, side: int) -> Floats:
    """A scene of textured ellipses."""
    y, x = np.mgrid[:side, :side]
    scene = np.zeros((side, side))
    for _ in range(side * side // 2500):
        place = (x - random.uniform(0, side)) + 1j * (y - random.uniform(0, side))
        turned = place * np.exp(1j * random.uniform(0, np.pi))
        inside = np.hypot(turned.real / random.uniform(11, 18), turned.imag / random.uniform(8, 12))
        scene[inside < 1] = random.uniform(0.4, 1)
    chromatin = 1 + 1.5 * gaussian_filter(random.normal(size=scene.shape), 2)
    return np.asarray(gaussian_filter(scene * chromatin.clip(0), 1.2))


def filaments(random: np.random.Generator, side: int) -> Floats:
    """A scene of thin, gently curving lines."""
    scene = np.zeros((side, side))
    for _ in range(side // 8):
        heading = random.uniform(0, 2 * np.pi) + np.cumsum(random.normal(0, 0.025, 2 * side))
        path = complex(*random.uniform(0, side, 2)) + np.cumsum(0.5 * np.exp(1j * heading))
        at = path.imag.astype(int) % side, path.real.astype(int) % side
        np.add.at(scene, at, random.uniform(0.4, 1))
    return np.asarray(gaussian_filter(scene, 1.2))


def photograph(scenes: Floats, random: np.random.Generator) -> tuple[Plane, Plane]:
    """A clean target, and one exposure with shot noise and an error common to each row."""
    photons = _BACKGROUND_PHOTONS + _PEAK_PHOTONS * scenes / scenes.max()
    lines = random.normal(0, _LINE_NOISE, (*scenes.shape[:-1], 1))
    noisy = random.poisson(photons) + lines
    target, exposure = (np.rint(CAMERA_OFFSET + it).astype(np.uint16) for it in (photons, noisy))
    return target, exposure


def blur(stack: Floats, sigma: float = 1.2) -> Floats:
    """A Gaussian blur of each plane."""
    return np.asarray(gaussian_filter(stack, sigma, axes=(-2, -1)))


def _destripe(stack: Floats) -> Floats:
    rows = np.quantile(stack, 0.2, axis=-1, keepdims=True)
    return np.asarray(stack - (rows - gaussian_filter(rows, 6, axes=-2)))


DENOISERS: dict[str, Callable[[Floats], Floats]] = {
    "do_nothing": lambda stack: stack,
    "blur": blur,
    "median": lambda stack: median_filter(stack, 3, axes=(-2, -1)),
    "destripe_mild": lambda stack: blur(_destripe(stack), 0.95),
    "destripe_strong": lambda stack: blur(_destripe(stack), 1.15),
    "median_rescaled": lambda stack: median_filter(stack, 5, axes=(-2, -1)) / stack.max(),
}


def challenge_images(seed: int) -> Iterator[tuple[Path, Plane]]:
    """The targets, the noisy inputs and the entries, each with its path within the demo."""
    random = np.random.default_rng(seed)
    for scene in (nuclei, filaments):
        for case in range(_CASES):
            name = Path(scene.__name__, f"{scene.__name__}_{case}.tif")
            scenes = np.array([scene(random, _SIDE) for _ in range(_FRAMES)])
            target, noisy = photograph(scenes, random)
            yield "ground_truth" / name, target
            yield "noisy" / name, noisy
            for entry, denoise in DENOISERS.items():
                yield Path("entries", entry, name), denoise(noisy.astype(float)).astype(np.float32)


def shot_images(seed: int) -> Iterator[tuple[Path, Plane]]:
    """A challenge with no clean targets: further shots of each field, the inputs and one entry."""
    random = np.random.default_rng(seed)
    for case in range(_FIELDS):
        name, scene = f"field_{case}.tif", nuclei(random, _SIDE)
        noisy, *shots = (photograph(scene, random)[1] for _ in range(1 + _SHOTS))
        yield Path("ground_truth", name), np.array(shots)
        yield Path("noisy", name), noisy
        yield Path("blur", name), blur(noisy.astype(float)).astype(np.float32)


def save(path: Path, image: Plane) -> None:
    """Write a TIFF that Grand Challenge would import."""
    path.parent.mkdir(parents=True, exist_ok=True)
    tifffile.imwrite(path, image, photometric="minisblack", resolutionunit=2)
