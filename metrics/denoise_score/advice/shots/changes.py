"""How a plane changes from shot to shot, beyond its noise.

Two measures are taken. The shots' trend is fitted with what a fade, a shift and a change of focus
would look like, which works for two shots. And from three on, half the mean squared difference is
compared at long and short lags, which shows any change, such as a living sample's. Two shots
have one lag, so there the shifts of small patches are compared.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter, laplace
from scipy.special import ndtri, stdtr

from denoise_score.advice.shots.blocks import Scatter, scatter
from denoise_score.arrays import Floats, Plane
from denoise_score.engine.window import Mask

CAUSES = ("fades or brightens", "moves", "moves", "changes focus", "changes")
_BLUR = 1.5  # pixels
_SIDE = 16  # of a block; a change in a small part of the field must span several
_FEWEST_PIXELS = 256  # with fewer, the patterns would fit the noise
_PATCH = 6  # pixels that move as one


class Changes(NamedTuple):
    """The change from one shot to the next. All but `evidence` are mean squares.

    Attributes:
        evidence: For each of CAUSES, a statistic that is standard normal if the field is still.
        explained: What each cause but the last explains of `power`.
        power: All of the change, apart from that of the level.
        of_level: The change of the level that goes with a fade.
    """

    evidence: Floats
    explained: Floats
    power: float
    of_level: float


class _Found(NamedTuple):
    """The evidence for one kind of change, and its sum of squares less what noise would give."""

    evidence: float
    energy: float


def smoothed(plane: Plane, mask: Mask | None) -> Floats:
    """A Gaussian blur of the pixels that count."""
    if mask is None:
        return np.asarray(gaussian_filter(plane, _BLUR, output=np.float64))
    total, weight = (smoothed(it, None) for it in (np.where(mask, plane, 0), mask))
    return np.divide(total, weight, out=total, where=weight > 0)


def _as_normal(total: float, spread: Scatter) -> float:
    """The normal value that is as unlikely as this sum."""
    if not spread.variance:
        return 0.0
    tail = stdtr(spread.freedom, -abs(total) / math.sqrt(spread.variance))
    return math.copysign(ndtri(max(tail, 1e-300)), total)


def _fit(slope: Floats, patterns: list[Floats]) -> list[_Found]:
    """What each pattern explains, beyond the earlier ones. The patterns are overwritten."""
    for at, pattern in enumerate(patterns):
        for earlier in patterns[:at]:
            pattern -= np.vdot(pattern, earlier) * earlier
        pattern /= np.linalg.norm(pattern) or 1
    sizes = [float(np.vdot(pattern, slope)) for pattern in patterns]
    rest = slope.copy()
    for size, pattern in zip(sizes, patterns, strict=True):
        rest -= size * pattern
    spreads = [scatter(pattern, rest, _SIDE) for pattern in patterns]
    return [
        _Found(_as_normal(a, b), a**2 - b.variance) for a, b in zip(sizes, spreads, strict=True)
    ]


def _local_moves(slope: Floats, gradients: list[Floats]) -> _Found:
    """Shifts on which patches agree. Diagonal neighbours share no row's or column's noise."""

    def in_patches(values: Floats) -> Floats:
        for axis in (1, 0):
            values = np.add.reduceat(values, range(0, values.shape[axis], _PATCH), axis)
        return values

    if min(slope.shape) <= _PATCH:
        return _Found(0.0, 0.0)
    shifts = np.array(
        [in_patches(slope * it) / np.sqrt(in_patches(it * it)).clip(1e-150) for it in gradients]
    )
    pairs = shifts[:, 1:, 1:] * shifts[:, :-1, :-1] + shifts[:, 1:, :-1] * shifts[:, :-1, 1:]
    agreed = pairs.sum(axis=0) / 2
    spread = scatter(agreed - agreed.mean(), np.ones(agreed.shape), 2)
    return _Found(_as_normal(float(agreed.sum()), spread), float(agreed.sum()))


class Trend:
    """Takes the shots of a plane in order, and holds just a few planes."""

    def __init__(self, mean: Floats, mask: Mask | None, count: int) -> None:
        self._mean, self._mask, self._count = mean, mask, count
        self._pixels = mean.size if mask is None else int(mask.sum())
        self._times = iter(np.arange(count) - (count - 1) / 2)
        self._spread = count * (count**2 - 1) / 12  # the sum of the times' squares
        self._slope, self._steps, self._level = np.zeros(mean.shape), np.zeros(mean.shape), 0.0
        self._last: Floats | None = None

    def add(self, deviation: Floats, level: float) -> None:
        """Take in the next shot less the mean of all, as its own mean and the rest."""
        weight = next(self._times) / self._spread
        self._slope += weight * deviation
        self._level += weight * level
        if self._last is not None and self._count > 2:
            self._steps += np.square(np.subtract(deviation, self._last, out=self._last))
        self._last = deviation

    def _centred(self, plane: Floats) -> Floats:
        if self._mask is None:
            return np.asarray(plane - plane.mean())
        return np.where(self._mask, plane - plane[self._mask].mean(), 0.0)

    def _patterns(self) -> list[Floats]:
        """What a fade, a shift down, a shift across and a change of focus would add."""
        image = smoothed(self._mean, self._mask)
        slopes = (np.gradient(image, axis=i) if image.shape[i] > 1 else 0 * image for i in (0, 1))
        return [self._centred(it) for it in (image, *slopes, laplace(image))]

    def _lags(self, slope: Floats, unit: float) -> _Found:
        """Any change. Noise adds equally to the trend's square and to that of single steps."""
        excess = self._spread * slope**2 - self._steps / (2 * (self._count - 1) * unit**2)
        total = float(excess.sum())
        spread = scatter(self._centred(excess), np.ones(excess.shape), _SIDE)
        return _Found(_as_normal(total, spread), total / (self._spread - 0.5))

    def changes(self) -> Changes:
        """What all the shots show."""
        unit = float(np.abs(self._slope).max())
        if not unit or self._pixels < _FEWEST_PIXELS:
            return Changes(np.zeros(len(CAUSES)), np.zeros(len(CAUSES) - 1), 0.0, 0.0)
        slope, patterns = self._slope / unit, self._patterns()
        other = self._lags(slope, unit) if self._count > 2 else _local_moves(slope, patterns[1:3])
        gain = np.vdot(patterns[0], slope) * unit / (np.vdot(patterns[0], patterns[0]) or 1)
        fits = _fit(slope, patterns)
        energy = max(sum(it.energy for it in fits), other.energy * (other.evidence > 2))
        # A level that changes by itself is the camera's flicker. A fade takes the contrast along.
        fade = gain * self._mean.mean(where=True if self._mask is None else self._mask)
        of_level = min(float(fade) ** 2, self._level**2) if gain * self._level > 0 else 0.0
        evidence, scale = np.array([it.evidence for it in (*fits, other)]), unit**2 / self._pixels
        explained = np.array([it.energy for it in fits])
        return Changes(evidence, explained * scale, energy * scale, of_level)
