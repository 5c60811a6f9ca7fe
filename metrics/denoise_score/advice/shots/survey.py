"""One pass over the shots, which gathers all that the intervals and the refusals need."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from denoise_score.advice.shots.blocks import Scatter, scatter
from denoise_score.advice.shots.changes import Changes, Trend, smoothed
from denoise_score.advice.shots.copies import Copies, Sampler
from denoise_score.arrays import Floats, Plane
from denoise_score.engine.window import Mask
from denoise_score.engine.workers import Workers
from denoise_score.images.stack import Stack
from denoise_score.inputs.cases import Case, Target
from denoise_score.inputs.submission import Submission
from denoise_score.metrics import METRICS
from denoise_score.metrics.comparison import USUAL_ROLES, Comparison
from denoise_score.metrics.moments import moments
from denoise_score.metrics.u_psnr import ESTIMATES, U_SI_PSNR, Estimate
from denoise_score.scoring import Scorer


class Judged(NamedTuple):
    """One metric on one image. The scatters are those of the estimate over its `error`.

    Attributes:
        of_pixels, of_levels: What comes from the noise within shots, and from their flicker.
    """

    estimate: Estimate
    of_pixels: Scatter
    of_levels: Scatter


class Surveyed(NamedTuple):
    """One plane or volume.

    Attributes:
        positions: Those of its planes in the case.
        judged: By metric, for those that have a value here.
        changes, copies: For each plane in which any pixel counts.
    """

    case: Case
    positions: Sequence[int]
    judged: dict[str, Judged]
    changes: list[Changes]
    copies: list[Copies]


def blurred(target: Target) -> Stack:
    """A plain denoiser's output for the first shot."""
    first, mask = target.shots[0], target.companions.get("mask")

    def decode(at: int) -> Plane:
        return smoothed(first.plane(at), mask.plane(at) != 0 if mask else None)

    return replace(first, decode=decode)


class _Tally:
    """The jackknife over shots of one estimate, on one plane."""

    def __init__(self, residual: Floats, count: int, pixels: int, error: float) -> None:
        self._residual, self._weight = residual / error, pixels / error
        self._total = float(self._residual.sum())
        self._factor = 2 / math.sqrt(count * (count - 1))
        self._count = count
        self.of_pixels = self.of_levels = Scatter()
        self.with_first: float | None = None

    def add(self, deviation: Floats, level: float) -> None:
        """Take in one shot less m, as its mean and the rest."""
        if self.with_first is None:
            self.with_first = float(np.vdot(self._residual, deviation)) + self._total * level
        own = scatter(self._residual, deviation).times(self._factor)
        # The deviations add up to 0, so K of them hold the freedom of K - 1.
        overlap = self._count / (self._count - 1)
        self.of_pixels = self.of_pixels.plus(own._replace(squares=own.squares * overlap))
        flicker = (self._factor * level) ** 2 * (self._total**2 + (self._weight * level) ** 2 / 2)
        self.of_levels = self.of_levels.plus(Scatter(flicker, 3 * flicker**2 * overlap, 1))


def _residual(given: Comparison, name: str, m: Plane, y: Plane) -> Floats:
    if name != U_SI_PSNR.name:
        return np.subtract(y, m, dtype=np.float64)
    fit = moments(given.inside)
    return np.asarray((y - np.float64(fit.mean_y)) * fit.scale_y * fit.gain - (m - fit.mean_x))


def _look(
    given: Comparison, errors: dict[str, float], at: int, noisy: Plane | None
) -> tuple[dict[str, _Tally], Changes, Copies] | None:
    """All that one plane shows, unless none of it counts."""
    mask: Mask | None = given.reads["mask"][at]() if given.is_masked else None
    if mask is not None and not mask.any():
        return None
    m, y = given.first() if len(given) == 1 else (given.reads[it][at]() for it in USUAL_ROLES)
    shots, pixels = given.shots[at], m.size if mask is None else int(mask.sum())

    def inside(plane: Floats) -> Floats:
        return plane if mask is None else np.where(mask, plane, 0.0)

    # In units of the error, fourth powers stay within float64.
    tallies = {
        name: _Tally(inside(_residual(given, name, m, y)), len(shots), pixels, error)
        for name, error in errors.items()
    }
    trend, sampler = Trend(m, mask, len(shots)), Sampler(m, mask, len(shots))
    for read in shots:
        sampler.add(shot := read())
        deviation = inside(shot - m)
        level = float(deviation.sum()) / pixels
        deviation = inside(np.subtract(deviation, level, out=deviation))
        trend.add(deviation, level)
        for tally in tallies.values():
            tally.add(deviation, level)
    return tallies, trend.changes(), sampler.copies(noisy, at)


def survey(
    cases: Sequence[Case],
    submission: Submission,
    noisy: Submission | None,
    metrics: Sequence[str],
    workers: Workers,
    is_blur: bool = False,
) -> list[Surveyed]:
    """Every image of these cases. `is_blur` means that the submission was made by `blurred`."""

    def of_image(case: Case, positions: Sequence[int], given: Comparison) -> Surveyed:
        inside, count = given.inside, len(given.shots[0])
        valued = [name for name in metrics if not np.isnan(METRICS[name].measure(given, "fast"))]
        estimates = {name: ESTIMATES[name](inside) for name in valued}
        errors = {name: it.error or 1.0 for name, it in estimates.items()}

        def look(at: int) -> tuple[dict[str, _Tally], Changes, Copies] | None:
            index = int(case.planes[positions[at]])
            source = noisy.predictions[case.target].stack.plane(index) if noisy else None
            return _look(given, errors, at, source)

        totals = {name: [Scatter(), Scatter()] for name in valued}
        shared, changes, copies = dict.fromkeys(valued, 0.0), [], []
        for tallies, changed, copied in filter(None, workers.map(look, range(len(given)))):
            changes.append(changed)
            copies.append(copied)
            for name, tally in tallies.items():
                own = tally.of_pixels, tally.of_levels
                totals[name] = [a.plus(b) for a, b in zip(totals[name], own, strict=True)]
                shared[name] += (tally.with_first or 0.0) * errors[name] / inside.pixels
        judged = {}
        for name, estimate in estimates.items():
            if is_blur:  # it shares noise with the first shot, which makes it look too good
                unbiased = estimate.unbiased + 2 * shared[name] / (count - 1)
                estimate = estimate._replace(unbiased=unbiased)
            factor = errors[name] / (estimate.error or 1.0) / inside.pixels
            of_pixels, of_levels = (it.times(factor) for it in totals[name])
            is_level_free = name == U_SI_PSNR.name and len(given) == 1
            judged[name] = Judged(estimate, of_pixels, Scatter() if is_level_free else of_levels)
        return Surveyed(case, positions, judged, changes, copies)

    return Scorer("fast", workers).each_image(cases, submission, metrics, of_image)
