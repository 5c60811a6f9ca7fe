"""The `rank` command."""

from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from denoise_score.api.rank import AUDIT_FILE, Entries, Selection, Table, make_leaderboard
from denoise_score.cli import console
from denoise_score.cli.options import PATH, Settings, dataset_option, scoring_options
from denoise_score.inputs.names import some_of
from denoise_score.ranking.methods import METHODS, OVERALLS, PER_TEAM, Scheme

if TYPE_CHECKING:
    from denoise_score.entries.audit import Finding
    from denoise_score.ranking.boards import Board

_MOST_FINDINGS = 20  # on the screen


def _show_table(board: "Board") -> None:
    from denoise_score.outputs.standings import better, other_metrics

    columns, means, rows = other_metrics(board), board.shown.means, []
    values = [*board.standing.values[0], *board.baseline_scores]
    for at, (entry, value) in enumerate(zip(board.shown.entries, values, strict=True)):
        rank, ranks = "baseline", "-"
        if at < len(board.ranks):
            rank = str(board.ranks[at])
            if board.rank_intervals is not None:
                ranks = "{} to {}".format(*board.rank_intervals[at])
        team = [board.teams.get(entry, "")] if board.teams else []
        own = [column.format(means[name][at]) for name, column in columns.items()]
        rows.append([rank, entry, *team, "-" if value is None else f"{value:#.5g}", ranks, *own])
    names = ["rank", "entry", *["team"] * bool(board.teams)]
    titles = [column.title for column in columns.values()]
    ranked_by = board.standing.column
    console.table([*names, ranked_by.title, "possible ranks", *titles], rows, left=len(names))
    console.say(f"Ranked by {ranked_by.title}; {better(ranked_by)}.")


def _show_boards(boards: "list[Board]") -> None:
    """The overall board, and each dataset's that has other entries."""
    from denoise_score.ranking.verdict import verdict_of

    everyone = set(boards[0].shown.entries)
    for board in boards:
        if board.dataset and set(board.shown.entries) == everyone:
            continue
        if board.dataset:
            console.say()
            console.say(f"Dataset: {board.dataset}")
        if board.shown.entries:
            _show_table(board)
        console.say(verdict_of(board))


def _show_audit(findings: "list[Finding]") -> None:
    """Many entries get the same hint, so hints are listed by their titles alone."""
    hinted = defaultdict(list)
    for finding in findings:
        if finding.kind == "hint":
            hinted[finding.subject].append(finding.entry)
    grave = [finding for finding in findings if finding.kind != "hint"]
    lines = [f"{some_of(list(dict.fromkeys(own)))}: hint: {title}" for title, own in hinted.items()]
    console.tell("audit", *grave[:_MOST_FINDINGS], *lines)
    summary = f"findings: {len(findings):,}; they are private, and {AUDIT_FILE} has them in full"
    console.tell("audit", summary if findings else "nothing found")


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
@click.option("--title", metavar="TEXT", help="The title of leaderboard.html.")
@dataset_option
@click.option(
    "--roster",
    type=PATH,
    metavar="FILE",
    help="A CSV of entry, and optionally team, submitted, status and reason.",
)
@click.option("--per-team", type=click.Choice(PER_TEAM), help="Rank only this entry of each team.")
@click.option(
    "--deadline", metavar="TIME", help="Later entries are not ranked: '2025-03-14 23:59 UTC'."
)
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
    title: str | None,
    datasets: tuple[str, ...],
    roster: Path | None,
    per_team: str | None,
    deadline: str | None,
    method: str,
    overall: str,
    lower_is_better: tuple[str, ...],
    seed: int,
    scheduler: str | None,
    settings: Settings,
) -> None:
    """Score and rank ENTRIES: a folder with a subfolder or zip for each, a zip of zips, or a path
    for each.

    A faulty entry is listed unranked, and one that covers only some datasets is ranked on those.
    A private audit names copies, scores that are too good and likely mistakes. Finished entries
    are remembered in the output folder, so a second run scores only what is new or changed.

    \b
    Example:
      denoise-score rank entries --ground-truth targets --output leaderboard
      denoise-score rank bm3d n2v.zip --ground-truth targets --output leaderboard
      denoise-score rank --scores results.csv --roster teams.csv --per-team best --output final
    """
    source: Entries | Table
    notes: list[str] = []
    scheme = Scheme(method, overall, seed)
    if not roster and (per_team or deadline is not None):
        raise click.UsageError("--per-team and --deadline go with --roster.")
    selection = Selection(datasets, roster, per_team, deadline)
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
            leaderboard = make_leaderboard(source, *rules, scheme, selection, output, notes, title)
    finally:
        console.tell("note", *notes)  # even if no leaderboard came of it, as they may say why
    _show_boards(leaderboard.boards)
    unranked = leaderboard.boards[0].scores.unranked
    console.tell("unranked", *(f"{name}: {it.reason}" for name, it in unranked.items()))
    _show_audit(leaderboard.audit)
    console.tell("wrote", *leaderboard.files)
