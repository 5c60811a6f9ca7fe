"""The `check` command."""

from pathlib import Path

import click

from denoise_score.cli import console
from denoise_score.cli.options import PATH, dataset_option, workers_option
from denoise_score.engine.workers import Workers
from denoise_score.errors import SetupError, SubmissionError, collecting, noting
from denoise_score.inputs.challenge import open_targets
from denoise_score.inputs.submission import open_submission, pixel_faults


@click.command(short_help="Find every format fault before uploading; needs no targets.")
@click.argument("submission", type=PATH)
@click.option("--like", type=PATH, required=True, help="The noisy inputs: a folder or one file.")
@dataset_option
@workers_option
def check(submission: Path, like: Path, datasets: tuple[str, ...], workers: Workers) -> None:
    """Put SUBMISSION through the server's own checks, with the noisy inputs as the targets.

    Faults exit with 3. Warnings, of what Grand Challenge would reject or what looks like a
    mistake, exit with 0.

    \b
    Example:
      denoise-score check denoised --like noisy
    """
    from denoise_score.advice.preflight import warnings
    from denoise_score.platforms.importer import import_warnings

    with collecting(SetupError) as faults:
        inputs = open_targets(like, faults, datasets=datasets)
    with open_submission(submission, inputs, workers) as opened:
        if faults := pixel_faults(list(opened.predictions.values()), workers):
            raise SubmissionError(*faults)
        with collecting(SetupError) as faults, noting(faults, "a noisy input"):
            found = [*import_warnings(opened), *warnings(opened, workers)]
    console.tell("note", *opened.notes)
    console.tell("warning", *found)
    console.say(
        f"The submission can be scored. Files: {len(inputs.files):,}. Warnings: {len(found)}."
    )
