"""An image as a lazy stack of planes, whatever its format."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from denoise_score import limits
from denoise_score.arrays import Plane
from denoise_score.engine import as_readable, largest_magnitude
from denoise_score.errors import RefusedError, damaged, reading

Shape: TypeAlias = tuple[int, ...]


class Unopened(NamedTuple):
    """An image, as a format's `read_header` is given it.

    Attributes:
        start: The first bytes of a file.
        budget: How much may be spent on reading it.
        locate: Finds any other file that it needs, given a path from the folder that it lies in.
            A path that leaves the submission is refused.
    """

    format: str
    path: Path
    start: bytes
    budget: limits.Budget
    locate: Callable[[str], Path]


@dataclass(frozen=True, eq=False)
class Stack:
    """An image whose header has been read and checked. It holds no open file and no pixels.

    Attributes:
        decode: Gives one plane, counted in file order, as it is stored.
        components: How many values a pixel has, such as 3 for RGB. They become an axis before Y.
        data_file: Where the pixels are, if the header is a file of its own.
        labels: The writer's letter for each axis that is longer than 1, if it gave them.
        ends_in_one: Whether the stored shape ends in an axis of length 1, which `shape` omits.
        is_sequential: Whether many planes are decoded together, so that other orders are slow.
    """

    format: str
    shape: Shape
    decode: Callable[[int], Plane]
    components: int = 1
    data_file: Path | None = None
    labels: str = ""
    ends_in_one: bool = False
    is_sequential: bool = False

    def __post_init__(self) -> None:
        require_sane(self.shape)
        pixels = math.prod(self.sides) * self.components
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
            largest = largest_magnitude(plane) if plane.dtype.kind == "f" else 0
            if not largest <= limits.MAGNITUDE:
                kind = {"nan": "NaN", "inf": "infinity"}.get(str(largest), "huge values")
                raise RefusedError(
                    f"holds {kind}",
                    f"expected finite values of magnitude up to {limits.MAGNITUDE:g}, found {kind} "
                    f"first in plane {index} (counted from 0); mend the code that made it",
                )
            # Only 64-bit integers and long doubles have more digits than float64.
            is_wider = stored.itemsize > (8 if stored.dtype.kind == "f" else 4)
            if is_wider and not np.array_equal(plane.astype(stored.dtype), stored):
                detail = f"float64 cannot hold the {stored.dtype.name} values of plane {index}"
                raise RefusedError("too many digits", f"{detail}; save it as float64")
        return plane


def require_real(dtype: np.dtype[Any]) -> None:
    """Refuse a type that is not one of real numbers."""
    if dtype.kind not in "buif":
        cause = "complex values" if dtype.kind == "c" else "values are not numbers"
        raise RefusedError(cause, f"expected real numbers, found {dtype}; save it as float32")


def require_sane(shape: Shape) -> None:
    """Refuse a declared shape that even arithmetic would be slow on, or go wrong on."""
    limits.require_at_most(limits.AXES, len(shape), "axes")
    if shape and not 0 <= min(shape) <= max(shape) < 2**63:
        raise damaged("its header gives an impossible size")
    if 0 in shape:
        raise RefusedError("empty image", f"its shape is {shape}")


def squeezed(shape: Shape) -> Shape:
    """The shape without its axes of length 1."""
    return tuple(length for length in shape if length != 1)


def labels_of(names: Sequence[object], shape: Shape) -> str:
    """A stack's `labels`, from a writer's name for each axis. Unknown names give no labels."""
    known = {"time": "T", "channel": "C"} | {letter: letter.upper() for letter in "tczyx"}
    long = [name for name, length in zip(names, shape, strict=False) if length > 1]
    letters = "".join(known.get(name.lower(), "") for name in long if isinstance(name, str))
    return letters if len(names) == len(shape) and len(set(letters)) == len(long) else ""


def not_one_image(names: Sequence[str]) -> RefusedError:
    """The refusal of a file or store that holds these images, which are not exactly one."""
    if not names:
        return RefusedError("no image", "expected an array of numbers with two or more axes")
    some = ", ".join(name[:64] for name in sorted(names)[:3])
    detail = f"expected one image, found {len(names):,}, such as {some}; save each by itself"
    return RefusedError("several images", detail)


def with_real_sides(shape: Shape) -> Shape:
    """The shape without trailing axes of length 1: (64, 64, 1) is one plane of 64 x 64."""
    require_sane(shape)
    axes = list(shape)
    for side in (-1, -2):
        while len(axes) > 2 and axes[side] == 1:
            del axes[side]
    return (*[1] * (2 - len(axes)), *axes)
