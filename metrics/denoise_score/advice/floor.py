"""Scores that the shots' own noise sets, and not the prediction."""

from collections.abc import Sequence

import numpy as np

from denoise_score.advice.picked_planes import place
from denoise_score.engine.workers import Workers
from denoise_score.inputs.cases import Case
from denoise_score.inputs.challenge import Challenge
from denoise_score.inputs.submission import Submission
from denoise_score.metrics import METRICS, SHOT_METRICS
from denoise_score.metrics.comparison import Comparison
from denoise_score.metrics.u_psnr import ESTIMATES
from denoise_score.result import Advice, Result
from denoise_score.scoring import Scorer

AT_THE_FLOOR = "at the floor"


def floor_hints(
    challenge: Challenge, submission: Submission, result: Result, workers: Workers
) -> list[Advice]:
    """One hint if any plane is at the floor. Every plane is looked at, since a leak may be one."""
    metrics = [name for name in result.metrics if name in SHOT_METRICS]
    if not metrics or (result.intervals and not any(i.at_floor for i in result.intervals.values())):
        return []

    def look(case: Case, positions: Sequence[int], given: Comparison) -> list[tuple[Case, int]]:
        valued = (name for name in metrics if not np.isnan(METRICS[name].measure(given, "fast")))
        is_at_floor = any(ESTIMATES[name](given.inside).is_at_floor for name in valued)
        return [(case, at) for at in positions if is_at_floor]

    found = Scorer("fast", workers).each_image(challenge.cases, submission, metrics, look)
    if not (planes := [plane for own in found for plane in own]):
        return []
    case, at = planes[0]
    evidence = (
        f"In {len(planes):,} of {result.plane_count:,} planes, such as "
        f"{' '.join(filter(None, (case.label, place(case, at))))}, the error is too small for "
        "these shots to measure, so their noise sets the score."
    )
    remedy = "Either more shots are needed, or the prediction was made with the help of one."
    return [Advice(AT_THE_FLOOR, evidence, remedy, (challenge.cases.index(case), at))]
