"""Decodes one chunk of Zarr or HDF5, in no more memory than the chunk is declared to need.

The decoders of zarr and h5py are not used. They allocate whatever a chunk's own bytes ask for, and
HDF5 leaves the rest of a short chunk as whatever was in memory.
"""

import bz2
import functools
import lzma
import struct
from collections.abc import Callable, Sequence
from typing import Any, BinaryIO, NamedTuple, TypeAlias

import imagecodecs
import numpy as np

from denoise_score import limits
from denoise_score.engine.workers import no_fork
from denoise_score.errors import RefusedError, damaged, decoding
from denoise_score.images.formats.raw import most_compressed

Bytes: TypeAlias = np.ndarray[Any, np.dtype[np.uint8]]

_BLOSC_AS_IS, _BLOSC_NOT_SPLIT = 2, 16  # flags in a Blosc header
_LZMA_MEMORY = 80 * 2**20  # its highest preset needs 65 MiB


class Step(NamedTuple):
    """One codec that a chunk has passed through.

    Attributes:
        undo: Given the codec's output and the size of its input, gives that input.
        added: How many bytes the codec adds, or None if it compresses.
    """

    undo: Callable[[Bytes, int], Any]
    added: int | None = None


def unsupported_codec(name: str) -> RefusedError:
    """The refusal of a codec or filter that is not known to be safe."""
    detail = f"its chunks are coded with {name[:64]}; save it with gzip or with no compression"
    return RefusedError("unsupported codec", detail)


def _require_plain_blosc(data: Bytes, size: int) -> None:
    """Blosc trusts the sizes in its header, and lets all its blocks share one long stream."""
    _, _, flags, item, decoded, block, stored = struct.unpack_from("<4B3I", data.data)
    if (decoded, stored) != (size, len(data)) or not 0 < size <= block * (2 + size // 64):
        raise damaged("a chunk's Blosc header does not fit the chunk")
    if flags & _BLOSC_AS_IS:
        return
    is_split = not flags & _BLOSC_NOT_SPLIT and item <= 16 and block >= 128 * item
    left = stored
    for index, at in enumerate(struct.unpack_from(f"<{-(-size // block)}I", data.data, 16)):
        for _ in range(item if is_split and index < size // block else 1):
            length = 4 + struct.unpack_from("<I", data.data, at)[0]
            at, left = at + length, left - length
    if left < 0:
        raise damaged("a chunk's Blosc blocks overlap")


def compressor(name: str) -> Step:
    """The step for blosc, bz2, deflate, gzip, lz4, lzf, lzma or zstd."""
    if name in ("bz2", "lzma"):
        limited = functools.partial(lzma.LZMADecompressor, memlimit=_LZMA_MEMORY)
        start: Any = bz2.BZ2Decompressor if name == "bz2" else limited
        return Step(lambda data, size: start().decompress(data, size + 1))
    with no_fork:
        decode = getattr(imagecodecs, f"{name}_decode")

    def undo(data: Bytes, size: int) -> Any:
        if name == "blosc":
            _require_plain_blosc(data, size)
        # Zarr puts the size in front of LZ4's own bytes.
        return decode(data[4:] if name == "lz4" else data, out=np.zeros(size, np.uint8))

    return Step(undo)


def shuffle(item: int) -> Step:
    """The step that stores the first byte of every value, then the second, and so on."""
    if not 1 <= item <= 16:
        raise unsupported_codec(f"a shuffle of {item} bytes")

    def undo(data: Bytes, _: int) -> Bytes:
        values, whole = np.empty_like(data), len(data) - len(data) % item
        for byte, part in enumerate(data[:whole].reshape(item, -1)):
            values[byte:whole:item] = part
        values[whole:] = data[whole:]
        return values

    return Step(undo, 0)


def checksum(compute: Callable[[Any], int]) -> Step:
    """The step that appends four bytes of checksum."""

    def undo(data: Bytes, _: int) -> Bytes:
        if len(data) < 5 or compute(data[:-4]) != int.from_bytes(data[-4:].tobytes(), "little"):
            raise damaged("a chunk does not match its checksum")
        return data[:-4]

    return Step(undo, 4)


def fletcher32() -> Step:
    """The step for HDF5's checksum."""
    with no_fork:
        return checksum(imagecodecs.h5checksum_fletcher32)


def require_modest(steps: Sequence[Step]) -> None:
    """Refuse a chain of codecs that is long, or whose sizes cannot be known beforehand."""
    limits.require_at_most(limits.CODECS, len(steps), "codecs")
    if sum(step.added is None for step in steps) > 1:
        raise unsupported_codec("two compressors")


def read_chunk(file: BinaryIO, offset: int, length: int, steps: Sequence[Step], size: int) -> Bytes:
    """The `size` bytes that went through these steps, and now lie at this place in a file."""
    if length > most_compressed(size):
        raise damaged("a chunk is stored in far more bytes than it holds")
    file.seek(offset)
    data: Bytes = np.frombuffer(file.read(length), np.uint8)
    sizes = [size]
    for step in steps[:-1]:
        sizes.append(sizes[-1] + (step.added or 0))
    with decoding():
        for step in reversed(steps):
            data = np.frombuffer(step.undo(data, sizes.pop()), np.uint8)
    if len(data) != size:
        raise damaged(f"a chunk of {size:,} bytes holds {'fewer' if len(data) < size else 'more'}")
    return data
