"""Finds the full-size pages stored in a TIFF, and makes one stack of them."""

import bisect
import functools
import itertools
import math
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tifffile import FILETYPE, OFILETYPE, TiffFile

from denoise_score import limits
from denoise_score.arrays import Plane
from denoise_score.errors import RefusedError, damaged, decoding
from denoise_score.images.blocks import FEW_PLANES
from denoise_score.images.formats.raw import raw_planes, require_bytes
from denoise_score.images.formats.tiff.chain import Chain, Page
from denoise_score.images.formats.tiff.encoding import (
    FORMAT_TAGS,
    SCALAR_TAGS,
    Encoding,
    encoding_of,
)
from denoise_score.images.formats.tiff.metadata import LSM_INFO, Arrangement, Metadata, page_axes
from denoise_score.images.formats.tiff.pages import CodedPage, Places, is_raw, stored_at
from denoise_score.images.stack import Shape, Stack, squeezed

_KIND, _OLD_KIND, _WIDTH, _HEIGHT, _BITS, _COMPRESSION = 254, 255, 256, 257, 258, 259
_STRIPS, _SOFTWARE, _PREDICTOR = 273, 305, 317
_ENCODING_COST = 4096  # parsing one takes as long as parsing so many bytes of text


@functools.lru_cache(maxsize=64)
def _is_pyramid_level(sides: Shape, full: Shape) -> bool:
    """Whether both sides are the full ones divided by one power of 2 or 3, rounded either way."""
    factors = (base**power for base in (2, 3) for power in range(1, 15))
    return any(abs(sides[0] - full[0] / k) < 1 and abs(sides[1] - full[1] / k) < 1 for k in factors)


def _format_tags(chain: Chain, page: Page, is_lsm: bool) -> dict[int, Shape]:
    values = {}
    for code in filter(page.tags.__contains__, FORMAT_TAGS):
        tag = page.tags[code]
        chain.budget.spend(limits.TAGS, 4 + tag[2])
        if is_lsm and code == _BITS and tag[2] == 2:  # Zeiss puts an offset where the values fit
            tag = (*tag[:3], chain.read(chain.offset(tag), len(tag[3])))
        values[code] = chain.numbers(tag)[: 1 if code in SCALAR_TAGS else None]
    if is_lsm and values.get(_COMPRESSION) == (1,):
        values.pop(_PREDICTOR, None)  # which Zeiss sets but does not apply
    return values


def _is_thumbnail(tags: dict[int, Shape]) -> bool:
    if kind := tags.get(_KIND, (0,))[0]:
        return bool(kind & (FILETYPE.REDUCEDIMAGE | FILETYPE.MASK))
    return tags.get(_OLD_KIND) == (OFILETYPE.REDUCEDIMAGE,)


def _full_size_pages(chain: Chain) -> Iterator[tuple[Page, Encoding, Places]]:
    """Each page that is no thumbnail or pyramid level, and where its strips or tiles are."""
    full: Shape = ()
    last, known, encoding, wrapped = None, {}, None, []
    for page in chain:
        if page.number == 0:
            is_lsm = LSM_INFO in page.tags
            # tifffile mends the tags of a few writers, which it knows by this name.
            name = page.tags.get(_SOFTWARE)
            writer = chain.value(name) if name and name[1] == 2 and name[2] < 64 else b"\0"
            if is_lsm and chain.size >= 2**32:
                limits.require_at_most(chain.budget.most(limits.ZIP_BYTES), chain.size, "bytes")
                chain.seen = None  # tifffile reads the file itself
                with decoding():  # its 32-bit offsets wrap around, in an order that tifffile knows
                    wrapped = [it.dataoffsets for it in TiffFile(chain.file, offset=0).pages]
        if (entries := tuple(map(page.tags.get, FORMAT_TAGS))) != last:
            last, encoding, tags = entries, None, _format_tags(chain, page, is_lsm)
            sides = tags.get(_HEIGHT, (0,)) + tags.get(_WIDTH, (0,))
            is_level = full and sides != full[:2] and _is_pyramid_level(sides, full[:2])
            if not (is_level or (_is_thumbnail(tags) and (page.number or page.next_offset))):
                fields = (*tags.items(), (_SOFTWARE, writer))
                if fields not in known:
                    strips = min(page.tags[_STRIPS][2], 2**16) if _STRIPS in page.tags else 1
                    cost = _ENCODING_COST + strips + sum(map(len, tags.values()))
                    chain.budget.spend(limits.PARSED_BYTES, cost)
                    known[fields] = encoding_of(chain.order, fields, strips)
                encoding = known[fields]
                if (full := full or encoding.shape[2:]) != encoding.shape[2:]:
                    raise RefusedError(
                        "pages of different sizes",
                        f"expected every page to be {squeezed(full)} or a pyramid level of that, "
                        f"found {squeezed(encoding.shape[2:])} on page {page.number}; "
                        "save each image in a file of its own",
                    )
        if encoding:
            # For compressed strips, Zeiss gives the length that they have when decoded.
            offsets, lengths = stored_at(chain, page, not is_lsm or encoding.is_plain)
            offsets = wrapped[page.number] if page.number < len(wrapped) else offsets
            yield page, encoding, (offsets, lengths)


class _Run(NamedTuple):
    """Planes from the plane `first` of the file on. `decoder` makes their decoder for a path."""

    first: int
    decoder: Callable[[Path], Callable[[int], Plane]]
    is_shifted: bool


class _Planes:
    """The planes of the pages that have been added, in file order."""

    def __init__(self, chain: Chain, is_guess: bool) -> None:
        self._chain, self._is_guess = chain, is_guess
        self._runs: list[_Run] = []
        self._raw_end: object = None  # what a raw page must match to go on with the last run
        self.count, self.is_sequential = 0, False

    def add(self, page: Page, encoding: Encoding, places: Places, main: Metadata) -> None:
        """Add a page. `main` is the metadata of the file's first full-size one."""
        own = None
        if not self._runs or page.descriptions:
            own = Metadata(self._chain, page) if self._runs else main
        is_shifted, pages = (own if own and own.imagej else main).is_shifted, 1
        if is_raw(encoding, *places):
            start = places[0][0]
            pages = own.pages_behind(encoding, start) if own else 1
            if self._is_guess:
                pages = max(((page.next_offset or self._chain.size) - start) // encoding.nbytes, 1)
            require_bytes(end := start + pages * encoding.nbytes, self._chain.size)
            if self._raw_end != (start, encoding.dtype, is_shifted):
                decoder = functools.partial(
                    raw_planes, offset=start, shape=encoding.shape[2:], dtype=encoding.dtype
                )
                self._runs.append(_Run(self.count, decoder, is_shifted))
            self._raw_end = end, encoding.dtype, is_shifted
        else:
            coded, self._raw_end = CodedPage(self._chain, page, encoding, places), None
            self._runs.append(_Run(self.count, coded.decoder, is_shifted))
            self.is_sequential |= coded.is_sequential
        self.count += pages * encoding.planes

    def decoder(self, path: Path, order: list[int] | None, per_page: int) -> Callable[[int], Plane]:
        """A decoder that takes the pages in this order, and keeps none of their headers."""
        if len(self._runs) == 1 and not (order or self._runs[0].is_shifted):
            return self._runs[0].decoder(path)
        runs = [(run.first, run.decoder(path), run.is_shifted) for run in self._runs]
        firsts = [run.first for run in self._runs]

        def decode(index: int) -> Plane:
            if order:
                index = order[index // per_page] * per_page + index % per_page
            first, of_run, is_shifted = runs[bisect.bisect_right(firsts, index) - 1]
            values = of_run(index - first)
            if is_shifted and values.dtype.str[1:] == "u2":
                return np.asarray(values ^ 0x8000).view(np.int16)  # subtracts 32,768
            return values

        return decode


def read_layout(chain: Chain, is_guess: bool = False) -> Callable[[Path], Stack]:
    """Makes the stack of any file with these headers. Each page is read as its own header says.

    A guess reads the first header alone, and takes all bytes up to the next one for more pages.
    """
    pages = _full_size_pages(chain)
    if not (first := next(pages, None)):
        raise damaged("it holds no page but thumbnails")
    main, like = Metadata(chain, first[0]), first[1]
    planes, is_regular = _Planes(chain, is_guess), True
    for page, encoding, places in itertools.chain([first], () if is_guess else pages):
        planes.add(page, encoding, places, main)
        is_regular &= encoding.shape == like.shape

    count, sides, components = planes.count // like.planes, like.shape[2:4], like.shape[4]
    found = main.arrangement(like.shape, count) if is_regular and planes.count > 1 else None
    if not found or found.shape[-2:] != sides or math.prod(found.shape[:-2]) != planes.count:
        flat = (count, *page_axes(like.shape)[0]) if is_regular else (planes.count, *sides)
        found = Arrangement(flat[flat[0] == 1 :], labels="")
    return lambda path: Stack(
        "TIFF",
        found.shape,
        planes.decoder(path, found.order, like.planes),
        components,
        labels=found.labels,
        ends_in_one=found.ends_in_one,
        is_sequential=planes.is_sequential or components > FEW_PLANES,
    )
