"""The one path from entries, or from a table of scores, to a leaderboard.

What only ranking needs is imported when it is used, so that scoring does not wait for it.
"""

import datetime
import functools
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from denoise_score.api.score import AnyPath, as_names, is_path, make_scorer
from denoise_score.errors import Fault, SetupError
from denoise_score.inputs.challenge import open_challenge
from denoise_score.metrics.metric import Engine
from denoise_score.rules import Rules, load_rules, parse_options
from denoise_score.scoring import Scorer

if TYPE_CHECKING:
    import pandas

    from denoise_score.entries.audit import Finding
    from denoise_score.entries.table import Gathered
    from denoise_score.ranking.boards import Board
    from denoise_score.ranking.methods import Scheme
    from denoise_score.ranking.table import Scores, Unranked

Names: TypeAlias = str | Sequence[str]
# Given all the entries' names, this says which of them the roster keeps out, and why.
_Excluded: TypeAlias = "Callable[[Collection[str]], dict[str, Unranked]]"

CACHE_FOLDER = ".scored"
AUDIT_FILE = "audit.csv"
COLUMN_RULES = ("metrics", "rank_by")  # for a table, these may name any of its columns


@dataclass(frozen=True)
class Entries:
    """Entries that are yet to be scored.

    Attributes:
        paths: A folder or zip of entries, or a list with one path for each.
        scheduler: The address of a Dask cluster to score them on.
    """

    paths: Path | Sequence[Path]
    ground_truth: Path
    scorer: Scorer
    scheduler: str | None = None


@dataclass(frozen=True)
class Table:
    """Scores that are known already: a CSV file, a folder of results, or a pandas table."""

    source: "Path | pandas.DataFrame"
    lower_is_better: Names = ()


@dataclass(frozen=True)
class Selection:
    """What is ranked: which datasets, and which entries under a roster. By default, all.

    Attributes:
        roster: A CSV file or a pandas table. `per_team` and `deadline` need one.
    """

    datasets: Sequence[str] = ()
    roster: "Path | pandas.DataFrame | None" = None
    per_team: str | None = None
    deadline: str | None = None


@dataclass(frozen=True, eq=False)
class Leaderboard:
    """A ranked challenge.

    Attributes:
        boards: The overall board and then, if there are several datasets, one for each.
        notes: What the organiser should know about the input. They may name cases.
        files: The files that were written.
        audit: Scores that are too good, copies and hints, as in audit.csv. They are private.
        title: The title that was chosen for the page, if any.
    """

    boards: "list[Board]" = field(repr=False)
    notes: list[str]
    files: list[Path]
    audit: "list[Finding]"
    title: str | None = None

    def __repr__(self) -> str:
        return f"Leaderboard({self.verdict!r})"

    def _repr_html_(self) -> str:
        """The verdicts and tables for a notebook. Like the page, they hold nothing private."""
        from denoise_score.outputs.leaderboard_page import notebook_html

        return notebook_html(self.boards, self.title)

    @property
    def winner(self) -> str | None:
        """The first entry's name if it is shown to beat every other, and else None."""
        return self.boards[0].winner

    @property
    def verdict(self) -> str:
        """Whether there is a winner, by how much and by what test, in plain words."""
        from denoise_score.ranking.verdict import verdict_of

        return verdict_of(self.boards[0])

    @property
    def table(self) -> "pandas.DataFrame":
        """The overall board, with the rows and columns of leaderboard.csv."""
        import pandas

        from denoise_score.outputs.leaderboard import flat_table

        columns, rows = flat_table(self.boards[0])
        whole = dict.fromkeys(("rank", "rank_low", "rank_high"), "Int64")
        return pandas.DataFrame(rows, columns=columns).astype(whole)


def _scored(
    entries: Entries,
    config: Path | None,
    rules: Mapping[str, Any],
    datasets: Sequence[str],
    excluded: _Excluded,
    output: Path | None,
    notes: list[str],
) -> "tuple[Scores, Gathered]":
    from denoise_score.entries.cache import ScoreCache
    from denoise_score.entries.cluster import score_on_cluster
    from denoise_score.entries.finding import find_entries
    from denoise_score.entries.scoring import score_entries
    from denoise_score.entries.table import Choices, table_of
    from denoise_score.outputs.folder import require_writable
    from denoise_score.platforms.prepare import require_fit_shots

    targets, scorer = entries.ground_truth, entries.scorer
    challenge = open_challenge(targets, config, rules, datasets)
    notes += challenge.notes
    found = find_entries(entries.paths, challenge.targets, [output] if output else [], notes)
    unranked = excluded(found)
    found = {name: entry for name, entry in found.items() if name not in unranked}
    if output:
        require_writable(output)
    require_fit_shots(challenge, scorer.workers)
    cluster = None
    if entries.scheduler:
        places = targets.absolute(), config and config.absolute()
        reopen = functools.partial(open_challenge, *places, rules, datasets)
        cluster = functools.partial(score_on_cluster, entries.scheduler, reopen, scorer.engine)
    cache = ScoreCache(output / CACHE_FOLDER if output else None, scorer.workers)
    gathered = score_entries(found, challenge, scorer, cache, notes, cluster)
    gathered.exclude(unranked)
    return table_of(gathered, Choices(), notes), gathered


def _names(names: Names) -> list[str]:
    listed = [names] if isinstance(names, str) else names
    return [name.strip() for item in listed for name in item.split(",") if name.strip()]


def _read(
    table: Table,
    config: Path | None,
    rules: Mapping[str, Any],
    datasets: Sequence[str],
    excluded: _Excluded,
    output: Path | None,
    notes: list[str],
) -> "tuple[Scores, Gathered]":
    from denoise_score.entries.groups import with_groups
    from denoise_score.entries.score_folders import read_score_folders
    from denoise_score.entries.score_tables import read_score_table
    from denoise_score.entries.table import Choices, table_of

    if idle := [name for name in rules if name not in (*COLUMN_RULES, "groups")]:
        detail = "it cannot change scores that are made already; leave it out, or rank the images"
        raise SetupError(Fault(idle[0], "not a rule of ranking", detail))
    if isinstance(table.source, Path) and table.source.is_dir():
        gathered = read_score_folders(table.source, output, datasets, excluded, notes)
    else:
        gathered = read_score_table(table.source, notes)
        gathered.exclude(excluded([*gathered.rows, *gathered.unranked]))
    if datasets:
        gathered.choose(datasets)
    stored = load_rules(config) if config else Rules()
    metrics, rank_by = (_names(rules.get(name, getattr(stored, name))) for name in COLUMN_RULES)
    scores = table_of(gathered, Choices(metrics, rank_by, _names(table.lower_is_better)), notes)
    pattern = rules.get("groups") or stored.groups or gathered.groups
    if pattern and scores.has_cases:
        scores = with_groups(scores, pattern, notes)
    return scores, gathered


def _write(files: dict[str, str], output: Path, inputs: list[Path], notes: list[str]) -> list[Path]:
    """Write the files, but over no input: an organiser's own table may be called scores.csv."""
    from denoise_score.outputs.folder import write_files

    for name in [name for name in files if (output / name).exists()]:
        if any(path.samefile(output / name) for path in inputs):
            del files[name]
            notes.append(f"{output / name} is the input, so it is left as it is")
    if "scores.csv" not in files and (output / AUDIT_FILE).exists():
        files.pop(AUDIT_FILE, None)
        notes.append(f"{output / AUDIT_FILE} is left too, since it may have come from the images")
    write_files(output, files)
    return [output / name for name in files]


def make_leaderboard(
    source: Entries | Table,
    config: Path | None,
    rules: Mapping[str, Any],
    scheme: "Scheme",
    selection: Selection,
    output: Path | None,
    notes: list[str],
    title: str | None = None,
) -> Leaderboard:
    """Score or read the entries, rank and audit them, and write the files to any `output` folder.

    Args:
        rules: Checked rules, which override those in `config` or beside the targets.
        notes: Receives what the organiser should know, even if no leaderboard comes of the input.
        title: The page's title.
    """
    from denoise_score.entries.audit import Finding
    from denoise_score.entries.audit.report import audit
    from denoise_score.outputs.leaderboard import leaderboard_files
    from denoise_score.outputs.text import to_csv
    from denoise_score.ranking.lineup import Lineup, boards_of

    roster, lineup = None, Lineup()
    if selection.roster is not None:
        from denoise_score.entries.roster import Roster

        roster = Roster.read(selection.roster, selection.per_team, selection.deadline, notes)

    def excluded(names: Collection[str]) -> "dict[str, Unranked]":
        nonlocal lineup
        unranked, lineup = roster.apply(names, notes) if roster else ({}, lineup)
        return unranked

    others = config, rules, selection.datasets, excluded, output, notes
    scores, gathered = (
        _scored(source, *others) if isinstance(source, Entries) else _read(source, *others)
    )
    if scheme.method != "mean" and not scores.has_cases:
        detail = f"{scheme.method} needs scores for each case, and there are only means"
        raise SetupError(Fault("method", "bad value", detail))
    boards = boards_of(scores, scheme, lineup)
    findings = audit(scores, gathered, lineup.teams or {})
    if output is None:
        return Leaderboard(boards, notes, [], findings, title)
    files = leaderboard_files(scores, boards, title)
    files[AUDIT_FILE] = to_csv(Finding._fields, findings)
    inputs = [selection.roster, source.source if isinstance(source, Table) else None]
    written = _write(files, output, [it for it in inputs if isinstance(it, Path)], notes)
    return Leaderboard(boards, notes, written, findings, title)


def _require_choice(name: str, value: object, choices: Sequence[str]) -> None:
    if value not in choices:
        detail = f"expected one of {', '.join(choices)}, found {value!r}"
        raise SetupError(Fault(name, "bad value", detail))


def rank(
    table: "pandas.DataFrame | AnyPath | Sequence[AnyPath]",
    ground_truth: AnyPath | None = None,
    *,
    output: AnyPath | None = None,
    title: str | None = None,
    dataset: Names = (),
    roster: "pandas.DataFrame | AnyPath | None" = None,
    per_team: str | None = None,
    deadline: str | datetime.date | None = None,
    method: str = "mean",
    overall: str = "mean",
    seed: int = 0,
    rank_by: Names | None = None,
    groups: str | None = None,
    lower_is_better: Names = (),
    config: AnyPath | None = None,
    engine: Engine = "fast",
    workers: int | None = None,
    scheduler: str | None = None,
    **rules: Any,
) -> Leaderboard:
    """Rank the entries of a challenge, as the command `rank` does.

    Args:
        table: Scores: a pandas table or CSV file with the columns `entry`, `case`, optionally
            `dataset` and `group`, and one for each metric; or a folder with each entry's
            metrics.json or planes.csv. With `ground_truth`, it is a folder or zip of entries to
            score, or a list with one path for each.
        ground_truth: The targets.
        output: The folder for the files. Without one, nothing is written.
        title: The title of leaderboard.html, and of the result in a notebook.
        dataset: The dataset or datasets to rank. By default, all.
        roster: A pandas table or CSV file with the column `entry`, and optionally `team`,
            `submitted`, `status` ("baseline" or "disqualified") and `reason`.
        per_team: "best" or "last", for the one entry of each team that counts on a board.
        deadline: Entries that were submitted later are not ranked. A date includes its day.
        method: "mean", "median", "mean-rank" or "significance".
        overall: "mean" or "mean-rank", over the datasets.
        seed: Seeds the bootstrap.
        rank_by: The metric that decides, or several for the mean of their ranks.
        groups: A pattern, such as "{group}_*", that finds the specimen in a case's name.
        lower_is_better: Columns that are not this package's metrics, and are better low.
        config: A rules file, in place of the ground truth's challenge.toml.
        engine, workers, scheduler: How and where entries are scored.
        rules: Any other rule of challenge.toml, such as `metrics` or `data_range`.

    Raises:
        SubmissionError: No entry can be ranked.
        SetupError: The table, the targets or an option is at fault.

    Example:
        >>> import pandas
        >>> psnr = {"a": [31.0, 28.2, 33.1, 30.4, 29.0], "b": [30.1, 27.0, 32.2, 29.1, 28.3]}
        >>> rows = [(entry, case, it) for entry in psnr for case, it in enumerate(psnr[entry])]
        >>> rank(pandas.DataFrame(rows, columns=["entry", "case", "psnr"])).winner
        'a'
    """
    from denoise_score.ranking.methods import METHODS, OVERALLS, PER_TEAM, Scheme

    _require_choice("method", method, list(METHODS))
    _require_choice("overall", overall, OVERALLS)
    if per_team is not None:
        _require_choice("per_team", per_team, PER_TEAM)
    if roster is None and (per_team or deadline):
        raise SetupError(Fault("roster", "missing", "per_team and deadline need one"))
    selection = Selection(
        list(as_names(dataset)),
        Path(roster) if is_path(roster) else roster,
        per_team,
        None if deadline is None else str(deadline),
    )
    scorer = make_scorer(engine, workers)
    if seed < 0:
        raise SetupError(Fault("seed", "bad value", f"expected 0 or more, found {seed}"))
    rules |= {"rank_by": rank_by, "groups": groups}
    source: Entries | Table
    given: Any = Path(table) if is_path(table) else table
    is_frame = hasattr(given, "columns")
    is_table = is_frame or isinstance(given, Path)
    if (ground_truth and (is_frame or lower_is_better)) or not (ground_truth or is_table):
        detail = "expected one table of scores, or entries with ground_truth and no lower_is_better"
        raise SetupError(Fault("table", "bad value", detail))
    if ground_truth is None:
        columns = {name: it for name in COLUMN_RULES if (it := rules.pop(name, None))}
        source, rules = Table(given, lower_is_better), parse_options(**rules) | columns
    else:
        paths = given if isinstance(given, Path) else list(map(Path, given))
        source = Entries(paths, Path(ground_truth), scorer, scheduler)
        rules = parse_options(**rules)
    rules_file, folder = (None if it is None else Path(it) for it in (config, output))
    scheme = Scheme(method, overall, seed)
    return make_leaderboard(source, rules_file, rules, scheme, selection, folder, [], title)
