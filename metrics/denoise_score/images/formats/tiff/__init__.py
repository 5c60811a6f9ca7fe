"""TIFF: the full-size pages stored in the file, as one stack.

tifffile interprets each kind of page and decodes its strips. Its `series` are not used, since they
follow OME references into other files, fill missing planes with zeros and split appended pages.
"""

import os
from collections.abc import Callable
from pathlib import Path

from denoise_score.images.formats.tiff.chain import Chain
from denoise_score.images.formats.tiff.layout import read_layout
from denoise_score.images.stack import Stack, Unopened

# Parsing a small file takes a fifth as long as scoring it, and files that come in thousands mostly
# differ in their pixels alone. So the last layout is kept, with everything that it was made from:
# the file's size, the budget, and each byte that was read.
_last: list[tuple[object, list[tuple[int, bytes]], Callable[[Path], Stack]]] = []


def read_header(image: Unopened) -> Stack:
    """Read and check the header of every page."""
    with open(image.path, "rb") as file:

        def holds(offset: int, data: bytes) -> bool:
            file.seek(offset)
            return file.read(len(data)) == data

        setting = os.fstat(file.fileno()).st_size, image.budget.sizes
        for last_setting, seen, stack_at in _last:
            if setting == last_setting and all(holds(*part) for part in seen):
                return stack_at(image.path)
        stack_at = read_layout(chain := Chain(file, image.budget))
    _last[:] = [(setting, chain.seen, stack_at)] if chain.seen else []
    return stack_at(image.path)
