"""Why a score is low, as far as the targets can tell."""

import math
from collections.abc import Iterator

from denoise_score.advice import gather
from denoise_score.advice.diagnosis import diagnose
from denoise_score.advice.floor import floor_hints
from denoise_score.advice.intensity import CLEAR_DECIBELS, formula, striped
from denoise_score.advice.pair import Pair, error_after_fit, fit, is_off_scale, slope
from denoise_score.advice.picked_planes import PickedPlane, telling_planes
from denoise_score.engine.workers import Workers
from denoise_score.inputs.challenge import Challenge
from denoise_score.inputs.submission import Submission
from denoise_score.metrics.moments import Moments
from denoise_score.result import Advice, Result

_CLEAR_CORRELATION = 0.3


def _shares_scale(ours: Moments, noisy: Moments) -> bool:
    """Whether the prediction's gain and offset are near the input's, more than the target's."""

    def distance(other_slope: float, other_mean: float) -> float:
        return (slope(ours) - other_slope) ** 2 * ours.variance_x + (ours.mean_y - other_mean) ** 2

    return distance(slope(noisy), noisy.mean_y) < min(
        distance(1, ours.mean_x), noisy.variance_y / 2
    )


def _wrong_scale(pair: Pair, is_mended: bool, noisy: Moments | None) -> Advice:
    moments = pair.moments
    gap = 10 * math.log10(moments.squared_error / error_after_fit(moments))
    evidence = (
        f"the target is near {formula(moments, 'prediction')}, which "
        f"{'with the rest mended would put' if is_mended else 'puts'} PSNR about {gap:.0f} dB "
        "below SI-PSNR"
    )
    if noisy and _shares_scale(moments, noisy):
        remedy = "The noisy input is off in the same way, so that is no mistake. Go by SI-PSNR."
        return Advice("target on another scale than the input", evidence, remedy)
    remedy = (
        "Undo any normalisation before saving, so that the values are in the target's units."
        if noisy
        else "If you rescaled the values, scale them back. The noisy input may be off in the same "
        "way, and then that is no mistake: `score --baseline` tells which."
    )
    return Advice("wrong scale or offset", evidence, remedy)


def hints(
    challenge: Challenge,
    submission: Submission,
    result: Result,
    workers: Workers,
    noisy: Submission | None = None,
) -> list[Advice]:
    """Hints from the planes that the report shows first. `noisy` is the denoiser's input."""

    def look(pick: PickedPlane) -> Iterator[Advice]:
        read = pick.read()
        found, pair = diagnose(pick, read, "target")
        yield from found
        if pair is None:
            return
        moments = pair.moments
        if moments.correlation > _CLEAR_CORRELATION and is_off_scale(moments, CLEAR_DECIBELS):
            of_input = fit(read.x, pick.read_from(noisy), read.counted) if noisy else None
            yield _wrong_scale(pair, bool(found), of_input)
        if advice := striped(pair):
            yield advice

    picks = [PickedPlane(challenge.cases, submission, *key) for key in telling_planes(result)]
    return floor_hints(challenge, submission, result, workers) + gather(look, picks, workers)
