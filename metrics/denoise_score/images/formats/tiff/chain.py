"""Walks a TIFF's chain of page headers, and reads the values of their tags on request.

tifffile is not given the file. Where the chain is cut or a tag is broken, it reads on with fewer
pages or a default value, and it parses metadata of any size. It also takes ten times as long.
"""

import os
import struct
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple, TypeAlias

from tifffile import TIFF

from denoise_score import limits
from denoise_score.errors import damaged

Tag: TypeAlias = tuple[int, int, int, bytes]  # code, type, count, and the value or its offset

_VALUE_BYTES = {kind: struct.calcsize("<" + form) for kind, form in TIFF.DATA_FORMATS.items()}
_INTEGERS = {1: "B", 3: "H", 4: "I", 6: "B", 8: "H", 9: "I", 13: "I", 16: "Q", 17: "Q", 18: "Q"}
_DESCRIPTION = 270
_MOST_TAGS = 4096
_MOST_SEEN, _LONGEST_SEEN = 64, 2**14


class Page(NamedTuple):
    """One header: where it and the next one lie, its tags by code, and its descriptions."""

    number: int
    offset: int
    next_offset: int
    tags: dict[int, Tag]
    descriptions: list[Tag]


class Chain:
    """The pages of an open file. `seen` holds all that was read of it, while that is little."""

    def __init__(self, file: BinaryIO, budget: limits.Budget) -> None:
        self.file, self.budget, self.size = file, budget, os.fstat(file.fileno()).st_size
        self.unclaimed = self.size + 2**20  # bytes that strips and tiles may still point to
        self.seen: list[tuple[int, bytes]] | None = []
        start = self.read(0, 4)
        self.order = "<" if start[:2] == b"II" else ">"
        forms = ("Q", "HHQ8s", "Q") if b"+" in start else ("H", "HHI4s", "I")
        self._length, self._tag, self._pointer = (struct.Struct(self.order + it) for it in forms)

    def read(self, offset: int, count: int) -> bytes:
        """Bytes that must be in the file."""
        if offset + count > self.size:
            raise damaged("it ends within a page's header")
        self.file.seek(offset)
        data = self.file.read(count)
        if self.seen is not None:
            self.seen.append((offset, data))
            if count > _LONGEST_SEEN or len(self.seen) > _MOST_SEEN:
                self.seen = None
        return data

    def __iter__(self) -> Iterator[Page]:
        length, pointer = self._length, self._pointer
        seen: set[int] = set()
        (offset,) = pointer.unpack(self.read(pointer.size, pointer.size))
        while offset:
            number = len(seen)
            if offset in seen or offset >= self.size:
                raise damaged(f"page {number} is announced but is not in the file")
            seen.add(offset)
            (count,) = length.unpack(self.read(offset, length.size))
            if not 0 < count <= _MOST_TAGS:
                raise damaged(f"page {number} claims {count} tags")
            self.budget.spend(limits.PAGES, 1)
            self.budget.spend(limits.TAGS, count)
            table = self.read(offset + length.size, count * self._tag.size + pointer.size)
            entries = list(self._tag.iter_unpack(table[: -pointer.size]))
            tags = {tag[0]: tag for tag in reversed(entries)}  # of two, the first counts
            texts = [it for it in entries if it[0] == _DESCRIPTION] if _DESCRIPTION in tags else []
            (following,) = pointer.unpack(table[-pointer.size :])
            yield Page(number, offset, following, tags, texts[:2])
            offset = following

    def offset(self, tag: Tag) -> int:
        """Where a long value lies."""
        return int(self._pointer.unpack(tag[3])[0])

    def value(self, tag: Tag) -> bytes:
        """A tag's value as it is stored."""
        code, kind, count, inline = tag
        if kind in _VALUE_BYTES:
            if (extent := count * _VALUE_BYTES[kind]) <= len(inline):
                return inline[:extent]
            if 8 <= (at := self.offset(tag)) <= self.size - extent:
                self.budget.spend(limits.METADATA_BYTES, extent)
                return self.read(at, extent)
        raise damaged(f"tag {code} of a page is broken or past the end")

    def numbers(self, tag: Tag) -> tuple[int, ...]:
        """A tag's value as one or more whole numbers."""
        code, kind, count, _ = tag
        if kind not in _INTEGERS or not count:
            raise damaged(f"tag {code} of a page holds no whole number")
        value = self.value(tag)
        return struct.unpack(f"{self.order}{count}{_INTEGERS[kind]}", value)
