"""Finds all that would fail after an upload, with the noisy inputs in place of the targets."""

import html
import itertools
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from denoise_score import limits
from denoise_score.advice.preflight import warnings
from denoise_score.engine.workers import Workers
from denoise_score.errors import (
    Fault,
    RefusedError,
    SetupError,
    SubmissionError,
    collecting,
    noting,
)
from denoise_score.inputs.archive import is_zip
from denoise_score.inputs.challenge import Targets
from denoise_score.inputs.listing import File, real_path
from denoise_score.inputs.matcher import Offer
from denoise_score.inputs.names import fold, is_image
from denoise_score.inputs.patterns import without_role_words
from denoise_score.inputs.submission import Submission, open_submission, pixel_faults
from denoise_score.platforms.algorithm_output import imported_images
from denoise_score.platforms.importer import rejections
from denoise_score.platforms.unpacking import as_unpacked, unpacked_bytes
from denoise_score.result import Advice
from denoise_score.rules import Interface

_MAY_BE_MISPLACED = (
    "this was checked as an upload of images. As a container's /output it would fail, since the "
    f"images are not in {Interface().output}; say which it is with --files or --algorithm"
)


@dataclass(frozen=True)
class Checked:
    """A submission that can be scored.

    Attributes:
        is_algorithm: Whether it was checked as a container's /output, and not as an upload.
        files: How many images it has.
        warnings: What looks like a mistake, or would fail in the other kind of challenge.
    """

    is_algorithm: bool
    files: int
    notes: list[str]
    warnings: list[str]

    def __str__(self) -> str:
        what = "The container's output" if self.is_algorithm else "The submission"
        return f"{what} can be scored. Files: {self.files:,}. Warnings: {len(self.warnings)}."

    def _repr_html_(self) -> str:
        """What a notebook shows."""
        lines = [str(self), *(f"Warning: {it}" for it in self.warnings), *self.notes]
        return "".join(f"<p>{html.escape(line)}</p>" for line in lines)


def _is_container_output(path: Path, inputs: Targets) -> bool:
    """Whether the rules, the inputs or the folder itself show that a container wrote it."""
    if not path.is_dir() or (path / "predictions.json").exists():
        return False
    noisy, rules = real_path(inputs.found.path), inputs.found.rules
    if any(rules.of(it.dataset).interface for it in inputs.files):
        return True
    if any(noisy.glob("images/image-*")) or (path / Interface().output).exists():
        return True
    # An upload may have a folder called images too, but below it are the inputs' own folders.
    familiar = {fold(name) for it in inputs.found.targets for name in (noisy.name, *it.file.parts)}
    below = [it.name for it in path.glob("images/[!.]*") if it.is_dir() and not is_image(it.name)]
    is_one_job = len(inputs.files) == 1 and real_path(path).name == "output"
    return is_one_job or any(fold(name) not in familiar for name in below)


def _imported(path: Path, inputs: Targets, is_guess: bool) -> list[Offer]:
    """The images that the platform would take, had one container run on all the inputs."""
    interfaces = (inputs.found.rules.of(it.dataset).interface or Interface() for it in inputs.files)
    root, images, faults = real_path(path), [], list[Fault]()
    for folder, jobs in Counter(interface.output for interface in interfaces).items():
        with noting(faults, str(path)):
            images += imported_images(root, folder, jobs)
    if faults:
        other = ". If this is an upload of images and no container's /output, give --files"
        raise SubmissionError(*(replace(it, detail=it.detail + other * is_guess) for it in faults))
    files = [File(image, image.relative_to(root).parts) for image in images]
    if len(files) == 1:  # the platform knows which input a job had, whatever its output is called
        return [Offer(inputs.found.chosen[0].file.name, files[0])]
    return [Offer(file.name, file) for file in files]


def _require_match(path: Path, inputs: Targets, workers: Workers, when: str) -> None:
    try:
        with open_submission(path, inputs, workers):
            pass
    except SubmissionError as error:
        faults = (replace(it, detail=f"{when}, {it.detail}") for it in error.faults)
        raise SubmissionError(*faults) from error


def _try_other_names(path: Path, inputs: Targets, workers: Workers) -> None:
    """Inputs such as a_noisy have targets such as a_gt, which no file then matches exactly."""
    files = []
    for _, group in itertools.groupby(inputs.files, lambda it: it.dataset):
        own = list(group)
        stems = without_role_words([fold(it.name) for it in own])
        files += [replace(it, name=stem) for it, stem in zip(own, stems, strict=True)]
    if any(new.name != fold(old.name) for new, old in zip(files, inputs.files, strict=True)):
        _require_match(path, replace(inputs, files=files), workers, "against the targets' names")


def _try_unpacking(path: Path, inputs: Targets, workers: Workers) -> list[str]:
    """Raise what would go wrong once a platform has unpacked this zip. Gives warnings."""
    budget = limits.Budget(*(noisy.stack.shape for noisy in inputs.files))
    if unpacked_bytes(path) > 2 * budget.most(limits.ZIP_BYTES):
        return ["the zip holds far more than the images, and a platform unpacks it all; trim it"]
    try:
        with as_unpacked(path) as folders:
            for platform, folder in folders.items():
                _require_match(folder, inputs, workers, f"once {platform} has unpacked the zip")
    except RefusedError as refusal:
        raise SubmissionError(refusal.of(path.name)) from refusal
    return []


def pixel_warnings(opened: Submission, workers: Workers) -> list[Advice]:
    """What looks like a mistake, once every plane is known to be readable."""
    if faults := pixel_faults(list(opened.predictions.values()), workers):
        raise SubmissionError(*faults)
    with collecting(SetupError) as faults, noting(faults, "a noisy input"):
        return warnings(opened, workers)


def check_submission(
    path: Path,
    inputs: Targets,
    workers: Workers,
    algorithm: bool | None = None,
    examine: Callable[[Submission, list[Advice]], object] | None = None,
) -> Checked:
    """Check a submission as the platforms and the scorer will. SubmissionError lists its faults.

    Args:
        algorithm: Whether it is a container's /output. With None, its layout decides.
        examine: Called with the warnings on its pixels, while those can still be read.
    """
    is_algorithm = _is_container_output(path, inputs) if algorithm is None else algorithm
    images = _imported(path, inputs, algorithm is None) if is_algorithm else None
    with open_submission(path, inputs, workers, images) as opened:
        advice = pixel_warnings(opened, workers)
        if examine:
            with collecting(SetupError) as faults, noting(faults, "a noisy input"):
                examine(opened, advice)
        found = list(map(str, advice))
        if algorithm is None and not is_algorithm:  # it may yet be meant for a container
            alone = (it for it in opened.predictions.values() if not it.stack.data_file)
            found += rejections({it.label: it.path for it in alone if it.path})
            found += [_MAY_BE_MISPLACED] * (path.is_dir() and real_path(path).name == "output")
    if opened.unused and not is_algorithm:
        _try_other_names(path, inputs, workers)
    if is_zip(path):
        found += _try_unpacking(path, inputs, workers)
    return Checked(is_algorithm, len(inputs.files), list(opened.notes), found)
