"""report.html: one private, self-contained page on why a submission scores as it does."""

import functools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from denoise_score.advice.picked_planes import (
    Key,
    PickedPlane,
    keys_of,
    place,
    telling_planes,
    worst_cases,
    worst_plane,
)
from denoise_score.advice.residual import comparable, span
from denoise_score.engine.window import Window, taps
from denoise_score.engine.workers import Workers
from denoise_score.inputs.challenge import Challenge
from denoise_score.inputs.submission import Submission
from denoise_score.metrics import METRICS
from denoise_score.outputs import charts, panels
from denoise_score.outputs.gallery import Crops, Spot, crops, survey
from denoise_score.outputs.page import render
from denoise_score.outputs.viewer import View, fill_page, make_view, on_each, pixels_of
from denoise_score.result import Advice, Result
from denoise_score.scoring import fixed_range


class Baseline(NamedTuple):
    """The noisy inputs, still open, and their scores."""

    inputs: Submission
    result: Result


class _Budget(NamedTuple):
    planes: int
    pixels: int


_SEARCHED = _Budget(256, 6 * 2**20)
_SHOWN = _Budget(40, 2**21)


def _within(
    budget: _Budget, needed: Iterable[Key], more: Iterable[Key], pick: Callable[[Key], PickedPlane]
) -> list[PickedPlane]:
    """The needed planes, and as many more as the budget allows."""
    picks = {key: pick(key) for key in needed}
    pixels = sum(map(pixels_of, picks.values()))
    for key in (key for key in more if key not in picks):
        pixels += pixels_of(pick(key))
        if len(picks) >= budget.planes or pixels > budget.pixels:
            break
        picks[key] = pick(key)
    return list(picks.values())


def _all_over(result: Result) -> list[Key]:
    """Planes in a fixed random order, so that the first few stand for all."""
    count = min(result.plane_count, _SEARCHED.planes)
    return keys_of(
        result, np.random.default_rng(0).choice(result.plane_count, count, replace=False)
    )


def _draw(
    pick: PickedPlane,
    reason: str,
    spots: Sequence[Spot],
    data_range: float | None,
    noisy: Submission | None,
) -> tuple[View, dict[Spot, Crops]]:
    """One plane's pictures for the viewer, and its crops for the gallery."""
    pair = pick.read()
    compared = comparable(pair)
    after_fit = "after the best gain and offset" * (compared is not pair)
    error = panels.difference(compared)
    source = pick.read_from(noisy) if noisy else None
    planes = {} if source is None else {"Input": source}
    drawn = panels.image_panels(planes | {"Prediction": pair.y, "Target": pair.x}, pair, "target")
    drawn.append(
        panels.difference_panel("Error", pair, error, after_fit or "prediction less target")
    )
    window = Window(pick.case.rules.ssim_window == "gaussian", data_range or span(pair))
    if min(error.shape) >= taps(window.gaussian):
        drawn.append(panels.ssim_panel(compared, window, after_fit))
    drawn.append(panels.spectrum_panel("Error's spectrum", error))
    own = [spot for spot in spots if spot.pick.key == pick.key]
    view = make_view(pick, reason, drawn, error, [spot.peak for spot in own])
    return view, {spot: crops(pair, spot.peak, source) for spot in own}


def report_html(
    challenge: Challenge,
    submission: Submission,
    result: Result,
    baseline: Baseline | None,
    hints: Sequence[Advice],
    workers: Workers,
    title: str | None = None,
) -> str:
    """The whole page. It reads planes again, so the submission must still be open."""

    def pick(key: Key) -> PickedPlane:
        return PickedPlane(challenge.cases, submission, *key)

    reasons = telling_planes(result)
    worst_planes = [worst_plane(result, number) for number in worst_cases(result)]
    searched = _within(_SEARCHED, reasons, _all_over(result), pick)
    found = survey(searched, workers)
    needed = [*reasons, *(spot.pick.key for spot in found.spots)]
    shown = _within(_SHOWN, needed, worst_planes + _all_over(result), pick)
    range_of = functools.cache(lambda case: fixed_range(case, workers))
    ranges = {it: range_of(it.case) for it in shown}
    noisy = baseline.inputs if baseline else None
    drawn = on_each(
        lambda it: _draw(it, reasons.get(it.key, ""), found.spots, ranges[it], noisy),
        shown,
        workers,
    )
    views = [view for view, _ in drawn]
    cropped = {spot: it for _, own in drawn for spot, it in own.items()}
    bands = charts.band_chart(found.bands)
    intervals = [
        f"the 95% interval of {METRICS[name].title} is {it.low:.2f} to {it.high:.2f} dB"
        for name, it in result.intervals.items()
    ]
    if challenge.targets.has_shots:
        intervals.append("the target in the pictures is the shots' mean, which still holds noise")
    page = functools.partial(
        render,
        "report.html",
        title=title or "Denoising report",
        result=replace(result, notes=[*intervals, *result.notes]),
        metrics=[METRICS[name] for name in result.metrics],
        baseline=baseline and baseline.result,
        hints=hints,
        views=views,
        gallery=[(spot, cropped[spot]) for spot in found.spots],
        survey=found,
        searched=len(searched),
        bands=bands,
        verdict=bands and charts.band_verdict(bands),
        rows=[(number, at, place(challenge.cases[number], at)) for number, at in worst_planes],
        charts=charts.case_charts(challenge.cases, result, [it[0] for it in worst_planes]),
        has_mask=any("mask" in it.case.target.companions for it in shown),
    )
    return fill_page(page, views)
