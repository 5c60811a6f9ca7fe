"""Stores entries' scores under a digest of their files, so that only changed ones are rescored."""

import contextlib
import hashlib
import json
import os
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from blake3 import blake3

from denoise_score.engine.workers import Workers
from denoise_score.outputs.folder import write_files

# A file changed more lately than this could change again within its time stamp's resolution.
_SETTLED_NANOSECONDS = 2 * 10**9


def digest(*facts: object) -> str:
    """The SHA-256 of some values that JSON can hold."""
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()


def file_digest(path: Path, method: Any = blake3) -> str:
    """A digest of a file's bytes. BLAKE3 is as safe as SHA-256, and over twice as fast."""
    with open(path, "rb") as file:
        return str(hashlib.file_digest(file, method).hexdigest())


def _content(path: Path, of_file: Callable[[Path], str]) -> str:
    if path.is_symlink():
        return f"link to {os.readlink(path)}"
    return of_file(path) if path.is_file() else "no file"


@dataclass(frozen=True)
class ScoreCache:
    """A folder with one JSON file for each key. Without a folder, nothing is stored."""

    folder: Path | None
    workers: Workers

    def get(self, key: str) -> Any:
        """The value stored under a key, or None if it is missing or damaged."""
        with contextlib.suppress(OSError, ValueError):
            return json.loads((self.folder / key).read_bytes()) if self.folder else None
        return None

    def put(self, key: str, value: object) -> None:
        """Store a value under a key."""
        if self.folder:
            write_files(self.folder, {key: json.dumps(value)})

    def fingerprint(
        self, files: Mapping[str, Path], content: Callable[[Path], str] = file_digest
    ) -> str:
        """A digest of the files' names and contents. Untouched files are not read again.

        `content` gives the digest of one file, or of the part of it that counts.
        """
        names = sorted(files)
        now = time.time_ns()
        stats = [files[name].lstat() for name in names]
        # A program can set a file's modification time back, but not its ctime.
        stamps = [(s.st_dev, s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for s in stats]
        key = digest(names, stamps)
        if isinstance(known := self.get(key), str):
            return known
        contents = self.workers.map(lambda name: _content(files[name], content), names)
        found = digest(names, list(contents))
        is_settled = all(now - stat.st_ctime_ns > _SETTLED_NANOSECONDS for stat in stats)
        if is_settled and os.name == "posix":  # on Windows, st_ctime is the time of creation
            self.put(key, found)
        return found
