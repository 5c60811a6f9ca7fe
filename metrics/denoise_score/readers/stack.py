"""An image as a lazy stack of planes, whatever its format."""

import contextlib
import functools
import math
import re
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from denoise_score import limits
from denoise_score.arrays import Plane
from denoise_score.errors import RefusedError, damaged
from denoise_score.kernels import as_readable

Shape: TypeAlias = tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Stack:
    """An image whose header has been read and checked. It holds no open file and no pixels.

    Attributes:
        decode: Gives one plane, counted in file order, as it is stored.
        samples: How many samples a pixel has, if they are interleaved. They stand in front of Y.
        has_resolution_unit: Whether a TIFF states inches or centimetres.
        data_file: Where the pixels are, if the header is a file of its own.
    """

    format: str
    shape: Shape
    decode: Callable[[int], Plane]
    samples: int = 1
    has_resolution_unit: bool = False
    data_file: Path | None = None

    def __post_init__(self) -> None:
        if min(self.shape) < 1:
            raise RefusedError("empty image", f"its shape is {self.shape}")
        pixels = math.prod(self.sides) * self.samples
        limits.require_at_most(limits.PLANE_PIXELS, pixels, "pixels in a plane")
        limits.require_at_most(limits.PLANES_PER_FILE, self.count, "planes in a file")

    @property
    def sides(self) -> Shape:
        return self.shape[-2:]

    @property
    def count(self) -> int:
        return math.prod(self.shape[:-2])

    def plane(self, index: int) -> Plane:
        """One plane, checked and ready for the kernels."""
        with decoding(), np.errstate(all="ignore"):
            plane = as_readable(self.decode(index))
            if plane.dtype.kind == "f":
                self._check_values(index, plane)
        return plane

    def _check_values(self, index: int, plane: Plane) -> None:
        largest = max(-plane.min(), plane.max())
        if not largest <= limits.MAGNITUDE:
            kind = (
                "NaN" if np.isnan(largest) else "infinity" if np.isinf(largest) else "huge values"
            )
            raise RefusedError(
                f"holds {kind}",
                f"expected finite values of magnitude up to {limits.MAGNITUDE:g}, found {kind} "
                f"first in plane {index} (counted from 0); mend the code that made it",
            )


@contextlib.contextmanager
def decoding() -> Iterator[None]:
    """Blame the file for a library's failure: on damaged bytes, decoders raise nearly anything."""
    try:
        yield
    except RefusedError:
        raise
    except MemoryError as error:
        raise RefusedError("out of memory", "decoding it needs more than there is") from error
    except Exception as error:
        if isinstance(error, OSError) and error.strerror:  # without the path that str() would add
            raise RefusedError("unreadable file", error.strerror) from error
        words = re.split(r"[</]", str(error))[0][:120].strip(" :'")  # up to any address or path
        raise damaged(f"decoding failed ({words or type(error).__name__})") from error


def require_real(dtype: np.dtype[Any]) -> None:
    if dtype.kind not in "buif":
        cause = "complex values" if dtype.kind == "c" else "values are not numbers"
        raise RefusedError(cause, f"expected real numbers, found {dtype}; save it as float32")


def with_real_sides(shape: Shape) -> Shape:
    """The shape of the same values, with no axis of length 1 posing as a side of the plane."""
    axes = list(shape)
    for side in (-1, -2):
        while len(axes) > 2 and axes[side] == 1:
            del axes[side]
    return (*[1] * (2 - len(axes)), *axes)


@functools.lru_cache(maxsize=4)
def recent_block(decode: Callable[..., Plane], *place: Hashable) -> Plane:
    """For planes that can only be decoded together, and are then wanted one after another."""
    return decode(*place)


def split_samples(decode: Callable[[int], Plane], samples: int) -> Callable[[int], Plane]:
    """Turn a decoder of (Y, X, samples) images into one of planes."""
    if samples == 1:
        return lambda index: decode(index)[..., 0]
    return lambda index: recent_block(decode, index // samples)[..., index % samples]
