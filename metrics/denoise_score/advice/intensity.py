"""Mistakes in a prediction's values."""

import math
from typing import Any

import numpy as np

from denoise_score.advice import Advice
from denoise_score.arrays import Floats, Plane
from denoise_score.metrics.moments import Moments

_CLEAR_CORRELATION = 0.3
_CLEAR_DECIBELS = 6
_CLIPPED_SHARE = 0.01


def constant(prediction: Plane) -> Advice | None:
    """A hint if the prediction has only one value."""
    evidence = f"every pixel is {prediction.min():g}"
    is_constant = prediction.min() == prediction.max()
    return Advice("constant", evidence, "Check the model and the cast.") if is_constant else None


def wrapped(x: Floats, y: Floats, stored: np.dtype[Any]) -> Advice | None:
    """A hint if nearly all the error is in multiples of 256 or 65,536, as after a bad cast."""
    if stored.kind != "u":
        return None
    period = 2.0 ** (8 * stored.itemsize)
    folded = (y - x + period / 2) % period - period / 2
    is_explained = np.mean(folded**2) < min(np.mean((y - x) ** 2) / 10, period**2 / 24)
    if not is_explained:
        return None
    evidence = f"values outside {stored}'s range came out {period:.0f} too high or too low"
    return Advice("wrapped around", evidence, "Save float32.")


def inverted(fit: Moments) -> Advice | None:
    """A hint if bright and dark are swapped."""
    if fit.correlation > -_CLEAR_CORRELATION:
        return None
    return Advice(
        "inverted",
        f"the correlation is {fit.correlation:.2f}",
        "SI-PSNR cannot see that, but the other metrics do. Make bright mean bright: check a "
        "sign, or an inverting lookup table.",
    )


def wrong_scale(fit: Moments) -> Advice | None:
    """A hint if a gain and an offset would remove most of the error."""
    after_fit = max(fit.variance_x * (1 - fit.correlation**2), fit.variance_x * 1e-10)
    is_far = fit.squared_error > after_fit * 10 ** (_CLEAR_DECIBELS / 10)
    if fit.correlation < _CLEAR_CORRELATION or not is_far:
        return None
    offset = fit.mean_x - fit.gain * fit.mean_y
    return Advice(
        "wrong scale or offset",
        f"SI-PSNR is about {10 * math.log10(fit.squared_error / after_fit):.0f} dB above PSNR: "
        f"the target is near {fit.gain:.4g} * prediction {'+-'[offset < 0]} {abs(offset):.4g}",
        "Undo any normalisation before saving, so that the values are in the target's units.",
    )


def clipped(x: Floats, y: Floats) -> Advice | None:
    """A hint if many pixels equal the prediction's least or greatest, where x goes beyond it."""
    for end, is_past in ((y.max(), np.greater), (y.min(), np.less)):
        stuck = y == end
        if _CLIPPED_SHARE <= stuck.mean() < 1 and is_past(x[stuck], end).mean() > 0.75:
            return Advice(
                "clipped",
                f"{stuck.mean():.0%} of the pixels are stuck at {end:g}",
                "Do not clamp the output or cast it to a narrow type; save float32.",
            )
    return None
