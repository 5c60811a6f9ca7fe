"""The contract that every metric meets."""

import enum
import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias, TypeVar

from denoise_score.metrics.pair import Pair

Engine: TypeAlias = Literal["fast", "reference"]

# One score for all the planes of a pair, or one for each. NaN leaves a plane out.
Measure: TypeAlias = Callable[[Pair], float | Sequence[float]]

Shared = TypeVar("Shared")

MOST_DECIBELS = 100.0


class Scope(enum.Enum):
    """The planes that make one pair."""

    IMAGE = "one plane or, under volumetric rules, one volume"
    MOVIE = "one channel of a case"
    DATASET = "one channel of a dataset"


@dataclass(frozen=True)
class Metric:
    """A metric, with one measure for each engine. The fast one's docstring defines it.

    Attributes:
        source: Where it is defined.
        uses_range: Whether it depends on the data range, and so has no value where that is 0.
        has_value: Whether it has a value on this target. If not, the target is left out.
        window: The least length of a side, given whether the rules ask for Wang's window.
        deep_window: Whether that length is needed of a volume's depth too.
    """

    name: str
    title: str
    source: str
    fast: Measure
    reference: Measure
    scope: Scope = Scope.IMAGE
    unit: str = ""
    higher_is_better: bool = True
    uses_range: bool = False
    has_value: Callable[[Pair], bool] = lambda _: True
    window: Callable[[bool], int] = lambda _: 1
    deep_window: bool = False

    @classmethod
    def from_shared(
        cls,
        name: str,
        title: str,
        source: str,
        formula: Callable[[Shared], float | Sequence[float]],
        fast: Callable[[Pair], Shared],
        reference: Callable[[Pair], Shared],
    ) -> "Metric":
        """A metric computed from statistics that it shares with others, such as Dice's."""

        def measure(find: Callable[[Pair], Shared]) -> Measure:
            return functools.wraps(formula)(lambda pair: formula(pair.shared(find)))

        return cls(name, title, source, measure(fast), measure(reference))

    @property
    def sign(self) -> int:
        """Scores times this are better the higher they are."""
        return 1 if self.higher_is_better else -1

    @property
    def heading(self) -> str:
        return f"{self.title} ({self.unit})" if self.unit else self.title

    def format(self, score: float, sign: str = "") -> str:
        if not self.higher_is_better and 0 < abs(score) < 0.01:  # an error in small units
            return f"{score:{sign}.2e}"
        return "-" if math.isnan(score) else f"{score:{sign}.{2 if self.unit else 4}f}"

    def measure(self, pair: Pair, engine: Engine) -> float | Sequence[float]:
        if (self.uses_range and not pair.data_range) or not self.has_value(pair):
            return math.nan
        return self.fast(pair) if engine == "fast" else self.reference(pair)


def decibels(signal: float, noise: float) -> float:
    if noise <= 0:
        return MOST_DECIBELS
    return min(10 * (math.log10(signal) - math.log10(noise)), MOST_DECIBELS)


def bounded(score: float) -> float:
    """A similarity, less any rounding that took it past -1 or 1."""
    return max(-1.0, min(float(score), 1.0))


def mean(values: Sequence[float]) -> float:
    """The mean of what is not NaN. It is exact, so the order of the values does not matter."""
    kept = [value for value in values if not math.isnan(value)]
    return math.fsum(kept) / len(kept) if kept else math.nan
