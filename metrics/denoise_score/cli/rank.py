"""The `rank` command."""

import functools
from dataclasses import replace
from pathlib import Path

import click

from denoise_score.cli import console
from denoise_score.cli.options import PATH, Settings, ground_truth_option, scoring_options
from denoise_score.inputs.names import some_of
from denoise_score.metrics import METRICS
from denoise_score.outputs.folder import require_writable, write_files
from denoise_score.ranking.methods import METHODS

_CACHE = ".scored"


@click.command(short_help="Rank the entries, and see whether the winner really won.")
@click.argument("entries", type=PATH)
@ground_truth_option
@click.option("--output", type=PATH, required=True, help="The folder for the leaderboard.")
@click.option("--method", type=click.Choice(list(METHODS)), default="mean", show_default=True)
@click.option("--seed", type=click.IntRange(min=0), default=0, help="Seeds the bootstrap.")
@click.option("--scheduler", metavar="ADDRESS", help="Score on this Dask cluster.")
@scoring_options
def rank(
    entries: Path,
    ground_truth: Path,
    output: Path,
    method: str,
    seed: int,
    scheduler: str | None,
    settings: Settings,
) -> None:
    """Score and rank each subfolder and zip in ENTRIES.

    A faulty entry is listed unranked. Finished entries are remembered in the output folder, so
    a second run scores only what is new or changed.

    \b
    Example:
      denoise-score rank entries --ground-truth targets --output leaderboard
    """
    from denoise_score.entries.cache import ScoreCache
    from denoise_score.entries.cluster import score_on_cluster
    from denoise_score.entries.scoring import find_entries, score_entries, score_table
    from denoise_score.outputs.leaderboard import leaderboard_files, records, verdict
    from denoise_score.ranking.boards import Leaderboard, boards

    challenge = settings.challenge(ground_truth)
    found, ignored = find_entries(entries, [ground_truth, output])
    if ignored:
        console.tell("note", f"neither folders nor zips, so not entries: {some_of(ignored)}")
    require_writable(output)
    cluster = None
    if scheduler:
        remote = replace(settings, config=settings.config and settings.config.absolute())
        reopen = functools.partial(remote.challenge, ground_truth.absolute())
        cluster = functools.partial(score_on_cluster, scheduler, reopen, settings.engine)
    with console.progress_bar("Scoring entries") as progress:
        cache = ScoreCache(output / _CACHE, settings.workers)
        scorer = settings.scorer(progress)
        outcomes, remembered = score_entries(found, challenge, scorer, cache, cluster)
    scores, signature = score_table(challenge, outcomes), challenge.rules.signature
    faulty = {name: it for name, it in outcomes.items() if not isinstance(it, list)}
    leaderboard = Leaderboard(scores, signature, method, seed, boards(scores, method, seed), faulty)
    files = leaderboard_files(leaderboard)
    write_files(output, files)

    board = leaderboard.boards[0]
    metrics = [METRICS[name] for name in challenge.rules.metrics]
    rows = [
        [
            it["rank"],
            it["entry"],
            f"{it['score']:#.5g}",
            f"{it['rank_low']} to {it['rank_high']}" if board.uncertainty else "-",
            *(metric.format(it[metric.name]) for metric in metrics),
        ]
        for it in records(board)
    ]
    console.table(["rank", "entry", "score", "95% rank", *(m.title for m in metrics)], rows, left=2)
    if board.rows:
        console.say(f"The score is the {board.ranked_by}.")
    console.say(verdict(board))
    console.tell("unranked", *(f"{n}: {it.summary}" for n, it in leaderboard.unranked.items()))
    tally = f"entries scored now: {len(found) - remembered}, remembered: {remembered}"
    console.tell("note", *challenge.notes, tally)
    console.tell("wrote", *(output / name for name in files))
