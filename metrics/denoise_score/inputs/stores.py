"""Folders that hold images in a format of their own, as a Zarr store does."""

import contextlib
import functools
import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

from denoise_score import limits
from denoise_score.errors import Fault, RefusedError, SetupError
from denoise_score.images.formats import folder_format, images_in
from denoise_score.inputs.listing import File, is_single, list_files, store_depth

_HEADERS = ("zarr.json", ".zgroup", ".zarray")  # each group and array has one of these


def named_as_store(files: list[File], name: str) -> list[File]:
    """A submission's files. If it is itself a store, they are put in a folder of this name."""
    if not any(file.label in _HEADERS for file in files):
        return files
    name = name if folder_format(name) else f"{name}.zarr"
    return [File(file.path, (name, *file.parts)) for file in files]


def _headers(store: Path, budget: limits.Budget) -> Iterator[tuple[str, ...]]:
    """The headers of a store on disk. Its folders of chunks, which may be vast, are not entered."""
    folders: list[tuple[str, ...]] = [()]
    while folders:
        folder = store.joinpath(*(parts := folders.pop()))
        own = [name for name in _HEADERS if os.path.lexists(folder / name)]
        yield from ((*parts, name) for name in own)
        is_chunks = not own and parts[-1:] == ("c",)  # as version 3 calls their folder
        if ".zarray" not in own and not is_chunks:
            with os.scandir(folder) as entries:
                for entry in entries:
                    budget.spend(limits.ENTRIES, 1)
                    folders += [(*parts, entry.name)] * entry.is_dir(follow_symlinks=False)


def with_stores(
    files: list[File],
    root: Path,
    budget: limits.Budget | None = None,
    locate: Callable[[File, str], Path] | None = None,
) -> list[File]:
    """The same files, but with the images of each store in place of the store or its members.

    A store's only image keeps the store's name. A submission comes with a `budget` and a `locate`.
    """
    found = []
    stores: dict[File, list[tuple[str, ...]]] = defaultdict(list)
    for file in files:
        if depth := store_depth(parts := file.mended):  # as in a zip, which has no folders
            stores[File(root.joinpath(*parts[:depth]), parts[:depth])].append(parts[depth:])
        elif folder_format(file.name) and file.path.is_dir():
            stores[file] = []
        else:
            found.append(file)
    for store, members in stores.items():
        images: list[tuple[str, ...]] = []
        # What is wrong with a store is told when it is opened, if it ever is.
        with contextlib.suppress(RefusedError, SetupError):
            headers = members or _headers(store.path, budget or limits.Budget())
            images = images_in(
                store.path, headers, budget, locate and functools.partial(locate, store)
            )
        if len(images) > 1:
            found += [File(store.path.joinpath(*it), store.parts + it) for it in images]
        else:
            # A store cannot find its own image in a zip. A target's is kept whole, to be packed.
            inner = images[0] if images and locate else ()
            found.append(File(store.path.joinpath(*inner), store.parts))
    return sorted(found, key=lambda file: file.parts)


def list_trusted(path: Path, faults: list[Fault]) -> list[File]:
    """The organiser's files at this path, which may be one file or one store."""
    files = [File(path, (path.name,))] if is_single(path) else list_files(path, faults)
    return with_stores(files, path)
