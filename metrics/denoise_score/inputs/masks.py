"""The rule `mask`: where the masks lie, and each one as a stack with its target's planes."""

import contextlib
import functools
import itertools
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from denoise_score import limits
from denoise_score.arrays import Plane
from denoise_score.errors import Fault, RefusedError
from denoise_score.images.blocks import recent
from denoise_score.images.stack import Stack
from denoise_score.inputs.cases import Target
from denoise_score.inputs.listing import File, is_single, real_path
from denoise_score.inputs.names import fold, split_path
from denoise_score.inputs.stores import list_trusted


class Masks(NamedTuple):
    """A folder of masks, or one mask for all the targets.

    Attributes:
        place: Its folders and name within the ground truth. Masks from elsewhere get a free name.
        files: The images, each with its path within the ground truth.
    """

    path: Path
    place: tuple[str, ...]
    files: list[File]

    @property
    def is_shared(self) -> bool:
        """Whether one image serves every target."""
        return [file.parts for file in self.files] == [self.place]


def find_masks(
    rule: str, root: Path, files: list[File], wrappers: tuple[str, ...], faults: list[Fault]
) -> Masks | None:
    """The masks that the rule names, if they exist. `files` are those of the ground truth."""
    base = root.parent if is_single(root) else root
    path, wanted = base / rule, tuple(map(fold, split_path(rule)))
    if os.path.isabs(rule):
        wanted = ()
        for spell in (real_path, lambda it: Path(os.path.abspath(it))):  # either may be a link
            if spell(path).is_relative_to(spell(base)):
                wanted = tuple(map(fold, spell(path).relative_to(spell(base)).parts))
    depths = [0] if os.path.isabs(rule) else range(len(wrappers) + 1)
    for depth in depths if wanted else ():
        end = depth + len(wanted)
        if own := [it for it in files if tuple(map(fold, it.parts[depth:end])) == wanted]:
            place = own[0].parts[:end]
            return Masks(base.joinpath(*place), place, [it for it in own if it.is_image])
    if not os.path.exists(path) or real_path(root).is_relative_to(real_path(path)):
        return None
    taken = {fold(name) for file in files for name in file.parts}
    free = next(it for n in itertools.count() if (it := "masks" + "_" * n) not in taken)
    listed = list_trusted(path, faults)
    own = [File(it.path, (free, *it.parts)) for it in listed if it.is_image]
    return Masks(path, (free, path.name) if is_single(path) else (free,), own)


def fit_mask(mask: Stack, target: Target) -> Stack:
    """The mask with the target's planes and sides. A 2-D mask serves every plane."""
    try:
        return target.fit(mask)
    except RefusedError:
        whole, margins = target.whole, target.margins
        plane = replace(whole, shape=whole.sides, components=1, labels="")
        flat = Target("", "", plane)
        if margins:
            margins = margins._replace(whole=plane, shape=whole.sides, widths=margins.widths[-2:])
            flat = replace(flat, stack=margins.cropped, margins=margins)
        with contextlib.suppress(RefusedError):
            one = flat.fit(mask)
            return replace(one, shape=target.stack.shape, decode=lambda _: recent(one.decode, 0))
        raise


def all_of(masks: Sequence[Stack]) -> Stack:
    """The mask of the pixels that count in every one of these."""

    def decode(index: int) -> Plane:
        return functools.reduce(np.logical_and, (mask.plane(index) for mask in masks))

    return replace(masks[0], decode=decode) if len(masks) > 1 else masks[0]


def finite_outside(stack: Stack, mask: Stack) -> Stack:
    """The stack with any NaN or the like replaced by 0 where the mask leaves it out.

    Never use this on a submitted file: whether it was refused would tell where the mask lies.
    """

    def decode(index: int) -> Plane:
        plane = stack.decode(index)
        if (
            plane.dtype.kind == "f"
            and not float(max(-plane.min(), plane.max())) <= limits.MAGNITUDE
        ):
            return np.where(mask.plane(index), plane, 0)
        return plane

    return replace(stack, decode=decode)


def with_mask(target: Target, mask: Stack) -> Target:
    """The target with a mask that has its planes and sides."""
    target = replace(target, companions={**target.companions, "mask": mask})
    if target.shots:
        return target.with_shots([finite_outside(shot, mask) for shot in target.shots])
    return replace(target, stack=finite_outside(target.stack, mask))
