"""The `run` command."""

import re
from pathlib import Path

import click

from denoise_score.cli import console, options
from denoise_score.cli.check import tell_checked
from denoise_score.cli.options import PATH, Settings
from denoise_score.errors import SubmissionError, collecting
from denoise_score.rules import Crop

_LEAST_MEMORY = 6 * 2**20  # that Docker accepts


def _memory_bytes(_: click.Context, __: click.Parameter, value: str) -> int:
    found = re.fullmatch(r"(\d+(?:\.\d+)?) *([mg])(i?b)?", value.strip().lower())
    amount = int(float(found[1]) * 2 ** {"m": 20, "g": 30}[found[2]]) if found else 0
    if amount < _LEAST_MEMORY:
        raise click.BadParameter(f"expected a size such as 512m or 16g, found {value!r}")
    return amount


@click.command("run", short_help="Run a container on each input, as Grand Challenge does.")
@click.argument("image")
@click.option("--inputs", type=PATH, required=True, help="The noisy inputs: a folder or one file.")
@click.option("--output", type=PATH, required=True, help="The folder for the outputs.")
@click.option(
    "--timeout",
    type=click.FloatRange(min=0, min_open=True, max=10**6),
    default=3600,
    show_default=True,
    metavar="SECONDS",
    help="The most time for one job.",
)
@click.option(
    "--memory",
    default="7g",
    show_default=True,
    metavar="SIZE",
    callback=_memory_bytes,
    help="The most memory for one job.",
)
@click.option("--gpu", is_flag=True, help="Let the container use this machine's NVIDIA GPUs.")
@click.option(
    "--runtime",
    metavar="COMMAND",
    help="Such as podman or 'sudo docker'. By default, whichever of the two holds the image.",
)
@options.dataset_option
@options.input_options
def run_command(
    image: str,
    inputs: Path,
    output: Path,
    timeout: float,
    memory: int,
    gpu: bool,
    runtime: str | None,
    datasets: tuple[str, ...],
    settings: Settings,
) -> None:
    """Start the container IMAGE once for each input, with no network, and import its output.

    The output folder is then a submission for score, rank and evaluate.py. Run the command
    again to resume: only failed jobs, and those whose input or image has changed, run again.

    \b
    Example:
      denoise-score run my-denoiser --inputs noisy --output denoised
    """
    from denoise_score.platforms.check import check_submission
    from denoise_score.platforms.containers import Limits, find_image
    from denoise_score.platforms.importer import rejections
    from denoise_score.platforms.noisy_inputs import open_inputs, require_no_targets
    from denoise_score.platforms.run import run_algorithm

    noisy = open_inputs(inputs, settings.config, settings.overrides, datasets)
    # Each file is a job, and is passed on whole, whatever the rules make of its axes.
    whole = settings.overrides | {"axes": None, "crop": Crop()}
    jobs = open_inputs(inputs, settings.config, whole, datasets)
    if "target_names" not in settings.overrides:
        require_no_targets(jobs, settings.config)
    found = find_image(image, runtime)
    files = {it.file.label: it.file.path for it in jobs.found.chosen}
    console.tell("warning", *found.warnings, *rejections(files, is_input=True))
    reports = run_algorithm(found, jobs, Limits(timeout, memory, gpu), output)
    with collecting(SubmissionError) as faults:
        for count, job in enumerate(reports, 1):
            how = job.fault.cause if job.fault else "done" if job.is_new else "done before"
            console.say(f"[{count}/{len(files)}] {job.label}: {how}, {job.seconds:.1f} s")
            console.tell("  log", *job.log_end)
            faults += filter(None, [job.fault])
    tell_checked(check_submission(output, noisy, settings.workers, algorithm=False))
    console.tell("wrote", output)
