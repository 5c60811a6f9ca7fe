"""report.html: one private, self-contained page on why a submission scores as it does."""

import base64
import math
from collections.abc import Sequence

from denoise_score.advice import Advice
from denoise_score.advice.picked_planes import PickedPlane
from denoise_score.engine.workers import Workers
from denoise_score.inputs.challenge import Challenge
from denoise_score.inputs.submission import Submission
from denoise_score.metrics import METRICS
from denoise_score.outputs import charts, panels
from denoise_score.outputs.page import render
from denoise_score.result import Result
from denoise_score.scoring import fixed_range


def _data_url(png: bytes) -> str:
    return "data:image/png;base64," + base64.b64encode(png).decode()


def _telling_planes(result: Result) -> dict[str, tuple[int, int]]:
    """The worst, median and best planes by the ranking metric, each as (case, position)."""
    metric = result.rules.rank_by[0]
    column = result.metrics.index(metric)
    planes = sorted(
        (score * METRICS[metric].sign, index, position)
        for index, case in enumerate(result.cases)
        for position, score in enumerate(case.planes[:, column].tolist())
        if not math.isnan(score)
    )
    chosen = {"Worst": 0, "Median": len(planes) // 2, "Best": len(planes) - 1}
    return {title: planes[at][1:] for title, at in chosen.items()}


def report_html(
    challenge: Challenge,
    submission: Submission,
    result: Result,
    baseline: Result | None,
    hints: Sequence[Advice],
    workers: Workers,
) -> str:
    """The whole page. It reads planes again, so the submission must still be open."""
    chosen = _telling_planes(result)

    def maps(place: tuple[int, int]) -> panels.Maps:
        case = challenge.cases[place[0]]
        pair = PickedPlane(challenge.cases, submission, *place).read()
        gaussian = case.rules.ssim_window == "gaussian"
        return panels.maps(pair.x, pair.y, fixed_range(case, workers), gaussian)

    places = list(dict.fromkeys(chosen.values()))
    drawn = dict(zip(places, panels.panels(list(workers.map(maps, places))), strict=True))
    rows = [
        {
            "title": title,
            "case": result.cases[index],
            "position": position,
            "panels": drawn[index, position],
            "is_cropped": max(challenge.cases[index].target.stack.sides) > panels.LARGEST_SIDE,
        }
        for title, (index, position) in chosen.items()
    ]
    return render(
        "report.html",
        result=result,
        baseline=baseline,
        hints=hints,
        charts={
            m: (charts.distribution(result, m), charts.course(result, m)) for m in result.metrics
        },
        rows=rows,
        largest_side=panels.LARGEST_SIDE,
        url=_data_url,
        label=lambda end: f"{end:.0f}" if 100 <= abs(end) < 1e6 else f"{end:.3g}",
    )
