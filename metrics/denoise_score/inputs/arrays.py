"""Arrays in place of files, with the masks that they carry or are given."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias, cast

import numpy as np
from numpy.typing import ArrayLike

from denoise_score.errors import Fault, SetupError, SubmissionError, collecting, noting
from denoise_score.images.formats.npy import open_array
from denoise_score.images.stack import Stack
from denoise_score.inputs.cases import Target
from denoise_score.inputs.challenge import ARRAY_MASK, Targets
from denoise_score.inputs.ground_truth import GroundTruth
from denoise_score.inputs.masks import all_of, finite_outside, fit_mask, with_mask
from denoise_score.inputs.names import Named, some_of
from denoise_score.inputs.submission import Labelled, Submission
from denoise_score.rules import Rules

Images: TypeAlias = ArrayLike | Sequence[ArrayLike] | Mapping[Any, ArrayLike]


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
    return [_inverted(target.fit(open_array(_hidden(values))))] if _hides_pixels(values) else []


def _inverted(hidden: Stack) -> Stack:
    return replace(hidden, decode=lambda index: ~hidden.decode(index))


def _open_mask(mask: ArrayLike) -> Stack:
    return open_array(np.ma.filled(mask, 0) if np.ma.isMaskedArray(mask) else mask)


def _masked(target: Target, masks: list[Stack]) -> Target:
    """The target, where a pixel counts only if none of its masks leaves it out."""
    own = filter(None, [target.companions.get("mask")])
    return with_mask(target, all_of([*own, *masks])) if masks else target


def _signed(targets: Targets, files: list[Target]) -> Targets:
    """These targets in place of the others, with rules whose signature tells of any mask."""
    found = targets.found
    if any("mask" in target.companions for target in files):
        found = replace(found, rules=replace(found.rules, mask=ARRAY_MASK))
    return replace(targets, found=found, files=files)


def named_arrays(images: Images) -> dict[str, ArrayLike] | None:
    """The images of a dictionary or a list by name, or None if this is one array."""
    if isinstance(images, Mapping):
        return {str(name): image for name, image in images.items()}
    is_list = isinstance(images, list | tuple) and images and _has_two_axes(images[0])
    return {str(at): it for at, it in enumerate(cast(list[ArrayLike], images))} if is_list else None


def _has_two_axes(values: Any) -> bool:
    if isinstance(values, list | tuple):
        return bool(values) and np.ndim(values[0]) >= 1
    return bool(getattr(values, "ndim", 0) >= 2)


def _for_each(images: Images, targets: Sequence[Named], role: str) -> list[ArrayLike]:
    """One of the images for each target. A dictionary's keys are names, with or without dataset."""
    if (by_name := named_arrays(images)) is None:
        if len(targets) == 1 or role == "mask":
            return [cast(ArrayLike, images)] * len(targets)
        by_name = {}
    sharing = Counter(target.name for target in targets)
    keys = [it.label if it.label in by_name or sharing[it.name] > 1 else it.name for it in targets]
    if by_name.keys() != set(keys):
        found = some_of(list(by_name)) or "one array"
        detail = (
            f"expected a list or dictionary with one for each of {some_of(keys)}; found {found}"
        )
        blame = SubmissionError if role == "prediction" else SetupError
        raise blame(Fault(role, "arrays do not match the targets", detail))
    return [by_name[key] for key in keys]


def with_array_masks(targets: Targets, masks: Images) -> Targets:
    """The targets, where only the pixels count that these masks let count too."""
    files = []
    with collecting(SetupError) as faults:
        for target, mask in zip(
            targets.files, _for_each(masks, targets.files, "mask"), strict=True
        ):
            with noting(faults, "mask"):
                files.append(_masked(target, [fit_mask(_open_mask(mask), target)]))
    return _signed(targets, files)


def array_targets(
    arrays: Mapping[str, ArrayLike], rules: Rules, axes: str | None = None, are_inputs: bool = False
) -> Targets:
    """Arrays as targets, each with the mask that it carries.

    `axes` serves where the rules have none. `are_inputs` means that an R axis may be missing.
    """
    files, axes = [], rules.axes or axes
    as_target = Target.of_input if are_inputs else Target.of
    with collecting(SetupError) as faults:
        for name, values in arrays.items():
            with noting(faults, name):
                target = as_target("", name, open_array(values), axes).cropped(rules)
                if target.shots and _hides_pixels(values):  # a pixel must count in every shot
                    hidden = Target.of("", name, open_array(_hidden(values)), axes).cropped(rules)
                    files.append(_masked(target, list(map(_inverted, hidden.shots))))
                else:
                    files.append(_masked(target, _counted(values, target)))
        if not arrays:
            faults.append(Fault("targets", "no targets", "expected at least one array"))
    return _signed(Targets(GroundTruth(rules), files), files)


def with_prediction_masks(targets: Targets, predictions: Images) -> Targets:
    """The targets, without the pixels that their predictions hide as `numpy.ma` arrays."""
    files, arrays = [], _for_each(predictions, targets.files, "prediction")
    with collecting(SubmissionError) as faults:
        for target, values in zip(targets.files, arrays, strict=True):
            with noting(faults, "prediction"):
                files.append(_masked(target, _counted(values, target)))
    return _signed(targets, files)


def array_submission(targets: Targets, predictions: Images) -> Submission:
    """Arrays as the predictions for these targets. Outside a mask, they may hold NaN."""
    opened, arrays = {}, _for_each(predictions, targets.files, "prediction")
    with collecting(SubmissionError) as faults:
        for target, values in zip(targets.files, arrays, strict=True):
            label = f"prediction {target.label}" if len(arrays) > 1 else "prediction"
            with noting(faults, label):
                stack, mask = target.fit(open_array(values)), target.companions.get("mask")
                opened[target] = Labelled(label, finite_outside(stack, mask) if mask else stack)
    return Submission(opened)
