"""The `rank` command."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from denoise_score.api.rank import Entries, Table, make_leaderboard
from denoise_score.cli import console
from denoise_score.cli.options import PATH, Settings, scoring_options
from denoise_score.ranking.methods import METHODS, OVERALLS, Scheme

if TYPE_CHECKING:
    from denoise_score.ranking.boards import Board


def _show(board: "Board") -> None:
    columns, standing, rows = board.scores.columns, board.standing, []
    for at, entry in enumerate(board.scores.entries):
        ranks = (
            "-" if board.rank_intervals is None else "{} to {}".format(*board.rank_intervals[at])
        )
        means = [column.format(board.scores.means[name][at]) for name, column in columns.items()]
        rows.append([board.ranks[at], entry, f"{standing.values[0, at]:#.5g}", ranks, *means])
    titles = [column.title for column in columns.values()]
    console.table(["rank", "entry", "score", "95% rank", *titles], rows, left=2)
    console.say(f"The score is the {standing.column.title}.")


@click.command(short_help="Rank the entries, and see whether the winner really won.")
@click.argument("entries", type=PATH, nargs=-1)
@click.option("--ground-truth", type=PATH, help="The targets: a folder or one file.")
@click.option(
    "--scores",
    type=PATH,
    is_eager=True,  # so that --rank-by and --metrics know that they may name any column
    help="Rank without images: a CSV, or a folder with each entry's metrics.json or planes.csv.",
)
@click.option("--output", type=PATH, required=True, help="The folder for the leaderboard.")
@click.option(
    "--method",
    type=click.Choice(list(METHODS)),
    default="mean",
    show_default=True,
    help="How an entry's cases are summed up.",
)
@click.option(
    "--overall",
    type=click.Choice(OVERALLS),
    default="mean",
    show_default=True,
    help="How the datasets are summed up.",
)
@click.option(
    "--lower-is-better",
    metavar="NAME",
    multiple=True,
    help="A column of --scores that is not one of our metrics, and is better low.",
)
@click.option("--seed", type=click.IntRange(min=0), default=0, help="Seeds the bootstrap.")
@click.option("--scheduler", metavar="ADDRESS", help="Score on this Dask cluster.")
@scoring_options
def rank(
    entries: tuple[Path, ...],
    ground_truth: Path | None,
    scores: Path | None,
    output: Path,
    method: str,
    overall: str,
    lower_is_better: tuple[str, ...],
    seed: int,
    scheduler: str | None,
    settings: Settings,
) -> None:
    """Score and rank ENTRIES: one folder with a subfolder or zip for each, or a path for each.

    A faulty entry is listed unranked. Finished entries are remembered in the output folder, so
    a second run scores only what is new or changed.

    \b
    Example:
      denoise-score rank entries --ground-truth targets --output leaderboard
      denoise-score rank bm3d n2v.zip --ground-truth targets --output leaderboard
      denoise-score rank --scores results.csv --output leaderboard
    """
    source: Entries | Table
    notes: list[str] = []
    scheme = Scheme(method, overall, seed)
    try:
        with console.progress_bar("Scoring entries") as progress:
            if scores and not (entries or ground_truth or scheduler):
                source = Table(scores, lower_is_better)
            elif entries and ground_truth and not (scores or lower_is_better):
                paths = entries if len(entries) > 1 else entries[0]
                source = Entries(paths, ground_truth, settings.scorer(progress), scheduler)
            else:
                raise click.UsageError(
                    "Give ENTRIES with --ground-truth, or --scores without them. "
                    "--scheduler goes with ENTRIES, and --lower-is-better with --scores."
                )
            rules = settings.config, settings.overrides
            leaderboard = make_leaderboard(source, *rules, scheme, output, notes)
    finally:
        console.tell("note", *notes)  # even if no leaderboard came of it, as they may say why
    overall_board = leaderboard.boards[0]
    _show(overall_board)
    console.say(leaderboard.verdict)
    unranked = overall_board.scores.unranked
    console.tell("unranked", *(f"{name}: {it.reason}" for name, it in unranked.items()))
    console.tell("wrote", *leaderboard.files)
