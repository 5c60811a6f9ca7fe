"""SSIM for the images on which the fast kernel would lose digits, in plain NumPy.

Each window's pixels are taken relative to its own middle pixel, so nothing outside a window can
cost it a digit. Windows are built one axis at a time: the variance of a stack of rows is the mean
of the rows' variances plus the variance of their means.
"""

import itertools
import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from denoise_score.arrays import Floats, Plane
from denoise_score.engine.layout import BOX_TAPS, GAUSSIAN
from denoise_score.engine.window import Mask, Offset, Slab, Window, in_two_floats, taps, windows
from denoise_score.engine.workers import Workers

_TILE = (64, 128)  # windows down and across, few enough for the CPU's cache
_POOLED_AT_ONCE = 2**14
_CANCELLED = 1e7  # pixels this many times their mean may leave that mean with too few digits


class _Moments(NamedTuple):
    """Of the windows of a flattened tile. All but `covariance` have a row for x and one for y."""

    middles: Floats
    means: Floats  # less the middle pixel
    variances: Floats
    covariance: Floats


def _weights(gaussian: bool) -> tuple[float, ...]:
    return GAUSSIAN if gaussian else (1 / BOX_TAPS,) * BOX_TAPS


def _widen(parts: _Moments | Floats, step: int, weights: tuple[float, ...]) -> _Moments:
    """Join pixels, or narrower windows, that lie `step` apart."""
    pixels = parts.middles if isinstance(parts, _Moments) else parts
    reach = len(weights) // 2
    count = pixels.shape[1] - 2 * reach * step
    # Mirror images are added one after the other, so that what should cancel does so exactly.
    order = sorted(range(len(weights)), key=lambda tap: -abs(tap - reach))
    runs = [slice(tap * step, tap * step + count) for tap in order]
    middles, apart = pixels[:, runs[-1]], np.empty((len(runs), 2, count))
    for run, own in zip(runs, apart, strict=True):
        np.subtract(pixels[:, run], middles, out=own)
        if isinstance(parts, _Moments):
            own += parts.means[:, run]
    roots = np.sqrt([weights[tap] for tap in order])
    apart *= roots[:, None, None]
    means = np.einsum("k,ksn->sn", roots, apart)
    variances = np.einsum("ksn,ksn->sn", apart, apart) - means * means
    covariance = np.einsum("kn,kn->n", apart[:, 0], apart[:, 1]) - means[0] * means[1]
    if isinstance(parts, _Moments):
        for total, within in ((variances, parts.variances), (covariance, parts.covariance)):
            shifted = np.lib.stride_tricks.sliding_window_view(within, count, -1)[..., ::step, :]
            total += np.einsum("k,...kn->...n", weights, shifted)
    return _Moments(middles, means, variances, covariance)


def _exact_mean(pixels: Floats, weights: tuple[float, ...]) -> Fraction:
    """The weighted mean of one window's pixels, in exact arithmetic."""
    exact = np.array([Fraction(weight) for weight in weights])
    mean = np.vectorize(Fraction, otypes=[object])(pixels.squeeze())
    for _ in range(mean.ndim):
        mean = mean @ exact / exact.sum()
    return Fraction(mean)


def _tile_ssim(
    window: Window, slab: Slab, corner: tuple[int, ...], luminance: bool, counted: Mask | None
) -> Floats:
    """The SSIM of each window in the tile whose top left window is at `corner`.

    A window that does not count gets 0.
    """
    weights, side = _weights(window.gaussian), taps(window.gaussian)
    place = tuple(slice(at, at + more + side - 1) for at, more in zip(corner, _TILE, strict=True))
    pixels = np.array([[planes[i][place] for planes in slab] for i in (0, 1)], np.float64)
    _, depth, height, width = pixels.shape
    wanted = np.zeros((height - side + 1, width), bool)
    wanted[:, : width - side + 1] = (
        True if counted is None else counted[corner[0] :, corner[1] :][: _TILE[0], : _TILE[1]]
    )
    # Flat arrays are faster. Windows that wrap around the end of a row are cut off below.
    parts: _Moments | Floats = pixels.reshape(2, -1)
    for step in (height * width, width)[depth == 1 :]:
        parts = _widen(parts, step, weights)
    middles, means, (variance_x, variance_y), covariance = _widen(parts, 1, weights)

    gain, c2 = window.gain, window.c2(window.gaussian, depth)
    spread = variance_x + gain * gain * variance_y + c2
    values = (2 * gain * covariance + c2) / spread
    if luminance:
        offsets = np.array([in_two_floats(offset) for offset in window.offsets])
        means = (middles - offsets[:, :1] - offsets[:, 1:] + means) * [[1], [gain]]
        brightness = means[0] ** 2 + means[1] ** 2 + window.c1
        is_cancelled = values**2 * spread > _CANCELLED**2 * brightness
        for at in np.flatnonzero(is_cancelled & wanted.ravel()[: len(values)]).tolist():
            top, left = divmod(at, width)
            for i in (0, 1):
                own = _exact_mean(pixels[i, :, top : top + side, left : left + side], weights)
                means[i, at] = (1, gain)[i] * float(own - window.offsets[i])
        values *= (2 * means[0] * means[1] + window.c1) / (
            means[0] ** 2 + means[1] ** 2 + window.c1
        )
    values = np.append(values, np.empty(side - 1)).reshape(-1, width)
    return np.where(wanted, values, 0.0)[:, : width - side + 1]


def _corners(window: Window, plane: Plane) -> list[range]:
    last = (side - taps(window.gaussian) for side in plane.shape)
    return [range(0, at + 1, step) for at, step in zip(last, _TILE, strict=True)]


def mean_ssim(
    window: Window,
    slab: Slab,
    workers: Workers,
    luminance: bool = True,
    counted: Mask | None = None,
) -> float:
    """The mean over the windows that count, of SSIM or of its contrast and structure terms."""
    corners = list(itertools.product(*_corners(window, slab[0][0])))
    totals = workers.map(lambda at: _tile_ssim(window, slab, at, luminance, counted).sum(), corners)
    count = windows(slab[0][0].shape, window.gaussian, counted)
    return max(-1.0, min(math.fsum(totals) / count, 1.0))


def ssim_map(window: Window, slab: Slab, counted: Mask | None = None) -> Floats:
    """The SSIM of each window that counts, and 0 for the others."""
    tops, lefts = _corners(window, slab[0][0])
    tiles = [[_tile_ssim(window, slab, (top, at), True, counted) for at in lefts] for top in tops]
    return np.block(tiles)


def _two_sum(a: Floats, b: Floats) -> tuple[Floats, Floats]:
    """The rounded sum, and exactly what the rounding dropped (Knuth's TwoSum)."""
    total = a + b
    from_b = total - a
    return total, (a - (total - from_b)) + (b - from_b)


def halve(plane: Plane, offset: Offset = 0) -> Floats:
    """The 2 x 2 means less an offset, each rounded once. An odd side gets one zero in front."""
    most, rest = in_two_floats(4 * offset)
    height, width = plane.shape
    half = np.empty(((height + 1) // 2, (width + 1) // 2))
    step = math.ceil(_POOLED_AT_ONCE / width)
    for top in range(0, len(half), step):
        out = half[top : top + step]
        source = plane[max(2 * top - height % 2, 0) : 2 * (top + step) - height % 2]
        padded = np.zeros((2 * len(out), 2 * out.shape[1]))
        padded[-len(source) :, -width:] = source
        columns, dropped = _two_sum(padded[::2], padded[1::2])
        total, last = _two_sum(columns[:, ::2], columns[:, 1::2])
        lost = dropped[:, ::2] + dropped[:, 1::2] + last
        if offset:
            total, last = _two_sum(total, np.full_like(total, -most))
            lost += last - rest
        out[...] = (total + lost) / 4
    return half
