"""The numbers behind the report's charts: scores by case and by plane, and the error by band."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from denoise_score.advice.picked_planes import axes_of
from denoise_score.advice.residual import BAND_EDGES, Bands
from denoise_score.arrays import Floats
from denoise_score.inputs.cases import Case
from denoise_score.metrics import METRICS
from denoise_score.result import Result

_MOST_LINES = 8  # the colours that tell channels apart
_MOST_POINTS = 1000  # of one line
_MOST_NUMBERS = 150_000  # in the lines of all the cases together


def _short(values: Floats) -> Any:
    """Nested lists of numbers that are short in JSON, with None for NaN."""
    if values.ndim > 1:
        return [_short(row) for row in values]
    return [None if math.isnan(it) else float(f"{it:.6g}") for it in values.tolist()]


def _course(case: Case, scores: Floats, signs: Floats) -> tuple[Floats, dict[str, Any]]:
    """A case's scores by metric, channel and step. A point for several planes is their worst."""
    channel, frame, depth = axes_of(case)
    values = np.moveaxis((scores * signs)[case.grid], -1, 0)
    axis = next((it for it in (frame, depth) if it.length > 1), channel)
    pooled = [depth] * (axis is frame and depth.length > 1)
    values = np.fmin.reduce(values, axis=3 if axis is frame else 2)
    if axis is channel:
        values = values.swapaxes(1, 2)
    elif channel.length > _MOST_LINES:
        values, pooled = np.fmin.reduce(values, axis=1, keepdims=True), [*pooled, channel]
    step = math.ceil(axis.length / _MOST_POINTS)
    values = np.fmin.reduceat(values, np.arange(0, axis.length, step), axis=2)
    worst_of = [f"all {it.word}s" for it in pooled] + [f"{step} {axis.word}s"] * (step > 1)
    label = axis.word + f" (worst of {' and '.join(worst_of)})" * bool(worst_of)
    return values * signs[:, None, None], {"axis": label, "first": axis.first, "step": step}


def case_charts(cases: Sequence[Case], result: Result, worst_first: Sequence[int]) -> object:
    """What cases.js draws. If the planes are very many, only the worst cases have their course."""
    signs = np.array([METRICS[name].sign for name in result.metrics], np.float64)
    courses, room = {}, _MOST_NUMBERS
    for number in worst_first:
        case = cases[number]
        # A volume's slices share one score.
        if room > 0 and len(case.planes) > (case.grid.shape[2] if case.rules.volumetric else 1):
            lines, about = _course(case, result.cases[number].planes, signs)
            courses[number] = about | {"lines": _short(lines)}
            room -= lines.size + 10
    means = _short(np.array([case.means for case in result.cases]).T)
    datasets = [
        (number, case.dataset)
        for number, case in enumerate(cases)
        if number == 0 or case.dataset != cases[number - 1].dataset
    ]
    return {"means": means, "courses": courses, "datasets": datasets}


class Band(NamedTuple):
    """One band over several planes. `lost` and `added` are shares of the error in all bands."""

    periods: str
    kept: float | None
    lost: float
    added: float

    @property
    def error(self) -> float:
        """The band's whole share of the error."""
        return self.lost + self.added


def band_chart(planes: Sequence[Bands]) -> list[Band]:
    """The bands from coarse to fine; or none, if the error has no variance."""
    if not planes:
        return []
    lost, added = sum(it.lost for it in planes), sum(it.added for it in planes)
    whole = Bands(*np.sum(planes, axis=0))
    if not (total := whole.ee.sum()) > 1e-14 * whole.xx.sum():
        return []
    ends = [round(1 / edge) for edge in BAND_EDGES]
    periods = [f"over {ends[0]}", *map("{1} to {0}".format, ends, ends[1:]), f"under {ends[-1]}"]
    kept = [it if power > 0 else None for it, power in zip(whole.kept, whole.xx, strict=True)]
    return list(map(Band, periods, kept, lost / total, added / total))


def band_verdict(bands: Sequence[Band]) -> tuple[str, str]:
    """Which kind of error dominates, as a few words and as a sentence."""
    lost = sum(band.lost for band in bands)
    if lost > 0.5:
        most = max(bands, key=lambda band: band.lost)
        is_blur = most is not bands[0] and (most.kept or 0) < 1
        words = "More over-smoothed than noisy" if is_blur else "The contrast is off"
        cause = f"{lost:.0%} of the error is the target's structure, lost or at the wrong strength"
    else:
        most = max(bands, key=lambda band: band.added)
        words = "Broad false patches" if most is bands[0] else "More noisy than over-smoothed"
        cause = f"{1 - lost:.0%} of the error is added, and unrelated to the target"
    return words, f"{cause}, above all at periods of {most.periods} pixels."
