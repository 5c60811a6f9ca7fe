"""The `verify` command."""

from pathlib import Path

import click
import numpy as np

from denoise_score.arrays import Floats
from denoise_score.cli import console
from denoise_score.cli.options import PATH, Settings, ground_truth_option, scoring_options
from denoise_score.evaluation import evaluate
from denoise_score.metrics import METRICS
from denoise_score.metrics.metric import Engine
from denoise_score.scoring import Scorer

_ADVICE = "unless docs/metrics.md explains it under 'The two engines', please report it"


@click.command(short_help="Compare the fast engine with the packages that define the metrics.")
@click.argument("submission", type=PATH)
@ground_truth_option
@scoring_options
def verify(submission: Path, ground_truth: Path, settings: Settings) -> int:
    """Score SUBMISSION with both engines, and show the largest gap on any plane.

    It needs the reference extra. A gap over the tolerance exits with 1.

    \b
    Example:
      denoise-score verify denoised --ground-truth targets
    """
    challenge = settings.challenge(ground_truth)
    names = challenge.rules.metrics

    def scores(engine: Engine) -> Floats:
        with console.progress_bar(f"Scoring with the {engine} engine") as progress:
            result = evaluate(submission, challenge, Scorer(engine, settings.workers, progress))
        return np.vstack([case.planes for case in result.cases])

    reference, fast = scores("reference"), scores("fast")
    both_left_out = np.isnan(fast) & np.isnan(reference)
    # MAE, RMSE and NRMSE have no bound, so above 1 their gap is relative.
    is_decibels = np.array([bool(METRICS[name].unit) for name in names])
    scale = np.where(is_decibels, 1, np.maximum(np.abs(reference), 1))
    gaps = np.where(both_left_out, 0, np.abs(fast - reference) / scale).max(axis=0)
    tolerances = np.where(is_decibels, 1e-6, 1e-7)
    rows = zip(names, gaps, tolerances, strict=True)
    console.table(["metric", "largest gap", "tolerance"], [(n, f"{g:.1e}", t) for n, g, t in rows])
    if not np.all(gaps <= tolerances):
        console.tell("error", f"the engines differ by more than the tolerance; {_ADVICE}")
        return 1
    console.say(f"The engines agree. Planes compared: {len(fast):,}.")
    return 0
