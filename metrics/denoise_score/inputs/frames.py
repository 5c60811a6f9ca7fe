"""A folder of single frames in place of a stack, and a stack in place of such a folder."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from denoise_score.arrays import Plane
from denoise_score.errors import RefusedError
from denoise_score.images.stack import Stack, squeezed
from denoise_score.inputs.cases import Target
from denoise_score.inputs.crop import Margins
from denoise_score.inputs.listing import File
from denoise_score.inputs.names import fold

_NUMBER = re.compile("[0-9]+")


def without_numbers(name: str) -> str:
    """What the names of a movie's frames share."""
    return _NUMBER.sub("0", fold(name))


def numbers(name: str) -> tuple[int, ...]:
    """The numbers in a name, by which frame 2 comes before frame 10."""
    return tuple(map(int, _NUMBER.findall(name)))


def as_frames(files: Sequence[File]) -> File | None:
    """These files as one image, if they share a folder and their names differ only in numbers."""
    kinds = {(file.mended[:-1], without_numbers(file.mended[-1])) for file in files}
    if len(files) < 2 or len(kinds) > 1:
        return None
    by_number = {numbers(file.mended[-1]): file for file in files}
    frames = tuple(by_number[key] for key in sorted(by_number))
    folder = frames[0].mended[:-1] or (".",)
    return File(frames[0].path, folder, frames) if len(frames) == len(files) else None


def by_folder(files: Iterable[File]) -> list[list[File]]:
    """The files of each folder."""
    folders = defaultdict(list)
    for file in files:
        folders[file.mended[:-1]].append(file)
    return list(folders.values())


def frame_folders(files: Iterable[File]) -> list[File]:
    """The folders that hold one series of frames. Single files beside it do not matter."""
    found = []
    for own in by_folder(files):
        kinds = defaultdict(list)
        for file in own:
            kinds[without_numbers(file.mended[-1])].append(file)
        series = [it for it in kinds.values() if len(it) > 1]
        if len(series) == 1 and (folder := as_frames(series[0])):
            found.append(folder)
    return found


def _joined(frames: Sequence[Stack]) -> Stack:
    """Stacks of one shape as one, with a new first axis."""
    first = frames[0]

    def decode(index: int) -> Plane:
        return frames[index // first.count].decode(index % first.count)

    return replace(first, shape=(len(frames), *first.shape), decode=decode, labels="")


def open_frames(folder: File, open_file: Callable[[File], Stack]) -> Stack:
    """A folder's frames as one stack. A refusal names the frame that is at fault."""
    frames: list[Stack] = []
    for file in folder.frames:
        try:
            frames.append(frame := open_file(file))
        except RefusedError as refusal:
            raise RefusedError(refusal.cause, f"in {file.name}, {refusal.detail}") from refusal
        if (frame.shape, frame.components) != (frames[0].shape, frames[0].components):
            detail = f"{folder.frames[0].name} is {frames[0].shape}, but {file.name} is not"
            raise RefusedError("frames of different shapes", detail)
    return _joined(frames)


def require_single_frames(folder: File, stack: Stack, target: Target) -> None:
    """Refuse numbered files that are stacks themselves: they are several runs, and not frames."""
    axes = len(squeezed(stack.shape[1:-2])) - (stack.components > 1)
    if axes >= len(squeezed(target.whole.shape[:-2])):
        raise RefusedError(
            "ambiguous case",
            f"expected one file or single frames for {target.label}, found {len(folder.frames):,} "
            f"files of shape {stack.shape[1:]}; keep one, or choose one with --names",
        )


def as_one_target(name: str, frames: Sequence[Target]) -> Target:
    """Targets of one shape as the frames of one."""
    first = frames[0]
    margins = first.margins and Margins(
        _joined([frame.whole for frame in frames]),
        (len(frames), *first.margins.shape),
        (0, *first.margins.widths),
    )
    stack = _joined([frame.stack for frame in frames])
    return Target(first.dataset, name, stack, first.channels_last, margins=margins)


def frame_of(stack: Stack, position: int, like: Stack) -> Stack:
    """One frame of a stack whose frames have the shape of `like`."""
    first = position * like.count
    return replace(stack, shape=like.shape, decode=lambda at: stack.decode(first + at), labels="")
