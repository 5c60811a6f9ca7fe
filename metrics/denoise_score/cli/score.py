"""The `score` command."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import click

from denoise_score.cli import console, options
from denoise_score.cli.options import PATH, Settings
from denoise_score.errors import Fault, SetupError, SubmissionError
from denoise_score.evaluation import evaluate
from denoise_score.inputs.challenge import Challenge
from denoise_score.inputs.submission import Submission
from denoise_score.inputs.subset import relaxed
from denoise_score.metrics import METRICS
from denoise_score.outputs.folder import require_writable, write_files
from denoise_score.outputs.scores import metrics_json, planes_csv
from denoise_score.result import Result, Summaries
from denoise_score.scoring import Scorer

_WORST_CASES = 5


def _score_baseline(
    path: Path,
    challenge: Challenge,
    scorer: Scorer,
    examine: Callable[[Submission, Result], object],
) -> Result:
    try:
        return evaluate(path, challenge, scorer, examine)
    except SubmissionError as error:
        faults = (Fault(f"baseline {it.subject}", it.cause, it.detail) for it in error.faults)
        raise SetupError(*faults) from error


def _show(result: Result, baseline: Result | None) -> None:
    metrics = [METRICS[name] for name in result.metrics]
    headings = [metric.heading for metric in metrics]

    def means(summaries: Summaries) -> list[str]:
        return [m.format(summaries[m.name].mean) if m.name in summaries else "-" for m in metrics]

    rows = [[name, *means(summaries)] for name, summaries in result.parts]
    if len(result.cases) > 1:
        rows.append(["std over cases", *(m.format(result.aggregates[m.name].std) for m in metrics)])
    if baseline:
        gains = result.gains_over(baseline)
        rows.append(["baseline", *means(baseline.aggregates)])
        rows.append(["gain", *(metric.format(gains[metric.name], "+") for metric in metrics)])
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
    from denoise_score.advice import Advice
    from denoise_score.advice.hints import hints

    if title and not report:
        raise click.UsageError("--title is the report's title, so give --report too.")
    challenge = settings.challenge(ground_truth, datasets)
    challenge = relaxed(challenge, submission, subset=subset, follow_links=follow_links)
    folder = output or Path()
    if output or report:
        require_writable(folder)
    files: dict[str, str] = {}
    found: list[Advice] = []
    baseline = None

    def explain(
        opened: Submission,
        result: Result,
        inputs: Submission | None = None,
        baseline: Result | None = None,
    ) -> None:
        found.extend(hints(challenge, opened, result, settings.workers, inputs))
        if report:
            from denoise_score.outputs.report import Baseline, report_html

            before = Baseline(inputs, baseline) if inputs and baseline else None
            page = report_html(challenge, opened, result, before, found, settings.workers, title)
            files["report.html"] = page

    def examine(opened: Submission, result: Result) -> None:
        nonlocal baseline
        if output:
            files.update({"metrics.json": metrics_json(result), "planes.csv": planes_csv(result)})
        if noisy:  # hints and the report read the noisy inputs too, while they are open
            scorer = settings.scorer(progress)
            baseline = _score_baseline(noisy, challenge, scorer, partial(explain, opened, result))
        else:
            explain(opened, result)

    with console.progress_bar("Scoring") as progress:
        result = evaluate(submission, challenge, settings.scorer(progress), examine)
    write_files(folder, files)
    if as_json:
        click.echo(metrics_json(result, baseline), nl=False)
    else:
        _show(result, baseline)
    console.tell("note", *result.notes)
    console.tell("hint", *found)
    console.tell("wrote", *(folder / name for name in files))
