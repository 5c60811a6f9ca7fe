"""The `score` command."""

import math
from dataclasses import replace
from pathlib import Path

import click

from denoise_score.cli import console, options
from denoise_score.cli.options import PATH, Settings
from denoise_score.inputs.submission import Submission
from denoise_score.inputs.subset import relaxed
from denoise_score.metrics import METRICS
from denoise_score.outputs.folder import require_writable, write_files
from denoise_score.outputs.scores import metrics_json, planes_csv
from denoise_score.result import Result

_WORST_CASES = 5


def _show(result: Result) -> None:
    metrics = [METRICS[name] for name in result.metrics]
    headings = [metric.heading for metric in metrics]
    rows = [
        [name, *(m.format(own.get(m.name, math.nan), "+" * (name == "gain")) for m in metrics)]
        for name, own in result.overview
    ]
    console.table(["", *headings], rows)
    if len(result.cases) > 1:
        worst = [
            [case.label, *(m.format(mean) for m, mean in zip(metrics, case.means, strict=True))]
            for case in result.worst_cases()[:_WORST_CASES]
        ]
        console.table([f"worst by {METRICS[result.rules.rank_by[0]].title}", *headings], worst)
    console.say(f"cases: {len(result.cases):,}, planes: {result.plane_count:,}")
    console.say(result.signature)


@click.command(short_help="Score a submission, and see why a score is low.")
@click.argument("submission", type=PATH)
@options.ground_truth_option
@click.option("--output", type=PATH, help="Write metrics.json and planes.csv to this folder.")
@click.option("--report", is_flag=True, help="Write report.html, which shows target pixels.")
@click.option("--title", metavar="TEXT", help="The report's title.")
@click.option("--baseline", "noisy", type=PATH, help="The noisy inputs, to compare with them too.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON in place of the tables.")
@options.dataset_option
@options.subset_option
@options.follow_links_option
@options.scoring_options
def score(
    submission: Path,
    ground_truth: Path,
    output: Path | None,
    report: bool,
    title: str | None,
    noisy: Path | None,
    as_json: bool,
    datasets: tuple[str, ...],
    subset: bool,
    follow_links: bool,
    settings: Settings,
) -> None:
    """Score SUBMISSION, which is a folder, a zip or one image.

    \b
    Example:
      denoise-score score denoised --ground-truth targets --output results --report
    """
    from denoise_score.explanation import explain

    if title and not report:
        raise click.UsageError("--title is the report's title, so give --report too.")
    challenge = settings.challenge(ground_truth, datasets)
    challenge = relaxed(challenge, submission, subset=subset, follow_links=follow_links)
    folder = output or Path()
    if output or report:
        require_writable(folder)
    files: dict[str, str] = {}

    def draw(opened: Submission, inputs: Submission | None, result: Result) -> None:
        from denoise_score.outputs.report import Baseline, report_html

        before = Baseline(inputs, result.baseline) if inputs and result.baseline else None
        hints, workers = list(result.hints), settings.workers
        files["report.html"] = report_html(challenge, opened, result, before, hints, workers, title)

    with console.progress_bar("Scoring") as progress:
        scorer = settings.scorer(progress)
        result = explain(submission, noisy, challenge, scorer, draw if report else None)
    if output:
        # As the server writes it.
        stored = metrics_json(replace(result, baseline=None, intervals={}))
        files = {"metrics.json": stored, "planes.csv": planes_csv(result), **files}
    write_files(folder, files)
    if as_json:
        click.echo(metrics_json(result), nl=False)
    else:
        _show(result)
    console.tell("note", *result.notes)
    console.tell("hint", *result.hints)
    console.tell("wrote", *(folder / name for name in files))
