"""What a prediction's error is made of: which sizes of detail, and which places."""

from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from denoise_score.advice.pair import Pair, is_off_scale, offset
from denoise_score.arrays import Floats
from denoise_score.metrics.comparison import own_range
from denoise_score.metrics.moments import Moments

Singles: TypeAlias = NDArray[np.float32]

BAND_EDGES = (1 / 32, 1 / 16, 1 / 8, 1 / 4)  # cycles a pixel
_FINE, _COARSE = 1.5, 6.0  # the sigmas of the two Gaussians whose difference finds local errors
PEAK_DISTANCE = 24
_FAINTEST_PEAK = 1e-6
_OFF_SCALE_DECIBELS = 3
_LEAST_CORRELATION = 0.1
_LARGEST = 1e9  # of an error or a gain, so that their products fit in float32
_SPECTRUM_SIDE = 128  # coarse, so that a line one bin wide can be seen
_MOST_WINDOWS = 6  # each way
_FARTHEST_LAG = 12


class Bands(NamedTuple):
    """For each frequency band, the mean products of the target x and the error e = y - x."""

    xx: Floats
    xe: Floats
    ee: Floats

    @property
    def kept(self) -> Floats:
        """The share of the target's amplitude that the prediction has: xy / xx."""
        return 1 + self.xe / np.where(self.xx > 0, self.xx, np.inf)

    @property
    def lost(self) -> Floats:
        """The error that comes of keeping less or more than all: (1 - kept)² xx."""
        return (1 - self.kept) ** 2 * self.xx

    @property
    def added(self) -> Floats:
        """The error that has nothing to do with the target: yy - kept² xx."""
        return np.maximum(self.ee - self.lost, 0)


class Peak(NamedTuple):
    """A local error. Its height is a share of x's range, and positive where y is too bright."""

    row: int
    column: int
    height: float


def needs_fit(pair: Pair) -> bool:
    """Whether y is so far off x's scale that its error, as it stands, would show only that."""
    return is_off_scale(pair.moments, _OFF_SCALE_DECIBELS)


def fitted(pair: Pair, moments: Moments) -> Pair:
    """The pair after these moments' best gain and offset, unless y is inverted or unrelated."""
    if moments.correlation < _LEAST_CORRELATION:
        return pair
    return Pair(pair.x, pair.y * np.float64(moments.gain) + offset(moments), pair.counted)


def comparable(pair: Pair) -> Pair:
    """The pair as it is or, if it needs that, after the best gain and offset."""
    return fitted(pair, pair.moments) if needs_fit(pair) else pair


def span(pair: Pair) -> float:
    """The range of the pixels of x that count, or 1 if they have none."""
    return (pair.pixels and own_range(pair.values(pair.x))) or 1.0


def _centred(pair: Pair, plane: Floats, mean: float, unit: float) -> Singles:
    """The plane less its mean, in this unit, and 0 where it does not count."""
    centred = np.subtract(plane, mean, dtype=np.float64)
    centred /= unit
    centred.clip(-_LARGEST, _LARGEST, out=centred)
    if pair.counted is not None:
        centred *= pair.counted
    return centred.astype(np.float32)


@dataclass(frozen=True)
class Residual:
    """The orthonormal DCTs of a mean-free x and y - x, in units of x's range."""

    pair: Pair
    x: Singles
    error: Singles

    @classmethod
    def of(cls, pair: Pair) -> "Residual":
        """Transform a pair."""
        moments, unit = pair.moments, span(pair)
        x = _centred(pair, pair.x, moments.mean_x, unit)
        error = np.subtract(pair.y, pair.x, dtype=np.float64)
        small = _centred(pair, error, moments.mean_y - moments.mean_x, unit)
        return cls(pair, *(fft.dctn(it, norm="ortho", overwrite_x=True) for it in (x, small)))

    def _frequencies(self) -> tuple[Floats, Floats]:
        down, across = (np.arange(side) / (2 * side) for side in self.x.shape)
        return down[:, None], across

    def bands(self) -> Bands:
        """The error by band, from coarse to fine. Lost and added sum to its variance."""
        down, across = self._frequencies()
        # All bands but the last lie in this corner.
        rows, columns = (np.count_nonzero(it < BAND_EDGES[-1]) for it in (down, across))
        squared = down[:rows] ** 2 + across[:columns] ** 2
        band = np.searchsorted(np.square(BAND_EDGES), squared.ravel(), "right")

        def means(a: Singles, b: Singles) -> Floats:
            products = np.multiply(a, b, dtype=np.float64)
            sums = np.bincount(band, products[:rows, :columns].ravel(), len(BAND_EDGES) + 1)
            sums[-1] += products[rows:].sum() + products[:rows, columns:].sum()
            return np.asarray(sums / self.pair.pixels)

        return Bands(
            means(self.x, self.x), means(self.x, self.error), means(self.error, self.error)
        )

    def peaks(self, most: int) -> list[Peak]:
        """The top peaks of |G(1.5) * e - G(6) * e|, with e left by the best gain and offset."""
        down, across = self._frequencies()

        # A blur with mirrored borders multiplies the DCT by a Gaussian.
        def blur(sigma: float) -> Singles:
            rows, columns = (np.exp(-2 * (np.pi * sigma * it) ** 2) for it in (down, across))
            return np.asarray(np.float32(rows) * np.float32(columns))

        moments = self.pair.moments
        gain = min(moments.gain, _LARGEST) if moments.correlation >= _LEAST_CORRELATION else 1.0
        error = gain * self.error + (gain - 1) * self.x
        local = fft.idctn(error * (blur(_FINE) - blur(_COARSE)), norm="ortho", overwrite_x=True)
        # The mirror counts an error at the border twice, which would put most peaks there.
        for lines in (local, local[::-1], local.T, local.T[::-1]):
            lines[:3] *= np.array([[0.5], [0.65], [0.85]])[: len(lines)]
        sizes = np.abs(local) if self.pair.counted is None else np.abs(local) * self.pair.counted
        found: list[Peak] = []
        while len(found) < most:
            row, column = map(int, np.unravel_index(sizes.argmax(), sizes.shape))
            if not sizes[row, column] > _FAINTEST_PEAK:
                break
            found.append(Peak(row, column, float(local[row, column])))
            near = (slice(max(at - PEAK_DISTANCE, 0), at + PEAK_DISTANCE) for at in (row, column))
            sizes[tuple(near)] = 0
        return found


def power_spectrum(error: Floats) -> Floats:
    """The mean power spectrum of windows spread over a plane, with frequency 0 in the corner."""
    height, width = sides = [min(side, _SPECTRUM_SIDE) for side in error.shape]
    tops, lefts = (
        np.linspace(0, whole - side, min(2 * whole // side - 1, _MOST_WINDOWS)).astype(int)
        for whole, side in zip(error.shape, sides, strict=True)
    )
    windows = np.array([error[a : a + height, b : b + width] for a in tops for b in lefts])
    # Without a taper, a window's edges would draw the very cross that line noise draws.
    taper = np.outer(*(np.hanning(side + 2)[1:-1] for side in sides))
    power = np.abs(fft.fft2((windows - windows.mean()) * taper)) ** 2
    return np.asarray(power.mean(axis=0) / np.sum(taper**2))


def autocorrelation(power: Floats) -> Floats:
    """The autocorrelation that goes with a power spectrum, with lag 0 in the middle."""
    whole = fft.ifft2(power).real
    reaches = (min(_FARTHEST_LAG, (side - 1) // 2) for side in power.shape)
    near = whole[np.ix_(*(np.arange(-reach, reach + 1) for reach in reaches))]
    return np.asarray(near / (whole[0, 0] or 1.0))
