"""Why a score is low, as far as the targets can tell."""

import math
from collections.abc import Iterator

from denoise_score.advice import Advice, gather
from denoise_score.advice.geometry import misarranged
from denoise_score.advice.intensity import (
    clipped,
    compare,
    constant,
    inverted,
    wrapped,
    wrong_scale,
)
from denoise_score.challenge import Challenge
from denoise_score.result import Result
from denoise_score.samples import Sample, spread, thumbnail
from denoise_score.submission import Submission
from denoise_score.workers import Workers

_SAMPLES = 6


def _look(sample: Sample) -> Iterator[Advice | None]:
    x, y = map(thumbnail, sample.planes)
    fit = compare(x, y)
    if fit.variance_x > 0:
        prediction = sample.planes[1]
        yield (
            constant(prediction)
            or misarranged(sample, fit.correlation)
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
    cases = list(dict.fromkeys([worst, *spread(challenge.cases, _SAMPLES - 1)]))
    samples = [
        Sample.of(case, submission, position)
        for case in cases
        for position in spread(range(len(case.planes)), math.ceil(_SAMPLES / len(cases)))
    ]
    return gather(_look, samples, workers)
