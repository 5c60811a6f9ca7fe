"""Finds the full-size pages stored in a TIFF, and their arrangement."""

import bisect
import itertools
import math
from pathlib import Path
from typing import BinaryIO

from tifffile import RESUNIT, TiffFile, TiffPage

from denoise_score.arrays import Plane
from denoise_score.errors import RefusedError, damaged
from denoise_score.readers.stack import Shape
from denoise_score.readers.tiff.chain import count_pages
from denoise_score.readers.tiff.metadata import arrangement, page_shape, pages_behind
from denoise_score.readers.tiff.pages import CodedLayers, RawLayers, is_raw, keyframe, layers_of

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
    tiff: TiffFile, pages: int, size: int
) -> tuple[TiffPage, list[RawLayers | CodedLayers]]:
    """The first full-size page, and the layers of all such pages."""
    if pages > 1 and _is_one_block(tiff, pages):
        return tiff.pages.first, [layers_of(tiff.pages.first, size, pages)]
    main, runs = None, []
    for index in range(pages):
        page = tiff.pages[index]
        key = keyframe(page)
        if pages > 1 and (key.is_reduced or key.is_mask):
            continue
        main = key if main is None else main
        if key.shaped[2:] == main.shaped[2:]:
            behind = pages_behind(tiff, key, pages == 1) if is_raw(page) else 1
            runs.append(layers_of(page, size, max(behind, 1)))
        elif not _is_pyramid_level(key.shaped[2:4], main.shaped[2:4]):
            raise RefusedError(
                "pages of different sizes",
                f"expected every page to be {main.shape} or a pyramid level of that, "
                f"found {key.shape} on page {index}; save each image in a file of its own",
            )
    if main is None:
        raise damaged("it holds only thumbnails")
    return main, runs


class Layout:
    """All that a TIFF's headers say."""

    def __init__(self, file: BinaryIO, size: int) -> None:
        file.seek(0)
        pages = count_pages(file, size)
        file.seek(0)
        tiff = TiffFile(file, name="image", is_scanimage=False, is_ndpi=False)
        main, self.runs = _full_size_layers(tiff, pages, size)
        self._starts = [0, *itertools.accumulate(run.count for run in self.runs)]
        separate, depth, height, width, self.samples = main.shaped
        self._per_page = separate * depth
        self.has_unit = main.tags.valueof(_RESOLUTION_UNIT) in (RESUNIT.INCH, RESUNIT.CENTIMETER)

        pages, planes = self._starts[-1] // self._per_page, self._starts[-1] * self.samples
        self.shape, self._order = arrangement(tiff, main, pages)
        if self.shape[-2:] != (height, width) or math.prod(self.shape[:-2]) != planes:
            is_regular = all(run.count % self._per_page == 0 for run in self.runs)
            shape = (pages, *page_shape(main)) if is_regular else (planes, height, width)
            self.shape, self._order = shape[shape[0] == 1 :], None

    def decode(self, path: Path, layer: int) -> Plane:
        if self._order:
            page, within = divmod(layer, self._per_page)
            layer = self._order[page] * self._per_page + within
        run = bisect.bisect_right(self._starts, layer) - 1
        return self.runs[run].decode(path, layer - self._starts[run])
