"""What writers say about how a TIFF's pages are arranged. It never adds a page or opens a file."""

import contextlib
import json
import math
from xml.etree import ElementTree

import numpy as np
from tifffile import TiffFile, TiffPage

from denoise_score.readers.stack import Shape, with_real_sides

_STK_PLANE_RECORDS = 33629  # the tag in which MetaMorph lists its planes

# Metadata that makes no sense is no reason to refuse pixels that do.
_NONSENSE = (ValueError, TypeError, LookupError, RecursionError, ElementTree.ParseError)


def page_shape(page: TiffPage) -> Shape:
    """The shape of one page, with any interleaved samples in front of Y."""
    separate, depth, height, width, samples = page.shaped
    return (*(axis for axis in (separate, depth, samples) if axis > 1), height, width)


def _described(page: TiffPage) -> tuple[Shape, bool]:
    """The shape that tifffile wrote down, and whether it left out the later pages' headers."""
    with contextlib.suppress(*_NONSENSE):
        described = json.loads(page.shaped_description or "")
        return tuple(map(int, described["shape"])), bool(described.get("truncated"))
    return (), False


def pages_behind(tiff: TiffFile, page: TiffPage, is_alone: bool) -> int:
    """How many raw pages this one header stands for, as in ImageJ's stacks over 4 GB."""
    if "truncated" in page.description and (described := _described(page))[1]:
        return math.prod(described[0]) // math.prod(page.shaped)
    # A description copied from a stack is no sign of one, if the file plainly ends with the page.
    end = page.dataoffsets[0] + page.nbytes
    ends_here = end == tiff.filehandle.size or 0 <= page.offset - end < 16  # or with its header
    if is_alone and page.is_imagej and not ends_here:
        return int((tiff.imagej_metadata or {}).get("images", 1)) // page.shaped[0]
    if is_alone and page.is_stk and _STK_PLANE_RECORDS in page.tags:
        return page.tags[_STK_PLANE_RECORDS].count
    return 1


def _ome(page: TiffPage, pages: int) -> tuple[Shape, list[int] | None]:
    (pixels,) = ElementTree.fromstring(page.description).findall("{*}Image/{*}Pixels")
    axes = pixels.attrib["DimensionOrder"][:1:-1]
    sizes = [
        int(pixels.attrib["Size" + axis]) // (page.samplesperpixel if axis == "C" else 1)
        for axis in axes
    ]
    order: dict[int, int] = {}
    if math.prod(sizes) == pages:
        for run in pixels.iterfind("{*}TiffData"):
            at = int(np.ravel_multi_index([int(run.get("First" + a, 0)) for a in axes], sizes))
            length = int(run.get("PlaneCount", 1 if "IFD" in run.attrib else pages))
            if at in order or len(order) + length > pages:
                break
            order.update((at + i, int(run.get("IFD", 0)) + i) for i in range(length))
    is_whole = sorted(order) == sorted(order.values()) == list(range(pages))
    leading = tuple(size for size in sizes if size != 1)
    return leading + page_shape(page), [order[i] for i in range(pages)] if is_whole else None


def arrangement(tiff: TiffFile, page: TiffPage, pages: int) -> tuple[Shape, list[int] | None]:
    """The shape that the writer declares, or (), and the order of the pages if it gives one."""
    with contextlib.suppress(*_NONSENSE):
        if page.is_ome and pages > 1:
            return _ome(page, pages)
        if shape := _described(page)[0]:
            if page.shaped[-1] > 1:
                return (*shape[:-3], shape[-1], *shape[-3:-1]), None
            return with_real_sides(shape), None
        if page.is_imagej:
            fields, names = tiff.imagej_metadata or {}, ["frames", "slices", "channels"]
        elif page.is_lsm:
            fields, names = tiff.lsm_metadata or {}, ["DimensionTime", "DimensionZ"]
        else:
            return (), None
        sizes = [int(fields.get(name, 1)) for name in names]
        return (*(size for size in sizes if size != 1), *page_shape(page)), None
    return (), None
