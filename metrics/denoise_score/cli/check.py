"""The `check` command."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from denoise_score.cli import console, options
from denoise_score.cli.options import PATH, Settings
from denoise_score.inputs.submission import Submission
from denoise_score.outputs.folder import require_writable, write_files

if TYPE_CHECKING:
    from denoise_score.platforms.check import Checked
    from denoise_score.result import Advice

_REPORT = "check.html"


def tell_checked(checked: "Checked") -> None:
    """Print what a check found in a submission that can be scored."""
    console.tell("note", *checked.notes)
    console.tell("warning", *checked.warnings)
    console.say(checked)


@click.command(short_help="Find every format fault before uploading; needs no targets.")
@click.argument("submission", type=PATH)
@click.option("--like", type=PATH, required=True, help="The noisy inputs: a folder or one file.")
@click.option(
    "--algorithm/--files",
    default=None,
    help="Whether this is a container's /output, or images to upload. By default, its layout says.",
)
@click.option("--report", is_flag=True, help="Write check.html, which shows what was removed.")
@click.option("--output", type=PATH, default=".", help="The folder for check.html.")
@click.option("--title", metavar="TEXT", help="The page's title.")
@options.dataset_option
@options.input_options
def check(
    submission: Path,
    like: Path,
    algorithm: bool | None,
    report: bool,
    output: Path,
    title: str | None,
    datasets: tuple[str, ...],
    settings: Settings,
) -> None:
    """Put SUBMISSION through the server's own checks, with the noisy inputs as the targets.

    Faults exit with 3. Warnings, of what looks like a mistake, exit with 0.

    \b
    Example:
      denoise-score check denoised --like noisy
    """
    from denoise_score.platforms.check import check_submission
    from denoise_score.platforms.noisy_inputs import open_inputs

    def write_report(opened: Submission, advice: "list[Advice]") -> None:
        from denoise_score.outputs.check_report import check_report_html

        write_files(output, {_REPORT: check_report_html(opened, advice, settings.workers, title)})

    if report:
        require_writable(output)
    inputs = open_inputs(like, settings.config, settings.overrides, datasets)
    examine = write_report if report else None
    tell_checked(check_submission(submission, inputs, settings.workers, algorithm, examine))
    console.tell("wrote", *[output / _REPORT] * report)
