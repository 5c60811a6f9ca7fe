"""Why a score is low, as far as the targets can tell."""

import math
from collections.abc import Iterator

from denoise_score.advice import Advice, gather
from denoise_score.advice.geometry import misarranged
from denoise_score.advice.intensity import clipped, constant, inverted, wrapped, wrong_scale
from denoise_score.advice.picked_planes import PickedPlane, spread, thumbnail
from denoise_score.engine.workers import Workers
from denoise_score.inputs.challenge import Challenge
from denoise_score.inputs.submission import Submission
from denoise_score.metrics.moments import rough_moments
from denoise_score.result import Result

_PICKS = 6


def _look(pick: PickedPlane) -> Iterator[Advice | None]:
    x, y = map(thumbnail, pick.planes)
    fit = rough_moments(x, y)
    if fit.variance_x > 0:
        prediction = pick.planes[1]
        yield (
            constant(prediction)
            or misarranged(pick, fit.correlation)
            or wrapped(x, y, prediction.dtype)
            or inverted(fit)
            or wrong_scale(fit)
        )
        yield clipped(x, y)


def hints(
    challenge: Challenge, submission: Submission, result: Result, workers: Workers
) -> list[Advice]:
    """Hints from planes of the worst case and of a few others."""
    worst = challenge.cases[result.cases.index(result.worst_cases()[0])]
    cases = list(dict.fromkeys([worst, *spread(challenge.cases, _PICKS - 1)]))
    picks = [
        PickedPlane.of(case, submission, position)
        for case in cases
        for position in spread(range(len(case.planes)), math.ceil(_PICKS / len(cases)))
    ]
    return gather(_look, picks, workers)
