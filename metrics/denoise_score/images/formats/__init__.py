"""The registry of formats. To add one, write its module and add a line to FORMATS."""

import functools
import importlib
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from denoise_score.engine.workers import no_fork
from denoise_score.errors import RefusedError, reading
from denoise_score.images.formats.unread import how_to_convert as how_to_convert
from denoise_score.images.stack import Stack, Unopened
from denoise_score.limits import Budget


class Format(NamedTuple):
    """One way to store an image.

    Attributes:
        module: The module whose `read_header` makes a stack of it. It is imported when needed.
        suffixes: A pattern for what follows the dot in its names.
        start: A pattern for the start of its files, or None if an image is a whole folder.
    """

    module: str
    suffixes: str
    start: bytes | None

    def suffix_of(self, name: str) -> str:
        """The end of a name, if that is one of this format's, or nothing."""
        return found[0] if (found := re.search(rf"(?i)\.({self.suffixes})\Z", name)) else ""


FORMATS = {
    "TIFF": Format(".tiff", r"(ome\.)?(tiff?|btf|tf8)|lsm|stk", rb"II[*+]\0|MM\0[*+]"),
    "NumPy": Format(".npy", "npy", rb"\x93NUMPY"),
    "PNG": Format(".picture", "png", rb"\x89PNG"),
    "JPEG": Format(".picture", "jpe?g", rb"\xff\xd8\xff"),
    "BMP": Format(".picture", "bmp", rb"BM"),
    "MetaImage": Format(".metaimage", "mha|mhd", rb"(?s).*(NDims|ObjectType)"),
}


def image_suffix(name: str) -> str:
    """The end of a name that marks it as an image's, or nothing."""
    return next(filter(None, (it.suffix_of(name) for it in FORMATS.values())), "")


def folder_format(name: str) -> str | None:
    """The format in which a folder of this name is one image, if there is such a format."""
    return next((kind for kind, it in FORMATS.items() if not it.start and it.suffix_of(name)), None)


@functools.cache
def _reader(module: str) -> Callable[[Unopened], Stack]:
    with no_fork:
        return importlib.import_module(module, __name__).read_header  # type: ignore[no-any-return]


def open_stack(
    path: Path, budget: Budget | None = None, locate: Callable[[str], Path] | None = None
) -> Stack:
    """Read and check an image's header. A file's first bytes say its format, since names may not.

    A prediction comes with a `budget` and a `locate` of its own; see `Unopened`.
    """
    with reading():
        start = b""
        if not (kind := folder_format(path.name)):
            with open(path, "rb", buffering=0) as file:
                start = file.read(1024)
            marks = ((key, it.start) for key, it in FORMATS.items() if it.start)
            kind = next((key for key, mark in marks if re.match(mark, start)), None)
        if not kind and (remedy := how_to_convert(path.name)):
            raise RefusedError("unsupported format", remedy)
        if not kind:
            found = f"found {'other bytes' if start else 'an empty file'}; write or upload it again"
            raise RefusedError("not an image", f"expected one of {', '.join(FORMATS)}; {found}")
        locate = locate or (lambda name: path.parent / name)
        return _reader(FORMATS[kind].module)(
            Unopened(kind, path, start, budget or Budget(), locate)
        )
