"""The `prepare` command."""

from pathlib import Path

import click

from denoise_score.cli import console
from denoise_score.cli.options import PATH, config_option, workers_option
from denoise_score.engine.workers import Workers
from denoise_score.errors import SetupError
from denoise_score.metrics import METRICS
from denoise_score.outputs.folder import require_writable, write_files
from denoise_score.outputs.text import to_json


@click.command(short_help="Check the targets before a launch, and pack them for a platform.")
@click.argument("ground_truth", type=PATH)
@click.option("--output", type=PATH, required=True, help="The folder for the files to upload.")
@config_option
@workers_option
def prepare(ground_truth: Path, output: Path, config: Path | None, workers: Workers) -> None:
    """Read every target in GROUND_TRUTH, and write what Grand Challenge and Codabench need.

    \b
    Example:
      denoise-score prepare targets --output upload
    """
    from denoise_score.platforms import prepare as uploads

    require_writable(output)
    challenge, faults = uploads.check_targets(ground_truth, config, workers)
    console.tell("note", *challenge.notes)
    if faults:
        raise SetupError(*faults)
    files = uploads.upload_files(challenge)
    write_files(output, files)
    main = METRICS[challenge.rules.rank_by[0]]
    console.say(f"The targets can be scored. Cases: {len(challenge.cases):,}.")
    console.say(challenge.rules.signature)
    console.say()
    order = "descending" if main.higher_is_better else "ascending"
    console.say(f"Score path ({main.title}, {order}): {uploads.score_path(challenge)}")
    console.say("Extra columns:")
    click.echo(to_json(uploads.extra_columns(challenge)), nl=False)
    console.tell("note", f"{uploads.ARCHIVE} holds the targets; keep it private")
    console.tell("wrote", *(output / name for name in files))
