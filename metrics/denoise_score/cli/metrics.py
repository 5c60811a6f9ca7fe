"""The `metrics` command."""

import click

from denoise_score.cli import console
from denoise_score.metrics import METRICS
from denoise_score.metrics.metric import Metric, Scope


def _needs(metric: Metric) -> str:
    if metric.scope is Scope.MOVIE:
        return "a T axis"
    if "shots" in metric.roles:
        return "an R axis"
    needs = [f"sides over {metric.window(False) - 1} pixels"] if metric.window(False) > 1 else []
    return ", ".join(needs if metric.has_masked_form else [*needs, "no mask"]) or "-"


@click.command()
def metrics() -> None:
    """List each metric with its direction, needs and source.

    \b
    Example:
      denoise-score metrics
    """
    rows = [
        (it.name, "higher" if it.higher_is_better else "lower", _needs(it), it.source)
        for it in METRICS.values()
    ]
    console.table(["metric", "better", "needs", "source"], rows, left=4)
