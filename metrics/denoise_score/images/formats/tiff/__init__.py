"""TIFF: the full-size pages stored in the file, as one stack.

tifffile interprets each kind of page and decodes its strips. Its `series` are not used, since they
follow OME references into other files, fill missing planes with zeros and split appended pages.
"""

from denoise_score.images.formats.tiff.chain import Chain
from denoise_score.images.formats.tiff.layout import stack_of
from denoise_score.images.stack import Stack, Unopened


def read_header(image: Unopened) -> Stack:
    """Read and check the header of every page."""
    with open(image.path, "rb") as file:
        return stack_of(image.path, Chain(file, image.budget))
