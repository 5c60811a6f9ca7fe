"""The registry of formats. To add one, write its module and add a line to FORMATS."""

import functools
import importlib
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from denoise_score.engine.workers import no_fork
from denoise_score.errors import RefusedError, missing_extra, reading
from denoise_score.images.formats.unread import how_to_convert
from denoise_score.images.stack import Stack, Unopened
from denoise_score.limits import Budget


class Format(NamedTuple):
    """One way to store an image.

    Attributes:
        module: The module whose `read_header` makes a stack of it. It is imported when needed.
        suffixes: A pattern for what follows the dot in its names.
        start: A pattern for the start of its files, or None if an image is a whole folder.
        library: The package of the `formats` extra that it needs, if any.
    """

    module: str
    suffixes: str
    start: bytes | None
    library: str = ""


FORMATS = {
    "TIFF": Format(".tiff", r"(ome\.)?(tiff?|btf|tf8)|lsm|stk", rb"II[*+]\0|MM\0[*+]"),
    "NumPy": Format(".npy", "npy", rb"\x93NUMPY"),
    "PNG": Format(".picture", "png", rb"\x89PNG"),
    "JPEG": Format(".picture", "jpe?g", rb"\xff\xd8\xff"),
    "BMP": Format(".picture", "bmp", rb"BM"),
    "MetaImage": Format(".metaimage", "mha|mhd", rb"(?s).*(NDims|ObjectType)"),
    "HDF5": Format(".hdf5", "h5|hdf5?", rb"(?s)(.{512})?\x89HDF", "h5py"),
    "MRC": Format(".mrc", "mrcs?|map|rec|st|ali", rb"(?s).{13}\0\0.{193}MAP", "mrcfile"),
    "Zarr": Format(".zarr", r"(ome\.)?zarr", None, "zarr"),
}


@functools.cache
def _suffix_pattern(*kinds: str) -> re.Pattern[str]:
    """One pattern for these formats, since every file's name is looked at several times."""
    suffixes = "|".join(f"(?P<{kind}>{FORMATS[kind].suffixes})" for kind in kinds)
    return re.compile(rf"(?i)\.(?:{suffixes})\Z")


def _format_of_name(name: str) -> str | None:
    return found.lastgroup if (found := _suffix_pattern(*FORMATS).search(name)) else None


def image_suffix(name: str) -> str:
    """The end of a name that marks it as an image's, or nothing."""
    return found[0] if (found := _suffix_pattern(*FORMATS).search(name)) else ""


@functools.lru_cache(maxsize=256)  # asked about every folder above every file
def folder_format(name: str) -> str | None:
    """The format in which a folder of this name is one image, if there is such a format."""
    return kind if (kind := _format_of_name(name)) and not FORMATS[kind].start else None


@functools.cache
def _reader(kind: str) -> ModuleType:
    try:
        with no_fork:
            return importlib.import_module(FORMATS[kind].module, __name__)
    except ImportError as error:
        if FORMATS[kind].library:
            raise missing_extra(kind, FORMATS[kind].library) from error
        raise


def _kind_of_file(name: str, start: bytes) -> str:
    """A file's first bytes say its format, since names may not."""
    kind = next((key for key, it in FORMATS.items() if it.start and re.match(it.start, start)), "")
    # Imaris and MATLAB keep their images in HDF5, but padded or transposed.
    if kind in ("", "HDF5") and (remedy := how_to_convert(name)):
        raise RefusedError("unsupported format", remedy)
    if start and not kind:  # HDF5 may start with a user's own block, and old MRC has no mark
        kind = next((key for key in ("HDF5", "MRC") if key == _format_of_name(name)), "")
    if not kind:
        found = f"found {'other bytes' if start else 'an empty file'}; write or upload it again"
        raise RefusedError("not an image", f"expected one of {', '.join(FORMATS)}; {found}")
    return kind


def _unopened(path: Path, budget: Budget | None, locate: Callable[[str], Path] | None) -> Unopened:
    # It may be a store, or one of the images that `images_in` gives, or a plain file in a store.
    start, kind = b"", next(filter(None, map(folder_format, path.parts)), None)
    if not kind or (not folder_format(path.name) and path.is_file()):
        with open(path, "rb", buffering=0) as file:
            kind = _kind_of_file(path.name, start := file.read(1024))
    return Unopened(
        kind, path, start, budget or Budget(), locate or (lambda name: path.parent / name)
    )


def open_stack(
    path: Path, budget: Budget | None = None, locate: Callable[[str], Path] | None = None
) -> Stack:
    """Read and check an image's header.

    A prediction comes with a `budget` and a `locate` of its own; see `Unopened`.
    """
    with reading():
        image = _unopened(path, budget, locate)
        stack: Stack = _reader(image.format).read_header(image)
    return stack


def guess_stack(path: Path, budget: Budget, locate: Callable[[str], Path]) -> Stack | None:
    """What `open_stack` is likely to give for a file of which only the start is written yet."""
    with reading():
        image = _unopened(path, budget, locate)
        guess = getattr(_reader(image.format), "guess_header", None)
        return guess(image) if guess else None


def images_in(
    store: Path,
    files: Iterable[tuple[str, ...]],
    budget: Budget | None = None,
    locate: Callable[[str], Path] | None = None,
) -> list[tuple[str, ...]]:
    """The images in a folder such as a Zarr store, which may hold an array for each input.

    `files` are the store's files, as the folders and name that lead to each from the store. The
    images are given in the same way, so `()` is the store itself. `open_stack` opens
    `store.joinpath(*image)`, with a `locate` that starts from the folder which that lies in.
    """
    with reading():
        image = _unopened(store, budget, locate)
        find = getattr(_reader(image.format), "find_images", None)
        return find(image, files) if find else [()]
