"""Unpacks a zipped submission, once its table of contents has been found harmless."""

import stat
import threading
import zipfile
from pathlib import Path, PurePosixPath, PureWindowsPath

from denoise_score import limits
from denoise_score.errors import Fault, RefusedError, SetupError, damaged
from denoise_score.files.listing import leaves_submission
from denoise_score.files.names import is_junk
from denoise_score.readers.stack import decoding
from denoise_score.workers import Workers

_PIECE_BYTES = 2**20


def is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and path.is_file()


def _open(path: Path) -> zipfile.ZipFile:
    try:  # macOS writes UTF-8 names without saying so
        return zipfile.ZipFile(path, metadata_encoding="utf-8")
    except UnicodeDecodeError:
        return zipfile.ZipFile(path)


def _check(member: zipfile.ZipInfo, name: PureWindowsPath) -> None:
    if name.anchor or ".." in name.parts or stat.S_ISLNK(member.external_attr >> 16):
        raise leaves_submission("a zip member may be no link, and its path")
    if member.flag_bits & 1:
        raise RefusedError("unsupported zip", "it is encrypted; zip it without a password")
    # zipfile inflates the other methods without a bound.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise RefusedError(
            "unsupported zip",
            f"expected Deflate or no compression, found method {member.compress_type}; "
            "zip it with `python -m zipfile -c`",
        )


def _members(archive: zipfile.ZipFile, faults: list[Fault]) -> dict[PurePosixPath, zipfile.ZipInfo]:
    members = {}
    for member in archive.infolist():
        name = PureWindowsPath(member.filename)  # takes both kinds of slash
        is_wanted = not member.filename.endswith(("/", "\\")) and name.parts
        if not is_wanted or any(is_junk(part) and part != ".." for part in name.parts):
            continue
        try:
            _check(member, name)
            if (place := PurePosixPath(*name.parts)) in members:
                raise RefusedError("ambiguous case", "the zip holds this name twice; keep one")
            members[place] = member
        except RefusedError as refusal:
            faults.append(refusal.of(name.name))
    return members


def unpack(
    path: Path, folder: Path, target_pixels: int, workers: Workers, faults: list[Fault]
) -> None:
    """Write the zip's files into `folder`. A damaged member is a fault and is left out."""
    with decoding():
        archive = _open(path)
    abandoned = threading.Event()

    def extract(item: tuple[PurePosixPath, zipfile.ZipInfo]) -> Fault | None:
        name, member = item
        try:
            with decoding():
                source = archive.open(member)
            with source, open(folder / name, "r+b") as copy:
                while not abandoned.is_set():
                    with decoding():
                        piece = source.read(_PIECE_BYTES)
                    if not copy.write(piece):
                        break
        except RefusedError as refusal:
            (folder / name).unlink()
            return refusal.of(str(name))
        return None

    with archive:
        limits.require_at_most(limits.FILES, len(archive.infolist()), "files and folders")
        members = _members(archive, faults)
        growth = limits.ZIP_GROWTH_BYTES + limits.ZIP_GROWTH_BYTES_PER_TARGET_PIXEL * target_pixels
        size = sum(member.file_size for member in members.values())
        limits.require_at_most(path.stat().st_size + growth, size, "bytes from this zip")
        _create(folder, list(members))
        try:
            faults += filter(None, workers.map(extract, list(members.items())))
        except OSError as error:
            raise no_room(error) from error
        finally:
            abandoned.set()


def _create(folder: Path, names: list[PurePosixPath]) -> None:
    """Make the files here, so that no worker adds one while the folder is being removed."""
    depth = max((len(name.parts) for name in names), default=0)
    limits.require_at_most(limits.ZIP_DEPTH, depth, "levels of folders")
    places = {place for name in names for place in (name, *name.parents)}
    limits.require_at_most(limits.FILES, len(places) - 1, "files and folders")
    try:
        for name in names:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).touch(exist_ok=False)
    except OSError as error:
        raise damaged(f"a member's name cannot be used ({error.strerror})") from error


def no_room(error: OSError) -> SetupError:
    detail = f"{error.strerror}; set TMPDIR to a writable folder with room"
    return SetupError(Fault("temporary folder", "cannot unpack a zip", detail))
