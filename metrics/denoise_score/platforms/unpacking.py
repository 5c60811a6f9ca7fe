"""Unpacks an uploaded zip as each platform does before the scorer sees it."""

import contextlib
import os
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

from denoise_score.errors import RefusedError, decoding, require_resources, writing_temporary_files
from denoise_score.inputs.listing import shared_folders


def unpacked_bytes(path: Path) -> int:
    """How much room all the members of a zip take."""
    with zipfile.ZipFile(path) as archive:
        return sum(member.file_size for member in archive.infolist())


def _unpack(path: Path, folder: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        for member in archive.infolist():
            try:
                with decoding():
                    archive.extract(member, folder)
            except (RefusedError, OSError) as error:
                if isinstance(error, OSError):
                    require_resources(error)
                why = error.detail if isinstance(error, RefusedError) else error.strerror
                detail = f"the platforms unpack every member, and {member.filename} fails: {why}"
                raise RefusedError("cannot be unpacked", detail) from error


@contextlib.contextmanager
def as_unpacked(path: Path) -> Iterator[dict[str, Path]]:
    """The folder that the scorer would be given, by the name of the platform."""
    with contextlib.ExitStack() as cleanup:
        with writing_temporary_files():
            top = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="denoise-score-")))
        whole, stripped = top / "res", top / "input"
        _unpack(path, whole)
        files = [it.relative_to(whole).parts for it in whole.rglob("*") if it.is_file()]
        wrappers = shared_folders(parts for parts in files if parts[0] != "__MACOSX")
        with writing_temporary_files():
            shutil.copytree(whole.joinpath(*wrappers), stripped, copy_function=os.link)
            (stripped / "inputs.json").touch()
            (whole / "metadata").touch()
        yield {"Grand Challenge": stripped, "Codabench": whole}
