"""What repeated shots allow: an interval for each score, and a test of the method's conditions.

All of it depends on target pixels, so `evaluate.py` never comes here.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from denoise_score.advice.shots.drift import drift_faults
from denoise_score.advice.shots.intervals import interval
from denoise_score.advice.shots.repeats import repeat_faults
from denoise_score.advice.shots.survey import Surveyed, blurred, survey
from denoise_score.engine.workers import Workers
from denoise_score.errors import Fault, SetupError
from denoise_score.inputs.challenge import Challenge
from denoise_score.inputs.submission import Labelled, Submission
from denoise_score.metrics import METRICS, SHOT_METRICS
from denoise_score.result import Result


def _faults(images: Sequence[Surveyed]) -> list[Fault]:
    """A case that repeats a shot is not tested for drift, which the repeat would feign."""
    by_case = defaultdict(list)
    for image in images:
        by_case[image.case].append(image)
    repeats = {case: repeat_faults(own) for case, own in by_case.items()}
    sound = [own for case, own in by_case.items() if not repeats[case]]
    return [fault for own in repeats.values() for fault in own] + drift_faults(sound)


def _metrics(challenge: Challenge) -> Sequence[str]:
    """Those by which drift is judged."""
    return [it for it in challenge.rules.metrics if it in SHOT_METRICS] or SHOT_METRICS


def shot_faults(
    challenge: Challenge, workers: Workers, noisy: Submission | None = None
) -> list[Fault]:
    """What is wrong with the shots, where there is no prediction. A blur stands in for one."""
    cases = [case for case in challenge.cases if case.target.shots]
    blurs = {it.target: Labelled(it.label, blurred(it.target)) for it in cases}
    images = survey(cases, Submission(blurs), noisy, _metrics(challenge), workers, is_blur=True)
    return _faults(images)


def with_intervals(
    result: Result,
    challenge: Challenge,
    submission: Submission,
    noisy: Submission | None,
    workers: Workers,
) -> Result:
    """The result with its `intervals`. A SetupError says why the shots cannot support it."""
    cases = [case for case in challenge.cases if case.target.shots]
    images = survey(cases, submission, noisy, _metrics(challenge), workers)
    if faults := _faults(images):
        raise SetupError(*faults)
    scored = [name for name in result.metrics if name in SHOT_METRICS]
    intervals = {name: interval(images, name) for name in scored}
    unresolved = [
        f"{METRICS[name].title} is at or near its floor on some planes, so the true score may be "
        f"far higher; about {it.shots_needed:,} shots would resolve an error of that size"
        for name, it in intervals.items()
        if it.shots_needed
    ]
    return replace(result, intervals=intervals, notes=[*result.notes, *unresolved])
