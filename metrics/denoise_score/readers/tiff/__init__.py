"""TIFF: the full-size pages stored in the file, as one stack.

tifffile parses the pages and decodes their strips. Its `series` are not used, since they follow
OME references into other files, fill missing planes with zeros and split appended pages.
"""

import functools
import logging
import os
from pathlib import Path
from typing import BinaryIO

from denoise_score.readers.stack import Stack, split_samples
from denoise_score.readers.tiff.layout import Layout
from denoise_score.readers.tiff.pages import RawLayers

# Whatever matters in tifffile's log lines is checked here, and the rest is noise.
logging.getLogger("tifffile").addHandler(logging.NullHandler())

_SHORT_HEADER_BYTES = 2**14

# Parsing a small file takes as long as scoring it, and files that come in thousands mostly differ
# in their pixels alone. So the last layout is kept, with the file's size and its other bytes.
_last: list[tuple[int, bytes, Layout]] = []


def _all_but_pixels(file: BinaryIO, size: int, layout: Layout) -> bytes | None:
    match layout.runs:
        case [RawLayers() as run] if size - run.count * run.layer_bytes < _SHORT_HEADER_BYTES:
            file.seek(0)
            before = file.read(run.offset)
            file.seek(run.count * run.layer_bytes, os.SEEK_CUR)
            return before + file.read()
    return None


def _layout(file: BinaryIO) -> Layout:
    size = os.fstat(file.fileno()).st_size
    for known_size, known_bytes, layout in _last:
        if size == known_size and _all_but_pixels(file, size, layout) == known_bytes:
            return layout
    layout = Layout(file, size)
    if other_bytes := _all_but_pixels(file, size, layout):
        _last[:] = [(size, other_bytes, layout)]
    return layout


def open_tiff(path: Path, file: BinaryIO) -> Stack:
    layout = _layout(file)
    planes = split_samples(functools.partial(layout.decode, path), layout.samples)
    return Stack("TIFF", layout.shape, planes, layout.samples, layout.has_unit)
