"""A zipped submission. Only the members that are needed are unpacked, under names of our own."""

import contextlib
import copy
import io
import re
import stat
import tempfile
import threading
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from denoise_score import limits
from denoise_score.engine.workers import Workers
from denoise_score.errors import (
    Fault,
    RefusedError,
    damaged,
    decoding,
    leaves_submission,
    noting,
    reading,
    writing_temporary_files,
)
from denoise_score.inputs.listing import File, is_unwanted
from denoise_score.inputs.names import mend, split_path

_PIECE_BYTES, _MOST_INFLATED_BYTES = 2**18, 2**20  # at a time
_ENCRYPTED, _UTF_8 = 1, 0x800  # a member's flags


def is_zip(path: Path) -> bool:
    """Whether this is a file that is named as a zip."""
    return path.suffix.lower() == ".zip" and path.is_file()


class _Guarded(io.BufferedReader):
    """Refuses reads of over `most` bytes, so that zipfile cannot load a huge list of files."""

    most = 0

    def read(self, size: int | None = -1, /) -> bytes:
        limits.require_at_most(self.most, size or 0, limits.ZIP_INDEX_BYTES.what)
        return super().read(size)


def _check(member: zipfile.ZipInfo, parts: list[str]) -> None:
    is_rooted = re.match(r"[/\\]|[A-Za-z]:", member.filename)
    if is_rooted or ".." in parts or stat.S_ISLNK(member.external_attr >> 16):
        raise leaves_submission("a zip member may be no link, and its path")
    if member.flag_bits & _ENCRYPTED:
        raise RefusedError("unsupported zip", "it is encrypted; zip it without a password")
    # zipfile inflates the other methods without a bound.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise RefusedError(
            "unsupported zip",
            f"expected Deflate or no compression, found method {member.compress_type}; "
            "zip it with `python -m zipfile -c`",
        )
    if member.header_offset < 0 or member.compress_size > 1.25 * member.file_size + 1024:
        raise damaged("the zip gives it an impossible place or size")


def _pieces(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Iterator[bytes]:
    """A member's bytes, checked against its size and CRC.

    zipfile only finds them, since zlib-ng inflates and checks them 1.3 times as fast.
    """
    from zlib_ng import zlib_ng

    as_stored: Any = copy.copy(member)
    as_stored.compress_type, as_stored.CRC = zipfile.ZIP_STORED, None
    as_stored.file_size = member.compress_size
    inflater = zlib_ng.decompressobj(-zlib_ng.MAX_WBITS)
    left, checksum = member.file_size, 0
    with reading(), decoding(), archive.open(as_stored) as source:
        while left > 0 and not inflater.eof:
            piece = packed = inflater.unconsumed_tail or source.read(_PIECE_BYTES)
            if member.compress_type == zipfile.ZIP_DEFLATED:
                piece = inflater.decompress(packed, min(left, _MOST_INFLATED_BYTES))
            if not (packed or piece):
                break
            left, checksum = left - len(piece), zlib_ng.crc32(piece, checksum)
            yield piece
    if (left, checksum) != (0, member.CRC):
        raise damaged("it does not match the size and CRC that the zip gives it")


class Archive:
    """An open zip, and the temporary `folder` for its members."""

    def __init__(self, archive: zipfile.ZipFile, folder: Path, budget: limits.Budget) -> None:
        self._archive, self.folder, self._budget = archive, folder, budget
        self._packed: dict[Path, zipfile.ZipInfo] = {}
        self._refusals: dict[Path, RefusedError] = {}
        self._abandoned = threading.Event()

    def files(self, faults: list[Fault]) -> list[File]:
        """The members that are not junk, sorted, each with the path that it would unpack to."""
        members = self._archive.infolist()
        files: dict[tuple[str, ...], Path] = {}
        for member in members:
            parts = split_path(member.filename)
            limits.require_at_most(limits.FOLDER_DEPTH, len(parts) - 1, "levels of folders")
            self._budget.spend(limits.ENTRIES, 1 + len(parts) // 8)  # a deep path costs more
            if is_unwanted(member.filename):
                continue
            limits.require_at_most(limits.NAME_LENGTH, max(map(len, parts)), "characters in a name")
            if not member.flag_bits & _UTF_8:  # macOS writes UTF-8 names without saying so
                parts = [*map(mend, parts)]
            with noting(faults, parts[-1]):
                _check(member, parts)
                if (place := tuple(parts)) in files:
                    raise RefusedError("ambiguous case", "the zip holds this name twice; keep one")
                files[place] = self.folder / f"{self.folder.name}-{len(files)}"
                self._packed[files[place]] = member
        return [File(files[place], place) for place in sorted(files)]

    def packed_bytes(self, path: Path) -> int:
        """The size that this file will have, or 0 if it is not waiting to be unpacked."""
        return self._packed[path].file_size if path in self._packed else 0

    def unpack(
        self, paths: list[Path], workers: Workers, watch: Callable[[int], None] | None = None
    ) -> dict[Path, RefusedError]:
        """Unpack those of these files that are still packed, and say which are damaged.

        With a `watch`, a file has its full size at once, and that is told how much is written.
        """
        wanted = [(path, self._packed.pop(path)) for path in paths if path in self._packed]
        self._budget.spend(limits.ZIP_BYTES, sum(member.file_size for _, member in wanted))
        with writing_temporary_files():
            for path, _ in wanted:  # here, so that no worker adds one while the folder is removed
                path.touch()
            try:
                list(workers.map(lambda item: self._extract(*item, watch), wanted))
            except BaseException:
                self._abandoned.set()
                raise
        return self._refusals

    def _extract(
        self, path: Path, member: zipfile.ZipInfo, watch: Callable[[int], None] | None
    ) -> None:
        try:
            with open(path, "r+b") as file:
                if watch:
                    file.truncate(member.file_size)
                for piece in _pieces(self._archive, member):
                    if self._abandoned.is_set():
                        break
                    file.write(piece)
                    if watch:
                        file.flush()
                        watch(file.tell())
        except RefusedError as refusal:
            self._refusals[path] = refusal


@contextlib.contextmanager
def open_archive(path: Path, budget: limits.Budget) -> Iterator[Archive]:
    """The zip at this path. What is unpacked from it is removed at the end."""
    with contextlib.ExitStack() as cleanup:
        with reading():
            file = cleanup.enter_context(_Guarded(io.FileIO(path)))
            file.most = budget.most(limits.ZIP_INDEX_BYTES)
            with decoding():
                archive = cleanup.enter_context(zipfile.ZipFile(file))
        with writing_temporary_files():
            folder = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="denoise-score-"))
        yield Archive(archive, Path(folder), budget)
