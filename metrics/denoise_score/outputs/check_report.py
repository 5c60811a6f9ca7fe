"""The page of `check --report`: what a denoiser took out of its input. It needs no targets."""

import functools
from collections.abc import Sequence

from denoise_score.advice.picked_planes import PickedPlane, spread
from denoise_score.advice.preflight import sampled_planes
from denoise_score.advice.residual import comparable, fitted
from denoise_score.engine.workers import Workers
from denoise_score.inputs.submission import Submission
from denoise_score.outputs import panels
from denoise_score.outputs.gallery import Crops, Spot, crops, survey
from denoise_score.outputs.page import render
from denoise_score.outputs.viewer import View, fill_page, make_view, on_each, pixels_of
from denoise_score.result import Advice

_MOST_PLANES = 12
_MOST_PIXELS = 2**22


def _draw(pick: PickedPlane, spots: Sequence[Spot]) -> tuple[View, dict[Spot, Crops]]:
    pair = pick.read()
    compared = comparable(pair)
    removed = -panels.difference(compared)
    note = "input less output" if compared is pair else "after the best gain and offset"
    # Even a small change of contrast would look like removed structure in the two graphs.
    without_gain = panels.difference(fitted(pair, pair.moments))
    drawn = [
        *panels.image_panels({"Input": pair.x, "Output": pair.y}, pair, "input"),
        panels.difference_panel("Removed", pair, removed, note),
        panels.autocorrelation_panel("Its autocorrelation", without_gain),
        panels.spectrum_panel("Its spectrum", without_gain),
    ]
    own = [spot for spot in spots if spot.pick is pick]
    view = make_view(pick, "Sampled", drawn, removed, [spot.peak for spot in own])
    return view, {spot: crops(pair, spot.peak) for spot in own}


def check_report_html(
    submission: Submission, warnings: Sequence[Advice], workers: Workers, title: str | None = None
) -> str:
    """The whole page, for a submission that was opened against its noisy inputs and still is."""
    sampled = sampled_planes(submission)
    count = min(max(_MOST_PIXELS // max(map(pixels_of, sampled)), 1), _MOST_PLANES)
    warned = [it for it in sampled if it.key in {warning.seen_in for warning in warnings}]
    picks = list(dict.fromkeys([*warned, *spread(sampled, count)]))
    spots = survey(picks, workers).spots
    drawn = on_each(lambda pick: _draw(pick, spots), picks, workers)
    views = [view for view, _ in drawn]
    cropped = {spot: it for _, own in drawn for spot, it in own.items()}
    page = functools.partial(
        render,
        "check.html",
        title=title or "What the denoiser removed",
        warnings=warnings,
        notes=submission.notes,
        views=views,
        gallery=[(spot, cropped[spot]) for spot in spots],
        planes=sum(noisy.stack.count for noisy in submission.predictions),
    )
    return fill_page(page, views)
