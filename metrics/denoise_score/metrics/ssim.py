"""Structural similarity, of a plane or a volume."""

import functools
import math
from collections import deque
from collections.abc import Iterator

import numpy as np

from denoise_score.arrays import Floats, Plane
from denoise_score.engine.similarity import mean_ssim, slab_map
from denoise_score.engine.window import Mask, Slab, Window, taps, windows, windows_inside
from denoise_score.metrics.comparison import Comparison
from denoise_score.metrics.fit import Fit
from denoise_score.metrics.metric import Metric, bounded, pooled_mean
from denoise_score.metrics.ms_ssim import carries_ssim, shared_walk


def window_of(given: Comparison, fit: Fit | None = None) -> Window:
    """The window and the range that the rules name, with the fit's offsets and gain."""
    window = Window(given.rules["ssim_window"] == "gaussian", given.data_range)
    return window._replace(offsets=fit.offsets, gain=fit.gain) if fit else window


def _layers(given: Comparison, fit: Fit | None = None) -> Iterator[tuple[Slab, Mask | None, int]]:
    """For each layer of windows: its planes, which of its windows count, and how many.

    A plane has one layer. A volume is read once, and a window's depth of planes is kept.
    """
    gaussian = window_of(given).gaussian
    depth = 1 if len(given) == 1 else taps(gaussian)
    slab: deque[tuple[Plane, Plane]] = deque(maxlen=depth)
    inside: deque[Mask] = deque(maxlen=depth)
    for x, y, own in given.each_with_mask(lambda x, y, it: (x, y, windows_inside(it, gaussian))):
        slab.append((x, fit.magnified(y) if fit else y))
        if own is not None:
            inside.append(own)
        if len(slab) == depth:
            counted = functools.reduce(np.logical_and, inside) if inside else None
            yield slab, counted, windows(x.shape, gaussian, counted)


def window_count(given: Comparison) -> int:
    """How many windows count."""
    if given.is_masked:
        return sum(count for _, _, count in _layers(given))
    gaussian = window_of(given).gaussian
    layers = 1 if len(given) == 1 else len(given) - taps(gaussian) + 1
    return layers * windows(given.first()[0].shape, gaussian)


def fast(given: Comparison, fit: Fit | None = None) -> float:
    """The mean over the windows that count, after the fit if there is one."""
    window = window_of(given, fit)
    if not fit and len(given) == 1 and not given.is_masked:
        x, y = given.first()
        known = given.shared(shared_walk)[0] if carries_ssim(given) else None
        return mean_ssim(window, [(x, y)], given.workers, known)
    return pooled_mean(
        (count * mean_ssim(window, slab, given.workers, counted=counted), count)
        for slab, counted, count in _layers(given, fit)
        if count
    )


def fast_map(given: Comparison) -> Floats:
    """By plane, the SSIM of the window around each pixel, or NaN where that does not count."""
    window = window_of(given)
    reach = taps(window.gaussian) // 2
    values = np.full((len(given), *given.first()[0].shape), math.nan)
    for at, (slab, counted, count) in enumerate(_layers(given), reach if len(given) > 1 else 0):
        if count:
            layer = slab_map(window, slab, given.workers, counted)
            middle = values[at, reach:-reach, reach:-reach]
            np.copyto(middle, layer.clip(-1, 1), where=True if counted is None else counted)
    return values


def _scikit_image_map(window: Window, x: Plane, y: Plane, mask: Mask | None) -> Floats:
    from scipy.ndimage import minimum_filter
    from skimage.metrics import structural_similarity

    if mask is not None:  # its running sums would carry the rounding of pixels outside the mask
        x, y = (np.where(mask, side, side.flat[mask.argmax()]) for side in (x, y))
    _, values = structural_similarity(
        *window.applied(x, y),
        data_range=window.data_range,
        gaussian_weights=window.gaussian,
        use_sample_covariance=window.sample_gaussian or not window.gaussian,
        full=True,
    )
    inside = np.ones(x.shape, bool) if mask is None else mask
    return np.where(minimum_filter(inside, taps(window.gaussian), mode="constant"), values, np.nan)


def by_scikit_image(window: Window, x: Plane, y: Plane, mask: Mask | None) -> float:
    """The mean of scikit-image's map, over the windows that lie wholly inside."""
    values = _scikit_image_map(window, x, y, mask)
    return math.nan if np.isnan(values).all() else bounded(float(np.nanmean(values)))


def reference(given: Comparison, fit: Fit | None = None) -> float:
    """By scikit-image."""
    x, y = given.arrays
    y = fit.magnified(y) if fit else y
    return by_scikit_image(window_of(given, fit), x, y, given.whole_mask)


def reference_map(given: Comparison) -> Floats:
    """As `fast_map`, by scikit-image."""
    values = _scikit_image_map(window_of(given), *given.arrays, given.whole_mask)
    return values.reshape(len(given), *values.shape[-2:])


SSIM = Metric(
    "ssim",
    "SSIM",
    "scikit-image",
    fast,
    reference,
    uses_range=True,
    window=taps,
    deep_window=True,
    has_masked_form=True,
)
