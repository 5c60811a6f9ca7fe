"""What a metric is given: the planes that it compares in one go."""

import functools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeAlias, TypeVar, cast

import numpy as np

from denoise_score.arrays import Floats, Plane
from denoise_score.engine.window import Mask
from denoise_score.engine.workers import Workers

# What an image is to a metric. Shots are repeated noisy exposures of the target's field.
Role: TypeAlias = Literal["target", "prediction", "mask", "shots"]
Read: TypeAlias = Callable[[], Plane]
Outcome = TypeVar("Outcome")

USUAL_ROLES: tuple[Role, ...] = ("target", "prediction")

# SSIM multiplies fourth powers of the range, which float64 cannot hold far below this.
SMALLEST_RANGE = 1e-60
_SLOWER_TO_SCORE = 8  # how many times as long a pixel takes to score as to read


def extremes(plane: Plane) -> tuple[float, float]:
    """The least and the greatest value. For no pixels, infinities that any value would replace."""
    return (float(plane.min()), float(plane.max())) if plane.size else (math.inf, -math.inf)


def read_inside(read: Read, read_mask: Read) -> Plane:
    """The pixels of a plane that count, as one row."""
    return read()[read_mask()][None]


def span(all_extremes: Sequence[tuple[float, float]]) -> float:
    """The maximum less the minimum of some planes, or 0 if they count as constant."""
    width = max(high for _, high in all_extremes) - min(low for low, _ in all_extremes)
    return width if width >= SMALLEST_RANGE else 0.0


def own_range(plane: Plane) -> float:
    """One plane's maximum less its minimum, or 0 if it counts as constant."""
    return span([extremes(plane)])


@dataclass
class Comparison:
    """Matching planes of a target, a prediction and any other role, read only as they are needed.

    Attributes:
        reads: For each role, a function for each plane that reads it. A mask is of booleans.
        pixels: How many the target has.
        metrics: The names of all the metrics that will be given this comparison.
        rules: The value of each rule, by its key in challenge.toml.
        fixed_range: The data range, where the rules do not take it from these planes.
        frames: The length of the time axis. A movie's frames come one after another.
        shots: For each plane, a function for each shot that reads it. The target is their mean.
    """

    reads: Mapping[Role, Sequence[Read]]
    workers: Workers
    pixels: int
    metrics: frozenset[str]
    rules: Mapping[str, Any]
    fixed_range: float | None = None
    frames: int = 1
    shots: Sequence[Sequence[Read]] = ()
    _shared: dict[Callable[..., Any], Any] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.reads["target"])

    def shared(self, measure: Callable[["Comparison"], Outcome]) -> Outcome:
        """`measure(self)`, worked out once however many metrics ask for it."""
        if measure not in self._shared:
            self._shared[measure] = measure(self)
        return cast(Outcome, self._shared[measure])

    def first(self, roles: Sequence[Role] = USUAL_ROLES) -> list[Plane]:
        """The first plane of each of these roles. These are the only planes kept in memory."""
        planes = self.shared(_first_planes)
        return [planes[role] for role in roles]

    def each(
        self, work: Callable[..., Outcome], roles: Sequence[Role] = USUAL_ROLES
    ) -> Iterator[Outcome]:
        """For every plane in order, `work(target, prediction)`, or `work` on the roles given.

        Planes keep their stored type, so convert unsigned ones before you subtract them.
        """
        if len(self) == 1:
            return iter([work(*self.first(roles))])
        return self.workers.map(
            lambda at: work(*(self.reads[role][at]() for role in roles)), range(len(self))
        )

    def each_with_mask(
        self, work: Callable[[Plane, Plane, Mask | None], Outcome]
    ) -> Iterator[Outcome]:
        """For every plane in order, `work(target, prediction, mask)`. With no mask, it is None."""
        if self.is_masked:
            return self.each(work, (*USUAL_ROLES, "mask"))
        return self.each(lambda x, y: work(x, y, None))

    def each_with_shots(
        self, work: Callable[..., Outcome], roles: Sequence[Role] = USUAL_ROLES
    ) -> Iterator[Outcome]:
        """As `each`, but `work` is first given the functions that read the plane's shots."""
        if len(self) == 1:
            return iter([work(self.shots[0], *self.first(roles))])
        return self.workers.map(
            lambda at: work(self.shots[at], *(self.reads[role][at]() for role in roles)),
            range(len(self)),
        )

    def select(self, indices: Sequence[int]) -> "Comparison":
        """A comparison of these planes alone. Its `pixels` assumes that all are of one size."""
        reads = {role: [own[at] for at in indices] for role, own in self.reads.items()}
        shots = self.shots and [self.shots[at] for at in indices]
        pixels = self.pixels * len(indices) // len(self)
        return replace(self, reads=reads, shots=shots, pixels=pixels)

    @property
    def is_masked(self) -> bool:
        """Whether a mask says which pixels count."""
        return "mask" in self.reads

    @property
    def inside(self) -> "Comparison":
        """The pixels that count. Under a mask each plane is one row, and empty ones are dropped."""
        return self.shared(_inside) if self.is_masked else self

    @property
    def target_extremes(self) -> list[tuple[float, float]]:
        """The least and the greatest value of each target plane of `inside`."""
        return self.inside.shared(_target_extremes)

    @property
    def target_range(self) -> float:
        """The target's maximum less its minimum, whatever the rules say; 0 if it is constant."""
        return self.shared(_target_span)

    def target_varies(self) -> bool:
        """Whether the target has any variance."""
        return self.target_range > 0

    def target_is_lit(self) -> bool:
        """Whether the target differs from zero."""
        return span([(0.0, 0.0), *self.target_extremes]) > 0

    @property
    def data_range(self) -> float:
        """R in the formulas. It is 0 for a constant target, unless the rules fix it."""
        return self.fixed_range or self.target_range

    @property
    def arrays(self) -> tuple[Floats, Floats]:
        """Target and prediction whole, in float64, for the reference engine. One plane is 2-D."""
        return self.shared(_whole_arrays)

    @property
    def whole_mask(self) -> Mask | None:
        """The mask in the shape of `arrays`, if there is one."""
        return _joined(list(self.each(lambda mask: mask, ["mask"]))) if self.is_masked else None


def _first_planes(given: Comparison) -> dict[Role, Plane]:
    roles = list(given.reads)
    if given.workers.shares_for(given.pixels // _SLOWER_TO_SCORE) == 1:
        return {role: given.reads[role][0]() for role in roles}
    return dict(given.workers.share(lambda i: (roles[i], given.reads[roles[i]][0]()), len(roles)))


def _inside(given: Comparison) -> Comparison:
    reads = dict(given.reads)
    if len(given) == 1:  # its planes are in memory already
        reads = {role: [given.first([role])[0].view] for role in reads}
    masks = reads.pop("mask")
    # The prediction is read too, so that its faults are found even where nothing counts.
    counts = list(given.each(lambda x, y, mask: np.count_nonzero(mask), (*USUAL_ROLES, "mask")))
    kept = np.flatnonzero(counts).tolist()
    reads = {
        role: [functools.partial(read_inside, own[at], masks[at]) for at in kept]
        for role, own in reads.items()
    }
    shots = given.shots and [
        [functools.partial(read_inside, read, masks[at]) for read in given.shots[at]] for at in kept
    ]
    return replace(given, reads=reads, shots=shots, pixels=int(sum(counts)))


def _target_extremes(given: Comparison) -> list[tuple[float, float]]:
    # The prediction is read too, so that its faults are found even where the target is left out.
    return list(given.each(lambda x, _: extremes(x)))


def _target_span(given: Comparison) -> float:
    return span(given.target_extremes)


def _joined(planes: Sequence[Plane]) -> Plane:
    """Planes as one array. The rows of a masked comparison differ in length, and make one row."""
    if len({plane.shape for plane in planes}) > 1:
        return np.hstack(planes)
    return planes[0] if len(planes) == 1 else np.stack(planes)


def _whole_arrays(given: Comparison) -> tuple[Floats, Floats]:
    x, y = zip(*given.each(lambda *planes: np.array(planes, np.float64)), strict=True)
    return _joined(x), _joined(y)
