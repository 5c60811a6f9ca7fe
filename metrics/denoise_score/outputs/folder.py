"""Writes results whole or not at all."""

import contextlib
import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import BinaryIO, TypeAlias

from denoise_score.errors import Fault, SetupError

Content: TypeAlias = str | Callable[[BinaryIO], object]


@contextlib.contextmanager
def writing(folder: Path) -> Iterator[None]:
    """Blame the set-up if the system refuses what is written to this folder."""
    try:
        yield
    except OSError as error:
        detail = f"{error.strerror}; choose or mount an output folder that this user can write to"
        raise SetupError(Fault(str(folder), "cannot write the results", detail)) from error


def require_writable(folder: Path) -> None:
    """Create the output folder and check that it is writable, before any scoring starts."""
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        probe = _draft(folder / "probe")
        probe.touch()
        probe.unlink()


def _draft(path: Path) -> Path:
    return path.with_name(f".{path.name}.{os.urandom(4).hex()}")


def write_files(folder: Path, files: Mapping[str, Content]) -> None:
    """Earlier files of these names stay until all the new ones are complete."""
    drafts = {name: _draft(folder / name) for name in files}
    with writing(folder), contextlib.ExitStack() as cleanup:
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            drafts[name].parent.mkdir(exist_ok=True)
            cleanup.callback(drafts[name].unlink, missing_ok=True)
            if (folder / name).is_dir():
                raise IsADirectoryError(0, f"{name} is a folder")
            with open(drafts[name], "wb") as file:
                if isinstance(content, str):
                    file.write(content.encode(errors="backslashreplace"))
                else:
                    content(file)
        for name, draft in drafts.items():
            os.replace(draft, folder / name)
