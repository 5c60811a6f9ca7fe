"""An image as a lazy stack of planes, whatever its format."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from denoise_score import limits
from denoise_score.arrays import Plane
from denoise_score.errors import RefusedError, damaged, reading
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
        labels: The writer's letter for each axis that is longer than 1, if it gave them.
        ends_in_one: Whether the stored shape ends in an axis of length 1, which `shape` omits.
        is_sequential: Whether many planes are decoded together, so that other orders are slow.
    """

    format: str
    shape: Shape
    decode: Callable[[int], Plane]
    samples: int = 1
    has_resolution_unit: bool = False
    data_file: Path | None = None
    labels: str = ""
    ends_in_one: bool = False
    is_sequential: bool = False

    def __post_init__(self) -> None:
        require_sane(self.shape)
        pixels = math.prod(self.sides) * self.samples
        limits.require_at_most(limits.PLANE_PIXELS, pixels, "pixels in a plane")
        limits.require_at_most(limits.PLANES_PER_FILE, self.count, "planes in a file")

    @property
    def sides(self) -> Shape:
        """The height and width of a plane."""
        return self.shape[-2:]

    @property
    def count(self) -> int:
        """The number of planes."""
        return math.prod(self.shape[:-2])

    def plane(self, index: int) -> Plane:
        """One plane, checked and ready for the kernels."""
        with reading(), np.errstate(all="ignore"):
            plane = as_readable(stored := self.decode(index))
            if plane.dtype.kind == "f":
                self._check_values(index, plane)
            # Only 64-bit integers and long doubles have more digits than float64.
            is_wider = stored.itemsize > (8 if stored.dtype.kind == "f" else 4)
            if is_wider and not np.array_equal(plane.astype(stored.dtype), stored):
                detail = f"float64 cannot hold the {stored.dtype.name} values of plane {index}"
                raise RefusedError("too many digits", f"{detail}; save it as float64")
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


def require_real(dtype: np.dtype[Any]) -> None:
    """Refuse a type that is not one of real numbers."""
    if dtype.kind not in "buif":
        cause = "complex values" if dtype.kind == "c" else "values are not numbers"
        raise RefusedError(cause, f"expected real numbers, found {dtype}; save it as float32")


def require_sane(shape: Shape) -> None:
    """Refuse a declared shape that even arithmetic would be slow on, or go wrong on."""
    limits.require_at_most(limits.AXES, len(shape), "axes")
    if not all(0 <= length < 2**63 for length in shape):
        raise damaged("its header gives an impossible size")
    if 0 in shape:
        raise RefusedError("empty image", f"its shape is {shape}")


def squeezed(shape: Shape) -> Shape:
    """The shape without its axes of length 1."""
    return tuple(length for length in shape if length != 1)


def with_real_sides(shape: Shape) -> Shape:
    """The shape of the same values, with no axis of length 1 posing as a side of the plane."""
    require_sane(shape)
    axes = list(shape)
    for side in (-1, -2):
        while len(axes) > 2 and axes[side] == 1:
            del axes[side]
    return (*[1] * (2 - len(axes)), *axes)
