"""Arrays in place of files, with the masks that they carry or are given."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from denoise_score.errors import Fault, SetupError, SubmissionError, collecting, noting
from denoise_score.images.formats.npy import open_array
from denoise_score.images.stack import Stack
from denoise_score.inputs.cases import Target
from denoise_score.inputs.challenge import Targets
from denoise_score.inputs.masks import all_of, finite_outside, fit_mask, with_mask
from denoise_score.inputs.submission import Labelled
from denoise_score.rules import Rules


def _hides_pixels(values: Any) -> bool:
    if isinstance(values, list | tuple) and values and not isinstance(values[0], int | float):
        return any(map(_hides_pixels, values))
    return np.ma.isMaskedArray(values) and bool(np.ma.is_masked(values))


def _hidden(values: Any) -> Any:
    if isinstance(values, list | tuple):
        return [_hidden(it) for it in values]
    return np.ma.getmaskarray(values)


def _counted(values: ArrayLike, target: Target) -> list[Stack]:
    """The pixels that a `numpy.ma` array leaves unmasked, if it masks any."""
    if not _hides_pixels(values):
        return []
    hidden = target.fit(open_array(_hidden(values)))
    return [replace(hidden, decode=lambda index: ~hidden.decode(index))]


def _open_mask(mask: ArrayLike) -> Stack:
    return open_array(np.ma.filled(mask, 0) if np.ma.isMaskedArray(mask) else mask)


def with_array_mask(targets: Targets, mask: ArrayLike, faults: list[Fault]) -> Targets:
    """The targets, all with this mask in place of any that the rules name."""
    with noting(faults, "mask"):
        stack = _open_mask(mask)
        files = [with_mask(target, fit_mask(stack, target)) for target in targets.files]
        found = replace(targets.found, rules=replace(targets.found.rules, mask="an array"))
        return replace(targets, found=found, files=files)
    return targets


def open_arrays(
    target: ArrayLike, prediction: ArrayLike, mask: ArrayLike | None, rules: Rules
) -> tuple[Target, Labelled]:
    """Two arrays as a target and its prediction. A pixel counts only if no mask leaves it out."""
    with collecting(SetupError) as faults, noting(faults, "target"):
        ours = Target.of("", "target", open_array(target), rules.axes).cropped(rules)
        masks = _counted(target, ours)
        with noting(faults, "mask"):
            masks += [] if mask is None else [fit_mask(_open_mask(mask), ours)]
    with collecting(SubmissionError) as faults, noting(faults, "prediction"):
        theirs = ours.fit(open_array(prediction))
        masks += _counted(prediction, ours)
    if masks:
        counted = all_of(masks)
        ours, theirs = with_mask(ours, counted), finite_outside(theirs, counted)
    return ours, Labelled("prediction", theirs)
