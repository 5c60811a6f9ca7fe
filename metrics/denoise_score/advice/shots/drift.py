"""Refuses shots whose field changes beyond doubt, and by enough to move a score."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from scipy.special import ndtri

from denoise_score.advice.shots.changes import CAUSES
from denoise_score.advice.shots.intervals import margin
from denoise_score.advice.shots.survey import Surveyed
from denoise_score.arrays import Floats
from denoise_score.errors import Fault
from denoise_score.metrics import METRICS
from denoise_score.metrics.u_psnr import U_SI_PSNR

_FALSE_ALARMS = 1e-4  # the chance that any test finds a change in a whole challenge that has none
_LEAST_DECIBELS = 0.5
_MOST_TOLD = 5  # decibels; beyond that, the true error is too uncertain to give a figure


def _strengths(evidence: Floats) -> Floats:
    """A change may go either way, but differences that shrink with the lag show none."""
    return np.concatenate([np.abs(evidence[..., :-1]), evidence[..., -1:]], axis=-1)


def _moved(image: Surveyed, metric: str, is_fading: bool) -> float:
    """By how many decibels the change moves a score, if the input was taken just before."""
    count, estimate = len(image.case.target.shots), image.judged[metric].estimate
    power, of_gain, of_level = np.mean(
        [(it.power, it.explained[0], it.of_level) for it in image.changes], axis=0
    ).tolist()
    # The shots' mean is (K + 1) / 2 steps from the input, and the change also passes for noise.
    as_noise = (count + 1) / 12
    reach = (count + 1) ** 2 / 4 - as_noise
    if metric == U_SI_PSNR.name:
        bias = reach * (power - of_gain) + as_noise * of_gain
    else:
        bias = reach * (power + of_level * is_fading)
    true = max(estimate.error - bias, estimate.floor)
    return math.copysign(10 * math.log10(1 + abs(bias) / true), bias) if true else 0.0


def _fault(label: str, images: Sequence[Surveyed], least: float) -> Fault | None:
    """Whether these images' mean score is moved. `least` is the evidence that leaves no doubt."""
    evidence = [np.array([it.evidence for it in image.changes]) for image in images]
    every = np.vstack(evidence)
    pooled = _strengths(every.sum(axis=0) / math.sqrt(len(every)))
    found = [np.maximum(_strengths(own).max(axis=0), pooled) for own in evidence]
    strongest = np.max(found, axis=0)
    if strongest.max() < least:
        return None
    for metric in dict.fromkeys(name for image in images for name in image.judged):
        own = [pair for pair in zip(images, found, strict=True) if metric in pair[0].judged]
        moved = sum(_moved(it, metric, z[0] >= least) for it, z in own if z.max() >= least)
        margins = [math.log10(1 + margin(it.judged[metric].of_pixels)) for it, _ in own]
        if moved > max(10 * math.hypot(*margins), _LEAST_DECIBELS * len(own)):
            explained = sum(it.explained for image in images for it in image.changes)
            explained = explained * (strongest[:-1] >= least)
            cause = CAUSES[int(explained.argmax()) if explained.any() else -1]
            size = (
                f"about {moved / len(own):.1f}"
                if moved < _MOST_TOLD * len(own)
                else f"over {_MOST_TOLD}"
            )
            detail = (
                f"the sample {cause} from shot to shot, so that their differences grow with the "
                f"lag. That can move {METRICS[metric].title} by {size} dB. "
                "Record a still sample with less light, or keep fewer shots, next to the input"
            )
            return Fault(label, "shots drift or bleach", detail, private=True)
    return None


def drift_faults(cases: Sequence[Sequence[Surveyed]]) -> list[Fault]:
    """A fault for each case that changes, or else for a dataset whose cases show it together."""
    datasets = defaultdict(list)
    for case in cases:
        if images := [image for image in case if image.changes]:
            datasets[images[0].case.dataset].append(images)
    planes = sum(len(image.changes) for case in cases for image in case)
    least = -ndtri(_FALSE_ALARMS / (2 * len(CAUSES) * max(planes, 1)))
    faults = []
    for name, own in datasets.items():
        found = [_fault(images[0].case.label, images, least) for images in own]
        if len(own) > 1 and not any(found):
            found = [_fault(name or "targets", [it for images in own for it in images], least)]
        faults += [fault for fault in found if fault]
    return faults
