from pathlib import Path

import click

from denoise_score.challenge import open_targets
from denoise_score.cli import console
from denoise_score.cli.options import PATH, dataset_option, workers_option
from denoise_score.errors import Fault, RefusedError, SetupError, SubmissionError
from denoise_score.submission import open_submission, pixel_faults
from denoise_score.workers import Workers


@click.command(short_help="Find every format fault before uploading; needs no targets.")
@click.argument("submission", type=PATH)
@click.option("--like", type=PATH, required=True, help="The noisy inputs: a folder or one file.")
@dataset_option
@workers_option
def check(submission: Path, like: Path, dataset: str | None, workers: Workers) -> None:
    """Put SUBMISSION through the server's own checks, with the noisy inputs as the targets.

    Faults exit with 3. Warnings, of what Grand Challenge would reject or what looks like a
    mistake, exit with 0.

    \b
    Example:
      denoise-score check denoised --like noisy
    """
    from denoise_score.advice.preflight import warnings

    faults: list[Fault] = []
    inputs = open_targets(like, faults, dataset=dataset)
    if faults:
        raise SetupError(*faults)
    with open_submission(submission, inputs, workers) as opened:
        if faults := pixel_faults(list(opened.predictions.values()), workers):
            raise SubmissionError(*faults)
        try:
            found = warnings(opened, workers)
        except RefusedError as refusal:
            raise SetupError(refusal.of("a noisy input")) from refusal
    console.tell("note", *opened.notes)
    console.tell("warning", *found)
    console.say(
        f"The submission can be scored. Files: {len(inputs.files):,}. Warnings: {len(found)}."
    )
