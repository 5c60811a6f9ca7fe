"""Opens image files as lazy stacks. The first bytes say the format, since names may not."""

from collections.abc import Callable
from pathlib import Path

from denoise_score.errors import RefusedError
from denoise_score.readers.metaimage import open_metaimage
from denoise_score.readers.npy import open_npy
from denoise_score.readers.raw import recent_chunk
from denoise_score.readers.stack import Stack, decoding, recent_block

_TIFF_MARKS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_PICTURE_MARKS = {b"\x89PNG": "PNG", b"\xff\xd8\xff": "JPEG", b"BM": "BMP"}


def open_stack(path: Path, admit: Callable[[Path], Path] = Path) -> Stack:
    """Read and check a header. `admit` vets the path of any data file that the header names."""
    with decoding(), open(path, "rb") as file:
        start = file.read(1024)
        if start.startswith(_TIFF_MARKS):
            from denoise_score.readers.tiff import open_tiff

            return open_tiff(path, file)
        if start.startswith(b"\x93NUMPY"):
            return open_npy(path)
        for mark, kind in _PICTURE_MARKS.items():
            if start.startswith(mark):
                from denoise_score.readers.picture import open_picture

                return open_picture(path, kind)
        if b"NDims" in start or b"ObjectType" in start:
            return open_metaimage(path, admit)
    raise RefusedError(
        "not an image",
        "expected TIFF, MHA, MHD, PNG, JPEG, BMP or .npy, "
        f"found {'other bytes' if start else 'an empty file'}; write or upload it again",
    )


def forget_decoded() -> None:
    """Free the few blocks of pixels that the readers keep."""
    recent_block.cache_clear()
    recent_chunk.cache_clear()
