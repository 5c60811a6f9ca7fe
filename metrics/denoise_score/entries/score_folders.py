"""Reads the results that `score` or a platform stored for each entry: planes.csv, metrics.json."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np

from denoise_score.arrays import Floats, Indices
from denoise_score.entries.score_tables import metric_columns
from denoise_score.entries.sheets import read_sheet
from denoise_score.entries.signatures import joint_signature, rule_in
from denoise_score.entries.table import (
    Gathered,
    chosen_datasets,
    frame_scores,
    mean_of_planes,
    unranked_for,
)
from denoise_score.errors import DenoiseScoreError, Fault, SetupError, SubmissionError
from denoise_score.inputs.ground_truth import dataset_key
from denoise_score.inputs.listing import real_path
from denoise_score.inputs.names import is_junk, some_of
from denoise_score.ranking.table import NOT_ENTERED, Case, Unranked

_METRICS_FILE, _PLANES_FILE = "metrics.json", "planes.csv"


class _Summary(msgspec.Struct):
    mean: float


class _Document(msgspec.Struct):
    """The parts of metrics.json that ranking needs."""

    aggregates: dict[str, _Summary]
    datasets: dict[str, dict[str, _Summary]] = {}
    channels: dict[str, object] = {}
    cases: list[dict[str, str | float]] = []
    counts: dict[str, int] = {}
    signature: str = ""


@dataclass
class _Stored:
    """One entry's results. `planes` has scores by plane and metric; a case may be one row."""

    metrics: list[str]
    planes: dict[Case, Floats]
    document: _Document
    has_planes: bool = False

    @property
    def datasets(self) -> frozenset[str]:
        """The keys of its datasets. A challenge without any has the key ""."""
        keys = {dataset_key(case.dataset) for case in self.planes}
        return frozenset(keys or self.document.datasets or [""])

    def dataset_means(self) -> dict[Case, Floats]:
        """Its scores as a metrics.json without cases has them."""
        if not self.planes:
            parts = self.document.datasets or {"": self.document.aggregates}
            return {
                Case(dataset, ""): np.array([[own[name].mean for name in self.metrics]])
                for dataset, own in parts.items()
            }
        means = defaultdict(list)
        for case, planes in self.planes.items():
            means[Case(dataset_key(case.dataset), "")].append(mean_of_planes(planes))
        return {case: np.mean(own, axis=0, keepdims=True) for case, own in means.items()}

    def frame_of(self, case: Case) -> Indices:
        """Each plane's frame. Channels are joined if the signature shows where they lie."""
        planes, channels = np.arange(len(self.planes[case])), len(self.document.channels)
        axes = re.sub("[SR]|YX", "", rule_in(self.document.signature, "axes", case.dataset) or "")
        if channels and len(planes) % channels == 0:
            if axes.endswith("C"):
                return planes // channels
            if axes.startswith("C"):
                return planes % (len(planes) // channels)
        return planes


def _read_planes(path: Path) -> tuple[list[str], dict[Case, Floats]]:
    sheet = read_sheet(path, ("case",))
    columns = metric_columns(sheet, [])
    values = np.column_stack([sheet.numbers(column) for column in columns])
    order = np.argsort(sheet.numbers("plane")) if "plane" in sheet.cells else range(len(values))
    cases, rows = list(map(Case, sheet.text("dataset"), sheet.text("case"))), defaultdict(list)
    for row in order:
        rows[cases[row]].append(row)
    return list(columns.values()), {case: values[own] for case, own in rows.items()}


def _read_entry(path: Path) -> _Stored:
    json_file, planes_file = path / _METRICS_FILE if path.is_dir() else path, path / _PLANES_FILE
    stored = _Stored([], {}, _Document({}))
    try:
        if json_file.is_file():
            document = msgspec.json.decode(json_file.read_text("utf-8-sig"), type=_Document)
            stored = _Stored(list(document.aggregates), {}, document)
            for row in document.cases:
                case = Case(str(row["dataset"]), str(row["case"]))
                stored.planes[case] = np.array([[row[name] for name in stored.metrics]], float)
            stored.dataset_means()  # which fails if a dataset lacks a metric
    except (OSError, ValueError, KeyError, msgspec.DecodeError) as error:
        detail = f"expected it as denoise-score wrote it ({error})"
        raise SubmissionError(Fault(json_file.name, "unreadable scores", detail)) from error
    if planes_file.is_file():
        stored.metrics, stored.planes = _read_planes(planes_file)
        stored.has_planes = True
        means = np.mean(list(stored.dataset_means().values()), axis=0)[0]
        ours = dict(zip(stored.metrics, means, strict=True))
        for name, theirs in stored.document.aggregates.items():
            if not np.isclose(ours.get(name, np.nan), theirs.mean, rtol=1e-5, atol=1e-5):
                detail = f"its mean {name} is not that in {_METRICS_FILE}; remove the older file"
                raise SubmissionError(Fault(_PLANES_FILE, "results of two runs", detail))
    if not stored.metrics:
        detail = f"expected {_METRICS_FILE} or {_PLANES_FILE}"
        raise SubmissionError(Fault(path.name, "no scores", detail))
    return stored


def _find(folder: Path, output: Path | None) -> dict[str, Path]:
    paths = [path for path in sorted(folder.iterdir()) if not is_junk(path.name)]
    ours = _METRICS_FILE, "leaderboard.json"
    found = {it.stem: it for it in paths if it.suffix == ".json" and it.name not in ours}
    if any(os.path.exists(it / name) for it in paths for name in (_METRICS_FILE, _PLANES_FILE)):
        found |= {it.name: it for it in paths if it.is_dir() and real_path(it) != output}
    if not found:
        detail = (
            f"expected a CSV file, or a subfolder for each entry with its {_METRICS_FILE} or "
            f"{_PLANES_FILE}; images are ranked as entries, with a ground truth"
        )
        raise SetupError(Fault(str(folder), "no scores", detail))
    return found


def _shared_rules(
    entries: Mapping[str, _Stored], datasets: set[str], notes: list[str]
) -> tuple[str | None, str | None]:
    """The entries' signature without `groups`, and the pattern of that if they agree on it."""
    signed = {
        name: (stored.document.signature, stored.datasets & datasets)
        for name, stored in entries.items()
        if stored.document.signature
    }
    if unsigned := [name for name in entries if name not in signed]:
        notes.append(f"no signature, so make sure that the rules were alike: {some_of(unsigned)}")
    patterns = {rule_in(signature, "groups") for signature, _ in signed.values()} - {None}
    if len(patterns) > 1:
        notes.append("the entries were scored with different rules for groups, so none is taken")
    return joint_signature(signed), patterns.pop() if len(patterns) == 1 else None


def _short_of_cases(entries: Mapping[str, _Stored]) -> dict[str, Unranked]:
    """The entries that count fewer cases than another does in the same datasets."""
    counts = {n: len(it.planes) or it.document.counts.get("cases", 0) for n, it in entries.items()}
    most: dict[frozenset[str], int] = defaultdict(int)
    for name, stored in entries.items():
        most[stored.datasets] = max(most[stored.datasets], counts[name])
    detail = "it has {:,} cases, and another entry has more"
    return {
        name: unranked_for(
            SubmissionError(Fault(name, "missing case", detail.format(counts[name])))
        )
        for name, stored in entries.items()
        if 0 < counts[name] < most[stored.datasets]
    }


def read_score_folders(
    folder: Path,
    output: Path | None,
    wanted: Sequence[str],
    excluded: Callable[[Collection[str]], Mapping[str, Unranked]],
    notes: list[str],
) -> Gathered:
    """The scores in each subfolder or NAME.json of `folder`. The folder `output` is no entry.

    Args:
        wanted: The datasets to rank, or none for all. Entries with none of them are unranked.
        excluded: Given all the entries' names, says which are not to be read, and why.
    """
    paths, entries = _find(folder, output and real_path(output)), {}
    unranked = dict(excluded(paths))
    for name in [name for name in paths if name not in unranked]:
        try:
            entries[name] = _read_entry(paths[name])
        except DenoiseScoreError as error:
            unranked[name] = unranked_for(SubmissionError(*error.faults))
    datasets = chosen_datasets(wanted, {key for it in entries.values() for key in it.datasets})
    datasets = datasets - {""} or datasets
    for name in [name for name, stored in entries.items() if not stored.datasets & datasets]:
        unnamed = Unranked("no dataset", "its scores name no dataset, and those of others do")
        unranked[name] = unnamed if "" in entries.pop(name).datasets else NOT_ENTERED
    metrics = list(dict.fromkeys(name for own in entries.values() for name in own.metrics))
    gathered = Gathered(metrics, unranked=unranked)
    gathered.signature, gathered.groups = _shared_rules(entries, datasets, notes)
    if without_cases := [name for name, stored in entries.items() if not stored.planes]:
        notes.append(f"ranked by means alone, since these have no cases: {some_of(without_cases)}")
        gathered.groups = None
        unranked |= _short_of_cases(entries)
    for name, stored in entries.items():
        if name in unranked:
            continue
        # A metric that this entry lacks is read from a last column of NaN.
        columns = [stored.metrics.index(it) if it in stored.metrics else -1 for it in metrics]
        for case, own in (stored.dataset_means() if without_cases else stored.planes).items():
            planes = np.column_stack([own, np.full(len(own), np.nan)])[:, columns]
            gathered.rows.setdefault(name, {})[case] = mean_of_planes(planes).tolist()
            if stored.has_planes and not without_cases:
                gathered.note_planes(name, case, np.arange(len(planes), dtype=float), planes)
            if len(planes) > 1:
                gathered.by_plane[name, case] = planes
                gathered.frames[name, case] = frame_scores(planes, stored.frame_of(case))
    return gathered
