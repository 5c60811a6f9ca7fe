"""The contract that every metric meets."""

import enum
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from denoise_score.metrics.comparison import USUAL_ROLES, Comparison, Role

Engine: TypeAlias = Literal["fast", "reference"]

# One score for all the planes of a comparison, or one for each. NaN leaves a plane out.
Measure: TypeAlias = Callable[[Comparison], float | Sequence[float]]

MOST_DECIBELS = 100.0


class Scope(enum.Enum):
    """The planes that make one comparison."""

    IMAGE = "one plane or, under volumetric rules, one volume"
    CHANNEL = "one channel of a case"
    MOVIE = "one channel of a case, which has a time axis"
    DATASET = "one channel of a dataset"


@dataclass(frozen=True)
class Metric:
    """A metric, with one function for each engine. Its Python function in `api/` has the formula.

    Attributes:
        source: The paper or package that defines it.
        roles: The images that it needs. A challenge that lacks one of them is refused.
        uses_range: Whether it depends on the data range, and so has no value where that is 0.
        has_value: Whether it has a value on this target. If not, the target is left out.
        window: The least side of a plane in pixels, given whether `ssim_window` is "gaussian".
        deep_window: Whether that length is needed of a volume's depth too.
        has_masked_form: Whether it can be taken over the pixels of a mask alone. A metric of one
            image that has no window is then given just those pixels, and need do nothing more.
    """

    name: str
    title: str
    source: str
    fast: Measure
    reference: Measure
    roles: tuple[Role, ...] = USUAL_ROLES
    scope: Scope = Scope.IMAGE
    unit: str = ""
    higher_is_better: bool = True
    uses_range: bool = False
    has_value: Callable[[Comparison], bool] = lambda _: True
    window: Callable[[bool], int] = lambda _: 1
    deep_window: bool = False
    has_masked_form: bool = False

    @property
    def sign(self) -> int:
        """Scores times this are better the higher they are."""
        return 1 if self.higher_is_better else -1

    @property
    def heading(self) -> str:
        """The title with its unit, for a column or an axis."""
        return f"{self.title} ({self.unit})" if self.unit else self.title

    def format(self, score: float, sign: str = "") -> str:
        """A score as a table shows it. With `sign` "+", a gain shows its sign."""
        if not self.higher_is_better and 0 < abs(score) < 0.01:  # an error in small units
            return f"{score:{sign}.2e}"
        return "-" if math.isnan(score) else f"{score:{sign}.{2 if self.unit else 4}f}"

    def measure(self, given: Comparison, engine: Engine) -> float | Sequence[float]:
        """The score, or one for each plane. NaN means that the metric has no value there."""
        if given.is_masked and self.has_masked_form:
            if not given.inside.pixels:
                return math.nan
            if self.scope is Scope.IMAGE and self.window(False) == 1:
                given = given.inside
        if (self.uses_range and not given.data_range) or not self.has_value(given):
            return math.nan
        return self.fast(given) if engine == "fast" else self.reference(given)


def decibels(signal: float, noise: float) -> float:
    """10 log10(signal / noise), at most 100."""
    if noise <= 0:
        return MOST_DECIBELS
    return min(10 * (math.log10(signal) - math.log10(noise)), MOST_DECIBELS)


def bounded(score: float) -> float:
    """A similarity, moved back to -1 or 1 if rounding took it past that."""
    return max(-1.0, min(float(score), 1.0))


def mean(values: Sequence[float]) -> float:
    """The mean of what is not NaN. It is exact, so the order of the values does not matter."""
    kept = [value for value in values if not math.isnan(value)]
    return math.fsum(kept) / len(kept) if kept else math.nan


def pooled_mean(parts: Iterable[tuple[float, int]]) -> float:
    """The mean of values that come in parts, each as its total and its count. With none, NaN."""
    totals, counts = zip((0.0, 0), *parts, strict=True)
    return math.fsum(totals) / sum(counts) if any(counts) else math.nan
