"""Gathers entries' scores, wherever they come from, into the table that is ranked."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from denoise_score.arrays import Floats, Indices
from denoise_score.entries.audit import Finding
from denoise_score.errors import Fault, SetupError, SubmissionError, nearest
from denoise_score.inputs.ground_truth import dataset_key, unknown_dataset
from denoise_score.inputs.names import fold, some_of
from denoise_score.metrics import METRICS
from denoise_score.ranking.table import NOT_ENTERED, Case, Column, Scores, Unranked

_LARGEST_SCORE = 1e100  # a larger one stands for infinity, and its square would overflow


@dataclass
class Gathered:
    """Scores that may have gaps, and what their source says about them.

    Attributes:
        metrics: The names of the scores in each row of `rows`.
        rows: By entry and case, a score for each metric. NaN marks a missing one.
        frames: By entry and case, scores by frame and metric, where they are known.
        planes: By entry and case, for each metric, the numbers of the planes that have a score.
        by_plane: By entry and case, scores by plane and metric, where they are known.
        gaps: By entry and dataset, why it has no scores there, where that is known.
        hints, sketches: For the audit, if there are images. Sketches are by entry and dataset.
        sketched: For each dataset, the case of each plane that has a sketch.
    """

    metrics: list[str]
    rows: dict[str, dict[Case, Sequence[float]]] = field(default_factory=dict)
    frames: dict[tuple[str, Case], Floats] = field(default_factory=dict)
    planes: dict[tuple[str, Case], list[set[float]]] = field(default_factory=dict)
    by_plane: dict[tuple[str, Case], Floats] = field(default_factory=dict)
    unranked: dict[str, Unranked] = field(default_factory=dict)
    gaps: dict[tuple[str, str], Unranked] = field(default_factory=dict)
    hints: dict[str, list[Finding]] = field(default_factory=dict)
    sketches: dict[tuple[str, str], str] = field(default_factory=dict)
    sketched: dict[str, list[str]] = field(default_factory=dict)
    signature: str | None = None
    targets: str | None = None
    rank_by: Sequence[str] = ()
    lower_is_better: Sequence[str] = ()
    groups: str | None = None

    def exclude(self, entries: Mapping[str, Unranked]) -> None:
        """Unrank these entries, so that they have no say in which cases and planes are expected."""
        self.unranked |= entries
        self.rows = {entry: own for entry, own in self.rows.items() if entry not in entries}

    def choose(self, wanted: Sequence[str]) -> None:
        """Leave out all datasets but these. With none, all stay."""
        kept = chosen_datasets(wanted, {it.dataset for own in self.rows.values() for it in own})
        for entry, own in self.rows.items():
            self.rows[entry] = {case: it for case, it in own.items() if case.dataset in kept}

    def note_planes(self, entry: str, case: Case, numbers: Floats, scores: Floats) -> None:
        """Record which planes have a score, given their numbers and their scores by metric."""
        self.planes[entry, case] = [set(numbers[own].tolist()) for own in ~np.isnan(scores.T)]

    def void_partial_cases(self) -> None:
        """Take away a case's score if it lacks a plane that another entry has a score for.

        Otherwise leaving out the hard planes would raise an entry's mean.
        """
        wanted: dict[tuple[Case, int], set[float]] = defaultdict(set)
        planes = {key: it for key, it in self.planes.items() if key[1] in self.rows.get(key[0], ())}
        for (_, case), by_metric in planes.items():
            for column, numbers in enumerate(by_metric):
                wanted[case, column] |= numbers
        for (entry, case), by_metric in planes.items():
            is_whole = [own == wanted[case, column] for column, own in enumerate(by_metric)]
            self.rows[entry][case] = np.where(is_whole, self.rows[entry][case], np.nan).tolist()


class Choices(NamedTuple):
    """What the user asks of a table, by the names of its columns. Empty means not asked."""

    metrics: Sequence[str] = ()
    rank_by: Sequence[str] = ()
    lower_is_better: Sequence[str] = ()


def plain_name(heading: str) -> str:
    """What all spellings of a heading share: "SI-PSNR (dB)" and "si_psnr" give the same."""
    words = fold(heading).replace("(db)", "").replace("[db]", "")
    return "_".join(re.split(r"[-.\s]+", words.strip("-. \t\r\n")))  # R writes "SI.PSNR"


def plain_dataset(name: str) -> str:
    """What a dataset's name shares with its key in metrics.json, in any letter case."""
    return fold(dataset_key(name))


def chosen_datasets(wanted: Iterable[str], datasets: Collection[str]) -> set[str]:
    """Those of the datasets that the user names, or all if none is named."""
    named, plain = sorted(filter(None, datasets)), {plain_dataset(it): it for it in wanted}
    for key, name in plain.items():
        if key not in map(plain_dataset, named):
            raise SetupError(unknown_dataset("--dataset", name, named))
    return {name for name in datasets if not plain or plain_dataset(name) in plain}


def unranked_for(error: SubmissionError) -> Unranked:
    """An entry's faults, as the reason why it is not ranked."""
    return Unranked(", ".join(dict.fromkeys(it.cause for it in error.faults)), error.summary)


def mean_of_planes(planes: Floats) -> Floats:
    """The mean over the first axis of what is not NaN, and NaN if all is."""
    with np.errstate(invalid="ignore"):
        return np.asarray(np.nansum(planes, axis=0) / np.count_nonzero(~np.isnan(planes), axis=0))


def frame_scores(planes: Floats, frame_of: Indices) -> Floats:
    """Scores by frame and metric, from scores by plane and metric and each plane's frame.

    A frame that lacks some planes counts for less, so that the frames' mean is the planes' mean.
    """
    mean = mean_of_planes(planes)
    sums, counts = np.zeros((2, frame_of.max() + 1, planes.shape[1]))
    np.add.at(sums, frame_of, np.nan_to_num(planes - mean))
    np.add.at(counts, frame_of, ~np.isnan(planes))
    counts[counts == 0] = np.nan
    return np.where(np.isnan(counts), np.nan, mean + sums / mean_of_planes(counts))


def require_one(what: str, entries_by_value: Mapping[str, list[str]]) -> str | None:
    """The signature or digest that the entries share, if they give one."""
    if len(entries_by_value) > 1:
        found = "; ".join(f"{some_of(own)}: {value}" for value, own in entries_by_value.items())
        detail = f"such scores cannot be compared, so score all entries alike. Found {found}"
        raise SetupError(Fault("the entries", f"different {what}", detail))
    return next(iter(entries_by_value), None)


def _named(names: Sequence[str], metrics: Sequence[str], option: str) -> list[str]:
    known = {plain_name(name): name for name in metrics}
    for name in names:
        if plain_name(name) not in known:
            advice = f"the nearest is {nearest(name, metrics)!r}"
            detail = f"expected one of {', '.join(metrics)}, found {name!r}; {advice}"
            raise SetupError(Fault(option, "no such column", detail))
    return list(dict.fromkeys(known[plain_name(name)] for name in names))


def _column(name: str, is_lower_better: bool) -> Column:
    if name not in METRICS:
        return Column(name, sign=-1 if is_lower_better else 1)
    metric = METRICS[name]
    if is_lower_better and metric.higher_is_better:
        detail = f"{name} is one of our metrics, and is better high; rename the column if it is not"
        raise SetupError(Fault("lower_is_better", "bad value", detail))
    return Column(metric.title, metric.unit, metric.sign, metric.format)


def _columns(
    gathered: Gathered, choices: Choices, notes: list[str]
) -> tuple[dict[str, Column], list[str]]:
    """The metrics to show, and those to rank by."""
    shown = _named(choices.metrics, gathered.metrics, "metrics") or gathered.metrics
    lower = [*gathered.lower_is_better, *choices.lower_is_better]
    lower = _named(lower, gathered.metrics, "lower_is_better")
    stored = [name for name in gathered.rank_by if name in shown]
    rank_by = _named(choices.rank_by or stored, shown, "rank_by")
    if not rank_by:
        rank_by = [min(shown, key=lambda name: (name != "si_psnr", name not in METRICS))]
        if len(shown) > 1:
            notes.append(f"ranked by {rank_by[0]}; --rank-by chooses another column")
    if guessed := [name for name in shown if name not in METRICS and name not in lower]:
        notes.append(f"higher counts as better in {some_of(guessed)}; else give --lower-is-better")
    return {name: _column(name, name in lower) for name in shown}, rank_by


def _missing(gathered: Gathered, cases: list[Case], metrics: list[str]) -> Unranked:
    labels = [case.label for case in cases]
    detail = (
        f"expected a finite score in {' and '.join(metrics)} for every case and plane in the table"
    )
    holders = [entry for entry, rows in gathered.rows.items() if cases[0] in rows]
    if len(holders) == 1 and len(gathered.rows) > 1:
        detail += f"; only {holders[0]} has a row for {labels[0]}, so check how that is spelt"
    return unranked_for(SubmissionError(Fault(some_of(labels), "missing case", detail)))


def _require_entries(ranked: Sequence[str], unranked: Mapping[str, Unranked]) -> None:
    """Fail, with every entry's reason, if none can be ranked."""
    if not ranked:
        raise SubmissionError(*(Fault(n, "not ranked", it.reason) for n, it in unranked.items()))


def _gaps(
    gathered: Gathered, entry: str, cases: list[Case], is_scored: list[bool], rank_by: list[str]
) -> dict[str, Unranked]:
    """The datasets in which an entry lacks any case, and why."""
    lacking = defaultdict(list)
    for case, has_score in zip(cases, is_scored, strict=True):
        if not has_score:
            lacking[case.dataset].append(case)
    entered = {case.dataset for case in gathered.rows[entry]} if lacking else set()
    return {
        dataset: gathered.gaps.get((entry, dataset))
        or (_missing(gathered, own, rank_by) if dataset in entered else NOT_ENTERED)
        for dataset, own in lacking.items()
    }


def table_of(gathered: Gathered, choices: Choices, notes: list[str]) -> Scores:
    """The table of the entries that have every case of at least one dataset.

    A dataset counts whole or not at all, or leaving out its hard cases would raise a mean. The
    order of the rows does not matter.
    """
    _require_entries(list(gathered.rows), gathered.unranked)
    gathered.void_partial_cases()
    columns, rank_by = _columns(gathered, choices, notes)
    cases = sorted(set().union(*gathered.rows.values()), key=lambda it: (it.dataset, it.origin, it))
    deciding = [gathered.metrics.index(name) for name in rank_by]
    blank, unranked = [np.nan] * len(gathered.metrics), dict(gathered.unranked)
    tables, gaps = {}, dict[tuple[str, str], Unranked]()
    is_whole = np.ones(len(gathered.metrics), bool)
    for entry, rows in sorted(gathered.rows.items()):
        own = np.array([rows.get(case, blank) for case in cases], float).reshape(-1, len(blank))
        own[np.abs(own) > _LARGEST_SCORE] = np.nan
        is_scored = np.isfinite(own[:, deciding]).all(axis=1).tolist()
        lacking = _gaps(gathered, entry, cases, is_scored, rank_by)
        counts = np.array([case.dataset not in lacking for case in cases], bool)
        if counts.any():
            is_whole &= np.isfinite(own[counts]).all(axis=0)
            tables[entry] = np.where(counts[:, None], own, np.nan)
            gaps |= {(entry, dataset): why for dataset, why in lacking.items()}
        else:
            unranked[entry] = next(
                (it for it in lacking.values() if it != NOT_ENTERED), NOT_ENTERED
            )
    _require_entries(list(tables), unranked)
    if partial := [name for name in columns if not is_whole[gathered.metrics.index(name)]]:
        notes.append(f"left out, since some entries lack scores in them: {some_of(partial)}")
    columns = {name: column for name, column in columns.items() if name not in partial}
    kept = [gathered.metrics.index(name) for name in columns]
    frames: dict[str, Floats] = {}
    scores = Scores(
        list(tables),
        cases,
        columns,
        np.ascontiguousarray(np.array(list(tables.values()))[:, :, kept]),
        rank_by,
        frames,
        dict(sorted(unranked.items())),
        gathered.signature,
        gathered.targets,
        gaps,
    )
    for dataset, (first, *others) in scores.datasets.items():
        entries = [entry for entry in tables if (entry, dataset) not in gaps]
        stacks = {it: gathered.frames.get((it, cases[first]), np.empty(0)) for it in entries}
        lengths = set(map(len, stacks.values()))
        if not others and len(lengths) == 1 and max(lengths) > 1:
            absent = np.full((*lengths, len(blank)), np.nan)
            frames[dataset] = np.array([stacks.get(it, absent) for it in tables])[:, :, kept]
    return scores
