"""What a metric is given."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias, TypeVar, cast

import numpy as np

from denoise_score.arrays import Floats, Plane
from denoise_score.workers import Workers

Read: TypeAlias = Callable[[], Plane]
Outcome = TypeVar("Outcome")

# SSIM multiplies fourth powers of the range, which float64 cannot hold far below this.
SMALLEST_RANGE = 1e-60
_SLOWER_TO_SCORE = 8  # a pixel, than to read it


def extremes(plane: Plane) -> tuple[float, float]:
    return float(plane.min()), float(plane.max())


def span(all_extremes: Sequence[tuple[float, float]]) -> float:
    """The maximum less the minimum of some planes, or 0 if they count as constant."""
    width = max(high for _, high in all_extremes) - min(low for low, _ in all_extremes)
    return width if width >= SMALLEST_RANGE else 0.0


def own_range(plane: Plane) -> float:
    return span([extremes(plane)])


@dataclass
class Pair:
    """Matching planes of a target and a prediction, which are read only as they are needed.

    Attributes:
        pixels: How many one side has.
        metrics: The names of all that will look at it.
        fixed_range: The data range, where the rules do not take it from these planes.
        frames: The length of the time axis, along which a movie's planes run fastest.
    """

    target: Sequence[Read]
    prediction: Sequence[Read]
    workers: Workers
    pixels: int
    metrics: frozenset[str]
    fixed_range: float | None = None
    gaussian_window: bool = False
    dice_threshold: float | None = None
    frames: int = 1
    _shared: dict[Callable[..., Any], Any] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.target)

    def shared(self, measure: Callable[["Pair"], Outcome]) -> Outcome:
        """`measure(self)`, worked out once however many metrics ask for it."""
        if measure not in self._shared:
            self._shared[measure] = measure(self)
        return cast(Outcome, self._shared[measure])

    def each(self, work: Callable[[Plane, Plane], Outcome]) -> Iterator[Outcome]:
        """`work(target, prediction)` for every plane in order. Only a lone plane is kept."""
        if len(self) == 1:
            return iter([work(*self.first_planes)])
        return self.workers.map(
            lambda i: work(self.target[i](), self.prediction[i]()), range(len(self))
        )

    def select(self, indices: Sequence[int]) -> "Pair":
        return replace(
            self,
            target=[self.target[i] for i in indices],
            prediction=[self.prediction[i] for i in indices],
        )

    @property
    def first_planes(self) -> list[Plane]:
        """The first plane of the target, and that of the prediction."""
        return self.shared(_first_planes)

    @property
    def target_extremes(self) -> list[tuple[float, float]]:
        return self.shared(_target_extremes)

    @property
    def _span(self) -> float:
        return self.shared(_target_span)

    def target_varies(self) -> bool:
        """Whether the target has any variance."""
        return self._span > 0

    def target_is_lit(self) -> bool:
        """Whether the target differs from zero."""
        return span([(0.0, 0.0), *self.target_extremes]) > 0

    @property
    def data_range(self) -> float:
        return self.fixed_range or self._span

    @property
    def arrays(self) -> tuple[Floats, Floats]:
        """Both sides whole and in float64, for the reference engine. One plane is 2-D."""
        return self.shared(_whole_arrays)


def _first_planes(pair: Pair) -> list[Plane]:
    reads = pair.target[0], pair.prediction[0]
    if pair.workers.shares_for(pair.pixels // _SLOWER_TO_SCORE) == 1:
        return [read() for read in reads]
    return pair.workers.share(lambda side: reads[side](), 2)


def _target_extremes(pair: Pair) -> list[tuple[float, float]]:
    return list(pair.each(lambda x, _: extremes(x)))


def _target_span(pair: Pair) -> float:
    return span(pair.target_extremes)


def _whole_arrays(pair: Pair) -> tuple[Floats, Floats]:
    x, y = (np.array(side, np.float64) for side in zip(*pair.each(lambda *both: both), strict=True))
    return (x[0], y[0]) if len(pair) == 1 else (x, y)
