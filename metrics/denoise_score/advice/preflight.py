"""What is worth knowing before an upload, as far as the noisy inputs can tell."""

import math
from collections.abc import Iterator

import numpy as np

from denoise_score.advice import gather
from denoise_score.advice.diagnosis import diagnose
from denoise_score.advice.picked_planes import PickedPlane, spread
from denoise_score.engine.workers import Workers
from denoise_score.inputs.cases import Case
from denoise_score.inputs.submission import Submission
from denoise_score.result import Advice
from denoise_score.rules import Rules

_PICKS = 24
_PICKS_PER_FILE = 3
SAME_BUT_FOR_SCALE = 1 - 1e-9  # above this correlation, one plane is the other rescaled
_USUAL_CONTRAST = (1 / 20, 3)  # of a denoised plane, as a share of the noisy one's


def _look(pick: PickedPlane) -> Iterator[Advice]:
    found, pair = diagnose(pick, pick.read(), "input")
    yield from found
    if pair is None:
        return
    moments = pair.moments
    if moments.correlation > SAME_BUT_FOR_SCALE:
        how = "the input's, only rescaled" if moments.squared_error else "the input's"
        yield Advice("the input unchanged", f"the pixels are {how}", "Save the denoised image.")
    contrast = math.sqrt(moments.variance_y / moments.variance_x)
    moved = abs(moments.mean_y - moments.mean_x)
    # Denoising a dark plane can remove all its contrast, so that counts only if the mean moved too.
    is_shrunk = contrast < _USUAL_CONTRAST[0] and moved > abs(moments.mean_x) / 2
    if is_shrunk or contrast > _USUAL_CONTRAST[1] or moved > math.sqrt(moments.variance_x):
        x, y = pair.values(pair.x), pair.values(pair.y)
        yield Advice(
            "on another scale",
            f"the values span {y.min():.4g} to {y.max():.4g}, the input's {x.min():.4g} to "
            f"{x.max():.4g}",
            "Undo any normalisation before saving: PSNR and SSIM compare values as they are.",
        )


def sampled_planes(submission: Submission) -> list[PickedPlane]:
    """A few planes of a few files. Whatever its axes, each file counts as one run of planes."""
    cases = []
    for noisy in submission.predictions:
        planes = np.arange(noisy.stack.count)
        cases.append(Case(noisy.dataset, noisy.name, noisy, Rules(), planes, planes[None, None]))
    numbers = spread(range(len(cases)), _PICKS)
    each = min(_PICKS_PER_FILE, _PICKS // len(numbers))
    return [
        PickedPlane(cases, submission, number, position)
        for number in numbers
        for position in spread(range(len(cases[number].planes)), each)
    ]


def warnings(submission: Submission, workers: Workers) -> list[Advice]:
    """Warnings on a submission that was opened against its noisy inputs."""
    return gather(_look, sampled_planes(submission), workers)
