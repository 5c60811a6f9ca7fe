"""Opens image files as lazy stacks. The first bytes say the format, since names may not."""

from collections.abc import Callable
from pathlib import Path

from denoise_score.errors import RefusedError, reading
from denoise_score.limits import Budget
from denoise_score.readers.metaimage import open_metaimage
from denoise_score.readers.npy import open_npy
from denoise_score.readers.stack import Stack
from denoise_score.workers import no_fork

_TIFF_MARKS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_PICTURE_MARKS = {b"\x89PNG": "PNG", b"\xff\xd8\xff": "JPEG", b"BM": "BMP"}


def open_stack(
    path: Path, budget: Budget | None = None, locate: Callable[[str], Path] | None = None
) -> Stack:
    """Read and check a header.

    A prediction comes with the `budget` of its target, and with `locate`, which finds and vets
    any data file that the header names.
    """
    budget = budget or Budget()
    with reading(), open(path, "rb") as file:
        start = file.read(1024)
        if start.startswith(_TIFF_MARKS):
            with no_fork:
                from denoise_score.readers.tiff import open_tiff

            return open_tiff(path, file, budget)
        if start.startswith(b"\x93NUMPY"):
            return open_npy(path, start)
        for mark, kind in _PICTURE_MARKS.items():
            if start.startswith(mark):
                with no_fork:
                    from denoise_score.readers.picture import open_picture

                return open_picture(path, kind, budget)
        if b"NDims" in start or b"ObjectType" in start:
            return open_metaimage(path, budget, locate or path.parent.joinpath)
    raise RefusedError(
        "not an image",
        "expected TIFF, MHA, MHD, PNG, JPEG, BMP or .npy, "
        f"found {'other bytes' if start else 'an empty file'}; write or upload it again",
    )
