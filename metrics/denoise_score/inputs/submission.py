"""Opens a submission: one stack of the right shape for each target, or all that is wrong."""

import contextlib
import functools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from denoise_score import limits
from denoise_score.engine.workers import Workers
from denoise_score.errors import Fault, RefusedError, SubmissionError, noting
from denoise_score.images.blocks import forget_decoded
from denoise_score.images.formats import open_stack
from denoise_score.images.stack import Stack
from denoise_score.inputs.archive import is_zip, open_archive
from denoise_score.inputs.cases import Target
from denoise_score.inputs.challenge import Targets
from denoise_score.inputs.matching import match_files
from denoise_score.inputs.names import case_name, fold, some_of
from denoise_score.inputs.source import Source

_MOST_STRAY_FAULTS = 100
_PIXELS_PER_TASK = 2**22


@dataclass(frozen=True)
class Labelled:
    """A stack, and what to call it in a message.

    Attributes:
        path: Where it is on disk, or None for an array. A zip's member has a temporary name.
    """

    label: str
    stack: Stack
    path: Path | None = None

    def __iter__(self) -> Iterator[Any]:
        return iter((self.label, self.stack))


@dataclass(frozen=True)
class Submission:
    """A prediction for each target, with its header checked and its pixels not yet read."""

    predictions: Mapping[Target, Labelled]
    notes: Sequence[str] = ()


def pixel_faults(
    images: Sequence[Labelled], workers: Workers, private: bool = False
) -> list[Fault]:
    """Read every plane, and return the first fault of each file that has one."""
    faults: dict[Labelled, Fault] = {}

    def read(task: tuple[Labelled, range]) -> Fault | None:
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


def _match(source: Source, targets: Targets, workers: Workers, faults: list[Fault]) -> Submission:
    offers, others = source.offers(faults)
    del faults[len(targets.found.targets) + _MOST_STRAY_FAULTS :]
    files, spare = match_files(targets.files, targets.found.datasets, offers, others, faults)
    matched = [(target, file) for target, file in zip(targets.files, files, strict=True) if file]
    refusals = source.fetch([file.path for _, file in matched], workers)
    predictions = {}
    for target, file in matched:
        # Stored channels-last, a TIFF may have a page for each row.
        budget = limits.Budget(*{target.whole.shape, target.stored_shape}, share=1 / len(files))
        with noting(faults, file.label):
            if file.path in refusals:
                raise refusals[file.path]
            stack = open_stack(file.path, budget, functools.partial(source.locate, file))
            predictions[target] = Labelled(file.label, target.fit(stack), file.path)
    # With one dataset chosen, files for the other datasets are expected, and get no note.
    expected = {fold(it.name) for it in targets.found.targets}
    expected -= {fold(it.name) for it in targets.files}
    unused = [it.label for it in spare + others if fold(case_name(it.mended[-1])) not in expected]
    notes = [f"these files match no case and are ignored: {some_of(unused)}"] if unused else []
    return Submission(predictions, notes)


@contextlib.contextmanager
def open_submission(path: Path, targets: Targets, workers: Workers) -> Iterator[Submission]:
    """The submission with its headers checked. Of the targets, only names and shapes are used."""
    if not (path.is_dir() or path.is_file()):
        raise SubmissionError(Fault(str(path), "not found", "expected a folder, a zip or an image"))
    faults: list[Fault] = []
    # With one dataset chosen, the files for the others may be there too.
    unscored = [(1, 1)] * (len(targets.found.targets) - len(targets.files))
    budget = limits.Budget(*(target.whole.shape for target in targets.files), *unscored)
    with contextlib.ExitStack() as cleanup:
        cleanup.callback(forget_decoded)
        try:
            archive = cleanup.enter_context(open_archive(path, budget)) if is_zip(path) else None
            source = Source(path, archive, targets, budget)
            submission = _match(source, targets, workers, faults)
        except RefusedError as refusal:
            raise SubmissionError(*faults, refusal.of(path.name or "submission")) from refusal
        if faults:
            more = pixel_faults(list(submission.predictions.values()), workers)
            raise SubmissionError(*faults, *more)
        yield submission
