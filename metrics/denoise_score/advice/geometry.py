"""Mistakes in where a prediction's pixels are. Each is tried out, and judged by correlation."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from denoise_score.advice.pair import Pair, fit, thumbnail
from denoise_score.advice.picked_planes import PickedPlane
from denoise_score.advice.shift import find_shift, moved_back
from denoise_score.arrays import Plane
from denoise_score.inputs.cases import Target
from denoise_score.result import Advice

# Above these correlations of block means, no flip or other plane is tried; and no other file.
_CLOSE_ENOUGH, _CLOSE_ENOUGH_FOR_A_FILE = 0.995, 0.95
_CLEAR_LIKENESS = 0.7
_NO_LIKENESS = 0.2
_FEWEST_BLOCKS = 64

_TURNS: dict[str, Callable[[Plane], Plane]] = {
    "flipped top to bottom": lambda y: y[::-1],
    "flipped left to right": lambda y: y[:, ::-1],
    "turned by 180 degrees": lambda y: y[::-1, ::-1],
    "transposed": lambda y: y.T,
    "turned clockwise": lambda y: y.T[::-1],
    "turned anticlockwise": lambda y: y.T[:, ::-1],
    "transposed and turned by 180 degrees": lambda y: y.T[::-1, ::-1],
}


class Mend(NamedTuple):
    """A mistake, and the pair as it would be without it."""

    advice: Advice
    pair: Pair


def _beats(after: float, before: float) -> bool:
    """Whether a correlation is clear, and leaves under half as much unexplained as another."""
    return abs(after) > _CLEAR_LIKENESS and 1 - after**2 < (1 - before**2) / 2 - 1e-9


def _rise(before: Pair, after: Pair) -> str:
    old, new = before.moments.correlation, after.moments.correlation
    digits = 3 if round(old, 3) != round(new, 3) else 5
    return f"takes the correlation from {old:.{digits}f} to {new:.{digits}f}"


def _turned(pair: Pair) -> Mend | None:
    small = pair.thumbnails
    likeness = {
        how: fit(small.x, undo(small.y), small.counted).correlation
        for how, undo in _TURNS.items()
        if undo(pair.y).shape == pair.y.shape
    }
    how = max(likeness, key=lambda how: abs(likeness[how]))
    if not _beats(likeness[how], pair.likeness):
        return None
    mended = replace(pair, y=_TURNS[how](pair.y))
    evidence = f"the prediction looks {how}: undoing that {_rise(pair, mended)}"
    remedy = "Check the order of the axes, and undo any test-time augmentation."
    return Mend(Advice("flipped or transposed", evidence, remedy), mended)


def _mix_ups(at: int, count: int) -> set[int]:
    """Where an item would be after an off-by-one or a reversal."""
    others = {at - 2, at + 2, count - 1 - at, (at + 1) % count, (at - 1) % count}
    return {other for other in others if 0 <= other < count}


def _other_planes(pick: PickedPlane, other_files: bool) -> Iterator[tuple[Target, int]]:
    """The files and planes that this one is most likely to have been mixed up with."""
    stack, at = pick.case.target.stack, pick.index
    others, stride = _mix_ups(at, stack.count), 1
    for length in reversed(stack.shape[:-2]):  # along one axis, as in RGB for BGR
        own = at // stride % length
        others |= {at + (other - own) * stride for other in _mix_ups(own, length)}
        stride *= length
    for short in (2, 3, 4):  # with channels and frames swapped
        if stack.count % short == 0:
            long = stack.count // short
            others |= {at % short * long + at // short, at % long * short + at // long}
    yield from ((pick.case.target, other) for other in sorted(others - {at}))
    for number in sorted(_mix_ups(pick.number, len(pick.cases))) if other_files else ():
        target = pick.cases[number].target
        if target is not pick.case.target and target.stack.shape == stack.shape:
            yield target, at


def _misplaced(pick: PickedPlane, pair: Pair, role: str) -> Mend | None:
    small = pair.thumbnails
    others = _other_planes(pick, abs(pair.likeness) < _CLOSE_ENOUGH_FOR_A_FILE)
    likeness = {
        (file, at): abs(fit(thumbnail(file.stack.plane(at)), small.y, small.counted).correlation)
        for file, at in others
    }
    if not likeness:
        return None
    file, at = best = max(likeness, key=likeness.__getitem__)
    # A network that predicts a frame from those on either side resembles both more than its own.
    opposite = likeness.get((file, 2 * pick.index - at), 0) if at != pick.index else 0
    if not _beats(likeness[best], max(abs(pair.likeness), opposite)):
        return None
    other = pick.moved_to(file, at)
    mended = replace(pair, x=other.target())
    evidence = f"the prediction matches the {role}'s {other.name}, which {_rise(pair, mended)}"
    remedy = (
        "Keep frames, channels and files in the input's order: check sorting, reshaping, and "
        "channels reversed as from RGB to BGR."
    )
    return Mend(Advice("frames or channels out of order", evidence, remedy), mended)


def _shifted(pair: Pair) -> Mend | None:
    down, right, is_clear = find_shift(pair)
    if down == right == 0:
        return None
    mended = moved_back(pair, down, right)
    if not _beats(mended.likeness, 0 if is_clear else pair.likeness):
        return None
    evidence = (
        f"the prediction is off by {down:+} pixels in Y and {right:+} in X: "
        f"moving it back {_rise(pair, mended)}"
    )
    return Mend(Advice("shifted", evidence, "Check padding, cropping and tile offsets."), mended)


def rearrangements(pick: PickedPlane, pair: Pair, role: str) -> list[Mend]:
    """The flip or the other plane that clearly fits best, if any; and then any shift."""
    shifted = _shifted(pair)
    tried = [shifted]
    if abs(pair.likeness) < _CLOSE_ENOUGH and pair.thumbnails.pixels >= _FEWEST_BLOCKS:
        tried += [_turned(pair), _misplaced(pick, pair, role)]
    best = max(filter(None, tried), key=lambda mend: abs(mend.pair.likeness), default=None)
    if best is None:
        return []
    return [best] if best is shifted else list(filter(None, [best, _shifted(best.pair)]))


def unrelated(pair: Pair, role: str) -> Advice | None:
    """A hint if y has nothing to do with x, unless x is a dark plane and y rightly near flat."""
    moments, small = pair.moments, pair.thumbnails
    if small.pixels < _FEWEST_BLOCKS:
        return None
    if max(abs(moments.correlation), abs(pair.likeness)) > _NO_LIKENESS:
        return None
    # One hot pixel can bring both correlations to 0.
    tamed = [it.clip(*np.percentile(it, [1, 99])) for it in pair.samples if it.size]
    if tamed and abs(fit(tamed[0], tamed[1]).correlation) > _NO_LIKENESS:
        return None
    has_structure = all(
        min(it.shape) > 1 and fit(it[1:], it[:-1]).correlation > 0.5 for it in (small.x, small.x.T)
    )
    is_loud = math.sqrt(moments.variance_y) > math.sqrt(moments.variance_x) / 2
    is_chance = abs(moments.correlation) < 4 / math.sqrt(pair.pixels)
    if not (has_structure or (is_loud and is_chance)):
        return None
    return Advice(
        "unrelated or random",
        f"the correlation with the {role} is {moments.correlation:.3f}, and no flip or shift helps",
        "Check that the model's weights were loaded, and that each output has its input's name.",
    )
