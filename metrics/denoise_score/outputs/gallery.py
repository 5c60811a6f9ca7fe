"""A search of some planes for their largest local errors, and crops of true pixels around those."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from denoise_score.advice.pair import Pair
from denoise_score.advice.picked_planes import PickedPlane
from denoise_score.advice.residual import PEAK_DISTANCE, Bands, Peak, Residual, comparable, fitted
from denoise_score.arrays import Plane
from denoise_score.engine.workers import Workers
from denoise_score.outputs.panels import GREYS, Scale, data_url
from denoise_score.outputs.viewer import on_each

_SPOTS = 12
_LEAST_FROM_ONE_PLANE = 3
_CROP_SIDE = 48


class Spot(NamedTuple):
    """A local error, and the plane that it is in."""

    pick: PickedPlane
    peak: Peak

    def repeats(self, other: "Spot") -> bool:
        """Whether both are at one place in one case, as in neighbouring frames or slices."""
        is_near = math.dist(self.peak[:2], other.peak[:2]) < PEAK_DISTANCE / 2
        return is_near and self.pick.number == other.pick.number


class Survey(NamedTuple):
    """What a search found.

    Attributes:
        bands: The error by frequency band, for each plane that has one.
        fitted: How many of those planes were first brought to the target's scale.
    """

    spots: list[Spot]
    bands: list[Bands]
    fitted: int


class Crops(NamedTuple):
    """The URLs of three crops, and where in them the peak is, as shares of a side."""

    x: str
    y: str
    noisy: str | None
    down: float
    across: float


def survey(picks: Sequence[PickedPlane], workers: Workers) -> Survey:
    """Search these planes. Those whose target is constant have no scale, and are left out."""
    most = max(math.ceil(_SPOTS / len(picks)), _LEAST_FROM_ONE_PLANE)

    def search(pick: PickedPlane) -> tuple[list[Spot], Bands, bool] | None:
        pair = pick.read()
        if not pair.moments.variance_x:
            return None
        compared = comparable(pair)
        residual = Residual.of(compared)
        spots = [Spot(pick, peak) for peak in residual.peaks(most)]
        return spots, residual.bands(), compared is not pair

    found = list(filter(None, on_each(search, picks, workers)))
    spots: list[Spot] = []
    for spot in sorted(
        (it for own, _, _ in found for it in own), key=lambda it: -abs(it.peak.height)
    ):
        if len(spots) < _SPOTS and not any(map(spot.repeats, spots)):
            spots.append(spot)
    return Survey(spots, [it[1] for it in found], sum(it[2] for it in found))


def crops(pair: Pair, peak: Peak, noisy: Plane | None = None) -> Crops:
    """x and y around a peak, in the same greys and with y fitted to x; and any noisy input."""
    top, left = (
        max(min(at - _CROP_SIDE // 2, side - _CROP_SIDE), 0)
        for at, side in zip(peak[:2], pair.x.shape, strict=True)
    )
    part = np.s_[top : top + _CROP_SIDE, left : left + _CROP_SIDE]
    near = pair[part]
    x, y = near.x, fitted(near, pair.moments).y

    def url(plane: Plane, *scale_of: Plane) -> str:
        low, high = np.percentile(np.array(scale_of, np.float64), [0.1, 99.9])
        return data_url(Scale(GREYS, low, high).paint(plane, near.counted))

    source = None if noisy is None else url(noisy[part], noisy[part])
    down, across = (peak.row - top + 0.5) / len(x), (peak.column - left + 0.5) / x.shape[1]
    return Crops(url(x, x, y), url(y, x, y), source, down, across)
