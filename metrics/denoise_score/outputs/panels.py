"""Pictures of single planes: their colours, their scales, and how they are made smaller."""

import base64
import io
import math
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageColor

from denoise_score.advice.pair import Pair, sample, sample_steps
from denoise_score.advice.residual import autocorrelation, needs_fit, power_spectrum
from denoise_score.arrays import Floats, Plane
from denoise_score.engine.similarity import ssim_map
from denoise_score.engine.window import Mask, Window, taps, windows_inside

# Evenly spaced colours, from the low end of a scale to the high end.
GREYS = ("#000000", "#ffffff")
BLUE_TO_RED = ("#0b3a75", "#4d94c8", "#f7f7f7", "#dd6a4f", "#750b1e")
DARK_TO_YELLOW = ("#2b0b4e", "#3b528b", "#21918c", "#6ccb5f", "#fbec5d")
_LEFT_OUT_COLOUR = (128, 112, 64)  # mixed into the pixels that do not count

_MOST_LEVELS = 128  # the other half of a palette is for the pixels that do not count
_PIXELS_FOR_FEWER_LEVELS = 2**21
_LEAST_DECIBELS, _MOST_DECIBELS = 20, 60  # of a spectrum's scale, so that white noise looks flat


def data_url(image: Image.Image) -> str:
    """The image as a lossless PNG, for the `src` of an <img>."""
    png = io.BytesIO()
    image.save(png, "png", compress_type=zlib.Z_RLE)  # on noise, as small as a search and faster
    return "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()


class Scale(NamedTuple):
    """Colours that run from `low` to `high` in so many levels."""

    colours: tuple[str, ...]
    low: float
    high: float
    levels: int = _MOST_LEVELS

    def paint(self, values: Plane, counted: Mask | None = None) -> Image.Image:
        """The values as a picture, in which the pixels that do not count are tinted."""
        shares = np.subtract(values, self.low, dtype=np.float64) / ((self.high - self.low) or 1.0)
        levels = np.rint(shares.clip(0, 1) * (self.levels - 1)).astype(np.uint8)
        if self.colours == GREYS and counted is None:  # PNG packs grey better than a palette
            return Image.fromarray(levels * np.uint8(256 // self.levels))
        if counted is not None:
            levels[~counted] += self.levels
        anchors = np.array([ImageColor.getrgb(colour) for colour in self.colours])
        places = np.linspace(0, len(anchors) - 1, self.levels)
        palette = np.column_stack([np.interp(places, range(len(it)), it) for it in anchors.T])
        image = Image.fromarray(levels)
        tinted = 0.4 * palette + 0.6 * np.array(_LEFT_OUT_COLOUR)
        image.putpalette(np.vstack([palette, tinted]).astype(np.uint8).tobytes())
        return image


def pick_pixels(values: Plane, step: int) -> Plane:
    """One pixel of each block. Means would make noise and stripes vanish."""
    rows, columns = (sample_steps(side, step) for side in values.shape)
    return values[rows][:, columns]


def _block_means(values: Floats, step: int) -> Floats:
    for axis in (1, 0):
        starts = np.arange(0, values.shape[axis], step)
        sizes = np.expand_dims(np.diff(starts, append=values.shape[axis]), 1 - axis)
        values = np.add.reduceat(values, starts, axis) / sizes
    return values


def _block_errors(error: Floats, step: int) -> Floats:
    """Each block's root mean square, which keeps an error's size, with the sign that prevails."""
    sign = _block_means(error, step) + pick_pixels(error, step)
    return np.copysign(np.sqrt(_block_means(error**2, step)), sign)


@dataclass(frozen=True)
class Panel:
    """Values to draw, and how.

    Attributes:
        kind: "image" for the grey ones that a viewer flips between, "map" for others with the
            plane's own pixels, and "graph" for those with other axes.
        note: What a reader must know of it.
        shrink: Makes one value of each square block of this side.
        is_smooth: Whether a large plane can do without its true pixels.
    """

    title: str
    kind: str
    values: Plane
    scale: Scale
    counted: Mask | None = None
    note: str = ""
    shrink: Callable[[Plane, int], Plane] = pick_pixels
    is_smooth: bool = False


def _usual_span(pair: Pair, plane: Plane, tail: float = 0.1) -> tuple[float, float]:
    """The span of the pixels that count without this percentage at each end, unless that is 0."""
    values = pair.values(plane) if pair.pixels else plane
    some = values.ravel()[:: values.size // 2**16 | 1].astype(np.float64)
    low, high = np.percentile(some, [tail, 100 - tail]).tolist()
    return (low, high) if low < high else (float(values.min()), float(values.max()))


def image_panels(planes: Mapping[str, Plane], pair: Pair, whose: str) -> list[Panel]:
    """Planes in the same greys as `pair.x`, which is `whose`. One far off those gets its own."""
    apart = [k for k, it in planes.items() if needs_fit(Pair(pair.x, it, pair.counted))]
    ends = [_usual_span(pair, it, 1) for title, it in planes.items() if title not in apart]
    ends.append(_usual_span(pair, pair.x))
    shared = min(low for low, _ in ends), max(high for _, high in ends)
    levels = _MOST_LEVELS // (2 if pair.x.size > _PIXELS_FOR_FEWER_LEVELS else 1)
    drawn = []
    for title, plane in planes.items():
        scale = Scale(GREYS, *(_usual_span(pair, plane) if title in apart else shared), levels)
        note = f"not on the {whose}'s scale" * (title in apart)
        drawn.append(Panel(title, "image", plane, scale, pair.counted, note))
    return drawn


def difference(pair: Pair) -> Floats:
    """y - x, and 0 where a pixel does not count."""
    error = np.subtract(pair.y, pair.x, dtype=np.float64)
    return np.asarray(error if pair.counted is None else error * pair.counted)


def difference_panel(title: str, pair: Pair, values: Floats, note: str) -> Panel:
    """A signed difference, on a scale that holds nearly all of it."""
    typical = np.abs(sample(values))
    end = float(np.percentile(typical, 99.8) or np.abs(values).max() or 1.0)
    levels = 21 if values.size > _PIXELS_FOR_FEWER_LEVELS else 41
    scale = Scale(BLUE_TO_RED, -end, end, levels)
    return Panel(title, "map", values, scale, pair.counted, note, _block_errors)


def ssim_panel(pair: Pair, window: Window, note: str) -> Panel:
    """The SSIM of the window around each pixel. Windows that reach past a mask are tinted."""
    margin = taps(window.gaussian) // 2
    values = np.pad(ssim_map(window, pair.x, pair.y), margin, "edge")
    inside = windows_inside(pair.counted, window.gaussian)
    counted = None if inside is None else np.pad(inside, margin, "edge")
    poorest = np.percentile(sample(values), 1)
    low = -1 if values.mean() < 0 else max(it for it in (0, 0.5, 0.9) if it <= max(poorest, 0))
    scale = Scale(DARK_TO_YELLOW, low, 1, 24)
    return Panel("SSIM", "map", values, scale, counted, note, _block_means, is_smooth=True)


def spectrum_panel(title: str, values: Floats) -> Panel:
    """The power spectrum in decibels below its peak, with frequency 0 in the middle."""
    power = np.fft.fftshift(power_spectrum(values))
    # The highest frequency is the same at either edge. Drawn at both, it is harder to miss.
    power = np.pad(power, [(0, 1 - side % 2) for side in power.shape], "wrap")
    decibels = 10 * np.log10(power / (power.max() or 1.0) + 10 ** (-_MOST_DECIBELS / 10))
    low = min(math.floor(np.percentile(decibels, 1)), -_LEAST_DECIBELS)
    scale = Scale(DARK_TO_YELLOW, low, 0, 48)
    return Panel(title, "graph", decibels, scale, note="dB; finest detail at the edges")


def autocorrelation_panel(title: str, values: Floats) -> Panel:
    """How alike pixels are, by their distance. The middle is always 1, and off the scale."""
    lags = autocorrelation(power_spectrum(values))
    end = max(float(np.abs(np.delete(lags, lags.size // 2)).max(initial=0)), 0.1)
    note = f"up to {max(lags.shape) // 2} pixels each way"
    return Panel(title, "graph", lags, Scale(BLUE_TO_RED, -end, end, 41), note=note)
