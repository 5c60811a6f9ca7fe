"""Opens a submission: one stack of the right shape for each target, or all that is wrong."""

import contextlib
import functools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from denoise_score import limits
from denoise_score.engine.workers import Workers
from denoise_score.errors import Fault, RefusedError, SubmissionError, noting
from denoise_score.images.blocks import forget_decoded
from denoise_score.images.formats import open_stack
from denoise_score.images.stack import Stack
from denoise_score.inputs.archive import Archive, is_zip, open_archive
from denoise_score.inputs.cases import Target
from denoise_score.inputs.challenge import Targets
from denoise_score.inputs.frames import frame_of, open_frames, require_single_frames
from denoise_score.inputs.listing import File
from denoise_score.inputs.matcher import Offer, members
from denoise_score.inputs.predictions import Match, find_matches
from denoise_score.inputs.source import Source

_Found = TypeVar("_Found")
_HeadStart = Callable[[Archive, Match], None] | None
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


@dataclass(frozen=True)
class Submission:
    """A prediction for each target, with its header checked and its pixels not yet read.

    Attributes:
        unused: The images that match no target.
    """

    predictions: Mapping[Target, Labelled]
    notes: Sequence[str] = ()
    unused: Sequence[str] = ()


def target_images(targets: Iterable[Target]) -> list[Labelled]:
    """Each target and any mask of it, under the target's label."""
    return [
        Labelled(target.label, stack)
        for target in targets
        for stack in (target.stack, *target.companions.values())
    ]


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


def _open(source: Source, file: File, target: Target, share: float) -> Stack:
    """A prediction's header, read at a cost that follows the size of its target."""
    # Stored channels-last, a TIFF may have a page for each row.
    shapes = {target.whole.shape, target.stored_shape}
    if count := len(file.frames):
        if count > target.whole.count:
            detail = f"expected {target.whole.shape}, found {count:,} frames; remove the extra ones"
            raise RefusedError("wrong shape", detail)
        shapes = {(math.ceil(math.prod(it[:-2]) / count), *it[-2:]) for it in shapes}

    def open_file(own: File) -> Stack:
        budget = limits.Budget(*shapes, share=share / max(count, 1))
        source.require(own.path)
        return open_stack(own.path, budget, functools.partial(source.locate, own))

    if not file.frames:
        return open_file(file)
    stack = open_frames(file, open_file)
    require_single_frames(file, stack, target)
    return stack


def _match(
    source: Source, targets: Targets, workers: Workers, faults: list[Fault], head_start: _HeadStart
) -> Submission:
    """Find each target's file, and check its header and its shape."""
    matches, notes, unused = find_matches(source, targets, faults)
    if head_start and source.archive and len(matches) == 1 and not faults:
        head_start(source.archive, matches[0])
    source.fetch([it.path for it in members([match.file for match in matches])], workers)
    predictions = {}
    for target, file, frames in matches:
        with noting(faults, file.label):
            stack = target.fit(_open(source, file, target, 1 / len(matches)))
            if not frames:
                predictions[target] = Labelled(file.label, stack, file.path)
            for at, frame in enumerate(frames):
                own = frame_of(stack, at, frame.stack)
                predictions[frame] = Labelled(f"{file.label}[{at}]", own, file.path)
    in_order = {it: predictions[it] for it in targets.files if it in predictions}
    return Submission(in_order, notes, [file.label for file in unused if file.is_image])


@contextlib.contextmanager
def _opened(
    path: Path, targets: Targets, examine: Callable[[Source, list[Fault]], _Found]
) -> Iterator[tuple[_Found, list[Fault]]]:
    """What `examine` makes of a submission's files, and the faults that it found."""
    if not (path.is_dir() or path.is_file()):
        raise SubmissionError(Fault(str(path), "not found", "expected a folder, a zip or an image"))
    faults: list[Fault] = []
    budget = targets.budget()
    with contextlib.ExitStack() as cleanup:
        cleanup.callback(forget_decoded)
        try:
            archive = cleanup.enter_context(open_archive(path, budget)) if is_zip(path) else None
            found = examine(Source(path, archive, targets, budget), faults)
        except RefusedError as refusal:
            raise SubmissionError(*faults, refusal.of(path.name or "submission")) from refusal
        yield found, faults


@contextlib.contextmanager
def open_submission(
    path: Path,
    targets: Targets,
    workers: Workers,
    offers: list[Offer] | None = None,
    head_start: _HeadStart = None,
) -> Iterator[Submission]:
    """The submission with its headers checked. Of the targets, only names and shapes are used.

    `offers` are the only files to consider, if a platform would pass on just those.
    `head_start` is told of a zip's only prediction before that is unpacked.
    """

    def match(source: Source, faults: list[Fault]) -> Submission:
        source.chosen = offers
        return _match(source, targets, workers, faults, head_start)

    with _opened(path, targets, match) as (submission, faults):
        if faults:
            more = pixel_faults(list(submission.predictions.values()), workers)
            raise SubmissionError(*faults, *more)
        yield submission


def present_targets(path: Path, targets: Targets) -> set[Target]:
    """The targets that the submission has a file for. No image is opened."""

    def match(source: Source, faults: list[Fault]) -> list[Match]:
        return find_matches(source, targets, faults, is_subset=True).matches

    with _opened(path, targets, match) as (matches, faults):
        if faults:
            raise SubmissionError(*faults)
    return {target for match in matches for target in match.frames or [match.target]}
