"""Finds by how many whole pixels a prediction is shifted, even against a very noisy plane."""

import itertools
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from denoise_score.advice.pair import Pair
from denoise_score.arrays import Plane

_FARTHEST = 32
_WINDOW_SIDE = 256
_LEAST_SIDE = 12
_BLUR = 2.0  # pixels; finer detail is mostly noise
_LEAST_Z = 5
_LEAST_LEAD = 0.15  # a parabola with its peak at 0.7 of a step


def _liveliest_window(pair: Pair) -> Pair:
    """Of a few windows, the one in which x and y vary most."""
    starts = (
        sorted({max(side - _WINDOW_SIDE, 0) * i // 2 for i in range(3)}) for side in pair.x.shape
    )
    windows = [
        pair[top : top + _WINDOW_SIDE, left : left + _WINDOW_SIDE]
        for top, left in itertools.product(*starts)
    ]

    def liveliness(window: Pair) -> float:
        few = window[::7, ::7]
        return few.pixels * few.moments.variance_x * few.moments.variance_y

    return max(windows, key=liveliness) if len(windows) > 1 else pair


def _edge_spectra(window: Pair, plane: Plane) -> list[NDArray[np.complex128]]:
    """The spectra of the steps down and across. Neither the border nor a mask's edge is a step."""
    spectra = []
    for axis in (0, 1):
        steps = np.diff(plane.astype(np.float64), axis=axis)
        if (counted := window.counted) is not None:
            steps *= np.delete(counted, 0, axis) & np.delete(counted, -1, axis)
        spectra.append(np.fft.rfft2(steps - steps.mean(), plane.shape))
    return spectra


def find_shift(pair: Pair) -> tuple[int, int, bool]:
    """How far y lies down and to the right of x, and whether that is beyond doubt."""
    if min(pair.x.shape) < _LEAST_SIDE:
        return 0, 0, False
    window = _liveliest_window(pair)
    height, width = shape = window.x.shape
    waves_down = 2 * np.pi * np.fft.fftfreq(height)[:, None]
    waves_across = 2 * np.pi * np.fft.rfftfreq(width)
    # Edges match more sharply than the slow changes that dominate an image.
    edges = zip(_edge_spectra(window, window.x), _edge_spectra(window, window.y), strict=True)
    cross = sum(np.conj(of_x) * of_y for of_x, of_y in edges)
    cross = cross * np.exp(-((_BLUR * waves_down) ** 2) / 2)
    cross *= np.exp(-((_BLUR * waves_across) ** 2) / 2)
    cross /= max(np.abs(cross).max(), 1e-200)
    match = np.fft.irfft2(cross, shape)
    reach = min(_FARTHEST, min(shape) // 4)
    lags = np.arange(-reach, reach + 1)
    near = np.abs(match[np.ix_(lags, lags)])
    down, right = (int(lags[at]) for at in np.unravel_index(near.argmax(), near.shape))
    match *= np.sign(match[down, right])  # y may be inverted too
    # With no shift, the match is the same at opposite lags, but for terms of random sign.
    terms = cross.imag * np.sin(waves_down * down + waves_across * right)
    is_clear = abs(terms.sum()) > _LEAST_Z * np.sqrt(np.sum(terms**2)) + 1e-6
    lead, span = (match[down, right] - match[at] for at in ((0, 0), (-down, -right)))
    is_leap = match[0, 0] < match[down, right] / 2
    return down, right, bool(is_clear and (is_leap or lead > _LEAST_LEAD * span))


def moved_back(pair: Pair, down: int, right: int) -> Pair:
    """The part that x and y have in common, once y's shift is undone."""

    def overlap(*shifts: int) -> tuple[slice, ...]:
        return tuple(slice(max(shift, 0), min(shift, 0) or None) for shift in shifts)

    return replace(pair[overlap(-down, -right)], y=pair.y[overlap(down, right)])
