"""A short way from two ordinary arrays to a metric, for loops that score many small images.

The usual way takes 0.3 ms to open arrays as a challenge, several times what scoring a small plane
does. This one hands the planes straight to the same metric. Whatever is unusual or wrong, it leaves
to the usual way, so that it has no rule or message of its own.
"""

import math
from collections.abc import Mapping
from typing import Any, TypeGuard, cast

import numpy as np

from denoise_score import engine, limits
from denoise_score.arrays import Plane
from denoise_score.engine.similarity import mean_of_patches
from denoise_score.engine.window import Window
from denoise_score.engine.workers import Workers
from denoise_score.inputs.challenge import Challenge
from denoise_score.metrics import METRICS
from denoise_score.metrics.comparison import Comparison
from denoise_score.metrics.metric import Scope, mean

_MOST_PIXELS_IN_TURN = 2**14  # a stack of larger planes gains from threads


def is_plain(values: object) -> TypeGuard[Plane]:
    """Whether the kernels can read this without a copy, and float64 holds all its values."""
    return (
        type(values) is np.ndarray
        and values.dtype in engine.KINDS
        and (values.dtype.kind == "f" or values.itemsize <= 4)
        and values.flags.c_contiguous
        and values.flags.aligned
    )


def _is_in_bounds(values: Plane) -> bool:
    return values.dtype.kind != "f" or engine.largest_magnitude(values) <= limits.MAGNITUDE


def plain_rules(challenge: Challenge, shape: tuple[int, ...]) -> Mapping[str, Any] | None:
    """The rules, if they score arrays of this shape plane by plane, each on its own."""
    case, rules = challenge.cases[0], challenge.rules
    is_plain_case = case.target.stack.shape == shape and not (case.target.shots or rules.axes)
    is_by_plane = METRICS[rules.metrics[0]].scope is Scope.IMAGE and not rules.volumetric
    has_own_range = rules.data_range == "plane" or isinstance(rules.data_range, float)
    is_small = len(case.planes) == 1 or math.prod(shape[-2:]) <= _MOST_PIXELS_IN_TURN
    return vars(rules) if is_plain_case and is_by_plane and has_own_range and is_small else None


def plain_score(
    target: Plane, prediction: Plane, rules: Mapping[str, Any], workers: Workers
) -> float:
    """The mean score of the planes, or NaN if a value is refused or no plane has a score."""
    if not (_is_in_bounds(target) and _is_in_bounds(prediction)):
        return math.nan
    metric, names = METRICS[rules["metrics"][0]], frozenset(rules["metrics"])
    fixed_range = None if rules["data_range"] == "plane" else rules["data_range"]

    def score(x: Plane, y: Plane) -> float:
        reads: Any = {"target": [x.view], "prediction": [y.view]}
        value = metric.measure(
            Comparison(reads, workers, x.size, names, rules, fixed_range), "fast"
        )
        return value[0] if isinstance(value, list) else cast(float, value)

    if target.ndim == 2:
        return score(target, prediction)
    if metric.name == "ssim" and fixed_range:
        window = Window(rules["ssim_window"] == "gaussian", fixed_range)
        if (together := mean_of_patches(window, target, prediction, workers)) is not None:
            return together
    sides = target.shape[-2:]
    return mean(list(map(score, target.reshape(-1, *sides), prediction.reshape(-1, *sides))))
