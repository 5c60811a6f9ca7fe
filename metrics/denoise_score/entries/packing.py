"""Entries that lie in a zip of zips, as in Codabench's bulk download."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from denoise_score.engine.workers import Workers
from denoise_score.errors import Fault, RefusedError, SetupError, SubmissionError
from denoise_score.inputs.archive import open_archive
from denoise_score.inputs.challenge import Targets


class Entry(NamedTuple):
    """Where an entry is: at `path` or, if it has a `member`, under that name in the zip there."""

    path: Path
    member: str = ""


def members_of(path: Path, targets: Targets) -> list[str]:
    """The files in a zip of entries."""
    faults: list[Fault] = []
    try:
        with open_archive(path, targets.budget()) as archive:
            files = archive.files(faults)
    except RefusedError as refusal:
        raise SetupError(refusal.of(str(path))) from refusal
    if faults:
        raise SetupError(*(replace(it, subject=f"{path}, {it.subject}") for it in faults))
    return [file.label for file in files]


@contextlib.contextmanager
def on_disk(entry: Entry, targets: Targets) -> Iterator[Path]:
    """The entry's own path. A member is unpacked alone, and is removed again at the end."""
    if not entry.member:
        yield entry.path
        return
    with contextlib.ExitStack() as cleanup:
        try:
            archive = cleanup.enter_context(open_archive(entry.path, targets.budget()))
            file = next((it for it in archive.files([]) if it.label == entry.member), None)
            if not file:
                raise RefusedError("not found", "the zip has changed; run again")
            if refusal := archive.unpack([file.path], Workers()).get(file.path):
                raise refusal
        except RefusedError as error:
            raise SubmissionError(error.of(entry.member)) from error
        yield file.path.rename(archive.folder / "entry.zip")
