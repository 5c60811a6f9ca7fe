"""TIFF: the full-size pages stored in the file, as one stack.

tifffile interprets each kind of page and decodes its strips. Its `series` are not used, since they
follow OME references into other files, fill missing planes with zeros and split appended pages.
"""

import logging
from pathlib import Path
from typing import BinaryIO

from denoise_score.limits import Budget
from denoise_score.readers.stack import Stack
from denoise_score.readers.tiff.chain import Chain
from denoise_score.readers.tiff.layout import stack_of

# Whatever matters in tifffile's log lines is checked here, and the rest is noise.
logging.getLogger("tifffile").addHandler(logging.NullHandler())


def open_tiff(path: Path, file: BinaryIO, budget: Budget) -> Stack:
    """Read and check the header of every page."""
    return stack_of(path, Chain(file, budget))
