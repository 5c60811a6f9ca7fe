"""What is worth knowing before an upload, as far as the noisy inputs can tell."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from denoise_score.advice import Advice, gather
from denoise_score.advice.intensity import clipped, compare, constant, inverted
from denoise_score.files.names import some_of
from denoise_score.readers.stack import Stack
from denoise_score.samples import Sample, spread, thumbnail
from denoise_score.submission import Submission
from denoise_score.workers import Workers

_SAMPLES = 24
_SAME_BUT_FOR_SCALE = 1 - 1e-9
_USUAL_CONTRAST = (1 / 20, 3)  # of a denoised plane, as a share of the noisy one's

# What Grand Challenge's importer rejects in an algorithm's output, and the remedy.
_REJECTED: list[tuple[str, Callable[[Stack], bool], str]] = [
    (
        "a TIFF without a resolution unit",
        lambda stack: stack.format == "TIFF" and not stack.has_resolution_unit,
        "Save it with tifffile.imwrite(path, image, resolutionunit=2).",
    ),
    (
        "an MHA of five or more dimensions",
        lambda stack: stack.format == "MHA" and len(stack.shape) - (stack.samples > 1) >= 5,
        "Save it as TIFF.",
    ),
    ("a .npy file", lambda stack: stack.format == "npy", "Save it as TIFF."),
]


def _import_warnings(submission: Submission) -> Iterator[Advice]:
    for what, is_rejected, remedy in _REJECTED:
        if names := [name for name, stack in submission.predictions.values() if is_rejected(stack)]:
            yield Advice(f"Grand Challenge rejects {what}", f"Found: {some_of(names)}.", remedy)


def _look(sample: Sample) -> Iterator[Advice | None]:
    x, y = map(thumbnail, sample.planes)
    fit = compare(x, y)
    if fit.variance_x == 0:
        return
    if advice := constant(sample.planes[1]) or inverted(fit):
        yield advice
        return
    if fit.correlation > _SAME_BUT_FOR_SCALE:
        how = "the input's" if np.array_equal(x, y) else "the input's, only rescaled"
        yield Advice("the input unchanged", f"the pixels are {how}", "Save the denoised image.")
    contrast = math.sqrt(fit.variance_y / fit.variance_x)
    moved = abs(fit.mean_y - fit.mean_x)
    # A dark plane rightly loses all its contrast with its noise, but keeps its level.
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
    files = spread(list(submission.predictions.items()), _SAMPLES)
    samples = [
        Sample(name, noisy.stack, stack, index)
        for noisy, (name, stack) in files
        for index in spread(range(stack.count), min(3, _SAMPLES // len(files)))
    ]
    return [*_import_warnings(submission), *gather(_look, samples, workers)]
