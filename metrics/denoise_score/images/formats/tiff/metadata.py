"""What writers say about how a TIFF's pages are arranged. It never adds a page or opens a file.

Metadata that makes no sense is no reason to refuse pixels that do, and is passed over.
"""

import contextlib
import json
import math
import re
import struct
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple
from xml.parsers import expat

from denoise_score import limits
from denoise_score.images.formats.tiff.chain import Chain, Page
from denoise_score.images.formats.tiff.encoding import Encoding
from denoise_score.images.stack import Shape, with_real_sides

LSM_INFO = 34412
_STK_PLANE_RECORDS = 33629  # the tag in which MetaMorph lists its planes


class Arrangement(NamedTuple):
    """The shape that a writer declares, as in `Stack`, and the order of the pages if it has one."""

    shape: Shape
    labels: str
    order: list[int] | None = None
    ends_in_one: bool = False


def page_axes(page: Shape) -> tuple[Shape, str]:
    """The shape and the letters of one page, with any interleaved components in front of Y."""
    separate, depth, height, width, components = page
    axes = [axis for axis in zip((separate, depth, components), "SZS", strict=True) if axis[0] > 1]
    return (*(n for n, _ in axes), height, width), "".join(letter for _, letter in axes) + "YX"


def _labels(shape: Sequence[int], letters: str) -> str:
    """The letters of the axes that are longer than 1, if each has its own."""
    kept = "".join(letter for letter, n in zip(letters.upper(), shape, strict=False) if n != 1)
    kept = kept if "C" in kept else kept.replace("S", "C")  # colour components are channels
    return kept if len(letters) == len(shape) and len(set(kept)) == len(kept) else ""


def _of_pages(sizes: Mapping[str, int], page: Shape, order: list[int] | None = None) -> Arrangement:
    sizes = {letter: size for letter, size in sizes.items() if size != 1}
    within, letters = page_axes(page)
    shape = (*sizes.values(), *within)
    return Arrangement(shape, _labels(shape, "".join(sizes) + letters), order)


def _number(fields: Mapping[str, str], key: str, default: int) -> int:
    text = fields.get(key, "").strip()
    return int(text) if re.fullmatch("[0-9]{1,9}", text) else default


def _ome(xml: str, page: Shape, pages: int) -> Arrangement | None:
    found: dict[str, list[dict[str, str]]] = {"Pixels": [], "TiffData": []}
    # Without entities and namespaces, the cost of parsing XML follows its length.
    parser = expat.ParserCreate()
    parser.StartElementHandler = lambda name, it: found.get(name.rpartition(":")[2], []).append(it)
    try:
        parser.Parse("" if "<!DOCTYPE" in xml else xml, True)
    except expat.ExpatError:
        return None
    if len(found["Pixels"]) != 1:
        return None
    (pixels,) = found["Pixels"]
    axes = pixels.get("DimensionOrder", "")[:1:-1]
    if sorted(axes) != ["C", "T", "Z"]:
        return None
    sizes = {axis: _number(pixels, "Size" + axis, 0) for axis in axes}
    sizes["C"] //= page[0] * page[4]
    if math.prod(sizes.values()) != pages or pages > limits.PLANES_PER_FILE:
        return None
    order: dict[int, int] = {}
    budget = pages
    for run in found["TiffData"]:
        at, first = 0, _number(run, "IFD", 0)
        for axis, size in sizes.items():
            at = at * size + _number(run, "First" + axis, 0)
        length = _number(run, "PlaneCount", 1 if "IFD" in run else pages)
        if (budget := budget - length) < 0:
            break
        order.update((at + i, first + i) for i in range(length))
    is_whole = len(order) == pages and sorted(order) == sorted(order.values()) == [*range(pages)]
    return _of_pages(sizes, page, [order[i] for i in range(pages)] if is_whole else None)


class Metadata:
    """What one page's descriptions and private tags say.

    Attributes:
        imagej: The fields of ImageJ's description, if it has one.
        is_shifted: Whether they say that signed 16-bit values are stored with 32,768 added.
    """

    def __init__(self, chain: Chain, page: Page) -> None:
        self._chain, self._page = chain, page
        self._texts = [chain.value(tag).rstrip(b"\0") for tag in page.descriptions]
        self.imagej: dict[str, str] = {}
        for text in self._texts:
            if text.startswith((b"ImageJ=", b"SCIFIO=")):
                self.imagej = dict(
                    line.partition("=")[::2] for line in self._paid(text).split("\n")
                )
        # FileSaver writes a straight line as the calibration; Calibration.isSigned16Bit tests it.
        line = [self.imagej.get(key, "").strip().removesuffix(".0") for key in ("cf", "c0", "c1")]
        self.is_shifted = line == ["0", "-32768", "1"]

    def _paid(self, text: bytes) -> str:
        self._chain.budget.spend(limits.PARSED_BYTES, len(text))
        return text.decode(errors="replace")

    def _described(self) -> tuple[Shape, dict[str, Any]]:
        """The shape that tifffile wrote down, or (), and what it wrote with it."""
        for text in self._texts:
            if text.startswith(b"{") and b'"shape":' in text:
                fields: dict[str, Any] = {}
                with contextlib.suppress(ValueError, RecursionError):
                    fields = json.loads(self._paid(text))
                shape = fields.get("shape", ())
                is_list = isinstance(shape, list) and len(shape) <= limits.AXES
                if is_list and all(type(n) is int and 0 < n < 2**32 for n in shape):
                    return tuple(shape), fields
        return (), {}

    def pages_behind(self, encoding: Encoding, start: int) -> int:
        """How many raw pages this one header stands for, as in ImageJ's stacks over 4 GB."""
        page, count = self._page, 1
        is_alone = not (page.number or page.next_offset)
        if any(b'"truncated"' in text for text in self._texts):
            shape, fields = self._described()
            count = math.prod(shape) // math.prod(encoding.shape) if fields.get("truncated") else 1
        elif is_alone and self.imagej and start + encoding.nbytes != self._chain.size:
            count = _number(self.imagej, "images", 1) // encoding.shape[0]
        elif is_alone and _STK_PLANE_RECORDS in page.tags:
            count = page.tags[_STK_PLANE_RECORDS][2]
        # Where a header lies among those pages, the description was only copied from a stack.
        end = start + count * encoding.nbytes
        return 1 if start <= page.offset < end or start <= page.next_offset < end else max(count, 1)

    def arrangement(self, page: Shape, pages: int) -> Arrangement | None:
        """How the writer arranged this many pages of this shape, if it said so."""
        if pages > 1 and self._texts and self._texts[0][-10:].strip().endswith(b"OME>"):
            return _ome(self._paid(self._texts[0]), page, pages)
        shape, fields = self._described()
        if shape:
            letters = fields["axes"] if isinstance(fields.get("axes"), str) else ""
            if page[4] > 1:
                shape = (*shape[:-3], shape[-1], *shape[-3:-1])
                letters = letters[:-3] + letters[-1:] + letters[-3:-1]
            return Arrangement(
                with_real_sides(shape), _labels(shape, letters), None, shape[-1] == 1
            )
        if self.imagej:
            names = {"T": "frames", "Z": "slices", "C": "channels"}
            return _of_pages({it: _number(self.imagej, names[it], 1) for it in names}, page)
        if info := self._page.tags.get(LSM_INFO):
            depth, frames = struct.unpack(
                "<16xI4xI", self._chain.read(self._chain.offset(info), 28)
            )
            return _of_pages({"T": frames, "Z": depth}, page)
        return None
