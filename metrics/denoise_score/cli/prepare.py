"""The `prepare` command."""

from pathlib import Path

import click

from denoise_score.cli import console, options
from denoise_score.cli.options import PATH, Settings
from denoise_score.errors import SetupError, collecting
from denoise_score.inputs.challenge import Challenge, make_challenge, open_targets
from denoise_score.metrics import METRICS
from denoise_score.outputs.folder import require_writable, write_files
from denoise_score.outputs.text import to_json
from denoise_score.result import Result


def _show_baseline(baseline: Result) -> None:
    metrics = [METRICS[name] for name in baseline.metrics]
    parts = [("all inputs", baseline.aggregates), *baseline.datasets.items()]
    rows = [[name, *(it.format(own[it.name].mean) for it in metrics)] for name, own in parts]
    console.table(["doing nothing", *(metric.heading for metric in metrics)], rows)


def _show_settings(challenge: Challenge) -> None:
    from denoise_score.platforms import uploads

    main = METRICS[challenge.rules.rank_by[0]]
    order = "descending" if main.higher_is_better else "ascending"
    console.say(f"Score path ({main.title}, {order}): {uploads.score_path(challenge)}")
    console.say("Extra columns:")
    click.echo(to_json(uploads.extra_columns(challenge)), nl=False)
    console.say(f"Codabench's column keys: {', '.join(uploads.codabench_keys(challenge))}")


@click.command(short_help="Check the targets before a launch, and pack them for a platform.")
@click.argument("ground_truth", type=PATH)
@click.option("--output", type=PATH, required=True, help="The folder for the files to upload.")
@click.option("--inputs", type=PATH, help="The noisy inputs: check them, and write a starter kit.")
@click.option(
    "--algorithm/--files",
    default=True,
    help="With --inputs: whether participants upload a container, as by default, or images.",
)
@options.dataset_option
@options.scoring_options
def prepare(
    ground_truth: Path,
    output: Path,
    inputs: Path | None,
    algorithm: bool,
    datasets: tuple[str, ...],
    settings: Settings,
) -> None:
    """Read every target in GROUND_TRUTH, and write what Grand Challenge and Codabench need.

    \b
    Example:
      denoise-score prepare targets --inputs noisy --output upload
    """
    from denoise_score.platforms.noisy_inputs import check_inputs
    from denoise_score.platforms.prepare import launch_notes, require_fit_shots, target_faults
    from denoise_score.platforms.starter_kit import KIT, starter_kit
    from denoise_score.platforms.uploads import PRIVATE_FILES, upload_files

    require_writable(output)
    with collecting(SetupError) as faults:
        targets = open_targets(ground_truth, faults, settings.config, settings.overrides, datasets)
        challenge = make_challenge(targets, faults)
        faults += target_faults(challenge, settings.workers)
        console.tell("note", *challenge.notes, *launch_notes(challenge))
    if not inputs:  # with them, the shots are checked below
        require_fit_shots(challenge, settings.workers)
    baseline, files = None, upload_files(challenge)
    if inputs:
        with console.progress_bar("Scoring the inputs") as progress:
            baseline, formats = check_inputs(
                inputs, challenge, settings.scorer(progress), algorithm
            )
        kit = starter_kit(challenge, baseline, formats, algorithm)
        files |= {f"{KIT}/{name}": text for name, text in kit.items()}
    write_files(output, files)
    console.say(f"The targets can be scored. Cases: {len(challenge.cases):,}.")
    console.say(challenge.rules.signature)
    console.say()
    if baseline:
        _show_baseline(baseline)
    _show_settings(challenge)
    console.tell("note", f"{' and '.join(PRIVATE_FILES)} hold the targets; keep them private")
    console.tell("wrote", *(output / name for name in files))
