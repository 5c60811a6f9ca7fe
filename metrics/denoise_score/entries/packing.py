"""Entries as platforms export them: inside a zip of zips, or as a lone file with no case's name."""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from denoise_score import limits
from denoise_score.engine.workers import Workers
from denoise_score.errors import Fault, RefusedError, SetupError, SubmissionError
from denoise_score.inputs.archive import Archive, is_zip, open_archive
from denoise_score.inputs.challenge import Challenge, Targets
from denoise_score.inputs.listing import File, is_single, list_files
from denoise_score.inputs.names import case_name, fold, is_archive, is_companion

_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)


class Entry(NamedTuple):
    """Where an entry is: at `path` or, if it has a `member`, under that name in the zip there."""

    path: Path
    member: str = ""


def has_uuid(name: str) -> bool:
    """Whether a name is as Grand Challenge gives an output: a UUID, with or without a suffix."""
    return bool(_UUID.fullmatch(case_name(name)))


def _budget(targets: Targets) -> limits.Budget:
    """As much as one entry may take, which may hold files for the datasets that are not chosen."""
    unchosen = [(1, 1)] * (len(targets.found.targets) - len(targets.files))
    return limits.Budget(*(target.whole.shape for target in targets.files), *unchosen)


def members_of(path: Path, targets: Targets) -> list[str]:
    """The files in a zip of entries."""
    faults: list[Fault] = []
    try:
        with open_archive(path, _budget(targets)) as archive:
            files = archive.files(faults)
    except RefusedError as refusal:
        raise SetupError(refusal.of(str(path))) from refusal
    if faults:
        raise SetupError(*(replace(it, subject=f"{path}, {it.subject}") for it in faults))
    return [file.label for file in files]


def _unpacked(archive: Archive, file: File, name: str) -> Path:
    if refusal := archive.unpack([file.path], Workers()).get(file.path):
        raise refusal
    return file.path.rename(archive.folder / name)


@contextlib.contextmanager
def _blaming(name: str) -> Iterator[None]:
    try:
        yield
    except RefusedError as refusal:
        raise SubmissionError(refusal.of(name)) from refusal


@contextlib.contextmanager
def on_disk(entry: Entry, targets: Targets) -> Iterator[Path]:
    """The entry's own path. A member is unpacked alone, and is removed again at the end."""
    if not entry.member:
        yield entry.path
        return
    with contextlib.ExitStack() as cleanup:
        with _blaming(entry.member):
            archive = cleanup.enter_context(open_archive(entry.path, _budget(targets)))
            file = next((it for it in archive.files([]) if it.label == entry.member), None)
            if not file:
                raise RefusedError("not found", "the zip has changed; run again")
            path = _unpacked(archive, file, "entry.zip")
        yield path


def _lone_file(path: Path, targets: Targets, cleanup: contextlib.ExitStack) -> Path | None:
    """The one file of a folder or zip, if it holds no other and that is named by a UUID."""
    faults: list[Fault] = []
    budget = _budget(targets)
    archive = cleanup.enter_context(open_archive(path, budget)) if is_zip(path) else None
    files = (
        archive.files(faults)
        if archive
        else list_files(path, faults, targets.boundary(path), budget.most(limits.ENTRIES))
    )
    files = [file for file in files if not is_companion(file.name)]
    if faults or len(files) != 1 or not has_uuid(files[0].name):
        return None
    return _unpacked(archive, files[0], files[0].name) if archive else files[0].path


@contextlib.contextmanager
def with_lone_file(path: Path, challenge: Challenge) -> Iterator[tuple[Path, Challenge]]:
    """What to score, and against what. A lone file is for the only target, whatever its name."""
    targets, found = challenge.targets, challenge.targets.found
    with contextlib.ExitStack() as cleanup:
        lone = None
        if len(targets.files) == 1 and (is_zip(path) or not is_single(path)):
            with contextlib.suppress(RefusedError):  # scoring will say what is wrong
                lone = _lone_file(path, targets, cleanup)
        elif len(targets.files) == 1 and not is_archive(path.name):
            # A file that is named after another dataset's target is not meant for this one.
            is_claimed = any(fold(it.name) == fold(case_name(path.name)) for it in found.targets)
            lone = None if is_claimed else path
        if lone and not is_single(found.path):
            # A ground truth that is one file takes a prediction of any name.
            found = replace(found, path=found.path.joinpath(*found.chosen[0].file.parts))
        yield lone or path, replace(challenge, targets=replace(targets, found=found))
