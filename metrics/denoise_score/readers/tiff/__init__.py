"""TIFF: the full-size pages stored in the file, as one stack.

tifffile parses the pages and decodes their strips. Its `series` are not used, since they follow
OME references into other files, fill missing planes with zeros and split appended pages.
"""

import bisect
import itertools
import logging
import math
from pathlib import Path

from tifffile import RESUNIT, TiffFile, TiffPage

from denoise_score.errors import RefusedError, damaged
from denoise_score.kernels import Plane
from denoise_score.readers.stack import Shape, Stack, split_samples
from denoise_score.readers.tiff.chain import count_pages
from denoise_score.readers.tiff.metadata import arrangement, page_shape, pages_behind
from denoise_score.readers.tiff.pages import CodedLayers, RawLayers, is_raw, keyframe, layers_of

# Whatever matters in tifffile's log lines is checked here, and the rest is noise.
logging.getLogger("tifffile").addHandler(logging.NullHandler())

_RESOLUTION_UNIT = 296


def _is_pyramid_level(sides: Shape, full: Shape) -> bool:
    """Whether both sides are the full ones divided by one power of 2 or 3, rounded either way."""
    factors = (base**power for base in (2, 3) for power in range(1, 15))
    return any(all(abs(a - b / k) < 1 for a, b in zip(sides, full, strict=True)) for k in factors)


def _is_one_block(tiff: TiffFile, pages: int) -> bool:
    """Whether the pages lie raw, end to end. Then only two headers need parsing."""
    first, last = tiff.pages.first, tiff.pages[pages - 1]
    return (
        is_raw(first)
        and is_raw(last)
        and first.hash == last.hash
        and last.dataoffsets[0] == first.dataoffsets[0] + (pages - 1) * first.nbytes
    )


def _full_size_layers(
    path: Path, tiff: TiffFile, pages: int, size: int
) -> tuple[TiffPage, list[RawLayers | CodedLayers]]:
    """The first full-size page, and the layers of all such pages."""
    if pages > 1 and _is_one_block(tiff, pages):
        return tiff.pages.first, [layers_of(path, tiff.pages.first, size, pages)]
    main, runs = None, []
    for index in range(pages):
        page = tiff.pages[index]
        key = keyframe(page)
        if pages > 1 and (key.is_reduced or key.is_mask):
            continue
        main = key if main is None else main
        if key.shaped[2:] == main.shaped[2:]:
            behind = pages_behind(tiff, key, pages == 1) if is_raw(page) else 1
            runs.append(layers_of(path, page, size, max(behind, 1)))
        elif not _is_pyramid_level(key.shaped[2:4], main.shaped[2:4]):
            raise RefusedError(
                "pages of different sizes",
                f"expected every page to be {main.shape} or a pyramid level of that, "
                f"found {key.shape} on page {index}; save each image in a file of its own",
            )
    if main is None:
        raise damaged("it holds only thumbnails")
    return main, runs


def open_tiff(path: Path) -> Stack:
    size = path.stat().st_size
    with open(path, "rb") as file:
        pages = count_pages(file, size)
        file.seek(0)
        tiff = TiffFile(file, name="image", is_scanimage=False, is_ndpi=False)
        main, runs = _full_size_layers(path, tiff, pages, size)
        starts = [0, *itertools.accumulate(run.count for run in runs)]
        separate, depth, height, width, samples = main.shaped
        per_page, layers = separate * depth, starts[-1]
        shape, order = arrangement(tiff, main, layers // per_page)
        unit = main.tags.valueof(_RESOLUTION_UNIT)

    if shape[-2:] != (height, width) or math.prod(shape[:-2]) != layers * samples:
        is_regular = all(run.count % per_page == 0 for run in runs)
        shape = (
            (layers // per_page, *page_shape(main))
            if is_regular
            else (layers * samples, height, width)
        )
        shape, order = shape[shape[0] == 1 :], None

    def decode(layer: int) -> Plane:
        if order:
            layer = order[layer // per_page] * per_page + layer % per_page
        run = bisect.bisect_right(starts, layer) - 1
        return runs[run].decode(layer - starts[run])

    has_unit = unit in (RESUNIT.INCH, RESUNIT.CENTIMETER)
    return Stack("TIFF", shape, split_samples(decode, samples), samples, has_unit)
