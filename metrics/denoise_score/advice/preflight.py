"""What is worth knowing before an upload, as far as the noisy inputs can tell."""

import math
from collections.abc import Iterator

import numpy as np

from denoise_score.advice import Advice, gather
from denoise_score.advice.intensity import clipped, constant, inverted
from denoise_score.advice.picked_planes import PickedPlane, spread, thumbnail
from denoise_score.engine.workers import Workers
from denoise_score.inputs.submission import Submission
from denoise_score.metrics.moments import rough_moments

_PICKS = 24
_SAME_BUT_FOR_SCALE = 1 - 1e-9
_USUAL_CONTRAST = (1 / 20, 3)  # of a denoised plane, as a share of the noisy one's


def _look(pick: PickedPlane) -> Iterator[Advice | None]:
    x, y = map(thumbnail, pick.planes)
    fit = rough_moments(x, y)
    if fit.variance_x == 0:
        return
    if advice := constant(pick.planes[1]) or inverted(fit):
        yield advice
        return
    if fit.correlation > _SAME_BUT_FOR_SCALE:
        how = "the input's" if np.array_equal(x, y) else "the input's, only rescaled"
        yield Advice("the input unchanged", f"the pixels are {how}", "Save the denoised image.")
    contrast = math.sqrt(fit.variance_y / fit.variance_x)
    moved = abs(fit.mean_y - fit.mean_x)
    # Denoising a dark plane can remove all its contrast, so that counts only if the mean moved too.
    is_shrunk = contrast < _USUAL_CONTRAST[0] and moved > abs(fit.mean_x) / 2
    if is_shrunk or contrast > _USUAL_CONTRAST[1] or moved > math.sqrt(fit.variance_x):
        yield Advice(
            "on another scale",
            f"the values span {y.min():.4g} to {y.max():.4g}, the input's {x.min():.4g} to "
            f"{x.max():.4g}",
            "Undo any normalisation before saving: PSNR and SSIM compare values as they are.",
        )
    yield clipped(x, y)


def warnings(submission: Submission, workers: Workers) -> list[Advice]:
    """Warnings on a submission that was opened against its noisy inputs."""
    files = spread(list(submission.predictions.items()), _PICKS)
    picks = [
        PickedPlane(name, noisy.stack, stack, index)
        for noisy, (name, stack) in files
        for index in spread(range(stack.count), min(3, _PICKS // len(files)))
    ]
    return gather(_look, picks, workers)
