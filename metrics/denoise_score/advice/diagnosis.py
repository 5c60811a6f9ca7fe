"""The mistakes that show against a target and against a noisy input alike."""

from typing import NamedTuple

from denoise_score.advice.geometry import Mend, rearrangements, unrelated
from denoise_score.advice.intensity import blank, clipped, constant, inverted, wrapped
from denoise_score.advice.pair import Pair
from denoise_score.advice.picked_planes import PickedPlane
from denoise_score.result import Advice


class Diagnosis(NamedTuple):
    """The mistakes found, and the pair without them; or None if no more can be learnt from it."""

    found: list[Advice]
    pair: Pair | None


def diagnose(pick: PickedPlane, pair: Pair, role: str) -> Diagnosis:
    """Find each mistake and undo it before looking for the next, so that none hides another.

    `role` is what the evidence calls x: "target" or "input".
    """
    if pair.moments.variance_x == 0:
        return Diagnosis([], None)
    if advice := constant(pair):
        return Diagnosis([advice], None)
    found = []

    def undo(*mends: Mend | None) -> None:
        nonlocal pair
        for mend in filter(None, mends):
            found.append(mend.advice)
            pair = mend.pair

    undo(wrapped(pair))
    undo(*rearrangements(pick, pair, role))
    undo(clipped(pair))
    undo(blank(pair, pick.case.rules.crop))
    if advice := unrelated(pair, role):
        return Diagnosis([advice], None)
    if advice := inverted(pair):
        return Diagnosis([*found, advice], None)
    return Diagnosis(found, pair if pair.moments.covariance > 0 else None)
