"""Lists a folder's files, and keeps a submission from reaching outside itself."""

import itertools
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from denoise_score import limits
from denoise_score.errors import Fault, RefusedError, leaves_submission, require_resources
from denoise_score.images.formats import folder_format
from denoise_score.inputs.names import is_image, is_junk, mend, split_path


def store_depth(parts: tuple[str, ...]) -> int:
    """How many of these parts lead to a store that the file lies in, or 0 if it lies in none."""
    return next((at for at, name in enumerate(parts[:-1], 1) if folder_format(name)), 0)


class File(NamedTuple):
    """A file, and the folders and name that lead to it from the root.

    Attributes:
        frames: If it is a folder of frames, those in their order. `path` is then the first one's.
    """

    path: Path
    parts: tuple[str, ...]
    frames: tuple["File", ...] = ()

    @property
    def name(self) -> str:
        """The file's own name."""
        return self.parts[-1]

    @property
    def label(self) -> str:
        """What messages call it: its path from the root."""
        return "/".join(self.parts)

    @property
    def is_image(self) -> bool:
        """Whether it is named as an image, or is one of the images in a store."""
        return is_image(self.name) or bool(store_depth(self.parts))

    @property
    def whole(self) -> "File":
        """The store that it lies in, or else the file itself."""
        depth = store_depth(self.parts)
        return (
            File(self.path.parents[len(self.parts) - depth - 1], self.parts[:depth])
            if depth
            else self
        )

    @property
    def mended(self) -> tuple[str, ...]:
        """The parts as they were before a platform's unzip, which mangles `\\` and UTF-8."""
        if (label := self.label).isascii() and "\\" not in label:
            return self.parts
        return tuple(map(mend, split_path(label)))


def real_path(path: Path) -> Path:
    """The absolute path with all links followed. It need not exist."""
    return Path(os.path.realpath(path))


@dataclass(frozen=True)
class Boundary:
    """The files that a submission may refer to: those below its root, except any secrets.

    Attributes:
        secrets: The real paths of the files and folders that hold targets or masks.
        follows_links: Whether links may lead out of the root, though never to a secret.
    """

    root: Path
    secrets: frozenset[str] = frozenset()
    follows_links: bool = False

    def hides(self, real: Path) -> bool:
        """Whether this real path is a secret, or lies in one."""
        folders = itertools.accumulate(real.parts, os.path.join)
        return not self.secrets.isdisjoint(folders)

    def admit(self, path: Path, what: str = "each file that an image needs") -> Path:
        """The real path, if it lies inside. `what` names its source in the refusal."""
        if "\0" in str(path):
            raise leaves_submission(what)
        try:
            real = real_path(path)
        except (RecursionError, UnicodeError):  # a chain of a thousand links, or no name at all
            raise leaves_submission(what) from None
        if self.hides(real) or not (self.follows_links or real.is_relative_to(self.root)):
            raise leaves_submission(what)
        return real


def is_unwanted(path: str) -> bool:
    """Whether a path from a zip is junk, lies in junk, or stands for a folder."""
    parts = split_path(path)
    return not parts or path.endswith(("/", "\\")) or any(map(is_junk, {*parts} - {".."}))


def list_files(
    root: Path, faults: list[Fault], boundary: Boundary | None = None, most: int = limits.FILES
) -> list[File]:
    """The regular files and the stores below `root`, without junk, sorted.

    With no boundary, links are trusted.
    """
    files, seen = [], 0
    excluded = boundary.secrets if boundary else ()
    folders: list[tuple[tuple[str, ...], tuple[Path, ...]]] = [((), (real_path(root),))]
    while folders:
        parts, trail = folders.pop()
        try:
            with os.scandir(trail[-1]) as listing:
                entries = list(itertools.islice(listing, most + 1 - seen))
        except OSError as error:
            require_resources(error)
            faults.append(Fault("/".join(parts) or ".", "unreadable folder", str(error.strerror)))
            continue
        seen += len(entries)
        limits.require_at_most(most, seen, "files and folders")
        if boundary:
            limits.require_at_most(limits.FOLDER_DEPTH, len(parts), "levels of folders")
        for entry in entries:
            if (is_unwanted if boundary else is_junk)(entry.name) or entry.path in excluded:
                continue
            file = File(trail[-1] / entry.name, (*parts, entry.name))
            if not entry.is_symlink():
                is_folder, is_file = entry.is_dir(), entry.is_file()
            else:
                try:
                    path = boundary.admit(file.path, "a link") if boundary else real_path(file.path)
                except RefusedError as refusal:
                    faults.append(refusal.of(file.label))
                    continue
                # A linked folder that is inside a submission is listed under its own name.
                is_listed = boundary and path.is_relative_to(boundary.root)
                is_folder = not is_listed and os.path.isdir(path) and path not in trail
                # A broken link is listed, so that a lost target is reported and not skipped.
                is_file = os.path.isfile(path) or not os.path.exists(path)
                if folder_format(entry.name) and os.path.isdir(path):
                    is_folder = True  # and it keeps the link's name, which says its format
                else:
                    file = File(path, file.parts)
            if is_folder and folder_format(entry.name):
                files.append(file)
            elif is_folder:
                folders.append((file.parts, (*trail, file.path)))
            elif is_file:
                files.append(file)
    faults.sort(key=str)
    return sorted(files, key=lambda file: file.parts)


def is_single(path: Path) -> bool:
    """Whether this is one file or one image, and not a folder of them."""
    return path.is_file() or (path.is_dir() and bool(folder_format(path.name)))


def all_files(path: Path) -> Iterator[tuple[str, Path]]:
    """A file, or all that a folder holds, by relative name. Hidden files and links are included."""
    if path.is_file():
        yield "", path
    for folder, folders, files in os.walk(path):
        for name in files + [name for name in folders if Path(folder, name).is_symlink()]:
            yield Path(folder, name).relative_to(path).as_posix(), Path(folder, name)


def shared_folders(paths: Iterable[tuple[str, ...]]) -> tuple[str, ...]:
    """The wrapper folders that all the files with these parts lie in."""
    levels = zip(*(path[:-1] for path in paths), strict=False)
    return tuple(names[0] for names in itertools.takewhile(lambda n: len(set(n)) == 1, levels))
