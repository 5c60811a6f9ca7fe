"""Mistakes in where a prediction's pixels are. Each is tried out, and judged by correlation."""

from collections.abc import Callable, Iterator

import numpy as np

from denoise_score.advice import Advice
from denoise_score.advice.picked_planes import PickedPlane, centre, thumbnail
from denoise_score.arrays import Floats, Plane
from denoise_score.metrics.moments import rough_moments

_FARTHEST_SHIFT = 16
_SHIFT_SIDE = 384
_CLOSE_ENOUGH = 0.995  # above this correlation, no flip or other plane is tried

_TURNS: dict[str, Callable[[Plane], Plane]] = {
    "flipped top to bottom": lambda y: y[::-1],
    "flipped left to right": lambda y: y[:, ::-1],
    "turned by 180 degrees": lambda y: y[::-1, ::-1],
    "transposed": lambda y: y.T,
    "turned clockwise": lambda y: y.T[::-1],
    "turned anticlockwise": lambda y: y.T[:, ::-1],
    "transposed and turned by 180 degrees": lambda y: y.T[::-1, ::-1],
}


def _correlation(x: Floats, y: Floats) -> float:
    return rough_moments(np.ascontiguousarray(x), np.ascontiguousarray(y)).correlation


def _improves(before: float, after: float, share_left: float = 0.5) -> bool:
    """Whether the correlation rises by 0.3, or 1 - r² falls below `share_left` of what it was."""
    is_leap = after > abs(before) + 0.3
    return is_leap or (after > 0.5 and 1 - after**2 < share_left * (1 - before**2) - 1e-9)


def _rise(before: float, after: float) -> str:
    return f"takes the correlation from {before:.3f} to {after:.3f}"


def _turned(pick: PickedPlane, before: float) -> Iterator[tuple[float, Advice]]:
    x, y = thumbnail(pick.planes[0]), pick.planes[1]
    for how, undo in _TURNS.items():
        after = _correlation(x, thumbnail(undo(y))) if undo(y).shape == y.shape else 0.0
        if _improves(before, after):
            evidence = f"the prediction looks {how}: undoing that {_rise(before, after)}"
            remedy = "Check the order of the axes, and undo any test-time augmentation."
            yield after, Advice("flipped or transposed", evidence, remedy)


def _shifted(pick: PickedPlane) -> Iterator[tuple[float, Advice]]:
    x, y = (centre(plane, _SHIFT_SIDE) for plane in pick.planes)
    reach = min(_FARTHEST_SHIFT, min(x.shape) // 4)
    if reach == 0:
        return
    # Edges match more sharply than the slow changes that dominate an image.
    matches = sum(
        np.fft.irfft2(np.fft.rfft2(edges_y) * np.fft.rfft2(edges_x).conj(), x.shape)
        for edges_x, edges_y in zip(np.gradient(x), np.gradient(y), strict=True)
    )
    near = np.roll(matches, (reach, reach), (0, 1))[: 2 * reach + 1, : 2 * reach + 1]
    down, right = (int(at) - reach for at in np.unravel_index(near.argmax(), near.shape))
    inner = (slice(reach, -reach),) * 2
    before = _correlation(x[inner], y[inner])
    after = _correlation(x[inner], np.roll(y, (-down, -right), (0, 1))[inner])
    if _improves(before, after, share_left=0.85):
        evidence = (
            f"the prediction is off by {down:+} pixels in Y and {right:+} in X: "
            f"moving it back {_rise(before, after)}"
        )
        yield after, Advice("shifted", evidence, "Check padding, cropping and tile offsets.")


def _misplaced(pick: PickedPlane, before: float) -> Iterator[tuple[float, Advice]]:
    at, count = pick.index, pick.target.count
    # Where the plane would be after an off-by-one, a reversal, or swapping channels and frames.
    others = {at - 2, at - 1, at + 1, at + 2, count - 1 - at, (at + 1) % count, (at - 1) % count}
    for short in (length for length in (2, 3, 4) if count % length == 0):
        long = count // short
        others |= {at % short * long + at // short, at % long * short + at // long}
    y = thumbnail(pick.planes[1])
    for other in sorted(other for other in others - {at} if 0 <= other < count):
        if _improves(before, after := _correlation(thumbnail(pick.target.plane(other)), y)):
            evidence = f"comparing it with the target's plane {other} {_rise(before, after)}"
            remedy = "Keep frames and channels in the input's order: check sorting and reshaping."
            yield after, Advice("frames or channels out of order", evidence, remedy)


def misarranged(pick: PickedPlane, correlation: float) -> Advice | None:
    """The rearrangement that helps most, if any clearly does."""
    tried = list(_shifted(pick))
    if abs(correlation) < _CLOSE_ENOUGH:
        tried += [*_turned(pick, correlation), *_misplaced(pick, correlation)]
    return max(tried)[1] if tried else None
