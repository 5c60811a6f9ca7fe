"""The platforms' entry point. Strangers read all that it writes and prints."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import click

from denoise_score.cli import console
from denoise_score.cli.options import HELP, PATH, Settings, scoring_options
from denoise_score.errors import Fault, SetupError
from denoise_score.outputs.folder import require_writable, write_files
from denoise_score.outputs.scores import codabench_json, metrics_json
from denoise_score.outputs.text import rounded
from denoise_score.result import Result
from denoise_score.submission import open_submission


class _Platform(NamedTuple):
    input: Path
    ground_truth: Path
    output: Path
    result_name: str
    result_text: Callable[[Result], str]


_PLATFORMS = {
    "grand-challenge": _Platform(
        Path("/input"),
        Path("/opt/ml/input/data/ground_truth"),
        Path("/output"),
        "metrics.json",
        metrics_json,
    ),
    "codabench": _Platform(
        Path("/app/input/res"),
        Path("/app/input/ref"),
        Path("/app/output"),
        "scores.json",
        codabench_json,
    ),
}
_UNSCORABLE = Fault(
    "targets",
    "a target cannot be scored",
    "it is damaged, constant, or holds NaN or the like; `denoise-score prepare` will say which",
)


def public(error: SetupError) -> tuple[SetupError, str]:
    """The faults without what target pixels told, and a summary that shows no target's path."""
    faults = list(dict.fromkeys(_UNSCORABLE if fault.private else fault for fault in error.faults))
    return SetupError(*faults), SetupError(*(replace(f, subject="") for f in faults)).summary


@click.command(context_settings=HELP)
@click.option("--input", "submission", type=PATH, help="The submission.  [default: /input]")
@click.option(
    "--ground-truth",
    type=PATH,
    help="The targets.  [default: /opt/ml/input/data/ground_truth if that holds anything, "
    "else ground_truth/ beside evaluate.py]",
)
@click.option("--output", type=PATH, help="Where metrics.json goes.  [default: /output]")
@click.option(
    "--platform",
    type=click.Choice(list(_PLATFORMS)),
    default="grand-challenge",
    help="codabench uses the folders under /app and writes scores.json.",
)
@scoring_options
@click.pass_obj
def evaluate(
    baked_targets: Path | None,
    submission: Path | None,
    ground_truth: Path | None,
    output: Path | None,
    platform: str,
    settings: Settings,
) -> None:
    """Score a submission and write metrics.json.

    Given the name of a command (score, check, rank, prepare, verify, metrics or demo), run that.

    \b
    Example:
      python evaluate.py --input tests/example --output results
    """
    usual = _PLATFORMS[platform]
    is_mounted = any(usual.ground_truth.glob("*"))
    targets = usual.ground_truth if is_mounted or not baked_targets else baked_targets
    challenge = settings.challenge(ground_truth or targets)
    require_writable(output or usual.output)
    with open_submission(submission or usual.input, challenge.targets, settings.workers) as opened:
        result = Result.of(challenge, opened, settings.scorer())
    write_files(output or usual.output, {usual.result_name: usual.result_text(result)})
    console.tell("note", *result.notes)
    console.say(" ".join(f"{name}={rounded(it.mean)}" for name, it in result.aggregates.items()))
