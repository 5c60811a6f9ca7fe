"""Opens a submission: one stack of the right shape for each target, or all that is wrong."""

import contextlib
import math
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from denoise_score.cases import Target
from denoise_score.challenge import Targets
from denoise_score.errors import Fault, RefusedError, SubmissionError
from denoise_score.files.archive import is_zip, no_room, unpack
from denoise_score.files.listing import Boundary, File, list_files, shared_folders
from denoise_score.files.names import case_name, fold, is_archive, is_companion, is_image, some_of
from denoise_score.files.pairing import Offer, pair
from denoise_score.readers import forget_decoded, open_stack
from denoise_score.readers.stack import Stack
from denoise_score.shapes import fit
from denoise_score.workers import Workers

_PIXELS_PER_TASK = 2**22


class Image(NamedTuple):
    """A stack, and what to call it in a message."""

    label: str
    stack: Stack


@dataclass(frozen=True)
class Submission:
    predictions: Mapping[Target, Image]
    notes: Sequence[str] = ()


def pixel_faults(images: Sequence[Image], workers: Workers, private: bool = False) -> list[Fault]:
    """Read every plane. Each file gives the first fault found in it."""
    faults: dict[Image, Fault] = {}

    def read(task: tuple[Image, range]) -> Fault | None:
        image, planes = task
        try:
            for index in planes if image not in faults else ():
                image.stack.plane(index)
        except RefusedError as refusal:
            return refusal.of(image.label, private=private)
        return None

    tasks = []
    for image in images:
        planes = range(image.stack.count)
        step = math.ceil(_PIXELS_PER_TASK / math.prod(image.stack.sides))
        tasks += [(image, planes[first : first + step]) for first in planes[::step]]
    for (image, _), fault in zip(tasks, workers.map(read, tasks), strict=True):
        if fault:
            faults.setdefault(image, fault)
    return list(faults.values())


def _offers(
    path: Path, boundary: Boundary, targets: Targets, faults: list[Fault]
) -> tuple[list[Offer], list[File]]:
    """The files that may be predictions, and the other files."""
    if path.is_file() and is_archive(path.name):
        raise RefusedError("unsupported archive", "expected a folder, a zip or an image; unpack it")
    if path.is_file():
        is_one_to_one = targets.found.path.is_file()
        claim = targets.found.path.name if is_one_to_one else path.name
        return [Offer(claim, File(path, (path.name,)))], []
    files = list_files(path, boundary, faults)
    root = shared_folders(files)
    if listing := next((f for f in files if f.parts == (*root, "predictions.json")), None):
        from denoise_score.files.grand_challenge import job_offers

        return job_offers(listing, boundary, faults), []
    others = [file for file in files if not (is_image(file.name) or is_companion(file.name))]
    return [Offer(file.name, file) for file in files if is_image(file.name)], others


def _match(path: Path, targets: Targets, faults: list[Fault]) -> Submission:
    boundary = Boundary.around(path.parent if path.is_file() else path, targets.found.path)
    offers, others = _offers(path, boundary, targets, faults)
    files, spare = pair(targets.files, targets.found.datasets, offers, others, faults)
    predictions = {}
    for target, file in zip(targets.files, files, strict=True):
        if file:
            try:
                stack = fit(open_stack(file.path, boundary.admit), target.stack)
                predictions[target] = Image(file.label, stack)
            except RefusedError as refusal:
                faults.append(refusal.of(file.label))
    # With one dataset chosen, the files for the others are no surprise.
    expected = {fold(it.name) for it in targets.found.targets} - {
        fold(it.name) for it in targets.files
    }
    unused = [file.label for file in spare + others if fold(case_name(file.name)) not in expected]
    notes = [f"these files match no case and are ignored: {some_of(unused)}"] if unused else []
    return Submission(predictions, notes)


@contextlib.contextmanager
def open_submission(path: Path, targets: Targets, workers: Workers) -> Iterator[Submission]:
    """The submission with its headers checked. Of the targets, only names and shapes are used."""
    if not (path.is_dir() or path.is_file()):
        raise SubmissionError(Fault(str(path), "not found", "expected a folder, a zip or an image"))
    faults: list[Fault] = []
    with contextlib.ExitStack() as cleanup:
        cleanup.callback(forget_decoded)
        folder = path
        try:
            if is_zip(path):
                try:
                    scratch = tempfile.TemporaryDirectory(prefix="denoise-score-")
                except OSError as error:
                    raise no_room(error) from error
                folder = Path(cleanup.enter_context(scratch))
                pixels = sum(math.prod(target.stack.shape) for target in targets.files)
                unpack(path, folder, pixels, workers, faults)
            submission = _match(folder, targets, faults)
        except RefusedError as refusal:
            raise SubmissionError(*faults, refusal.of(path.name or "submission")) from refusal
        if faults:
            more = pixel_faults(list(submission.predictions.values()), workers)
            raise SubmissionError(*faults, *more)
        yield submission
