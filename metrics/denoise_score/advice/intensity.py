"""Mistakes in a prediction's values."""

import math
from dataclasses import replace

import numpy as np

from denoise_score.advice.geometry import Mend
from denoise_score.advice.pair import (
    Pair,
    error_after_fit,
    fit,
    is_off_scale,
    offset,
    scatter,
    slope,
)
from denoise_score.arrays import Floats, Plane
from denoise_score.engine.window import Mask
from denoise_score.metrics.moments import Moments
from denoise_score.result import Advice
from denoise_score.rules import Crop

CLEAR_DECIBELS = 6
_CLEAR_LIKENESS = 0.5
_CLIPPED_SHARE = 0.01
_BLANK_SHARE = 0.005
_FEWEST_PIXELS = 8
# Each is in units of the mean squared error elsewhere.
_CLIPPED_ERROR, _BLANK_ERROR, _BLANK_LINES_ERROR = 2, 4, 1.5
_LEFT_BY_UNWRAPPING = {2**8: 0.1, 2**16: 0.5}  # of the error; noise alone can reach 256
_STRIPE_SHARE = 0.75
_WIDEST_STRIPE = 16


def formula(moments: Moments, name: str) -> str:
    """The best gain and offset as a sum, such as "2 * prediction + 100"."""
    return f"{moments.gain:.4g} * {name} {'+-'[offset(moments) < 0]} {abs(offset(moments)):.4g}"


def constant(pair: Pair) -> Advice | None:
    """A hint if the prediction has only one value."""
    if pair.moments.variance_y > 0:
        return None
    evidence = f"every pixel is {pair.moments.mean_y:g}"
    return Advice("constant", evidence, "Check the model and the cast.")


def _folded(x: Plane, y: Plane, period: int) -> Floats:
    error = np.subtract(y, x, dtype=np.float64)
    return np.asarray(error - period * np.rint(error / period))


def wrapped(pair: Pair) -> Mend | None:
    """Found if most of the error is in multiples of 256 or 65,536, as after a bad cast."""
    for period, share_left in _LEFT_BY_UNWRAPPING.items() if pair.samples[0].size else ():
        most = min(
            share_left * pair.moments.squared_error, scatter(pair.moments) / 2, period**2 / 24
        )
        if np.mean(_folded(*pair.samples, period) ** 2) >= most:
            continue
        values = pair.values(pair.y)
        mended = replace(pair, y=pair.x + _folded(pair.x, pair.y, period))
        fits_the_type = float(values.max()) - float(values.min()) < period
        if fits_the_type and mended.moments.squared_error < most:
            evidence = f"some values came out {period} too high or too low"
            remedy = f"They did not fit in a type of {math.log2(period):.0f} bits: save float32."
            return Mend(Advice("wrapped around", evidence, remedy), mended)
    return None


def clipped(pair: Pair) -> Mend | None:
    """Found if many pixels equal the prediction's least or greatest, where x goes far beyond it."""
    x, y = pair.samples
    for end, outward in ((y.max(), 1), (y.min(), -1)) if y.size else ():
        stuck = y == end
        if not max(_CLIPPED_SHARE * y.size, _FEWEST_PIXELS) <= stuck.sum() < y.size:
            continue
        rest = fit(x, y, ~stuck)
        if is_off_scale(rest, 3):
            beyond = (x[stuck] - rest.gain * end - offset(rest)) * outward * np.sign(rest.gain)
            usual = error_after_fit(rest)
        else:
            beyond, usual = (x[stuck] - end) * outward, rest.squared_error
        is_saturated_too = np.mean(x[stuck] == np.median(x[stuck])) > 0.75
        is_far = np.mean(beyond**2) > _CLIPPED_ERROR * usual
        if np.mean(beyond > 0) > 0.75 and is_far and not is_saturated_too:
            evidence = f"{stuck.mean():.0%} of the pixels are stuck at {end:g}"
            remedy = "Do not clamp the output or cast it to a narrow type; save float32."
            return Mend(Advice("clipped", evidence, remedy), pair.without(pair.y == end))
    return None


def _whole_lines(region: Mask, crop: Crop) -> str:
    """The rows and columns that lie wholly in a region, numbered as before any crop."""
    found = []
    for word, axis, first in (("row", 1, crop.Y), ("column", 0, crop.X)):
        changes = np.diff(region.all(axis), prepend=False, append=False)
        runs = first + np.flatnonzero(changes).reshape(-1, 2)
        found += [f"{word}s {a} to {b - 1}" if b - a > 1 else f"{word} {a}" for a, b in runs]
    return ", ".join(found[:4]) + " and more" * (len(found) > 4)


def blank(pair: Pair, crop: Crop) -> Mend | None:
    """Found if an area has one value where x is far from it, as when a tile was never filled."""
    x, y = pair.samples
    in_run = 1 + np.flatnonzero((y[1:-1] == y[:-2]) & (y[1:-1] == y[2:]))
    repeated, counts = np.unique(y[in_run], return_counts=True)
    if not counts.size or counts.max() < max(_BLANK_SHARE * y.size, _FEWEST_PIXELS):
        return None
    value = repeated[counts.argmax()]
    rest = fit(x, y, y != value)
    expected = rest.mean_y + slope(rest) * (x[in_run[y[in_run] == value]] - rest.mean_x)
    error = np.mean((expected - value) ** 2)
    if not rest.variance_y or error <= _BLANK_LINES_ERROR * scatter(rest):
        return None
    region = pair.y == value
    lines = _whole_lines(region, crop)
    # Without whole lines, it may be flat background, or bright objects that saturate.
    if not lines and (error <= _BLANK_ERROR * scatter(rest) or value == y.max()):
        return None
    share = f"{pair.values(region).mean():.1%} of the pixels"
    evidence = f"{share} are exactly {value:g}" + f", with all of {lines}" * bool(lines)
    remedy = "Check that tiles and padding cover the whole plane."
    return Mend(Advice("blank area", evidence, remedy), pair.without(region))


def inverted(pair: Pair) -> Advice | None:
    """A hint if bright and dark are swapped."""
    if pair.likeness > -_CLEAR_LIKENESS or pair.moments.correlation > -3 / math.sqrt(pair.pixels):
        return None
    return Advice(
        "inverted",
        f"the correlation is {pair.moments.correlation:.2f}",
        "SI-PSNR cannot see that, but the other metrics do. Make bright mean bright: check a "
        "sign, or an inverting lookup table.",
    )


def striped(pair: Pair) -> Advice | None:
    """A hint if most of the error is common to whole rows or columns."""
    moments = pair.moments
    if min(pair.x.shape) < 2 * _WIDEST_STRIPE or not moments.covariance:
        return None
    unexplained = scatter(moments)
    if unexplained < 1e-9 * moments.variance_y:
        return None
    for word, lines in (("row", pair), ("column", pair.transposed)):
        # A few dozen pixels of each line are enough to measure it.
        few = lines[:, :: lines.x.shape[1] // 64 | 1]
        error = few.y - moments.mean_y - slope(moments) * (few.x - np.float64(moments.mean_x))
        counted = np.ones(error.shape, bool) if few.counted is None else few.counted
        counts = counted.sum(axis=1)
        means = np.sum(error * counted, axis=1)[counts > 16] / counts[counts > 16]
        if len(means) < 2 * _WIDEST_STRIPE:
            continue
        slow = np.convolve(means, np.ones(_WIDEST_STRIPE) / _WIDEST_STRIPE, "valid")
        power = np.mean((means[_WIDEST_STRIPE // 2 :][: len(slow)] - slow) ** 2)
        if power > _STRIPE_SHARE * unexplained:
            evidence = (
                f"whole {word}s are too bright or too dark by about {math.sqrt(power):.3g}, "
                f"which is {min(power / unexplained, 1):.0%} of the error's variance"
            )
            remedy = "Check for line noise that the denoiser keeps, and for uneven upsampling."
            return Advice("stripes", evidence, remedy)
    return None
