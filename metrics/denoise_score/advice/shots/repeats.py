"""Refuses shots that repeat each other, or the denoiser's input."""

from collections.abc import Sequence

from denoise_score.advice.picked_planes import place
from denoise_score.advice.shots.survey import Surveyed
from denoise_score.errors import Fault


def repeat_faults(images: Sequence[Surveyed]) -> list[Fault]:
    """The first repeat of each kind in one case."""
    case = images[0].case
    planes = [(image.positions[it.plane], it) for image in images for it in image.copies]
    # Beside noisy planes, one may truly have no noise.
    planes = [(at, it) for at, it in planes if not it.may_be_clean] or planes

    def fault(cause: str, at: int, what: str, harm: str) -> Fault:
        where = f" in {text}" if (text := place(case, at)) else ""
        detail = f"{what} (counted from 0) are one exposure{where}, so {harm}; remove that shot"
        return Fault(case.label, cause, detail, private=True)

    faults = []
    if pair := next(((at, *it.pair) for at, it in planes if it.pair), None):
        what = f"shots {pair[1]} and {pair[2]}"
        faults.append(fault("repeated shot", pair[0], what, "their noise would count as signal"))
    if same := next(((at, it.of_input) for at, it in planes if it.of_input is not None), None):
        what = f"the input and shot {same[1]}"
        faults.append(fault("a shot is the input", same[0], what, "keeping noise would score well"))
    return faults
