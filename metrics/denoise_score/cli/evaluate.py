"""The command that platforms run. All that it writes and prints may be made public."""

from dataclasses import replace
from pathlib import Path

import click

from denoise_score.cli import console
from denoise_score.cli.options import HELP, PATH, Settings, scoring_options
from denoise_score.errors import Fault, SetupError
from denoise_score.evaluation import evaluate
from denoise_score.inputs.challenge import open_challenge
from denoise_score.outputs.folder import require_writable, write_files
from denoise_score.outputs.scores import codabench_json, metrics_json
from denoise_score.outputs.text import rounded
from denoise_score.platforms import PLATFORMS

_UNSCORABLE = Fault(
    "targets",
    "a target cannot be scored",
    "it is damaged, constant, or holds NaN or the like; `denoise-score prepare` will say which",
)


def public(error: SetupError) -> tuple[SetupError, str]:
    """The faults as a participant may see them, and a summary that names no target's path."""
    faults = list(dict.fromkeys(_UNSCORABLE if fault.private else fault for fault in error.faults))
    return SetupError(*faults), SetupError(*(replace(f, subject="") for f in faults)).summary


@click.command("evaluate", context_settings=HELP)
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
    type=click.Choice(list(PLATFORMS)),
    default="grand-challenge",
    help="codabench uses the folders under /app and writes scores.json.",
)
@scoring_options
@click.pass_obj
def evaluate_command(
    baked_targets: Path | None,
    submission: Path | None,
    ground_truth: Path | None,
    output: Path | None,
    platform: str,
    settings: Settings,
) -> None:
    """Score a submission and write metrics.json.

    Given the name of a command (score, check, run, rank, prepare, verify, metrics or demo), run it.

    \b
    Example:
      python evaluate.py --input tests/example --output results
    """
    folders = PLATFORMS[platform]
    is_mounted = any(folders.ground_truth.glob("*"))
    targets = folders.ground_truth if is_mounted or not baked_targets else baked_targets
    challenge = open_challenge(ground_truth or targets, settings.config, settings.overrides)
    require_writable(output := output or folders.output)
    result = evaluate(submission or folders.input, challenge, settings.scorer())
    if platform == "codabench":
        write_files(output, {"scores.json": codabench_json(result)})
    else:
        write_files(output, {"metrics.json": metrics_json(result)})
    console.tell("note", *result.notes)
    console.say(" ".join(f"{name}={rounded(it.mean)}" for name, it in result.aggregates.items()))
