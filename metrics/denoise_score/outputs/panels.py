"""The report's pictures of single planes."""

import io
import math
from dataclasses import dataclass

import matplotlib
import numpy as np
from PIL import Image

from denoise_score.arrays import Floats, Plane
from denoise_score.engine.similarity import ssim_map
from denoise_score.engine.window import Window, taps
from denoise_score.metrics.comparison import own_range

LARGEST_SIDE = 1024  # more is cropped
_PICTURE_SIDE = 512
_SPECTRUM_SIDE = 128  # coarse, so that a line one bin wide can be seen
_FAINTEST_POWER = 1e-12


@dataclass(frozen=True)
class Panel:
    """A picture with its colour bar, which runs from `low` to `high`."""

    title: str
    picture: bytes
    bar: bytes
    low: float
    high: float


@dataclass(frozen=True)
class Maps:
    """What is shown of one plane. The residual and its spectrum are relative to the data range."""

    target: Floats
    prediction: Floats
    residual: Floats
    ssim: Floats | None
    spectrum: Floats


def _shrink(values: Floats, side: int) -> Floats:
    step = math.ceil(max(values.shape) / side)
    for axis, length in enumerate(values.shape):
        starts = np.arange(0, length, step)
        sizes = np.expand_dims(np.diff(starts, append=length), 1 - axis)
        values = np.add.reduceat(values, starts, axis) / sizes
    return values


def _spectrum(residual: Floats) -> Floats:
    # Without a taper, the image's edges would draw the very cross that line noise draws.
    taper = np.outer(*(np.hanning(side + 2)[1:-1] for side in residual.shape))
    power = np.abs(np.fft.fft2((residual - residual.mean()) * taper)) ** 2 / np.sum(taper**2)
    return 10 * np.log10(_shrink(np.fft.fftshift(power), _SPECTRUM_SIDE) + _FAINTEST_POWER)


def maps(target: Plane, prediction: Plane, data_range: float | None, gaussian: bool) -> Maps:
    """The arrays that the report draws for one plane."""
    data_range = data_range or own_range(target) or 1.0
    x, y = (np.array(it[:LARGEST_SIDE, :LARGEST_SIDE], np.float64) for it in (target, prediction))
    window = Window(gaussian, data_range)
    ssim = (
        _shrink(ssim_map(window, x, y), _PICTURE_SIDE) if min(x.shape) >= taps(gaussian) else None
    )
    residual = (y - x) / data_range
    x, y, small_residual = (_shrink(values, _PICTURE_SIDE) for values in (x, y, residual))
    return Maps(x, y, small_residual, ssim, _spectrum(residual))


def _png(levels: Floats, colours: str) -> bytes:
    image = Image.fromarray(np.rint(255 * np.clip(levels, 0, 1)).astype(np.uint8))
    image.putpalette(matplotlib.colormaps[colours](np.arange(256), bytes=True)[:, :3].tobytes())
    picture = io.BytesIO()
    image.save(picture, "png", compress_level=3)
    return picture.getvalue()


def _panel(title: str, values: Floats, colours: str, low: float, high: float) -> Panel:
    picture = _png((values - low) / ((high - low) or 1.0), colours)
    return Panel(title, picture, _png(np.linspace(0, 1, 256)[None], colours), low, high)


def _usual_span(arrays: list[Floats]) -> list[float]:
    return list(np.percentile(np.concatenate(arrays, axis=None), [0.1, 99.9]).tolist())


def panels(rows: list[Maps]) -> list[list[Panel]]:
    """Each row's pictures. A prediction has its target's colours; other columns share one scale."""
    error = _usual_span([np.abs(row.residual) for row in rows])[1] or 1.0
    decibels = _usual_span([row.spectrum for row in rows])
    lowest_ssim = -1.0 if any(row.ssim is not None and row.ssim.mean() < 0 for row in rows) else 0.0
    drawn = []
    for row in rows:
        brightness = _usual_span([row.target])
        own = [
            _panel("Target", row.target, "gray", *brightness),
            _panel("Prediction", row.prediction, "gray", *brightness),
            _panel("Residual / range", row.residual, "RdBu_r", -error, error),
            _panel("Residual power (dB)", row.spectrum, "magma", *decibels),
        ]
        if row.ssim is not None:
            own.insert(3, _panel("SSIM map", row.ssim, "viridis", lowest_ssim, 1.0))
        drawn.append(own)
    return drawn
