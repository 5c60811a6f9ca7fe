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


def _holds(image: Unopened, seen: list[tuple[int, bytes]]) -> bool:
    """Whether the file has these bytes at these offsets."""
    if not (rest := [(at, data) for at, data in seen if not image.start.startswith(data, at)]):
        return True
    with open(image.path, "rb") as file:
        return all(file.seek(at) == at and file.read(len(data)) == data for at, data in rest)


def read_header(image: Unopened) -> Stack:
    """Read and check the header of every page."""
    setting = os.stat(image.path).st_size, image.budget.sizes
    for last_setting, seen, stack_at in _last:
        if setting == last_setting and _holds(image, seen):
            return stack_at(image.path)
    with open(image.path, "rb") as file:
        stack_at = read_layout(chain := Chain(file, image.budget))
    _last[:] = [(setting, chain.seen, stack_at)] if chain.seen else []
    return stack_at(image.path)


def guess_header(image: Unopened) -> Stack:
    """The stack that the first header suggests. tifffile and ImageJ put all the others last."""
    with open(image.path, "rb") as file:
        return read_layout(Chain(file, image.budget), is_guess=True)(image.path)
